"""xdp_pass.py DEV: gives DEV's driver an XDP program that passes everything.

"ip link set DEV xdpdrv off" removes it.
"""
import ctypes
import os
import platform
import socket
import struct
import sys

SYS_BPF = {"x86_64": 321, "aarch64": 280}[platform.machine()]
PROG_LOAD, PROG_TYPE_XDP, XDP_PASS = 5, 6, 2
RTM_SETLINK, REQUEST_AND_ACK, IFLA_XDP, XDP_FD, XDP_FLAGS, DRV_MODE = 19, 5, 43, 1, 3, 4


def load():
    code = ctypes.create_string_buffer(struct.pack("BBhiBBhi", 0xb7, 0, 0, XDP_PASS, 0x95, 0, 0, 0))
    licence = ctypes.create_string_buffer(b"GPL")
    attributes = struct.pack("IIQQ", PROG_TYPE_XDP, 2, ctypes.addressof(code),
                             ctypes.addressof(licence))
    program = ctypes.CDLL(None).syscall(SYS_BPF, PROG_LOAD,
                                        ctypes.create_string_buffer(attributes, 128), 128)
    assert program >= 0, "the kernel did not take the program"
    return program


def main():
    body = struct.pack("4xi8xHHHHiHHI", socket.if_nametoindex(sys.argv[1]), 20, IFLA_XDP,
                       8, XDP_FD, load(), 8, XDP_FLAGS, DRV_MODE)
    with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, socket.NETLINK_ROUTE) as route:
        route.send(struct.pack("IHH8x", 16 + len(body), RTM_SETLINK, REQUEST_AND_ACK) + body)
        error = -struct.unpack_from("16xi", route.recv(4096))[0]
    return os.strerror(error) if error else 0


if __name__ == "__main__":
    sys.exit(main())
