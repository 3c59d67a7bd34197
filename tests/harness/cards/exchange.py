"""Real TCP and UDP between a node's pod and its far end.

One thread is the sender, the card and the receiver.  So when nothing is left to read, traffic has
stalled, however busy the machine is, and a run that fails need not wait for long.
"""

import contextlib
import random
import socket
import struct
import time

from common.traffic import UDP_SEGMENT, family_of, resent

STALL_SECONDS = 0.15
PAYLOAD = random.Random(0).randbytes(200_000)
DATAGRAM, DATAGRAMS = 1200, 8


class Broken(Exception):
    """The traffic does not work."""


class Exchange(contextlib.ExitStack):
    def __init__(self, node, asker, seconds):
        super().__init__()
        self.node, self.askers = node, [asker] if asker else []
        self.deadline = time.monotonic() + seconds

    def is_readable(self, end):
        card = self.node.card
        was_busy = card.is_busy()
        ready = card.wait([end, *self.askers], STALL_SECONDS)
        if time.monotonic() > self.deadline or any(asker in ready for asker in self.askers):
            raise Broken("takes too long")
        if not ready and not was_busy:
            raise Broken("stalls")
        return end in ready

    def await_readable(self, end):
        while not self.is_readable(end):
            pass
        return end

    def adopt(self, end):
        end.setblocking(False)
        end.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        return self.enter_context(end)

    def pair(self, destination, kind):
        family = family_of(destination)
        near, far = (self.adopt(ns.socket(family, kind)) for ns in (self.node.pod, self.node.far))
        far.bind((destination, 0))
        if kind == socket.SOCK_STREAM:
            far.listen()
        near.connect_ex(far.getsockname())
        return near, far

    def copy(self, sender, receiver):
        sent, received, resent_before = 0, b"", resent(sender)
        while len(received) < len(PAYLOAD):
            with contextlib.suppress(BlockingIOError):
                sent += sender.send(PAYLOAD[sent:])
            if self.is_readable(receiver):
                received += receiver.recv(len(PAYLOAD))
        if received != PAYLOAD or resent(sender) > resent_before:
            raise Broken("loses TCP segments")

    def tcp(self, destination):
        near, listener = self.pair(destination, socket.SOCK_STREAM)
        far = self.adopt(self.await_readable(listener).accept()[0])
        self.copy(near, far)
        self.copy(far, near)

    def udp(self, destination):
        near, far = self.pair(destination, socket.SOCK_DGRAM)
        near.setsockopt(socket.SOL_UDP, UDP_SEGMENT, DATAGRAM)
        near.send(PAYLOAD[:DATAGRAM * DATAGRAMS])
        for start in range(0, DATAGRAM * DATAGRAMS, DATAGRAM):
            # A wrong checksum may show only when the datagram is read.
            try:
                if self.await_readable(far).recv(1 << 16) != PAYLOAD[start:start + DATAGRAM]:
                    raise Broken("loses datagrams")
            except BlockingIOError:
                raise Broken("spoils datagrams") from None


def trouble(node, asker=None, seconds=60):
    """What goes wrong, or None.  It gives up when the socket @asker is closed."""
    node.card.reset()
    try:
        with Exchange(node, asker, seconds) as exchange:
            for destination in node.destinations():
                exchange.tcp(destination)
                exchange.udp(destination)
    except Broken as error:
        return str(error)
    return None
