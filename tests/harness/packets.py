#!/usr/bin/env python3
"""Send a known number of super-packets, each of SEGS segments of 1000 bytes.

packets.py udp ADDR,... COUNT SEGS     with UDP_SEGMENT; ordinary datagrams if SEGS is 1
packets.py tcp NETNS ADDR COUNT SEGS [NAT-ADDR]   to a listener that it opens in NETNS
packets.py tap NAME COUNT SEGS [ADDR,...]   TCP without DF into a tap, as a guest would

Several of these can be joined with "+". Three more open something that receives until the end:

packets.py listen ADDR plain|gro       a UDP socket
packets.py read NAME                   a macvtap, with no offload enabled
packets.py queue NUMBER                an NFQUEUE that takes no super-packets, and gives no verdict
"""
import itertools
import os
import socket
import stat
import struct
import sys

from common.netns import Netns
from common.traffic import DISCARD_PORT, TIMESTAMP_SIZE, UDP_SEGMENT, Packet, family_of, guest_frame

SIZE = 1000
GUEST = "10.99.0.2"
UDP_GRO = 104
NETLINK_NETFILTER, NFQNL_MSG_CONFIG, REQUEST_AND_ACK = 12, 0x302, 5
NFQA_CFG_CMD, NFQA_CFG_PARAMS, NFQNL_CFG_CMD_BIND, NFQNL_COPY_META = 1, 2, 1, 1


def udp(addresses, count, segs):
    for address in addresses.split(","):
        with socket.socket(family_of(address), socket.SOCK_DGRAM) as sender:
            sender.setsockopt(socket.IPPROTO_UDP, UDP_SEGMENT, SIZE)
            for _ in range(int(count)):
                sender.sendto(bytes(SIZE * int(segs)), (address, DISCARD_PORT))


def tcp(netns, address, count, segs, nat_address=None):
    client = socket.socket(family_of(address))
    Netns(netns).enter()
    listener = socket.create_server((address, 0), family=family_of(address))
    client.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, SIZE + TIMESTAMP_SIZE)
    client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    client.setsockopt(socket.IPPROTO_TCP, socket.TCP_CONGESTION, b"reno")
    client.connect((nat_address or address, listener.getsockname()[1]))
    server, _ = listener.accept()
    # Each write is answered before the next, so it leaves as one packet.
    for _ in range(int(count)):
        client.sendall(bytes(SIZE * int(segs)))
        server.recv(SIZE * int(segs), socket.MSG_WAITALL)
        server.sendall(b".")
        client.recv(1)


def tap(name, count, segs, addresses="0.0.0.0"):
    packet, device = Packet("tcp", SIZE, int(segs)), Netns().open_tap(name, 0)
    for address in addresses.split(","):
        frame = guest_frame(packet, bytes(packet.total), (GUEST, DISCARD_PORT),
                            (address, DISCARD_PORT), "02:00:00:00:00:02", tcp_flags=0,
                            may_fragment=True)
        for _ in range(int(count)):
            device.write(frame)
    return device


def listen(address, mode):
    receiver = socket.socket(family_of(address), socket.SOCK_DGRAM)
    receiver.setsockopt(socket.IPPROTO_UDP, UDP_GRO, {"plain": 0, "gro": 1}[mode])
    receiver.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    receiver.bind((address, DISCARD_PORT))
    return receiver


def read(name):
    with open(f"/sys/class/net/{name}/macvtap/tap{socket.if_nametoindex(name)}/dev") as numbers:
        device = os.makedev(*map(int, numbers.read().split(":")))
    node = f"/run/tap.{os.getpid()}"
    os.mknod(node, stat.S_IFCHR | 0o600, device)
    reader = open(node, "rb", buffering=0)
    os.unlink(node)
    return reader


def queue(number):
    listener = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, NETLINK_NETFILTER)
    bind = struct.pack("HHB3x", 8, NFQA_CFG_CMD, NFQNL_CFG_CMD_BIND)
    copy = struct.pack("HH4xB3x", 9, NFQA_CFG_PARAMS, NFQNL_COPY_META)
    body = struct.pack("!2xH", int(number)) + bind + copy
    listener.send(struct.pack("IHH8x", 16 + len(body), NFQNL_MSG_CONFIG, REQUEST_AND_ACK) + body)
    error, = struct.unpack_from("i", listener.recv(4096), 16)
    if error:
        sys.exit(f"cannot bind queue {number}: {os.strerror(-error)}")
    return listener


def main(words):
    verbs = {"udp": udp, "tcp": tcp, "tap": tap, "listen": listen, "read": read, "queue": queue}
    kept_open = []
    for is_joint, command in itertools.groupby(words, "+".__eq__):
        if not is_joint:
            verb, *arguments = command
            kept_open.append(verbs[verb](*arguments))


if __name__ == "__main__":
    main(sys.argv[1:])
