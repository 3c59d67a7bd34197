"""Sends a packet, and says which devices of which namespaces transmitted it, and in what state.

A way is written as in "pod/eth0 vx0 nic0:split => far", in the order of transmission:

    DEV, NETNS/DEV   it transmitted the packet whole
    DEV:split        single segments
    DEV:3            smaller super-packets, of at most 3 segments
    DEV:mixed        some packets whole and some not
    DEV:again        more copies than were sent
    DEV(reader)      not a transmission: what the program behind a macvtap read
    => NETNS         a UDP socket there got every byte
    EPERM            the send failed

Frames are told from other traffic by their length alone, so that encrypted ones count too.
"""
import collections
import contextlib
import errno
import os
import socket
import time

import senders
from common.capture import Capture
from common.netns import HOME, Netns
from common.traffic import WINDOW, family_of, read_all

SHORTEST = 600  # an ICMP error has up to 590 bytes


def namespaces():
    named = os.listdir("/run/netns") if os.path.isdir("/run/netns") else []
    return [Netns(name) for name in [HOME] + sorted(named)]


def label(netns, device):
    return device if netns in (None, HOME) else f"{netns}/{device}"


def state(packet, lengths):
    segs = [length // packet.size for length in lengths]
    whole = sum(count >= packet.segs for count in segs)
    if whole > packet.times:
        return ":again"
    if whole:
        return "" if whole == len(segs) else ":mixed"
    return f":{max(segs)}" if max(segs) > 1 else ":split"


def transmissions(capture):
    """The lengths of the long frames on each device, in the order of their first ones."""
    lengths = collections.defaultdict(list)
    for frame in capture.drain():
        if frame.length >= SHORTEST:
            lengths[label(frame.ns.name, frame.name)].append(frame.length)
    return lengths


class Watch(contextlib.ExitStack):
    """A capture in every namespace, and a socket in each that owns the packet's destination."""

    def __init__(self, packet, taps):
        super().__init__()
        self.packet, self.taps = packet, taps
        spaces = [self.enter_context(ns) for ns in namespaces()]
        self.capture, self.receivers = Capture(spaces), {}
        for ns in spaces:
            self.listen(ns)

    def listen(self, ns):
        receiver = ns.hold(ns.socket(family_of(self.packet.to),
                                     socket.SOCK_DGRAM | socket.SOCK_NONBLOCK))
        receiver.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, WINDOW)
        try:
            receiver.bind((self.packet.to, self.packet.dport))
            self.receivers[ns.name] = receiver
        except OSError as error:
            if error.errno != errno.EADDRNOTAVAIL:
                raise

    def collect(self):
        lengths = transmissions(self.capture)
        for name, tap in self.taps.items():
            for length in tap.read_lengths():
                if tap.is_macvtap and length >= SHORTEST:
                    lengths[f"{name}(reader)"].append(length)
        words = [device + state(self.packet, seen) for device, seen in lengths.items()]
        for netns, receiver in self.receivers.items():
            received = b"".join(read_all(receiver.recv))
            if received == self.packet.payload * self.packet.times:
                words += ["=>", netns]
        return words

    def attempt(self, wait):
        """The words of the way that the packet takes within @wait seconds."""
        self.collect()
        try:
            for _ in range(self.packet.times):
                senders.send(self.packet, self.taps)
        except OSError as error:
            return [errno.errorcode[error.errno]]
        time.sleep(wait)
        return self.collect()
