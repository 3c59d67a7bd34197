"""tcp_flow.py SENDER RECEIVER DEV ADDRESS [MIB]: a TCP flow between two named namespaces.

It prints the longest frame that the receiver's DEV got, the segments that were sent again, and the
bytes that were sent in vain. A send that fails within the call counts only among the last.
"""
import ctypes
import os
import socket
import struct
import sys
import threading

CLONE_NEWNET, ETH_P_ALL, SO_ATTACH_FILTER = 0x40000000, 3, 26
SOL_PACKET, PACKET_AUXDATA = 263, 8
TOTAL_RETRANS, BYTES_SENT = "100xI", "200xQ"


def enter(name):
    with open(f"/run/netns/{name}") as netns:
        if ctypes.CDLL(None, use_errno=True).setns(netns.fileno(), CLONE_NEWNET):
            sys.exit(os.strerror(ctypes.get_errno()))


def tune(name, value):
    with open(f"/proc/sys/net/ipv4/{name}", "w") as setting:
        setting.write(value)


def capture(device):
    """It keeps the first bytes of each frame of more than 60,000."""
    program = ctypes.create_string_buffer(struct.pack(
        "HBBI" * 4, 0x80, 0, 0, 0, 0x25, 0, 1, 60000, 0x06, 0, 0, 64, 0x06, 0, 0, 0))
    tap = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
    tap.setsockopt(socket.SOL_SOCKET, SO_ATTACH_FILTER,
                   struct.pack("HP", 4, ctypes.addressof(program)))
    tap.setsockopt(SOL_PACKET, PACKET_AUXDATA, 1)
    tap.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 22)
    tap.bind((device, ETH_P_ALL))
    tap.setblocking(False)
    return tap


def longest(tap):
    most = 0
    while True:
        try:
            most = max(most, struct.unpack_from("4xI", tap.recvmsg(64, 64)[1][0][2])[0])
        except BlockingIOError:
            return most


def count(tcp, field):
    return struct.unpack_from(field, tcp.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 256))[0]


def main(sender, receiver, device, address, mebibytes=6):
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    socket.setdefaulttimeout(30)
    # A slow or busy machine must not shrink the packets, reorder them, or look like loss.
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    enter(receiver)
    tune("tcp_rmem", "4096 4194304 4194304")
    tap, listener = capture(device), socket.create_server((address, 0), family=family)
    enter(sender)
    # What is queued before the window has opened is cut small, so a third must wait for room.
    total = int(mebibytes) << 20
    tune("tcp_wmem", f"4096 {total * 2 // 3} {total * 2 // 3}")
    # Newer kernels grow packets to this floor, even beyond the device's limit, and then split them.
    # Such bursts overflow the backlog, so the floor stays below the tests' limit of 192 KiB.
    tune("tcp_min_tso_segs", "128")
    tune("tcp_early_retrans", "0")
    near = socket.create_connection(listener.getsockname()[:2])
    # A SYN may have waited for duplicate address detection.
    in_handshake = count(near, TOTAL_RETRANS)
    far, payload, got, most = listener.accept()[0], os.urandom(1 << 16) * (total >> 16), [], 0
    writer = threading.Thread(target=lambda: (near.sendall(payload), near.shutdown(socket.SHUT_WR)))
    writer.start()
    while chunk := far.recv(1 << 20):
        got.append(chunk)
        most = max(most, longest(tap))
    writer.join()
    assert b"".join(got) == payload, "the stream arrived damaged"
    print(most, count(near, TOTAL_RETRANS) - in_handshake, count(near, BYTES_SENT) - total)


main(*sys.argv[1:])
