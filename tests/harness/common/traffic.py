"""Ways to put one super-packet into the kernel: a socket, or a frame written to a tap."""

import collections
import contextlib
import functools
import itertools
import socket
import struct

UDP_SEGMENT = 103
TCP_REPAIR, TCP_REPAIR_QUEUE, TCP_QUEUE_SEQ = 19, 20, 21
TCP_REPAIR_OPTIONS, TCP_REPAIR_WINDOW, TCP_REPAIR_OFF_NO_PROBE = 22, 29, -1
TCP_RECV_QUEUE, TCP_SEND_QUEUE = 1, 2
TCPOPT_WINDOW, TCPOPT_TIMESTAMP, TIMESTAMP_SIZE = 3, 8, 12
MIN_TTL = {socket.AF_INET: (socket.SOL_IP, 21), socket.AF_INET6: (socket.IPPROTO_IPV6, 73)}
WINDOW = 1 << 21
DISCARD_PORT = 9

VIRTIO_HEADER, NEEDS_CSUM = struct.Struct("BB4H"), 1
GSO_TYPES = {("tcp", 4): 1, ("tcp", 6): 4, ("udp", 4): 5, ("udp", 6): 5}
GUEST_MAC = "02:00:00:00:00:01"
MTU, DONT_FRAGMENT, ACK, PSH = 1500, 0x4000, 0x10, 0x08

serials = itertools.count(1)


class Packet(collections.namedtuple("Packet", "protocol size segs", defaults=("udp", 1000, 4))):
    @property
    def total(self):
        return self.size * self.segs

    def gso_type(self, family):
        return "UDP_L4" if self.protocol == "udp" else f"TCPV{family}"

    def headers(self, family):
        """The length of those of IP and the transport."""
        return (20 if family == 4 else 40) + (8 if self.protocol == "udp" else 32)


@functools.cache
def numbers():
    return [index.to_bytes(3, "big") for index in range(1 << 14)]


def marked(total):
    """Returns a new magic, and up to 128 KiB that have it in every 8 bytes, each with a number."""
    magic = struct.pack("!3sH", b"\xa5\xc3\x96", next(serials) & 0xFFFF)
    return magic, (magic + magic.join(numbers()[:total // 8 + 1]))[:total]


def family_of(address):
    return socket.AF_INET6 if ":" in address else socket.AF_INET


def read_all(read):
    """What a socket or a tap that does not block has for us."""
    with contextlib.suppress(BlockingIOError):
        while data := read(1 << 17):
            yield data


def resent(tcp):
    """The number of segments that it has sent again."""
    return struct.unpack_from("100xI", tcp.getsockopt(socket.SOL_TCP, socket.TCP_INFO, 104))[0]


@contextlib.contextmanager
def connected(ns, packet, here, there, mark=0, device="", deaf=False):
    """
    A socket that does not block, and sends or receives @packet in one piece.  TCP's repair mode
    opens and closes a connection without a word to the peer.  A @deaf one ignores ICMP errors,
    which would make it send again in shorter segments.
    """
    tcp = packet.protocol == "tcp"
    with ns.socket(family_of(there[0]), socket.SOCK_STREAM if tcp else socket.SOCK_DGRAM) as end:
        if mark:
            end.setsockopt(socket.SOL_SOCKET, socket.SO_MARK, mark)
        end.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, device.encode())
        if tcp:
            end.setsockopt(socket.SOL_TCP, socket.TCP_CONGESTION, b"reno")
            end.setsockopt(socket.SOL_TCP, socket.TCP_NODELAY, 1)
            end.setsockopt(socket.SOL_TCP, socket.TCP_MAXSEG, packet.size + TIMESTAMP_SIZE)
            end.setsockopt(socket.SOL_TCP, TCP_REPAIR, 1)
            for queue in TCP_RECV_QUEUE, TCP_SEND_QUEUE:
                end.setsockopt(socket.SOL_TCP, TCP_REPAIR_QUEUE, queue)
                end.setsockopt(socket.SOL_TCP, TCP_QUEUE_SEQ, 1)
            end.setsockopt(*MIN_TTL[end.family], 255 * deaf)
        else:
            end.setsockopt(socket.SOL_UDP, UDP_SEGMENT, packet.size)
            end.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, WINDOW)
        end.bind(here)
        end.connect(there)
        end.setblocking(False)
        if tcp:
            end.setsockopt(socket.SOL_TCP, TCP_REPAIR_OPTIONS,
                           struct.pack("4I", TCPOPT_TIMESTAMP, 0, TCPOPT_WINDOW, 7 << 16 | 7))
            end.setsockopt(socket.SOL_TCP, TCP_REPAIR_WINDOW,
                           struct.pack("5I", 0, WINDOW, WINDOW, WINDOW, 1))
            end.setsockopt(socket.SOL_TCP, TCP_REPAIR, TCP_REPAIR_OFF_NO_PROBE)
        try:
            yield end
        finally:
            if tcp:
                end.setsockopt(socket.SOL_TCP, TCP_REPAIR, 1)


def ones_sum(data):
    return int.from_bytes(data, "big") % 0xFFFF or 0xFFFF


def guest_frame(packet, payload, here, there, mac, vlan=0, own_mac=GUEST_MAC, first=0,
                tcp_flags=ACK | PSH, may_fragment=False):
    """
    What a guest writes to its tap: one packet behind a virtio header.  Its checksum covers the
    pseudo-header, and leaves the rest to whoever segments it.  @first numbers its first segment.
    """
    family, tcp = 6 if ":" in there[0] else 4, packet.protocol == "tcp"
    addresses = b"".join(socket.inet_pton(family_of(end[0]), end[0]) for end in (here, there))
    number, length = (socket.IPPROTO_TCP, 32) if tcp else (socket.IPPROTO_UDP, 8)
    size = length + len(payload)
    partial = ones_sum(addresses + struct.pack("!HH", number, size))
    if tcp:
        transport = struct.pack("!HHIIBBHHH", here[1], there[1], 1 + first * packet.size, 1,
                                length << 2, tcp_flags, 0xFFFF, partial, 0)
        transport += struct.pack("!4BII", 1, 1, TCPOPT_TIMESTAMP, 10, 1, 0)
    else:
        transport = struct.pack("!4H", here[1], there[1], size, partial)

    if family == 6:
        network = struct.pack("!IHBB", 6 << 28, size, number, 64)
    else:
        # As Linux does it.
        flags = DONT_FRAGMENT if not may_fragment and (tcp or 20 + size <= MTU) else 0
        network = struct.pack("!BBHHHBB", 0x45, 0, 20 + size, 1 + first, flags, 64, number)
        network += struct.pack("!H", 0xFFFF - ones_sum(network + addresses))

    link = bytes.fromhex((mac + own_mac).replace(":", ""))
    link += struct.pack("!HH", 0x8100, vlan) if vlan else b""
    below = link + struct.pack("!H", 0x0800 if family == 4 else 0x86DD) + network + addresses
    large = packet.segs > 1
    return VIRTIO_HEADER.pack(NEEDS_CSUM, GSO_TYPES[packet.protocol, family] * large,
                              len(below) + length, packet.size * large, len(below),
                              16 if tcp else 6) + below + transport + payload
