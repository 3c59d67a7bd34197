"""The senders that lib/follow.bash names: a socket, or the program behind a tap."""
import dataclasses
import socket
import struct

from common import traffic
from common.netns import IFF_NAPI, TUN_TSO, Netns

GUEST_MAC = "02:00:00:00:ff:ff"


@dataclasses.dataclass
class Packet:
    """@origin is a namespace, or for the ways "write" and "burst" a tap."""
    way: str
    origin: str
    to: str
    size: int = 1000
    segs: int = 4
    sport: int = 0
    dport: int = 9
    mark: int = 0
    device: str = ""
    source: str = ""
    mac: str = ""
    vlan: int = 0
    times: int = 1

    @property
    def payload(self):
        return bytes(self.size * self.segs)


class Tap:
    """The program behind a tap, which it creates, or behind a macvtap."""

    def __init__(self, name, options):
        self.ns = Netns()
        self.is_macvtap = "macvtap" in options
        node = f"/dev/tap{self.ns.ifindex(name)}" if self.is_macvtap else "/dev/net/tun"
        self.has_header = "single" not in options
        self.file = self.ns.open_tap(name, TUN_TSO if "tso" in options else 0,
                                     IFF_NAPI if "napi" in options else 0, node, self.has_header)

    def write(self, frame):
        """Without a header, nothing can ask the kernel to finish the checksum."""
        if not self.has_header:
            start, offset = traffic.VIRTIO_HEADER.unpack_from(frame)[-2:]
            frame = bytearray(frame[traffic.VIRTIO_HEADER.size:])
            struct.pack_into("!H", frame, start + offset, 0xFFFF - traffic.ones_sum(frame[start:]))
        self.file.write(frame)

    def close(self):
        self.ns.close()

    def read_lengths(self):
        return [len(data) - traffic.VIRTIO_HEADER.size for data in traffic.read_all(self.file.read)]


def send_udp(ns, packet):
    """The socket is not connected, so that the kernel looks for a route only once."""
    with ns.socket(traffic.family_of(packet.to), socket.SOCK_DGRAM) as udp:
        udp.setsockopt(socket.SOL_SOCKET, socket.SO_MARK, packet.mark)
        udp.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, packet.device.encode())
        udp.setsockopt(socket.SOL_UDP, traffic.UDP_SEGMENT, packet.size)
        udp.bind((packet.source, packet.sport))
        udp.sendto(packet.payload, (packet.to, packet.dport))


def send_tcp(ns, packet):
    with traffic.connected(ns, traffic.Packet("tcp", packet.size), (packet.source, packet.sport),
                           (packet.to, packet.dport), packet.mark, packet.device) as tcp:
        tcp.send(packet.payload)


def tcp_frame(packet, first, segs):
    """Those segments as one frame.  It has no PSH, at which GRO would stop merging."""
    part = traffic.Packet("tcp", packet.size, segs)
    return traffic.guest_frame(part, bytes(part.total), (packet.source, packet.sport or 9),
                               (packet.to, packet.dport), packet.mac, packet.vlan, GUEST_MAC,
                               first, traffic.ACK)


def send(packet, taps):
    if packet.way == "write":
        taps[packet.origin].write(tcp_frame(packet, 0, packet.segs))
    elif packet.way == "burst":
        for frame in [tcp_frame(packet, index, 1) for index in range(packet.segs)]:
            taps[packet.origin].write(frame)
    else:
        with Netns(packet.origin) as ns:
            {"udp": send_udp, "tcp": send_tcp}[packet.way](ns, packet)
