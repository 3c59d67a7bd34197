"""Keys and peers for two WireGuard devices, set without the wg tool."""

import os
import socket
import struct

from common.netlink import NLM_F_ACK, NLM_F_DUMP, attribute, attributes, nest, request

NETLINK_GENERIC = 16
GENL_ID_CTRL, CTRL_CMD_GETFAMILY, CTRL_ATTR_FAMILY_ID, CTRL_ATTR_FAMILY_NAME = 16, 3, 1, 2
GET_DEVICE, SET_DEVICE = 0, 1
DEVICE_IFNAME, DEVICE_PRIVATE_KEY, DEVICE_PUBLIC_KEY, DEVICE_LISTEN_PORT = 2, 3, 4, 6
DEVICE_PEERS, PEER_PUBLIC_KEY, PEER_ENDPOINT, PEER_ALLOWED_IPS = 8, 1, 4, 9
ALLOWED_FAMILY, ALLOWED_ADDRESS, ALLOWED_PREFIX = 1, 2, 3
PORT = 51820


def generic(ns, family, command, flags, body):
    reply = request(ns, NETLINK_GENERIC, family, flags, struct.pack("BB2x", command, 1) + body)
    return attributes(reply[4:]) if flags != NLM_F_ACK else None


def ask(device, command, flags, body=b""):
    found = generic(device.ns, GENL_ID_CTRL, CTRL_CMD_GETFAMILY, 0,
                    attribute(CTRL_ATTR_FAMILY_NAME, "wireguard"))
    family, = struct.unpack("H", found[CTRL_ATTR_FAMILY_ID])
    return generic(device.ns, family, command, flags, attribute(DEVICE_IFNAME, device.name) + body)


def give_key(device):
    """Returns the public key."""
    ask(device, SET_DEVICE, NLM_F_ACK, attribute(DEVICE_PRIVATE_KEY, os.urandom(32)) +
        attribute(DEVICE_LISTEN_PORT, struct.pack("H", PORT)))
    return ask(device, GET_DEVICE, NLM_F_DUMP)[DEVICE_PUBLIC_KEY]


def socket_address(address):
    port = struct.pack("!H", PORT)
    if ":" in address:
        return (struct.pack("H", socket.AF_INET6) + port + bytes(4) +
                socket.inet_pton(socket.AF_INET6, address) + bytes(4))
    return struct.pack("H", socket.AF_INET) + port + socket.inet_aton(address) + bytes(8)


def add_peer(device, key, endpoint=None):
    everything = [nest(0, attribute(ALLOWED_FAMILY, struct.pack("H", family)),
                       attribute(ALLOWED_ADDRESS, bytes(size)), attribute(ALLOWED_PREFIX, b"\0"))
                  for family, size in ((socket.AF_INET, 4), (socket.AF_INET6, 16))]
    peer = [attribute(PEER_PUBLIC_KEY, key), nest(PEER_ALLOWED_IPS, *everything)]
    if endpoint:
        peer.append(attribute(PEER_ENDPOINT, socket_address(endpoint)))
    ask(device, SET_DEVICE, NLM_F_ACK, nest(DEVICE_PEERS, nest(0, *peer)))


def introduce(near, far, endpoint):
    near_key, far_key = give_key(near), give_key(far)
    add_peer(near, far_key, endpoint)
    add_peer(far, near_key)
