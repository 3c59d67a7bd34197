"""
A random node that receives, and the router in front of it.

    feed - [far] - wire === nic - bond - vlan - tunnel - [node] - cni0 - pod or guest

The card is a veth whose peer has no TSO.  The rest is optional, and the node routes or bridges.
A veth shows nothing about a driver's buffers, or about a card's own merging.
"""

import collections
import contextlib
import functools
import os
import random
import tempfile

from common import netlink
from common.host import CHECKSUM, TSO, USO, address
from common.netns import MNT_DETACH, Netns, checked, libc
from common.traffic import Packet
from hosts import wireguard
import xdp_pass

# The subnets: the card's link, the pods, a tunnel's inside, and two that lie beyond far.
LINK, PODS, OVERLAY, SENDERS, ENDPOINTS = 1, 5, 7, 8, 9
FEED_MAC, FAR_MAC, CARD_MAC, REMOTE_MAC, TUNNEL_MAC, TARGET_MAC = (
    f"02:00:00:00:01:0{number}" for number in range(6))
VNI, PORTS = 7, {"vxlan": 4789, "geneve": 6081}
ETHERNET = ("vxlan", "geneve", "gretap")
# Each seed takes the next of those that the kernel has, so that a short run misses none.
TURNS = [None, "vxlan", "geneve", "gre", "ipip", "wireguard", None, "vxlan", "gretap", "vxlan"]
KINDS = {"vxlan": "id 1 dstport 4789", "geneve": "id 1 remote 10.0.0.1", "gre": "remote 10.0.0.1",
         "gretap": "remote 10.0.0.1", "ipip": "remote 10.0.0.1", "wireguard": "", "bond": "",
         "vlan": "id 1"}
GRO, GRO_LIST, GRO_UDP = "rx-gro", "rx-gro-list", "rx-udp-gro-forwarding"
# Whether a packet needs tx-scatter-gather-fraglist depends on the card's buffers, so that stays on.
OFFLOADS = [*TSO[:2], USO, CHECKSUM, "tx-scatter-gather", "tx-gso-list"]
# Each limit's number in netlink, and its default.
LIMITS = {"gso_max_segs": (40, 65535), "gso_max_size": (41, 65536), "gro_max_size": (58, 65536),
          "gso_ipv4_max_size": (63, 65536), "gro_ipv4_max_size": (64, 65536)}
# More than GRO builds within 64 KiB, and less than one poll takes.
PLENTY = 56
BIG = 100000
RELEASE = tuple(map(int, os.uname().release.split(".")[:2]))
XDP_GENERIC = 2
# These seeds have a vxlan over IPv4, and set up what some kernels have a defect in.  Each gives the
# protocol, the target, and what the card and the tunnel have on.
DEFECTS = {
    1: ("bridged-without-gro", "tcp", "pod", [GRO], []),
    9: ("merged-big", "tcp", "socket", [GRO], [GRO]),
    11: ("summed-list", "udp", "socket", [], [GRO, GRO_LIST]),
    19: ("merged-twice", "tcp", "guest", [GRO], [GRO]),
}

Tunnel = collections.namedtuple("Tunnel", "kind family checksum key")


@functools.cache
def abilities():
    with Netns.create("abilities") as ns:
        netlink.add_pair(ns, "near", ns, "far", "veth")
        found = {*KINDS} - {*ns.attempt("ip", {
            kind: f"link add try_{kind} {'link near' * (kind == 'vlan')} type {kind} {options}"
            for kind, options in KINDS.items()})}
        link = netlink.get_link(ns, "near")
    return found | {name for name, (number, _) in LIMITS.items() if number in link} | (
        {"xdp"} if "GSOCTL_VM" in os.environ else set())


def set_limits(device, limits):
    """Not every ip knows them all."""
    for name, value in limits.items():
        if name in abilities():
            netlink.set_link(device.ns, device.name, netlink.attribute(LIMITS[name][0], value))
            device.ns.note(f"ip link set {device.name} {name} {value}")


def attach_xdp(device, mode):
    program = xdp_pass.load()
    netlink.set_link(device.ns, device.name, netlink.nest(
        xdp_pass.IFLA_XDP, netlink.attribute(xdp_pass.XDP_FD, program),
        netlink.attribute(xdp_pass.XDP_FLAGS, mode)))
    os.close(program)
    device.ns.note(f"# {device.name} gets {'generic' if mode == XDP_GENERIC else 'native'} XDP")


def hold_for_merging(device):
    """WireGuard polls after each packet that it decrypts, and would seldom see two at once."""
    with tempfile.TemporaryDirectory(dir="/run") as sysfs, device.ns.entered():
        checked(libc.mount(b"sys", sysfs.encode(), b"sysfs", 0, None))
        try:
            for name, value in ("gro_flush_timeout", 20_000_000), ("napi_defer_hard_irqs", 100):
                with open(f"{sysfs}/class/net/{device.name}/{name}", "w") as file:
                    file.write(str(value))
        finally:
            checked(libc.umount2(sysfs.encode(), MNT_DETACH))


class Node(random.Random):
    def __init__(self, host, seed):
        super().__init__(seed)
        turns = [kind for kind in TURNS if not kind or kind in abilities()]
        kind = turns[seed % len(turns)]
        self.host, self.family = host, 4 if kind == "ipip" else self.choice([4, 4, 6])
        self.tunnel = kind and Tunnel(
            kind, self.choice([4, 4, 6]) if kind in (*PORTS, "wireguard") else 4,
            kind != "ipip" and self.chance(0.5), kind.startswith("gre") and self.chance(0.5))
        self.is_encrypted = kind == "wireguard"
        self.is_bridged = (not kind or kind in ETHERNET) and self.chance(0.35)
        self.target = self.choice(["pod", "pod", "guest", "socket"])
        self.mtu = 1400 if kind else 1500
        self.is_named = self.is_encrypted or self.chance(0.5)
        protocol, defect = self.choice(["tcp", "udp"]), None
        if seed in DEFECTS:
            defect, protocol, self.target, *flags = DEFECTS[seed]
            self.family, self.tunnel = 4, Tunnel(kind, 4, True, False)
            self.is_bridged, self.is_named = defect == "bridged-without-gro", defect != "merged-big"
        self.outer = self.tunnel.family if kind else self.family
        self.choose_packet(protocol)

        self.far, self.ns = host.new_netns("far"), host.new_netns("node")
        for ns in self.far, self.ns:
            ns.sysctl("ipv4/conf/all/forwarding", 1)
            ns.sysctl("ipv6/conf/all/forwarding", 1)
        self.senders, self.bridge, self.tap, self.home = [], None, None, self.ns
        self.add_card()
        self.add_entry()
        self.add_target()
        host.flush()
        self.wire.turn(TSO + [USO], False)
        # An old veth merges only under XDP.
        if RELEASE < (5, 13) and self.chance(0.8):
            attach_xdp(self.card, xdp_pass.DRV_MODE)
        if defect:
            self.provoke(defect, flags)
        else:
            self.disturb()
        host.traits |= {self.target, f"ipv{self.family}", kind or "plain",
                        "bridged" if self.is_bridged else "routed"}

    def chance(self, probability):
        return self.random() < probability

    def choose_packet(self, protocol):
        """Unless it @is_named in the query, the burst is a long one of full segments."""
        packet = Packet(protocol, self.choice([600, 1000, 1200]),
                        4 if self.is_encrypted else self.choice([4, 8, 12]))
        self.packet = packet if self.is_named else packet._replace(
            size=self.mtu - packet.headers(self.family), segs=PLENTY)

    def neighbour(self, device, family, subnet, number, mac):
        device.ns.ip(f"neigh add {address(family, subnet, number)} lladdr {mac} dev {device.name}")

    def route(self, device, family, subnet, via=None):
        prefix = subnet and f"{address(family, subnet, 0)}/{24 if family == 4 else 64}"
        gateway = f"via {address(family, via, 1)}" if via else ""
        device.ns.ip(f"route add {prefix or 'default'} {gateway} dev {device.name}")

    def enslave(self, port, bridge, mac):
        """The bridge knows that @mac is behind @port."""
        port.set(f"master {bridge.name}")
        self.ns.queue("bridge", f"fdb replace {mac} dev {port.name} master static")

    def add_bridge(self, name, port, own_mac, mac):
        bridge = self.host.add(self.ns, "bridge", "mcast_snooping 0", name)
        bridge.set(f"address {own_mac}")
        self.enslave(port, bridge, mac)
        return bridge

    def add_card(self):
        host, outer = self.host, self.outer
        self.feed = host.add_tap(self.far)
        self.feed.set(f"address {FEED_MAC}")
        self.wire, self.card = host.add_pair(self.far, self.ns, "veth", names=("wire", "nic"))
        self.wire.set(f"address {FAR_MAC}")
        self.card.set(f"address {CARD_MAC}")
        self.gateway, top = self.wire, self.card
        if "bond" in abilities() and self.chance(0.3):
            top = host.add(self.ns, "bond", "mode active-backup", "bond0")
            for words in "down", "master bond0", "up":
                self.card.set(words)
        if "vlan" in abilities() and self.chance(0.3):
            for lower in self.wire, top:
                lower.ns.ip(f"link add vlan5 link {lower.name} up type vlan id 5")
            self.gateway, top = (host.new_device(ns, "vlan", "vlan5") for ns in (self.far, self.ns))
        self.entry = self.uplink = top
        if self.chance(0.15) if self.tunnel else self.is_bridged:
            self.bridge = self.uplink = self.add_bridge("br0", top, CARD_MAC, FAR_MAC)

        host.add_to_subnet(self.gateway, outer, LINK, 1)
        host.add_to_subnet(self.uplink, outer, LINK, 2)
        self.neighbour(self.gateway, outer, LINK, 2, CARD_MAC)
        self.neighbour(self.gateway, outer, LINK, 3, TARGET_MAC)
        self.neighbour(self.uplink, outer, LINK, 1, FAR_MAC)
        self.route(self.uplink, outer, None, via=LINK)

    def add_entry(self):
        """The @entry is where the inner packet appears, in the subnet @near."""
        self.near, self.source = LINK, address(self.family, SENDERS, 1)
        self.mergers = [self.card]
        if not self.tunnel:
            self.far.ip(f"route add {address(self.family, PODS, 3)} "
                        f"via {address(self.family, LINK, 2)}")
            return
        host, family, (kind, outer, checksum, key) = self.host, self.family, self.tunnel
        self.remote, self.local = address(outer, ENDPOINTS, 1), address(outer, LINK, 2)
        options = f"remote {self.remote}"
        if kind in PORTS:
            options += f" id {VNI} dstport {PORTS[kind]} " + (
                "no" * (not checksum) + "udpcsum" if outer == 4 else
                "no" * checksum + "udp6zerocsumtx udp6zerocsumrx")
            if kind == "vxlan" and self.chance(0.5):
                options += f" local {self.local} dev {self.uplink.name}"
        else:
            options += f" local {self.local}" + f" key {VNI}" * key
            options += " csum" * checksum
        self.near = OVERLAY
        self.entry = inside = host.add(self.ns, kind, "" if self.is_encrypted else options, "tun0")
        self.entry.set(f"mtu {self.mtu}")
        self.mergers.append(self.entry)
        if self.is_bridged:
            self.bridge = inside = self.add_bridge("br1", self.entry, TUNNEL_MAC, REMOTE_MAC)
        elif kind in ETHERNET:
            self.entry.set(f"address {TUNNEL_MAC}")
        host.add_to_subnet(inside, family, OVERLAY, 2)
        if kind in ETHERNET:
            self.neighbour(inside, family, OVERLAY, 1, REMOTE_MAC)
        self.route(inside, family, SENDERS, via=OVERLAY if kind in ETHERNET else None)
        if self.is_encrypted:
            sender = host.add(self.far, kind, name="tun0")
            if self.packet.protocol == "udp":
                host.add_to_subnet(sender, family, SENDERS, 1)
            for subnet in OVERLAY, PODS:
                self.route(sender, family, subnet)
            host.afterwards += [lambda: wireguard.introduce(sender, self.entry, self.local),
                                lambda: hold_for_merging(self.entry)]

    def add_target(self):
        """@mac is the one that the packet is sent to, and @senders transmit it inside the node."""
        host, family = self.host, self.family
        self.mac = TUNNEL_MAC if self.tunnel else CARD_MAC
        if self.target == "socket":
            self.destination = address(family, self.near, 2)
            return
        subnet = self.near if self.is_bridged else PODS
        self.destination = address(family, subnet, 3)
        if self.target == "guest":
            port = self.tap = host.add_tap(self.ns)
        else:
            self.home = host.new_netns("pod")
            port, inner = host.add_pair(self.ns, self.home, "veth", names=("lxc", "eth0"))
            inner.set(f"address {TARGET_MAC} mtu {self.mtu}")
            host.add_to_subnet(inner, family, subnet, 3)
            self.neighbour(inner, family, subnet, 1, REMOTE_MAC)
            self.route(inner, family, None, via=subnet)
        port.set(f"mtu {self.mtu}")
        self.senders = [port]
        if self.is_bridged:
            self.mac, gateway = TARGET_MAC, self.bridge
            self.enslave(port, gateway, TARGET_MAC)
        else:
            if self.chance(0.5):
                self.senders.insert(0, self.add_bridge("cni0", port, REMOTE_MAC, TARGET_MAC))
            gateway = self.senders[0]
            host.add_to_subnet(gateway, family, subnet, 1)
        self.neighbour(gateway, family, subnet, 3, TARGET_MAC)

    def some_segments(self, least):
        """A size that lies well between two whole numbers of segments."""
        most = 1 if self.is_encrypted else self.packet.segs // 2
        return self.packet.size * self.choice([least, self.randint(least, max(least, most))]) + 400

    def provoke(self, defect, flags):
        for device, features in zip(self.mergers, flags):
            device.request({feature: feature in features for feature in (GRO, GRO_LIST)})
        if defect == "merged-big":
            set_limits(self.card, {"gro_max_size": BIG, "gro_ipv4_max_size": BIG})
        # br_netfilter hides the loss behind a bridged tunnel.
        with contextlib.suppress(FileNotFoundError):
            self.ns.sysctl("bridge/bridge-nf-call-iptables", 0)
        self.host.traits.add(defect)

    def disturb(self):
        # Some kernels crash on a list that has had a tag, and 6.1 warns of one from a tunnel.
        may_list = "vlan" not in self.host.traits and not (self.tunnel and RELEASE == (6, 1))
        if RELEASE >= (5, 13) and "xdp" in abilities() and self.chance(0.1):
            attach_xdp(self.choice(self.mergers), XDP_GENERIC)
            self.host.traits.add("generic-xdp")
        for device in self.mergers:
            device.request({GRO: self.chance(0.75), GRO_UDP: self.chance(0.6),
                            GRO_LIST: self.chance(0.2) and may_list})
            for limit in "gro_max_size", "gro_ipv4_max_size":
                if self.chance(0.2):
                    set_limits(device, {limit: self.some_segments(1)})
                elif self.chance(0.05):
                    set_limits(device, {limit: BIG})
        # These merge nothing, whatever they say.
        for device in self.host.devices:
            if device.ns is self.ns and device.kind in ("bond", "vlan", "bridge"):
                device.request({GRO: self.chance(0.7), GRO_UDP: self.chance(0.3)})
        for device in self.senders:
            device.turn([feature for feature in OFFLOADS if self.chance(0.08)], False)
            if self.chance(0.1):
                set_limits(device, {"gso_max_segs": self.some_segments(1) // self.packet.size})
            for limit in "gso_max_size", "gso_ipv4_max_size":
                if self.chance(0.1):
                    set_limits(device, {limit: self.some_segments(1)})

    def clear_way(self):
        """Does all that a fix could, but for changing a guest's offloads."""
        for device in self.mergers:
            device.request({GRO: True, GRO_UDP: True, GRO_LIST: False})
        for device in reversed(self.senders):
            if device is not self.tap:
                device.turn(OFFLOADS, True)
        for device in self.mergers + self.senders:
            set_limits(device, {name: default for name, (_, default) in LIMITS.items()})
