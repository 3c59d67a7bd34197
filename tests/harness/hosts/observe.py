"""Sends real packets through a host, and says what became of them."""

import collections
import contextlib
import errno
import itertools
import os
import socket
import struct
import time

import guest
import wireguard
from capture import Capture
from endpoints import Flow, connect
from routes import KEYS

# Seconds to wait for a packet that should arrive, for one that may not, and for late copies.
PATIENCE, QUIET, LINGER = (5, 0.3, 0.05) if "GSOCTL_VM" in os.environ else (5, 0.1, 0.02)
# Enough to see both outcomes of a fair coin.
TOSSES = 24
PLENTY = b"+" * 70000
ICMP = (socket.IPPROTO_ICMP, socket.IPPROTO_ICMPV6)

# @states has the devices that transmitted, in the order of their first frames.  @taps got the
# packet or a piece; @local says that a socket got it all.  @intact says that whoever got it,
# unless in pieces on a tap, got the very bytes that were sent.
Fate = collections.namedtuple("Fate", "states taps local intact error")


def protocol_and_port(start):
    number, offset = (start[6], 40) if start[0] >> 4 == 6 else (start[9], 20)
    return number, int.from_bytes(start[offset + 2:offset + 4], "big")


def read_all(read):
    with contextlib.suppress(BlockingIOError):
        while data := read(1 << 17):
            yield data


class Observer:
    serials = itertools.count(1)

    def __init__(self, plan, disturber):
        self.plan, self.host, self.disturber = plan, plan.host, disturber
        self.captures = {ns: Capture(ns) for ns in self.host.spaces}
        self.devices = {}
        for device in self.host.devices:
            with device.ns.entered():
                self.devices[device.ns, socket.if_nametoindex(device.name)] = device
        self.taps = [device for device in self.host.devices if device.file]
        # A packet that is said to arrive gets the time for a second ARP request, trap or no trap.
        self.promised = False

    def flows(self):
        """Every flow that fits the query, or stands in for one, and may fare otherwise."""
        plan, given = self.plan, dict(self.plan.given)
        # A qdisc may give a guest's packet a hash that we cannot choose.  Other ports stand in.
        if plan.guest and plan.before_hash & self.disturber.shaped:
            given.pop("sport", None)
        usual = {key: values[0] for key, values in KEYS.items()}
        if plan.open_key:
            variants = [{plan.open_key: value} for value in KEYS[plan.open_key]]
        elif plan.by_chance:
            variants = [{"sport": usual["sport"] + toss} for toss in range(TOSSES)]
        else:
            variants = [{}]
        for variant in variants:
            keys = {**usual, **variant, **given}
            bound = plan.guest or "source" in plan.given or keys["source"] != usual["source"]
            yield Flow(**{**keys, "source": plan.first.address(keys["source"]) if bound else ""})

    def observe(self, packet):
        """The distinct fates of those flows."""
        fates = []
        for flow in self.flows():
            fate = self.send(flow, packet)
            if fate not in fates:
                fates.append(fate)
            if len(fates) > 1:
                break
        return fates

    def send(self, flow, packet):
        plan, total = self.plan, packet.size * packet.segs
        magic = struct.pack("!3sH", b"\xa5\xc3\x96", next(self.serials) & 0xFFFF)
        payload = b"".join(magic + index.to_bytes(3, "big")
                           for index in range(total // 8 + 1))[:total]
        there = (plan.destination, flow.dport)
        with contextlib.ExitStack() as stack:
            here, sender, sink = (flow.source, flow.sport), None, None
            if not plan.guest:
                sender = connect(stack, self.host.spaces[0], packet, here, there, flow.mark, True)
                here = sender.getsockname()[:2]
            if plan.sink:
                sink = connect(stack, plan.sink.ns, packet, there, here)
            try:
                if sender:
                    assert sender.sendto(payload, there) == total, "a short send"
                else:
                    plan.guest.file.write(
                        guest.frame(plan.first, plan.destination, flow, packet, payload))
            except OSError as error:
                return Fate({}, frozenset(), False, True, errno.errorcode[error.errno])
            return self.watch(packet, payload, magic, sink)

    def first_frame(self, packet, device):
        """The length of the first packet that TCP builds on @device, given plenty to send."""
        flow, ns = next(self.flows()), self.host.spaces[0]
        with contextlib.ExitStack() as stack:
            sender = connect(stack, ns, packet, (flow.source, flow.sport),
                             (self.plan.destination, flow.dport), flow.mark, True)
            sender.send(PLENTY)
            deadline = time.monotonic() + PATIENCE
            while time.monotonic() < deadline:
                for frame in self.captures[ns].drain():
                    if self.devices.get((ns, frame.ifindex)) is device and \
                            frame.start.endswith(PLENTY[:64]):
                        return frame.length
        raise AssertionError("TCP sends nothing")

    def carries(self, device, frame, magic, packet):
        if len(frame.start) < 64:
            return False
        number, port = protocol_and_port(frame.start)
        if any(above.kind == "wireguard" for above in device.upstream()):
            return port == wireguard.PORT and frame.length > packet.size
        # An ICMP error quotes the payload.
        return magic in frame.start and number not in ICMP

    def watch(self, packet, payload, magic, sink):
        frames, read, received = collections.defaultdict(list), collections.defaultdict(list), b""
        linger = LINGER if self.disturber.shaped or "wireguard" in self.host.traits else 0.001
        silence, seen = 0, 0
        while True:
            start = time.monotonic()
            for tap in self.taps:
                read[tap] += [data for data in read_all(tap.file.read) if magic in data]
            if sink:
                received += b"".join(read_all(sink.recv))
            for ns, capture in self.captures.items():
                for frame in capture.drain():
                    device = self.devices.get((ns, frame.ifindex))
                    if device and self.carries(device, frame, magic, packet):
                        frames[device].append(frame)
            arrived = len(received) >= len(payload) or any(
                read[tap] for tap in self.taps if not tap.bystander)
            # No trap lies behind a WireGuard device, and its handshake takes time.
            safe = self.promised or not self.disturber.trap or any(
                device.kind == "wireguard" for device in frames)
            count = len(received) + sum(map(len, frames.values()))
            wait = linger if arrived else PATIENCE if safe else QUIET
            if count > seen:
                silence, seen = 0, count
            elif silence >= wait:
                break
            time.sleep(0.0005)
            # In a round that took long, the whole guest may have stood still.
            silence += min(time.monotonic() - start, wait / 2)

        states = {device: self.state(device, frames, packet)
                  for device in sorted(frames, key=lambda device: frames[device][0].time)}
        taps = frozenset(tap for tap in self.taps if read[tap] and tap in states)
        intact = received in (b"", payload) and all(
            read[tap][0].endswith(payload) for tap in taps if states.get(tap) == "whole")
        return Fate(states, taps, len(received) >= len(payload), intact, None)

    @staticmethod
    def state(device, frames, packet):
        # WireGuard works behind the point of capture, so its packets are seen on the next device.
        if device.kind == "wireguard":
            device = next((below for below in frames if below.feeder is device), device)
        whole = len(frames[device]) == 1 and frames[device][0].length > packet.size * packet.segs
        return "whole" if whole else "split"
