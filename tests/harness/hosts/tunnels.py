"""Each form of tunnel, with its underlay and, if that ends in a namespace, its far end."""

import socket

from . import wireguard
from .subnets import Subnet

VNI = 5
EVERYONE = "00:00:00:00:00:00"
FORMS = {"vxlan-remote": 1, "vxlan-fdb": 2, "vxlan-metadata": 1.5, "geneve-remote": 0.5,
         "geneve-metadata": 1.5, "tunl0": 3, "wireguard": 2}
# What lies between the outer IP header and the inner one.
HEADERS = {"vxlan": 30, "geneve": 30, "ipip": 0, "wireguard": 40}
NEEDS = {"vxlan-remote": "vxlan", "vxlan-fdb": "vxlan", "vxlan-metadata": "vxlan encap",
         "geneve-remote": "geneve", "geneve-metadata": "geneve encap", "tunl0": "ipip"}


class Tunnel(Subnet):
    """The subnet inside a tunnel.  A route into it needs the words @encap and @next_hop."""

    def leave(self, ns, feeder):
        host, dice = self.host, self.dice
        weights = {**FORMS, "tunl0": FORMS["tunl0"] * (self.family == 4),
                   "wireguard": FORMS["wireguard"] * (host.room > 0)}
        form = dice.pick(weights, NEEDS)
        self.kind = "ipip" if form == "tunl0" else form.split("-")[0]
        self.outer = 4 if form == "tunl0" else dice.choice([4, 6])
        self.ethernet = self.kind in ("vxlan", "geneve")
        self.last, self.encap = feeder, ""
        self.entry = self.transmit(self.new_end(ns))
        self.entry.routed = True
        self.entry.overhead = (20 if self.outer == 4 else 40) + HEADERS[self.kind]
        self.next_hop = f"via {self.address(2)} dev {self.entry.name}"
        self.remote, far = self.plan.underlay(ns, self.entry, self.outer, form == "wireguard")
        if far:
            self.landing = self.new_end(far.ns)
        getattr(self, "make_" + form.replace("-", "_"))()
        self.assign(self.entry, 1)
        if self.ethernet:
            self.add_neighbour(self.entry)
        if far:
            self.make_far_end()
        host.traits |= {form, "tunnel"}
        return self

    def new_end(self, ns):
        return self.host.new_device(ns, self.kind, "tunl0" if self.kind == "ipip" else None)

    def create(self, device, options=""):
        if device.name == "tunl0":
            with device.ns.entered():
                if any(name == "tunl0" for _, name in socket.if_nameindex()):
                    device.ns.ip("link set tunl0 up")
                    return
        device.ns.ip(f"link add {device.name} up type {self.kind} {options}")

    def make_far_end(self):
        self.create(self.landing, "external dstport 4789 udp6zerocsumrx" * self.ethernet)
        self.land(self.landing)

    def checksum(self):
        return self.dice.choice(["udpcsum", "noudpcsum"] if self.outer == 4 else
                                ["udp6zerocsumtx", "noudp6zerocsumtx"])

    def make_vxlan_remote(self):
        self.create(self.entry, f"id {VNI} dstport 4789 remote {self.remote} {self.checksum()}")

    make_geneve_remote = make_vxlan_remote

    def make_vxlan_fdb(self):
        entry, style = self.entry, self.dice.choice(["own", "own", "default", "copies"])
        # Only an address tells a vxlan to open an IPv6 socket.
        self.create(entry, f"id {VNI} dstport 4789 nolearning {self.checksum()}" +
                    f" local {self.plan.underlay_source}" * (self.outer == 6))
        decoy = Subnet(self.plan, self.outer).leave_by_tap(entry.ns, entry)
        decoy.tap.bystander = True
        other = decoy.address(2)
        entries = {"own": [(self.mac, self.remote), (EVERYONE, other)],
                   "default": [(EVERYONE, self.remote), (decoy.mac, other)],
                   "copies": [(EVERYONE, self.remote), (EVERYONE, other)]}[style]
        entry.ns.queue("bridge", *(
            f"fdb append {mac} dev {entry.name} dst {remote} self permanent"
            for mac, remote in entries))
        self.host.traits.add(f"remote-{style}")

    def make_vxlan_metadata(self):
        self.create(self.entry, "external dstport 4789")
        self.encap = (f"encap ip{'6' * (self.outer == 6)} id {VNI} dst {self.remote} " +
                      self.dice.choice(["", "csum"]))
        if self.dice.chance(0.7):
            self.encap += " ttl 64" if self.outer == 4 else " hoplimit 64"
        else:
            self.host.traits.add(f"{self.kind}-without-ttl")

    make_geneve_metadata = make_vxlan_metadata

    def make_tunl0(self):
        self.create(self.entry)
        self.next_hop = f"via {self.remote} dev tunl0 onlink"

    def make_wireguard(self):
        self.create(self.entry)
        self.next_hop = f"dev {self.entry.name}"
        self.host.afterwards.append(
            lambda: wireguard.introduce(self.entry, self.landing, self.remote))
