"""Records the frames of every device in some namespaces, after the device's own segmentation."""

import collections
import fcntl
import mmap
import socket
import struct
import threading

ETH_P_ALL, SIOCGIFNAME = 3, 0x8910
SOL_PACKET, PACKET_RX_RING, PACKET_VERSION, TPACKET_V2 = 263, 5, 10, 1
SLOT, SLOTS, BLOCK = 512, 2048, 1 << 16
TP_STATUS_USER, TP_STATUS_LOSING = 1, 4
HEADER = struct.Struct("IIIHHII")
ADDRESS, ADDRESS_OFFSET = struct.Struct("4xi2xB"), 32
IFREQ = struct.Struct("16si20x")


class Frame(collections.namedtuple("Frame", "time ns name outgoing length start")):
    """@start is the first few hundred bytes from the network header on."""

    def transport(self):
        """The protocol and the destination port of the outermost packet."""
        number, offset = (self.start[6], 40) if self.start[0] >> 4 == 6 else (self.start[9], 20)
        return number, int.from_bytes(self.start[offset + 2:offset + 4], "big")

    @property
    def is_icmp(self):
        return self.transport()[0] in (socket.IPPROTO_ICMP, socket.IPPROTO_ICMPV6)

    def carries(self, magic):
        """An ICMP error, which quotes the payload, does not count."""
        return magic in self.start and not self.is_icmp


class Ring:
    """A socket's buffer would be too small, unless the machine's own root enlarged it."""

    def __init__(self, ns):
        self.ns, self.at = ns, 0
        self.socket = ns.socket(socket.AF_PACKET, socket.SOCK_RAW, socket.htons(ETH_P_ALL))
        self.socket.setsockopt(SOL_PACKET, PACKET_VERSION, TPACKET_V2)
        self.socket.setsockopt(SOL_PACKET, PACKET_RX_RING,
                               struct.pack("4I", BLOCK, SLOT * SLOTS // BLOCK, SLOT, SLOTS))
        self.slots = mmap.mmap(self.socket.fileno(), SLOT * SLOTS)
        ns.held.callback(self.close)

    def close(self):
        self.slots.close()
        # The kernel lets two RCU grace periods pass, for which we need not wait.
        threading.Thread(target=self.socket.close).start()

    def name(self, ifindex):
        reply = fcntl.ioctl(self.socket, SIOCGIFNAME, IFREQ.pack(b"", ifindex))
        return reply[:reply.index(0)].decode()

    def drain(self):
        while True:
            status, length, kept, link, network, *time = HEADER.unpack_from(self.slots, self.at)
            if not status & TP_STATUS_USER:
                return
            assert not status & TP_STATUS_LOSING, "the capture has overflowed"
            ifindex, direction = ADDRESS.unpack_from(self.slots, self.at + ADDRESS_OFFSET)
            start = self.slots[self.at + network:self.at + link + kept]
            self.slots[self.at:self.at + 4] = bytes(4)
            self.at = (self.at + SLOT) % len(self.slots)
            yield Frame(time, self.ns, self.name(ifindex), direction == socket.PACKET_OUTGOING,
                        length, start)


class Capture:
    """It lasts until its namespaces are closed."""

    def __init__(self, spaces):
        self.rings = [Ring(ns) for ns in spaces]

    def drain(self, incoming=()):
        """The new frames, in order: those transmitted, and those received by the named devices."""
        return sorted((frame for ring in self.rings for frame in ring.drain()
                       if frame.outgoing != (frame.name in incoming)), key=lambda frame: frame.time)


def by_device(host, frames):
    """The lengths of the @frames on each device of @host, in the order of their first ones."""
    lengths = {}
    for frame in sorted(frames, key=lambda frame: frame.time):
        if device := host.find(frame.ns, frame.name):
            lengths.setdefault(device, []).append(frame.length)
    return lengths
