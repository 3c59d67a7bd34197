"""Netlink requests, for what not every ip can make and what is needed before the next batch."""

import os
import socket
import struct

NLM_F_REQUEST, NLM_F_ACK, NLM_F_DUMP, NLM_F_NEW = 0x1, 0x4, 0x300, 0x600
NLMSG_ERROR, NLA_F_NESTED = 2, 0x8000
RTM_NEWLINK, RTM_GETLINK, RTM_SETLINK = 16, 18, 19
IFLA_IFNAME, IFLA_LINK, IFLA_LINKINFO, IFLA_NET_NS_FD = 3, 5, 18, 28
IFLA_NUM_TX_QUEUES, IFLA_NUM_RX_QUEUES = 31, 32
IFLA_INFO_KIND, IFLA_INFO_DATA = 1, 2
PEER_INFO, IFLA_NETKIT_MODE, IFLA_MACVLAN_MODE = 1, 5, 1
NETKIT_MODES = {"l2": 0, "l3": 1}
MACVLAN_MODES = {"private": 1, "vepa": 2, "bridge": 4}
ANY_LINK = bytes(16)


def attribute(kind, value):
    """@value is bytes, a string or a 32-bit number."""
    if isinstance(value, str):
        value = value.encode() + b"\0"
    elif isinstance(value, int):
        value = struct.pack("I", value)
    return struct.pack("HH", 4 + len(value), kind) + value + bytes(-len(value) % 4)


def nest(kind, *members):
    return attribute(kind | NLA_F_NESTED, b"".join(members))


def attributes(data):
    found = {}
    while len(data) >= 4:
        length, kind = struct.unpack_from("HH", data)
        found[kind & ~NLA_F_NESTED] = data[4:length]
        data = data[length + -length % 4:]
    return found


def request(ns, protocol, kind, flags, body):
    """Returns the body of the first reply."""
    with ns.socket(socket.AF_NETLINK, socket.SOCK_RAW, protocol) as netlink:
        netlink.send(struct.pack("IHH8x", 16 + len(body), kind, NLM_F_REQUEST | flags) + body)
        reply = netlink.recv(1 << 16)
    length, kind = struct.unpack_from("IH", reply)
    error = -struct.unpack_from("i", reply, 16)[0] if kind == NLMSG_ERROR else 0
    if error:
        raise OSError(error, os.strerror(error))
    return reply[16:length]


def get_link(ns, name):
    reply = request(ns, socket.NETLINK_ROUTE, RTM_GETLINK, 0,
                    ANY_LINK + attribute(IFLA_IFNAME, name))
    return attributes(reply[len(ANY_LINK):])


def set_link(ns, name, settings):
    request(ns, socket.NETLINK_ROUTE, RTM_SETLINK, NLM_F_ACK,
            ANY_LINK + attribute(IFLA_IFNAME, name) + settings)


def hasten_carrier(ns, name):
    """The link watcher takes 100 events a second for the whole machine. Since Linux 6.8, asking
    about a device has its event handled at once."""
    get_link(ns, name)


def add_link(ns, kind, link, data):
    info = nest(IFLA_LINKINFO, attribute(IFLA_INFO_KIND, kind), nest(IFLA_INFO_DATA, data))
    request(ns, socket.NETLINK_ROUTE, RTM_NEWLINK, NLM_F_ACK | NLM_F_NEW, ANY_LINK + link + info)


def add_pair(ns, name, peer_ns, peer, kind, mode=None, queues=1):
    """A veth, or a netkit of that @mode."""
    both = attribute(IFLA_NUM_TX_QUEUES, queues) + attribute(IFLA_NUM_RX_QUEUES, queues)
    data = attribute(PEER_INFO, ANY_LINK + attribute(IFLA_IFNAME, peer) +
                     attribute(IFLA_NET_NS_FD, peer_ns.fd) + both)
    if mode:
        data += attribute(IFLA_NETKIT_MODE, NETKIT_MODES[mode])
    add_link(ns, kind, attribute(IFLA_IFNAME, name) + both, data)
    words = f"numtxqueues {queues} numrxqueues {queues}"
    ns.note(f"ip link add {name} {words} type {kind} {f'mode {mode} ' if mode else ''}"
            f"peer name {peer} {words} netns {peer_ns.name}")


def add_macvlan(ns, name, lower_ns, lower, mode):
    link = (attribute(IFLA_IFNAME, name) + attribute(IFLA_LINK, lower_ns.ifindex(lower)) +
            attribute(IFLA_NET_NS_FD, ns.fd))
    add_link(lower_ns, "macvlan", link, attribute(IFLA_MACVLAN_MODE, MACVLAN_MODES[mode]))
    lower_ns.note(f"ip link add {name} netns {ns.name} link {lower} type macvlan mode {mode}")
