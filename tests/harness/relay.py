"""relay.py NETNS FILE

Gives this namespace a card, the tap eth0, whose frames we carry to and from the tap eth0 in NETNS.
It takes super-packets, gets single segments, and starts with GRO on.  No link between devices shows
what lies beyond it.  FILE is created once both exist.
"""

import select
import sys

from common.netns import IFF_NAPI, Netns
from common.tally import require_sandbox
from common.traffic import read_all

require_sandbox()
with Netns() as home, Netns(sys.argv[1]) as outside:
    card, far = home.open_tap("eth0", flags=IFF_NAPI), outside.open_tap("eth0", 0)
    open(sys.argv[2], "x").close()
    while True:
        for tap in select.select([card, far], [], [])[0]:
            for frame in list(read_all(tap.read)):
                try:
                    (far if tap is card else card).write(frame)
                except OSError:
                    pass  # it is down
