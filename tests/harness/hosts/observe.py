"""Sends real packets through a random host, and says what became of them."""

import collections
import contextlib
import errno
import os
import time

from common.capture import Capture, by_device
from common.netns import polls
from common.outcome import Fate, Outcome, states
from common.traffic import connected, guest_frame, marked, read_all
from . import wireguard
from .routes import KEYS

# Seconds to wait for a packet that should arrive, for one that may not, and for late copies.
PATIENCE, QUIET, LINGER = (5, 0.3, 0.05) if "GSOCTL_VM" in os.environ else (5, 0.1, 0.02)
# Enough to see both outcomes of a fair coin.
TOSSES = 24
PLENTY = b"+" * 70000

# @source is "" where the kernel chooses it.
Flow = collections.namedtuple("Flow", "source sport dport mark")


class Observer:
    def __init__(self, plan, disturber):
        self.plan, self.host, self.disturber = plan, plan.host, disturber
        self.capture = Capture(self.host.spaces)
        self.taps = [device for device in self.host.devices if device.file]

    def flows(self):
        """Every flow that fits the query, or stands in for one, and may fare otherwise."""
        plan, given = self.plan, dict(self.plan.given)
        # A qdisc or a tunnel may give a guest's packet a hash that we cannot choose.  Other ports
        # stand in.
        if plan.guest and any(device.overhead or device in self.disturber.shaped
                              for device in plan.before_hash):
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
        """The outcome of those flows."""
        fates = []
        for flow in self.flows():
            fate = self.send(flow, packet)
            if fate not in fates:
                fates.append(fate)
            if len(fates) > 1:
                break
        return self.outcome(fates)

    def outcome(self, fates):
        if any(fate.error == "EIO" for fate in fates):
            self.disturber.trap = self.disturber.refusal
        return Outcome(fates, self.disturber.trap and self.disturber.trap.hop)

    def sender(self, flow, packet):
        return connected(self.host.spaces[0], packet, (flow.source, flow.sport),
                         (self.plan.destination, flow.dport), flow.mark, deaf=True)

    def send(self, flow, packet):
        plan, (magic, payload) = self.plan, marked(packet.total)
        here, there = (flow.source, flow.sport), (plan.destination, flow.dport)
        with contextlib.ExitStack() as stack:
            if not plan.guest:
                sender = stack.enter_context(self.sender(flow, packet))
                here = sender.getsockname()[:2]
            sink = plan.sink and stack.enter_context(connected(plan.sink.ns, packet, there, here))
            try:
                if plan.guest:
                    plan.guest.file.write(
                        guest_frame(packet, payload, here, there, plan.first.mac, plan.first.vid))
                else:
                    assert sender.sendto(payload, there) == packet.total, "a short send"
            except OSError as error:
                return Fate(error=errno.errorcode[error.errno])
            return self.watch(packet, sink, lambda data, _: magic in data, payload)[1]

    def first_frame(self, packet, device):
        """The length of the first packet that TCP builds on @device, given plenty to send."""
        with self.sender(next(self.flows()), packet) as sender:
            sender.send(PLENTY)
            for _ in polls("TCP sends nothing"):
                for frame in self.capture.drain():
                    if (frame.ns, frame.name) == (device.ns, device.name) and \
                            frame.carries(PLENTY[:64]):
                        return frame.length

    def carries(self, frame, packet, is_ours):
        device = self.host.find(frame.ns, frame.name)
        if device and device.is_encrypted:
            return frame.length > packet.size and frame.transport()[1] == wireguard.PORT
        return device and is_ours(frame.start, frame.length) and not frame.is_icmp

    def is_resolving(self):
        """Whether the packet may be waiting for the answer of a neighbour."""
        return any(device.ns.must("ip", "neigh", "show", "nud", "incomplete", "dev", device.name)
                   for device in self.plan.unresolved)

    def watch(self, packet, sink, is_ours, payload=None):
        """
        Returns the lengths of its frames on each device, and its fate.  @is_ours tells it from
        other traffic, by a frame's first bytes and its length.
        """
        frames, read, received = [], collections.defaultdict(list), b""
        linger = LINGER if self.disturber.shaped or "wireguard" in self.host.traits else 0.001
        silence, seen, resolving = 0, 0, True
        while True:
            start = time.monotonic()
            for tap in self.taps:
                read[tap] += [data for data in read_all(tap.file.read) if is_ours(data, len(data))]
            if sink:
                received += b"".join(read_all(sink.recv))
            frames += [each for each in self.capture.drain() if self.carries(each, packet, is_ours)]
            arrived = len(received) >= packet.total or any(
                read[tap] for tap in self.taps if not tap.bystander)
            # No trap lies behind a WireGuard device, and its handshake takes time.
            safe = not self.disturber.trap or any(
                self.host.find(frame.ns, frame.name).kind == "wireguard" for frame in frames)
            wait = linger if arrived else PATIENCE if safe else QUIET
            if len(received) + len(frames) > seen:
                silence, seen, resolving = 0, len(received) + len(frames), True
            elif silence >= wait:
                if arrived or not resolving or silence >= PATIENCE:
                    break
                # One more round sees what an answer has just let go.
                resolving = self.is_resolving()
            time.sleep(0.0005)
            # In a round that took long, the whole guest may have stood still.
            silence += min(time.monotonic() - start, wait / 2)

        lengths = by_device(self.host, frames)
        found = states(lengths, packet)
        outlets = {tap for tap in self.taps if read[tap] and tap in found}
        intact = not payload or received in (b"", payload) and all(
            read[tap][0].endswith(payload) for tap in outlets if found[tap] == "whole")
        local = self.plan.sink if len(received) >= packet.total else None
        return lengths, Fate(found, outlets, local, intact and len(received) <= packet.total)
