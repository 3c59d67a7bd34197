"""A network card with broken offloads: the tap nic0, whose frames we carry to the tap far0.

A tap hands over each frame with the work that the kernel has left to the card, so a fault strikes
only while that offload is on, and the card never looks at a setting.
"""

import fcntl
import os
import select
import struct
import time

TUNSETIFF, TUNSETOFFLOAD = 0x400454CA, 0x400454D0
IFF_TAP, IFF_NAPI, IFF_NO_PI, IFF_VNET_HDR = 0x2, 0x10, 0x1000, 0x4000
TUN_CSUM, TUN_TSO, TUN_USO = 0x01, 0x06, 0x60
NEEDS_CSUM = 1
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


def open_tap(ns, name, flags, offloads):
    with ns.entered():
        tap = os.open("/dev/net/tun", os.O_RDWR | os.O_NONBLOCK)
    fcntl.ioctl(tap, TUNSETIFF,
                struct.pack("16sH22x", name.encode(), IFF_TAP | IFF_NO_PI | IFF_VNET_HDR | flags))
    fcntl.ioctl(tap, TUNSETOFFLOAD, offloads)
    # The queue holds a whole transfer, so that only a fault loses anything.
    ns.ip(f"link set {name} up txqueuelen 20000")
    return tap


def frames(tap):
    try:
        while True:
            yield bytearray(os.read(tap, 1 << 17))
    except BlockingIOError:
        return


class Card:
    def __init__(self, node, far, faults, crawls):
        """If it @crawls, it is slow over a super-packet that it would otherwise lose."""
        self.faults, self.crawls = faults, crawls
        self.strikes, self.busy_until = True, 0
        self.nic = open_tap(node, "nic0", IFF_NAPI if "gro" in faults else 0,
                            TUN_CSUM | TUN_TSO | TUN_USO)
        # Without offloads, the far end sends what a wire would carry.
        self.far = open_tap(far, "far0", 0, 0)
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
            list(frames(self.nic))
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
            frame[0] = 0  # the checksum stays unfinished, for the far end to refuse
        os.write(self.far, frame)

    def wait(self, readers, seconds):
        """Carries frames, and returns what has become readable, the taps included."""
        taps = [self.far] if self.is_busy() else [self.far, self.nic]
        ready = select.select(readers + taps, [], [], seconds)[0]
        for frame in frames(self.nic) if self.nic in ready else ():
            self.transmit(frame)
            if self.is_busy():
                break
        for frame in frames(self.far):
            os.write(self.nic, frame)
        return ready
