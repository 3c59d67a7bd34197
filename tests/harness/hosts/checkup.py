"""Holds "gsoctl doctor" against captures of full-size traffic on a random spoiled node.

The traffic goes out, in from a card, and between every two pods.  With --mtu, doctor must name the
devices that still drop a single full-size datagram once path MTU discovery has run its course.
"""

import json
import random
import socket

from common.capture import Capture, by_device
from common.host import CHECKSUM, TSO, TUNNEL_TYPES, USO, Device
from common.judge import expect
from common.netns import IFF_NAPI, polls
from common.traffic import (ACK, DISCARD_PORT, MIN_TTL, PSH, Packet, connected, guest_frame,
                            marked)

MAC, CARD_MAC = "02:00:00:00:09:01", "02:00:00:00:09:02"
BURSTS = 8
PACKETS = (Packet("udp", 1300, 48), Packet("tcp", 1300, 48))
IP_MTU_DISCOVER, IP_PMTUDISC_DO, IP_MTU, UDP_HEADERS = 10, 2, 14, 28


class Node:
    """Pods, routed or on a bridge, whose host has uplinks and perhaps an overlay."""

    def __init__(self, host, dice):
        self.host, self.dice = host, dice
        self.ns = host.new_netns()
        self.ways = {}  # for each destination, the uplink that it is behind
        self.pods = {}  # for each address, the host's end of that pod's veth
        self.ns.sysctl("ipv4/conf/all/forwarding", 1)
        for number in range(dice.randint(1, 2)):
            self.add_uplink(number)
        bridge = host.add(self.ns, "bridge") if dice.random() < 0.5 else None
        if bridge:
            host.add_address(bridge, "10.1.0.1", 16)
            self.widen(bridge, "10.1.0.0/16")
        for number in range(1, dice.randint(2, 4)):
            self.add_pod(number, bridge)
        host.flush()
        self.capture = Capture(host.spaces)

    def widen(self, device, subnet):
        """Lets TCP start with a full-size packet."""
        device.ns.ip(f"route change {subnet} dev {device.name} initcwnd 400")

    def route(self, device, number, uplink):
        gateway = f"10.{number}.0.2"
        self.host.add_address(device, f"10.{number}.0.1", 24)
        self.ns.ip(f"neighbour replace {gateway} lladdr {MAC} dev {device.name}",
                   f"route add 172.16.{number}.0/24 via {gateway} initcwnd 400")
        self.ways[f"172.16.{number}.9"] = uplink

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
            outer.set(f"master {bridge.name}")
        else:
            host.add_address(outer, gateway, 24)
            self.widen(outer, f"10.1.{number}.0/24")
        host.add_address(inner, f"10.1.{number}.2", 16 if bridge else 24)
        pod.ip(f"route add default via {gateway} initcwnd 400")
        if bridge:
            self.widen(inner, "10.1.0.0/16")
        self.pods[f"10.1.{number}.2"] = outer
        # It takes no notice of what it is sent, and so resets no connection.
        listener = pod.hold(pod.socket())
        listener.setsockopt(*MIN_TTL[socket.AF_INET], 255)
        listener.bind(("", DISCARD_PORT))
        listener.listen()

    def ask(self):
        result = self.ns.run("gsoctl", "-j", "doctor")
        expect(result.returncode in (0, 1) and not result.stderr, f"failed: {result.stderr}")
        findings = json.loads(result.stdout)["findings"]
        expect(any(each["severity"] != "info" for each in findings) == result.returncode,
               f"wrong exit status for {findings}")
        return findings


class FullNode(Node):
    """One that also has a card, by which TCP comes in as single segments."""

    def __init__(self, host, dice):
        super().__init__(host, dice)
        self.card = Device(self.ns, "card0", "tap")
        self.card.file = self.ns.open_tap("card0", flags=IFF_NAPI)
        self.card.set(f"up address {CARD_MAC}")
        self.route(self.card, 30, self.card)
        self.ns.must("ip", "netns", "exec", self.ns.name, "sh", "-c",
                     "echo 100000000 >/sys/class/net/card0/gro_flush_timeout")

    def spoil(self):
        """It also picks devices that no packet leaves by, whose settings must not count."""
        host, dice = self.host, self.dice
        self.spoilt_for_udp = set()
        for device in dice.sample(host.devices, dice.randint(0, 3)):
            features = None
            how = dice.choice(["feature", "feature", "limit", "qdisc"])
            if how == "feature":
                features = dice.choice([TSO, [USO], TUNNEL_TYPES, [CHECKSUM]])
                device.turn(features, False)
            elif how == "limit":
                limit = dice.choice(["gso_max_size 30000", "gso_max_segs 20"])
                device.set(limit)
            else:
                device.ns.queue("tc", f"qdisc add dev {device.name} root handle 1: "
                                      "tbf rate 1gbit limit 1000000 burst 15000")
            if features not in (TSO, TUNNEL_TYPES):
                self.spoilt_for_udp.add(device)
        host.devices.append(self.card)
        how = dice.random()
        if how < 0.15:
            self.card.turn(["rx-gro"], False)
        elif how < 0.3 and "gro_max_size" in self.ns.must("ip", "-d", "link", "show", "card0"):
            self.card.set("gro_max_size 10000")
        host.flush()
        host.await_carrier()

    def await_frames(self, magic, destination, packet):
        """The lengths of the frames on each device, which for the card are those received."""
        last, frames = self.ways.get(destination) or self.pods[destination], []
        incoming = [self.card.name] if destination in self.pods else []
        for _ in polls(f"{packet} does not get to {destination}"):
            frames += [frame for frame in self.capture.drain(incoming) if frame.carries(magic)]
            lengths = by_device(self.host, frames)
            if sum(lengths.get(last, [])) >= packet.total:
                return lengths

    def burst(self, destination):
        """The same for segments from outside.  A tick of the clock ends GRO, so we try again."""
        packet, segment, tries = PACKETS[1], PACKETS[1]._replace(segs=1), []
        for port in range(1, BURSTS + 1):
            magic, payload = marked(packet.size)
            for frame in [guest_frame(segment, payload, ("172.16.30.9", port),
                                      (destination, DISCARD_PORT), CARD_MAC, first=n,
                                      tcp_flags=ACK | PSH * (n == packet.segs - 1))
                          for n in range(packet.segs)]:
                self.card.file.write(frame)
            tries.append(self.await_frames(magic, destination, packet))
            if len(tries[-1][self.card]) == 1:
                break
        return min(tries, key=lambda lengths: len(lengths[self.card]))

    def send(self, ns, destination, packet):
        """The lengths of the frames on each device, or None if the send is refused."""
        magic, payload = marked(packet.total)
        with connected(ns, packet, ("", 0), (destination, DISCARD_PORT), deaf=True) as sender:
            try:
                sender.send(payload)
            except OSError:
                return None
            return self.await_frames(magic, destination, packet)

    def observe(self):
        """The devices that are the first to send pieces, refuse a send, or fail to merge."""
        culprits, ways = set(), []
        for ns in self.host.spaces:
            others = [address for address, end in self.pods.items() if end.peer.ns is not ns]
            for destination in [*self.ways, *others]:
                for packet in PACKETS:
                    if lengths := self.send(ns, destination, packet):
                        ways.append((packet.protocol, lengths))
                    else:
                        culprits.add(self.first_device(ns, destination))
        for destination in self.pods:
            ways.append(("tcp", lengths := self.burst(destination)))
            if len(lengths[self.card]) > 1:
                culprits.add(self.card)
        for protocol, lengths in ways:
            # TCP may build several packets, each of which is still many segments long.
            split = [device for device in lengths if max(lengths[device]) < 2 * PACKETS[0].size]
            # A bridge keeps TSO, but loses USO if none of its ports has it.  The port is the cause.
            if protocol == "udp" and split and split[0].kind == "bridge" and \
                    split[0] not in self.spoilt_for_udp:
                del split[0]
            culprits.update(split[:1])
        return {(device.ns.name, device.name) for device in culprits}

    def first_device(self, ns, destination):
        name = json.loads(ns.run("ip", "-j", "route", "get", destination).stdout)[0]["dev"]
        return self.host.find(ns, name)


class NarrowNode(Node):
    """One whose MTUs differ, and whose uplinks may be ports of bridges."""

    def above(self, uplink):
        if self.dice.random() < 0.5:
            return uplink
        bridge = self.host.add(self.ns, "bridge")
        self.ns.ip(f"link set {uplink.name} master {bridge.name}",
                   f"link set {bridge.name} mtu {self.dice.choice([1460, 1480])}")
        return bridge

    def spoil(self):
        """A frame may be 4 bytes over the MTU."""
        devices = [each for each in self.host.devices if each.kind in ("veth", "ifb")]
        for device in self.dice.sample(devices, self.dice.randint(0, 3)):
            device.ns.set_mtu(device.name, self.dice.choice([1300, 1400, 1480, 1495, 1496, 9000]))
        self.host.await_carrier()

    def send_single(self, ns, destination):
        """One datagram that fills the path MTU: its size, and the lengths of its frames."""
        with ns.socket(socket.AF_INET, socket.SOCK_DGRAM) as full, \
                ns.socket(socket.AF_INET, socket.SOCK_DGRAM) as short:
            full.setsockopt(socket.SOL_IP, IP_MTU_DISCOVER, IP_PMTUDISC_DO)
            full.connect((destination, DISCARD_PORT))
            size = full.getsockopt(socket.SOL_IP, IP_MTU) - UDP_HEADERS
            (magic, payload), (last, _), frames = marked(size), marked(0), []
            full.send(payload)
            short.sendto(last, (destination, DISCARD_PORT))
        for _ in polls(f"nothing from {ns.name} gets out"):
            frames += self.capture.drain()
            if self.ways[destination] in by_device(
                    self.host, (frame for frame in frames if frame.carries(last))):
                return size, by_device(self.host, (each for each in frames if each.carries(magic)))

    def find_hole(self, ns, destination):
        """The device that drops such a datagram, once its sender learns nothing new."""
        uplink, earlier = self.ways[destination], None
        while True:
            size, lengths = self.send_single(ns, destination)
            if sum(lengths.get(uplink, [])) > size:
                self.host.traits.add("discovered" if earlier else "fits")
                return None
            if size == earlier:
                return list(lengths)[-1].peer or uplink
            earlier = size

    def observe(self):
        holes = {self.find_hole(ns, destination)
                 for ns in self.host.spaces for destination in self.ways}
        return {(device.ns.name, device.name) for device in holes if device}


def check_losses(host, dice):
    node = NarrowNode(host, dice)
    node.spoil()
    findings = [each for each in node.ask() if each["code"] == "fails"]
    said = {(each["netns"] or node.ns.name, each["name"]) for each in findings}
    seen = node.observe()
    expect(said == seen, f"packets are lost at {seen}, and doctor says {findings}")
    return {f"lost-at-{name.split('_')[0]}" for _, name in seen} or {"healthy"}


def check_splits(host, dice):
    node = FullNode(host, dice)
    node.spoil()
    findings = node.ask()
    said = {(each["netns"] or node.ns.name, each["name"]) for each in findings}
    seen = node.observe()
    expect(said == seen, f"the captures show {seen}, and doctor says {findings}")
    if not findings:
        return {"healthy"}
    commands = "\n".join(command for each in findings for command in each["fix"])
    host.log.append(commands)
    for each in findings:
        expect(len(set(each["fix"])) == len(each["fix"]), f"a command is repeated in {each}")
    node.ns.must("sh", "-ec", commands)
    host.await_carrier()
    expect(not (left := node.observe()), f"after the fixes, the captures show {left}")
    expect(not (left := node.ask()), f"after the fixes, doctor says {left}")
    return {trait for each in findings for trait in
            (f"cause-{each['cause']}", f"{each['code']}-{each['direction']}")}


def trial(host, seed, args):
    host.traits.update((check_losses if args.mtu else check_splits)(host, random.Random(seed)))
