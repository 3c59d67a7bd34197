"""overhear.py COMMAND...: runs it beside a capture in every namespace, and exits as it does.

The last line of stderr has the long frames of each device, as in "pod/eth0=1 nic0=4", in the order
of transmission.  ICMP errors are shorter, as long as the packet is IPv4.
"""
import subprocess
import sys

from common.capture import Capture
from sightings import namespaces, transmissions


def main():
    capture = Capture(namespaces())
    status = subprocess.run(sys.argv[1:], timeout=60).returncode
    print(*(f"{device}={len(lengths)}" for device, lengths in transmissions(capture).items()),
          file=sys.stderr)
    return status


if __name__ == "__main__":
    sys.exit(main())
