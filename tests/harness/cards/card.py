"""A network card with broken offloads: the tap nic0, whose frames we carry to the tap far0.

A tap hands over each frame with the work that the kernel has left to the card, so a fault strikes
only while that offload is on, and the card never looks at a setting.
"""

import select
import struct
import time

from common.netns import IFF_NAPI, TUN_TSO, TUN_USO
from common.traffic import NEEDS_CSUM, read_all

GSO_TYPES = {"tso4": 1, "tso6": 4, "uso": 5}
OUTER_HEADERS = 14 + 40 + 8
CRAWL_SECONDS = 2

# The narrowest feature that cures each fault.
CURES = {
    "tso4": "tx-tcp-segmentation",
    "tso6": "tx-tcp6-segmentation",
    "uso": "tx-udp-segmentation",
    "checksum": "tx-checksum-ip-generic",
    "inner-checksum": "tx-checksum-ip-generic",
    "gro": "rx-gro",
}


class Card:
    def __init__(self, node, far, faults, crawls):
        """If it @crawls, it is slow over a super-packet that it would otherwise lose."""
        self.faults, self.crawls = faults, crawls
        self.strikes, self.busy_until = True, 0
        self.nic = node.open_tap("nic0", TUN_TSO | TUN_USO, IFF_NAPI if "gro" in faults else 0)
        # Without offloads, the far end sends what a wire would carry.
        self.far = far.open_tap("far0", 0)
        # The queue holds a whole transfer, so that only a fault loses anything.
        node.ip("link set nic0 up txqueuelen 20000")
        far.ip("link set far0 up txqueuelen 20000")
        if "gro" in faults:
            # The timeout makes the kernel's GRO wait for the next frame.
            node.must("ip", "netns", "exec", node.name, "sh", "-c",
                      "echo 500000 >/sys/class/net/nic0/gro_flush_timeout")
            node.must("nft", "-f", "-", stdin="""table netdev card { chain merged {
                type filter hook ingress device nic0 priority 0; meta length > 1500 drop; }; }""")

    def is_busy(self):
        return time.monotonic() < self.busy_until

    def reset(self):
        """Forgets the frames that a crawl has left waiting."""
        if self.busy_until:
            list(read_all(self.nic.read))
        self.busy_until = 0

    def transmit(self, frame):
        flags, gso_type, csum_start = struct.unpack_from("BB4xH", frame)
        faults = self.faults if self.strikes else ()
        if any(GSO_TYPES.get(fault) == gso_type for fault in faults):
            if not self.crawls:
                return
            self.busy_until = time.monotonic() + CRAWL_SECONDS
        if flags & NEEDS_CSUM and ("checksum" in faults or
                                   "inner-checksum" in faults and csum_start > OUTER_HEADERS):
            if gso_type:
                return
            frame = b"\0" + frame[1:]  # the checksum stays unfinished, for the far end to refuse
        self.far.write(frame)

    def wait(self, readers, seconds):
        """Carries frames, and returns what has become readable, the taps included."""
        taps = [self.far] if self.is_busy() else [self.far, self.nic]
        ready = select.select(readers + taps, [], [], seconds)[0]
        for frame in read_all(self.nic.read) if self.nic in ready else ():
            self.transmit(frame)
            if self.is_busy():
                break
        for frame in read_all(self.far.read):
            self.nic.write(frame)
        return ready
