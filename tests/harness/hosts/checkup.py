"""Compares "gsoctl doctor" with captures of full-size traffic on random spoiled nodes."""

import argparse
import contextlib
import json
import random
import socket
import sys
import time

from capture import Capture
from disturb import TSO, USO
from endpoints import connect
from shared import TUNNEL_TYPES, Packet, expect, require_sandbox
from tally import Tally

MAGIC = b"\xa5\xc3\x96\x5a"
MAC = "02:00:00:00:09:01"
PACKETS = (Packet("udp", 1300, 48), Packet("tcp", 1300, 48))
PATIENCE = 10  # seconds
IP_MTU_DISCOVER, IP_PMTUDISC_DO, IP_MTU, UDP_HEADERS = 10, 2, 14, 28


class Node:
    """Pods, routed or on a bridge, whose host has uplinks and perhaps an overlay."""

    def __init__(self, host, dice):
        self.host, self.dice = host, dice
        self.ns = host.new_netns()
        self.ways = {}  # for each destination, the uplink that it is behind
        self.routed = []  # the devices by which a socket sends
        host.sysctl(self.ns, "ipv4/conf/all/forwarding", 1)
        for number in range(dice.randint(1, 2)):
            self.add_uplink(number)
        bridge = host.add(self.ns, "bridge") if dice.random() < 0.5 else None
        if bridge:
            host.add_address(bridge, "10.1.0.1", 16)
        for number in range(1, dice.randint(2, 4)):
            self.add_pod(number, bridge)
        host.flush()
        self.captures = {ns: Capture(ns) for ns in host.spaces}

    def route(self, device, number, uplink):
        gateway = f"10.{number}.0.2"
        self.host.add_address(device, f"10.{number}.0.1", 24)
        self.host.ip(self.ns, f"neighbour replace {gateway} lladdr {MAC} dev {device.name}",
                     f"route add 172.16.{number}.0/24 via {gateway} initcwnd 400")
        self.ways[f"172.16.{number}.9"] = uplink
        self.routed.append(device)

    def above(self, uplink):
        """The device that has the address for it."""
        return uplink

    def add_uplink(self, number):
        uplink = self.host.add(self.ns, "ifb")
        routed = self.above(uplink)
        self.route(routed, 10 + number, uplink)
        if self.dice.random() < 0.5:
            options = f"id {number + 1} dstport 4789 remote 10.{10 + number}.0.2 dev {routed.name}"
            self.route(self.host.add(self.ns, "vxlan", options), 20 + number, uplink)

    def add_pod(self, number, bridge):
        host, pod = self.host, self.host.new_netns()
        inner, outer = host.add_pair(pod, self.ns, "veth")
        gateway = "10.1.0.1" if bridge else f"10.1.{number}.1"
        if bridge:
            host.ip(self.ns, f"link set {outer.name} master {bridge.name}")
        else:
            host.add_address(outer, gateway, 24)
        host.add_address(inner, f"10.1.{number}.2", 16 if bridge else 24)
        host.ip(pod, f"route add default via {gateway} initcwnd 400")
        self.routed.append(inner)

    def spoil(self):
        """It also picks devices that no packet leaves by, whose settings must not count."""
        host, dice = self.host, self.dice
        for device in dice.sample(host.devices, dice.randint(0, 3)):
            how = dice.choice(["feature", "feature", "limit", "qdisc"])
            if how == "feature":
                features = dice.choice([TSO, [USO], TUNNEL_TYPES, ["tx-checksum-ip-generic"]])
                host.request(device, dict.fromkeys(features, False))
            elif how == "limit":
                limit = dice.choice(["gso_max_size 30000", "gso_max_segs 20"])
                host.ip(device.ns, f"link set {device.name} {limit}")
            else:
                host.queue("tc", device.ns, f"qdisc add dev {device.name} root handle 1: "
                                            "tbf rate 1gbit limit 1000000 burst 15000")
        host.flush()
        host.await_carrier()

    def send(self, ns, destination, packet, port):
        """The lengths of the frames on each device, in the order in which they first sent one."""
        magic = MAGIC + port.to_bytes(4, "big")
        total, lengths = packet.size * packet.segs, {}
        with contextlib.ExitStack() as stack:
            sender = connect(stack, ns, packet, ("", port), (destination, 9), deaf=True)
            try:
                sender.send(magic * (total // len(magic)))
            except OSError:
                return None
            deadline, frames = time.monotonic() + PATIENCE, []
            uplink = self.ways[destination]
            while sum(frame.length for device, frame in frames if device is uplink) < total:
                expect(time.monotonic() < deadline, f"{packet} from {ns.name} did not get out")
                frames += [(self.device(space, frame.ifindex), frame)
                           for space, capture in self.captures.items()
                           for frame in capture.drain() if magic in frame.start]
        for device, frame in sorted(frames, key=lambda each: each[1].time):
            lengths.setdefault(device, []).append(frame.length)
        return lengths

    def device(self, ns, ifindex):
        with ns.entered():
            name = socket.if_indextoname(ifindex)
        return next(each for each in self.host.devices if each.ns is ns and each.name == name)

    def observe(self, ports):
        """The devices that are the first to send pieces, or that refuse a send."""
        culprits = set()
        for ns in self.host.spaces:
            for destination in self.ways:
                for packet in PACKETS:
                    lengths = self.send(ns, destination, packet, next(ports))
                    if lengths is None:
                        culprits.add(self.first_device(ns, destination))
                        continue
                    # TCP may build several packets, each of which is still many segments long.
                    culprits.update([device for device in lengths
                                     if max(lengths[device]) < 2 * packet.size][:1])
        return {(device.ns.name, device.name) for device in culprits}

    def first_device(self, ns, destination):
        name = json.loads(ns.run("ip", "-j", "route", "get", destination).stdout)[0]["dev"]
        return next(each for each in self.routed if each.ns is ns and each.name == name)

    def ask(self):
        result = self.ns.run("gsoctl", "-j", "doctor")
        expect(result.returncode in (0, 1) and not result.stderr, f"failed: {result.stderr}")
        findings = json.loads(result.stdout)["findings"]
        expect(any(each["severity"] != "info" for each in findings) == result.returncode,
               f"wrong exit status for {findings}")
        return findings


class NarrowNode(Node):
    """One whose MTUs differ, and whose uplinks may be ports of bridges."""

    def above(self, uplink):
        if self.dice.random() < 0.5:
            return uplink
        bridge = self.host.add(self.ns, "bridge")
        self.host.ip(self.ns, f"link set {uplink.name} master {bridge.name}",
                     f"link set {bridge.name} mtu {self.dice.choice([1460, 1480])}")
        return bridge

    def spoil(self):
        """A frame may be 4 bytes over the MTU."""
        devices = [each for each in self.host.devices if each.kind in ("veth", "ifb")]
        for device in self.dice.sample(devices, self.dice.randint(0, 3)):
            self.host.set_mtu(device, self.dice.choice([1300, 1400, 1480, 1495, 1496, 9000]))
        self.host.await_carrier()

    def send_single(self, ns, destination, port):
        """One datagram that fills the path MTU: its size, and the frames that carried it."""
        magic, last = (tag + port.to_bytes(4, "big") for tag in (MAGIC, MAGIC[::-1]))
        with contextlib.ExitStack() as stack:
            full, short = (stack.enter_context(ns.socket(socket.AF_INET, socket.SOCK_DGRAM))
                           for _ in range(2))
            full.setsockopt(socket.SOL_IP, IP_MTU_DISCOVER, IP_PMTUDISC_DO)
            full.connect((destination, 9))
            size = full.getsockopt(socket.SOL_IP, IP_MTU) - UDP_HEADERS
            full.send((magic * size)[:size])
            short.sendto(last, (destination, 9))
        deadline, frames, uplink = time.monotonic() + PATIENCE, [], self.ways[destination]
        while not any(device is uplink and last in frame.start for device, frame in frames):
            expect(time.monotonic() < deadline, f"nothing from {ns.name} gets out")
            frames += [(self.device(space, frame.ifindex), frame)
                       for space, capture in self.captures.items() for frame in capture.drain()]
        return size, sorted((each for each in frames if magic in each[1].start),
                            key=lambda each: each[1].time)

    def find_hole(self, ns, destination, ports):
        """The device that drops such a datagram, once its sender learns nothing new."""
        uplink, earlier = self.ways[destination], None
        while True:
            size, frames = self.send_single(ns, destination, next(ports))
            if sum(frame.length for device, frame in frames if device is uplink) > size:
                self.host.traits.add("discovered" if earlier else "fits")
                return None
            if size == earlier:
                return frames[-1][0].peer or uplink
            earlier = size

    def observe(self, ports):
        holes = {self.find_hole(ns, destination, ports)
                 for ns in self.host.spaces for destination in self.ways}
        return {(device.ns.name, device.name) for device in holes if device}


def mtu_trial(host, dice):
    node = NarrowNode(host, dice)
    node.spoil()
    findings = [each for each in node.ask() if each["code"] == "fails"]
    said = {(each["netns"] or node.ns.name, each["name"]) for each in findings}
    seen = node.observe(iter(range(1024, 65536)))
    expect(said == seen, f"packets are lost at {seen}, and doctor says {findings}")
    return {f"lost-at-{name.split('_')[0]}" for _, name in seen} or {"healthy"}


def trial(host, dice):
    node, ports = Node(host, dice), iter(range(1024, 65536))
    node.spoil()
    findings = node.ask()
    said = {(each["netns"] or node.ns.name, each["name"]) for each in findings}
    seen = node.observe(ports)
    expect(said == seen, f"the captures show {seen}, and doctor says {findings}")
    if not findings:
        return {"healthy"}
    commands = "\n".join(command for each in findings for command in each["fix"])
    host.log.append(commands)
    for each in findings:
        expect(len(set(each["fix"])) == len(each["fix"]), f"a command is repeated in {each}")
    node.ns.must("sh", "-ec", commands)
    host.await_carrier()
    expect(not (left := node.observe(ports)), f"after the fixes, the captures show {left}")
    expect(not (left := node.ask()), f"after the fixes, doctor says {left}")
    return {f"cause-{each['cause']}" for each in findings}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="of the first node")
    parser.add_argument("--count", type=int, default=30)
    parser.add_argument("--mtu", action="store_true", help="spoil MTUs, and send single packets")
    args = parser.parse_args()
    require_sandbox()

    tally = Tally(wrong=0)
    for seed in range(args.seed, args.seed + args.count):
        with tally.host(seed) as host:
            traits = (mtu_trial if args.mtu else trial)(host, random.Random(seed))
            tally.update(traits | host.traits | {"hosts"})
    tally.report()
    return tally["wrong"] > 0


if __name__ == "__main__":
    sys.exit(main())
