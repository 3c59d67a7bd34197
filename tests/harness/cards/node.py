"""A random node with pods, whose faulty card leads to a namespace called "far"."""

import contextlib
import random
import struct

import rtlimits
from common import netlink
from common.host import address
from .card import CURES, Card

GFEATURES = 0x3A
# TCP then resends nothing unless it was lost, and waits for no timer.
ROUTE = "rto_min 30s quickack 1 congctl reno"
PLAIN, TUNNELLED = ["routed", "bridge", "switched"], ["vxlan", "bridged-vxlan"]
# Seeds take these in turn, so that a short run misses none.  A tap is handed no tunnel's
# super-packets, so under a vxlan it cannot fail to split them.
AILMENTS = [
    ("tso4", PLAIN), ("tso6", PLAIN), ("uso", PLAIN), ("checksum", PLAIN),
    ("inner-checksum", TUNNELLED), ("gro", PLAIN), ("gro", TUNNELLED), ("tso4 tso6", PLAIN),
    ("tso uso", PLAIN), ("tso gro", PLAIN), ("inner-checksum gro", TUNNELLED),
    ("checksum uso", PLAIN), ("tso crawl", PLAIN), ("tso flaky", PLAIN),
    ("inner-checksum flaky", TUNNELLED), ("uso gro", PLAIN), ("tso sink", PLAIN),
    ("uso sink", PLAIN), ("inner-checksum sink", TUNNELLED), ("gro sink", PLAIN),
]


class Node:
    def __init__(self, host, seed):
        self.host, self.traits = host, host.traits
        self.dice = dice = random.Random(seed)
        words, shapes = AILMENTS[seed % len(AILMENTS)]
        self.shape = shapes[sum(divmod(seed, len(AILMENTS))) % len(shapes)]
        self.families = dice.choice([[4], [6], [4, 6], [6, 4]])
        self.families += [family for family in (4, 6)
                          if f"tso{family}" in words and family not in self.families]
        words = {f"tso{self.families[0]}" if word == "tso" else word for word in words.split()}
        self.faults, self.manner = words & set(CURES), words - set(CURES)
        self.traits |= words | {self.shape, *(f"ipv{family}" for family in self.families)}

        self.devices = []
        self.ns, self.far = self.add_netns("node"), self.add_netns("far")
        self.card = Card(self.ns, self.far, self.faults, "crawl" in self.manner)
        self.devices += [(self.ns, "nic0"), (self.far, "far0")]
        self.is_flat = self.shape in ("switched", "bridged-vxlan")
        self.add_uplink()
        self.pod = dice.choice([self.add_pod(number) for number in range(dice.randint(1, 3))])
        host.flush()
        for ns, name in self.devices * 2:
            netlink.hasten_carrier(ns, name)

    def cure(self):
        """The features to turn off on nic0.  Without checksums, a card is left nothing to split."""
        return {CURES[fault] for fault in self.faults - ({"uso"} if "checksum" in self.faults
                                                         else set())}

    def destinations(self):
        return [address(family, 1 if self.is_flat else 8, 200) for family in self.families]

    def add_netns(self, name):
        ns = self.host.new_netns(name, {"ipv4/conf/all/forwarding": int(name == "node"),
                                        "ipv6/conf/all/forwarding": int(name == "node"),
                                        "ipv4/tcp_early_retrans": 0})
        with contextlib.suppress(FileNotFoundError):
            ns.sysctl("bridge/bridge-nf-call-iptables", 0)
        return ns

    def add(self, ns, name, rest):
        ns.ip(f"link add {name} up {rest}")
        self.devices.append((ns, name))

    def number(self, ns, name, subnet, host):
        ns.ip(f"address add {address(4, subnet, host)}/24 dev {name}",
              f"address add {address(6, subnet, host)}/64 dev {name} nodad noprefixroute",
              f"address add fe80::{subnet}:{host}/64 dev {name} nodad",
              f"route replace {address(4, subnet, 0)}/24 dev {name} {ROUTE}",
              f"route add {address(6, subnet, 0)}/64 dev {name} {ROUTE}")

    def route(self, ns, subnet, host):
        ns.ip(*(f"route add {everywhere} via {address(family, subnet, host)} {ROUTE}"
                for family, everywhere in ((4, "0.0.0.0/0"), (6, "::/0"))))

    def add_uplink(self):
        near, far = "nic0", "far0"
        if self.shape in TUNNELLED:
            family = self.dice.choice([4, 6])
            self.traits.add(f"underlay{family}")
            for ns, card, host, other in (self.ns, near, 1, 200), (self.far, far, 200, 1):
                self.number(ns, card, 9, host)
                self.add(ns, "vx0", f"mtu 1400 type vxlan id 1 dstport 4789 udpcsum dev {card} "
                                    f"remote {address(family, 9, other)}")
            near = far = "vx0"
        if self.shape != "routed":
            self.add(self.ns, "cni0", "type bridge mcast_snooping 0")
            self.number(self.ns, "cni0", 1, 1)
        if self.is_flat:
            self.ns.ip(f"link set {near} master cni0")
            self.number(self.far, far, 1, 200)
            return
        self.number(self.ns, near, 8, 1)
        self.number(self.far, far, 8, 200)
        self.route(self.ns, 8, 200)
        self.route(self.far, 8, 1)

    def add_pod(self, number):
        pod, outer = self.add_netns(f"pod{number}"), f"veth{number}"
        mtu = 1400 if self.shape in TUNNELLED else 1500
        subnet = 1 + number if self.shape == "routed" else 1
        self.add(self.ns, outer, f"mtu {mtu} type veth peer name eth0 mtu {mtu} netns {pod.name}")
        self.devices.append((pod, "eth0"))
        if self.shape == "routed":
            self.number(self.ns, outer, subnet, 1)
        else:
            self.ns.ip(f"link set {outer} master cni0")
        pod.ip("link set eth0 up")
        self.number(pod, "eth0", subnet, 2 + number)
        self.route(pod, subnet, 1)
        return pod

    def settings(self):
        """The requested and active features and the limits of every device, read without gsoctl."""
        found = {}
        for ns, name in self.devices:
            with ns.entered():
                limits = rtlimits.read()[name]
            features = ns.ethtool(name, struct.pack("II64x", GFEATURES, 4))
            found[f"{ns.name}/{name}"] = features.hex(), limits
        return found
