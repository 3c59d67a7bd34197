"""delivery.py SENDER RECEIVER ADDRESS udp|tcp: whether real traffic between two namespaces arrives.

Each check returns what was lost, or None.  As a program, it prints that and exits 1.
"""

import contextlib
import select
import socket
import struct
import sys
import time

from common.netns import Netns, keep_to_one_processor
from common.traffic import UDP_SEGMENT, family_of

# Of struct tcp_info: total_retrans, bytes_sent, bytes_retrans and dsack_dups.
TCP_COUNTS = struct.Struct("=100xI96xQQI")
PATIENCE = 5  # seconds
STREAM = 600_000


def open_socket(stack, ns, address, kind):
    opened = stack.enter_context(ns.socket(family_of(address), kind))
    for option in socket.SO_RCVBUF, socket.SO_SNDBUF:
        if kind == socket.SOCK_DGRAM:
            opened.setsockopt(socket.SOL_SOCKET, option, 1 << 20)
    opened.settimeout(PATIENCE)
    return opened


def lost_datagrams(stack, sender, receiver, address, mtu):
    """A send that is refused is no silent loss.  A last datagram shows that the rest have come."""
    near, far = (open_socket(stack, ns, address, socket.SOCK_DGRAM) for ns in (sender, receiver))
    far.bind((address, 0))
    near.connect(far.getsockname()[:2])
    longest = 65535 - 14 - (48 if ":" in address else 28)
    for total in 1, 20_000, longest:
        near.setsockopt(socket.SOL_UDP, UDP_SEGMENT, 0 if total == 1 else mtu - 48)
        try:
            near.send(bytes(total))
        except OSError:
            continue
        near.setsockopt(socket.SOL_UDP, UDP_SEGMENT, 0)
        near.send(b"end")
        try:
            while (datagram := far.recv(1 << 16)) != b"end":
                total -= len(datagram)
        except TimeoutError:
            return "UDP does not arrive"
        if total:
            return f"{total} bytes of UDP are lost"
    return None


def lost_segments(stack, sender, receiver, address, _):
    near, listener = (open_socket(stack, ns, address, socket.SOCK_STREAM)
                      for ns in (sender, receiver))
    listener.bind((address, 0))
    listener.listen()
    near.connect(listener.getsockname()[:2])
    far = stack.enter_context(listener.accept()[0])
    near.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    near.setblocking(False)
    unsent, missing, deadline = STREAM, STREAM, time.monotonic() + PATIENCE
    while missing and time.monotonic() < deadline:
        readable, writable, _ = select.select([far], [near] if unsent else [], [], 0.1)
        unsent -= near.send(bytes(unsent)) if writable else 0
        missing -= len(far.recv(1 << 20)) if readable else 0
    # GRO can reorder segments.  One that is then sent again arrives twice, and was not lost.  The
    # far end's report of that may still be on its way.
    while True:
        resent, sent, sent_again, duplicates = TCP_COUNTS.unpack_from(
            near.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 256))
        if resent <= duplicates or time.monotonic() >= deadline:
            break
        time.sleep(0.01)
    if missing or resent > duplicates or sent - sent_again != STREAM:
        return f"TCP sent {sent} bytes, and {resent} segments again; {missing} bytes are missing"
    return None


def main(sender, receiver, address, protocol):
    keep_to_one_processor()
    check = {"udp": lost_datagrams, "tcp": lost_segments}[protocol]
    with contextlib.ExitStack() as stack:
        return check(stack, Netns(sender), Netns(receiver), address, 1412)


if __name__ == "__main__":
    try:
        sys.exit(main(*sys.argv[1:]))
    except OSError as error:
        print(error)
        sys.exit(2)
