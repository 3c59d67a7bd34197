"""A random host, laid out along the way of one packet from its sender to its end."""

import itertools

from .routes import Fork
from .subnets import Subnet
from .tunnels import Tunnel


class Plan:
    def __init__(self, host, dice, options, beyond_tunnels):
        self.host, self.dice = host, dice
        self.options = options  # the query names the packet's size, and perhaps keys of its flow
        self.beyond_tunnels = beyond_tunnels  # the far end of a tunnel may be a router
        self.numbers = itertools.count(1)
        self.family = 4 if dice.pick({"ipv4": 1, "ipv6": 1}) == "ipv4" else 6
        self.guest = None  # the tap that the packet is written to, unless a socket sends it
        self.first = None  # the sender's subnet
        self.destination = None
        self.sink = None  # the device behind which a socket receives the packet
        self.arrival = None  # the device on which it, or its outer packet, arrives for good
        self.last_outer = None  # the device that transmits the outer packet to there
        self.routers, self.decoys = [], []
        self.given = {}  # the keys of the flow that the query names
        self.open_key = None  # one that a rule looks at, and the query does not name
        self.forked = False  # the keys of the flow matter
        self.by_chance = False  # like packets need not fare alike
        self.before_hash = set()  # the devices on the way to a router that hashes by ports
        self.unresolved = []  # the devices that must ask for their neighbour
        self.underlay_source = None

    def build(self):
        host, ns = self.host, self.host.new_netns()
        if self.dice.chance(0.25):
            self.first = Subnet(self, self.family)
            self.guest = self.first.enter_from_guest(ns).entry
            self.destination = self.go_on(self.first, self.first, False)
        else:
            self.destination = self.route(ns, None, None, self.family, None, False)
            # IPv6 does not choose a deprecated source unless it is told to.
            host.add_address(self.first.entry, self.first.address(3), self.first.length,
                             "preferred_lft 0" * (self.family == 6))
        if self.sink:
            anywhere = "0.0.0.0/0" if self.family == 4 else "::/0"
            self.sink.ns.ip(f"route add {anywhere} dev {self.sink.name}")
        host.flush()
        host.traits |= {"guest" if self.guest else "pod", f"ipv{self.family}",
                        f"namespaces{len(host.spaces)}"}

    def route(self, ns, ingress, feeder, family, origin, in_underlay, must_land=False):
        """Builds the way on from @ns, and returns the address at its end."""
        may_wrap = not in_underlay and not self.last_outer
        style = self.dice.pick({"subnet": 1.5 if ingress else 9, "tunnel": may_wrap},
                               needs={"tunnel": "vxlan"})
        subnet = (Tunnel if style == "tunnel" else Subnet)(self, family, must_land)
        self.first = self.first or subnet
        if in_underlay and not origin:
            self.underlay_source = subnet.address(1)
        subnet.leave(ns, feeder)
        destination = self.go_on(subnet, origin or subnet, in_underlay)
        Fork(self, ns, ingress, feeder, subnet).install(destination, in_underlay)
        return destination

    def go_on(self, subnet, origin, in_underlay):
        host, landing = self.host, subnet.landing
        beyond = f"10.{subnet.number}.1.9" if subnet.family == 4 else f"fd00:{subnet.number}:1::9"
        inner = isinstance(subnet, Tunnel)
        destination = beyond if inner or self.dice.chance(0.6) else subnet.address(2)
        if not landing:
            return destination
        if origin is not subnet and not inner:
            landing.ns.ip(f"route add {origin.prefix} via {subnet.address(1)}")
        stays = 0.75 if in_underlay else 0.1 if origin is subnet else 0.45
        if inner and self.beyond_tunnels and subnet.kind != "wireguard":
            subnet.last, self.last_outer.ends_tunnel = self.last_outer, True
            host.traits.add("beyond-tunnel")
        elif inner or subnet.must_land or self.dice.chance(stays):
            if in_underlay:
                self.last_outer = subnet.last
            if destination == beyond:
                host.add_address(landing, beyond, 32 if subnet.family == 4 else 128)
            self.arrival = self.arrival or landing
            self.sink = self.sink if in_underlay else landing
            return destination
        landing.ns.sysctl(f"ipv{subnet.family}/conf/all/forwarding", 1)
        if not in_underlay:
            self.routers.append(landing)
        host.traits.add("routed")
        return self.route(landing.ns, landing, subnet.last, subnet.family, origin, in_underlay)

    def underlay(self, ns, tunnel, family, must_land):
        """Returns the remote's address, and the device that has it unless a tap's owner does."""
        return self.route(ns, None, tunnel, family, None, True, must_land), self.arrival
