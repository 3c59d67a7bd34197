"""
Sends a burst into a node so that GRO merges it the same way every time, and says what became of it.
Nothing here reads gsoctl's answer.

The frames are written by hand, because a real tunnel marks its packets, and GRO then spares inner
UDP.  They cross a router, and so belong to no socket.  They wait behind a tbf that has no tokens,
so that one poll sees them all.  A ring captures them, as a packet socket's clone stops the cells.
"""

import collections
import contextlib
import socket
import struct
import time

from common import netlink
from common.capture import Ring
from common.traffic import (ACK, DONT_FRAGMENT, GUEST_MAC, VIRTIO_HEADER, connected, family_of,
                            guest_frame, marked, ones_sum, read_all)
from .node import ETHERNET, FEED_MAC, PORTS, REMOTE_MAC, VNI

SPORT, DPORT, UDP_GRO = 40000, 5201, 104
TRANSPARENT_ETHERNET, EXPERIMENTAL = b"\x65\x58", 0x88B5
GRE_CHECKSUM, GRE_KEY = 0x8000, 0x2000
RTM_NEWQDISC, REPLACE, TC_H_ROOT = 36, 0x500, 0xFFFFFFFF
TCA_KIND, TCA_OPTIONS, TCA_TBF_PARMS, TCA_TBF_BURST = 1, 2, 1, 6
# Rounds of a millisecond in which to wait for what is missing.
PATIENCE, HANDSHAKE = 200, 5000
# How often WireGuard gets the chance to merge.
CHANCES = 6

# @merger and @splitter are the first devices that do so.
Arrival = collections.namedtuple("Arrival", "verdict merger splitter seen")


def checksum(data):
    return struct.pack("!H", 0xFFFF - ones_sum(data + bytes(len(data) % 2)) or 0xFFFF)


def finished(frame):
    """One of guest_frame() as it is on a wire, with its checksum."""
    *_, start, offset = VIRTIO_HEADER.unpack_from(frame)
    frame = frame[VIRTIO_HEADER.size:]
    return frame[:start + offset] + checksum(frame[start:]) + frame[start + offset + 2:]


def wrapped(node, frame, number):
    """The frame that carries @frame in the node's tunnel, as that of this @number in its flow."""
    kind, family, has_checksum, has_key = node.tunnel
    addresses = b"".join(socket.inet_pton(family_of(end), end) for end in (node.remote, node.local))
    inner_type, body = (TRANSPARENT_ETHERNET, frame) if kind in ETHERNET else (frame[12:14],
                                                                               frame[14:])
    if kind in PORTS:
        protocol, length = socket.IPPROTO_UDP, 16 + len(body)
        ports = struct.pack("!3H", 50000, PORTS[kind], length)
        body = (b"\x08\0\0\0" if kind == "vxlan" else b"\0\0" + inner_type) + \
            struct.pack("!I", VNI << 8) + body
        total = checksum(addresses + struct.pack("!HH", protocol, length) + ports + body)
        body = ports + (total if has_checksum else bytes(2)) + body
    elif kind == "ipip":
        protocol = socket.IPPROTO_IPIP
    else:
        protocol = socket.IPPROTO_GRE
        start = struct.pack("!H", GRE_CHECKSUM * has_checksum | GRE_KEY * has_key) + inner_type
        body = struct.pack("!I", VNI) * has_key + body
        body = start + (checksum(start + body) + bytes(2)) * has_checksum + body

    link = bytes.fromhex((FEED_MAC + GUEST_MAC).replace(":", ""))
    if family == 6:
        return link + struct.pack("!HIHBB", 0x86DD, 6 << 28, len(body), protocol, 64) + \
            addresses + body
    # As Linux does it.
    flags = 0 if kind in PORTS else DONT_FRAGMENT
    header = struct.pack("!BBHHHBB", 0x45, 0, 20 + len(body), 1 + number, flags, 64, protocol)
    return link + b"\x08\0" + header + checksum(header + addresses) + addresses + body


class Burst:
    def __init__(self, node):
        self.node = node
        self.ends = (node.source, SPORT), (node.destination, DPORT)
        self.ring = Ring(node.ns)
        self.filler = node.far.hold(node.far.socket(socket.AF_PACKET, socket.SOCK_DGRAM, 0))
        # GRO looks for a socket only while one like this, or a tunnel, exists on the machine.
        node.far.hold(node.far.socket(socket.AF_INET6, socket.SOCK_DGRAM)).setsockopt(
            socket.SOL_UDP, UDP_GRO, 1)
        self.has_met = not node.is_encrypted

    def shape(self, rate, burst):
        """The filler uses up a small @burst, and after a large one it sets the queue going."""
        far, wire = self.node.far, self.node.wire.name
        rates = struct.pack("xB6xI12x3I", 1, rate, 1 << 20, 0, 0)
        netlink.request(
            far, socket.NETLINK_ROUTE, RTM_NEWQDISC, netlink.NLM_F_ACK | REPLACE,
            struct.pack("4xiII4x", far.ifindex(wire), 1 << 16, TC_H_ROOT) +
            netlink.attribute(TCA_KIND, "tbf") +
            netlink.nest(TCA_OPTIONS, netlink.attribute(TCA_TBF_PARMS, rates),
                         netlink.attribute(TCA_TBF_BURST, burst)))
        self.filler.sendto(bytes(1400), (wire, EXPERIMENTAL, 0, 0, b"\2\0\0\0\0\xff"))

    def send(self, payload):
        node, packet = self.node, self.node.packet
        # WireGuard splits one packet into the burst.  Not every kernel's tap takes that for UDP.
        if node.is_encrypted and packet.protocol == "udp":
            with connected(node.far, packet, *self.ends) as sender:
                sender.send(payload)
            return
        if node.is_encrypted:
            node.feed.file.write(guest_frame(packet, payload, *self.ends, FEED_MAC, tcp_flags=ACK))
            return
        frames = []
        for number in range(packet.segs):
            frame = finished(guest_frame(
                packet._replace(segs=1), payload[number * packet.size:][:packet.size], *self.ends,
                node.mac if node.tunnel else FEED_MAC, own_mac=REMOTE_MAC, first=number,
                tcp_flags=ACK))
            frames.append(wrapped(node, frame, number) if node.tunnel else frame)
        self.shape(1, 1600)
        for frame in frames:
            node.feed.file.write(bytes(VIRTIO_HEADER.size) + frame)
        self.shape(1 << 31, 1 << 20)

    @contextlib.contextmanager
    def receiver(self, takes_merged):
        """Gives a function that reads the pod's or the node's socket, or the guest's tap."""
        node = self.node
        if node.tap:
            yield node.tap.file.read
            return
        with connected(node.home, node.packet, *reversed(self.ends)) as end:
            if node.packet.protocol == "udp":
                end.setsockopt(socket.SOL_UDP, UDP_GRO, takes_merged)
            yield end.recv

    def once(self, takes_merged):
        node, packet = self.node, self.node.packet
        magic, payload = marked(packet.total)
        # A frame's headers are shorter than a segment, but a stream has none.
        unit, received = packet.size if node.tap else 1, 0
        with self.receiver(takes_merged) as read:
            self.send(payload)
            for _ in range(PATIENCE if self.has_met else HANDSHAKE):
                received += sum(len(data) // unit * unit for data in read_all(read)
                                if magic in data or not node.tap)
                if received >= packet.total:
                    break
                time.sleep(0.001)
        self.has_met = True

        seen = collections.defaultdict(list)  # the segments in each frame, in the order of the way
        for frame in self.ring.drain():
            device = node.host.find(frame.ns, frame.name)
            if magic in frame.start and frame.outgoing == (device in node.senders):
                seen[device].append(frame.length // packet.size)
        merger = next((device for device in seen if max(seen[device]) > 1), None)
        way = list(seen)
        splitter = next((device for before, device in zip(way, way[1:])
                         if len(seen[device]) > len(seen[before])), None)
        verdict = ("fails" if received < packet.total else "unmerged" if not merger else
                   "split" if splitter else "whole")
        return Arrival(verdict, merger, splitter, dict(seen))

    def observe(self, takes_merged):
        """@takes_merged says whether a UDP socket has UDP_GRO."""
        for _ in range(CHANCES if self.node.is_encrypted else 1):
            arrival = self.once(takes_merged)
            # Conntrack, which Open vSwitch may have turned on everywhere, lets only one packet of
            # a new flow's first batch through.  A real flow has begun with a handshake.
            if arrival.verdict == "fails":
                arrival = self.once(takes_merged)
            if arrival.merger:
                break
        return arrival
