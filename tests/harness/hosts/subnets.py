"""One random subnet: how a frame gets from a router or a guest to the next router or a tap."""

from common.host import address

VID, OTHER_VID = 10, 20
RESOLUTION = {"unres_qlen_bytes": 1 << 22, "retrans_time_ms": 20, "mcast_solicit": 250}


class Subnet:
    """Host 1 sends, and has 3 as a second address.  Host 2 is the @landing, or owns the @tap."""

    def __init__(self, plan, family, must_land=False):
        self.plan, self.host, self.dice = plan, plan.host, plan.dice
        self.family, self.must_land = family, must_land
        self.number = next(plan.numbers)
        self.length = 24 if family == 4 else 64
        self.prefix = f"{self.address(0)}/{self.length}"
        self.mac = f"02:00:00:00:{self.number:02x}:02"
        self.entry = self.landing = self.tap = self.last = self.vid = None
        self.ethernet, self.ways_out = True, []

    def address(self, host):
        return address(self.family, self.number, host)

    def assign(self, device, host):
        self.host.add_to_subnet(device, self.family, self.number, host)
        # A router solicits neighbours only from a link-local address.
        if self.family == 6:
            self.host.add_address(device, f"fe80::{host}", 64)

    def add_neighbour(self, device):
        device.ns.ip(f"neighbour replace {self.address(2)} lladdr {self.mac} dev {device.name}")

    def transmit(self, device):
        device.transmits, device.feeder, self.last = True, self.last, device
        return device

    def leave(self, ns, feeder):
        """Builds the subnet from the router @ns."""
        host, self.last = self.host, feeder
        spare = host.room - self.must_land
        style = self.dice.pick({"plain": 5, "bridge": 2, "macvlan": 1, "pod-macvlan": spare > 0,
                                "sibling": 0.5 * (host.room > 0)}, needs={
                                    "pod-macvlan": "macvlan", "sibling": "macvlan"})
        if style == "plain":
            self.entry = self.new_port(ns, direct=True)
            self.cross(self.transmit(self.entry))
        elif style == "bridge":
            self.entry = self.transmit(self.new_bridge(ns))
            self.admit_bridge(self.entry)
            self.switch(self.entry)
        elif style == "sibling":
            lower = host.add_tap(ns)
            self.entry = self.transmit(host.add_macvlan(ns, lower, "bridge"))
            self.land(host.add_macvlan(host.new_netns(), lower, "bridge"))
            host.traits.add("sibling")
        else:
            lower = self.new_port(ns if style == "macvlan" else host.new_netns())
            self.entry = self.transmit(host.add_macvlan(ns, lower, self.macvlan_mode()))
            self.cross(self.transmit(lower))
        self.entry.routed = True
        self.assign(self.entry, 1)
        self.teach(may_ask=bool(self.landing))
        return self

    def leave_by_tap(self, ns, feeder):
        self.last = feeder
        self.entry = self.tap = self.transmit(self.host.add_tap(ns))
        self.entry.routed = True
        self.assign(self.entry, 1)
        self.add_neighbour(self.entry)
        return self

    def enter_from_guest(self, ns):
        self.entry = self.host.add_tap(ns)
        self.arrive(self.entry)
        self.teach(may_ask=False)
        return self

    def macvlan_mode(self):
        return self.dice.choice(["bridge", "vepa", "private"])

    def new_port(self, ns, direct=False):
        host, dice = self.host, self.dice
        first = self.last is None and self.entry is None
        if not self.must_land and (not host.room or dice.chance(0.05 if first else 0.4)):
            return host.add_tap(ns)
        if dice.pick({"veth": 2, "netkit": 1}) == "veth":
            return host.add_pair(ns, host.new_netns(), "veth", queues=dice.choice([1, 1, 2]))[0]
        self.ethernet = not direct or dice.chance(0.5)
        mode, other = "l2" if self.ethernet else "l3", host.new_netns()
        if dice.chance(0.5):
            return host.add_pair(ns, other, "netkit", mode)[0]
        return host.add_pair(other, ns, "netkit", mode)[1]

    def cross(self, port):
        if port.peer:
            self.arrive(port.peer)
        else:
            self.tap = port

    def arrive(self, port):
        host = self.host
        style = "plain" if not self.ethernet else self.dice.pick({
            "plain": 4, "bridge": 2, "switch": 2.5 * (host.room > 0 or not self.must_land),
            "macvlan": 0.7 * (host.room > 0)}, needs={"switch": "bridge"})
        if style == "plain":
            self.land(port)
        elif style == "macvlan":
            self.land(host.add_macvlan(host.new_netns(), port, self.macvlan_mode()))
        else:
            bridge = self.new_bridge(port.ns)
            tagged = bridge.filters and port is self.entry and self.dice.chance(0.5)
            self.vid = VID if tagged else self.vid
            self.enslave(bridge, port, tagged=tagged)
            if style == "switch":
                self.switch(bridge).switched = True
                host.traits.add("switched")
            else:
                self.admit_bridge(bridge)
                self.land(bridge)

    def land(self, device):
        self.landing = device
        if self.ethernet:
            device.set(f"address {self.mac}")
        self.assign(device, 2)

    def new_bridge(self, ns):
        filters = self.dice.can("vlan-filtering") and self.dice.chance(0.5)
        bridge = self.host.add(ns, "bridge", "vlan_filtering 1 vlan_default_pvid 0" * filters)
        bridge.filters = filters
        if filters:
            self.host.traits.add("vlan-filtering")
        return bridge

    def admit_bridge(self, bridge):
        if bridge.filters:
            bridge.ns.queue("bridge", f"vlan add dev {bridge.name} vid {VID} pvid untagged self")

    def enslave(self, bridge, port, vid=VID, tagged=False):
        port.set(f"master {bridge.name}")
        if bridge.filters:
            bridge.ns.queue("bridge",
                            f"vlan add dev {port.name} vid {vid}" + " pvid untagged" * (not tagged))
        if tagged:
            port.tagged = True
            self.host.traits.add("tagged")

    def switch(self, bridge):
        """Gives the bridge the port that leads on, and others that only a flood reaches."""
        dice = self.dice
        for _ in range(dice.choice([0, 1, 1, 2])):
            other = (self.host.add_tap(bridge.ns) if dice.chance(0.7) else
                     self.host.add_pair(bridge.ns, bridge.ns, "veth")[0])
            other.transmits, other.bystander, other.feeder = True, True, self.last
            self.enslave(bridge, other, dice.choice([VID, VID, OTHER_VID]),
                         bridge.filters and other.kind == "tap" and dice.chance(0.4))
            if dice.chance(0.15):
                other.set("type bridge_slave flood off")
        port = self.new_port(bridge.ns)
        self.enslave(bridge, port, tagged=bridge.filters and not port.peer and dice.chance(0.6))
        self.ways_out.append((bridge, port))
        self.cross(self.transmit(port))
        return port

    def teach(self, may_ask):
        """Fills the neighbour and forwarding tables, or leaves that to the packet."""
        host, entry = self.host, self.entry
        if not self.ethernet:
            return
        if may_ask and self.dice.chance(0.25):
            host.traits.add("unresolved")
            self.plan.unresolved.append(entry)
            host.afterwards.append(self.hasten_resolution)
            return
        if entry.routed:
            self.add_neighbour(entry)
        for bridge, port in self.ways_out:
            if self.dice.chance(0.4):
                port.set("type bridge_slave learning off")
                host.traits.add("flooded")
            else:
                port.ns.queue("bridge", f"fdb replace {self.mac} dev {port.name} "
                              "master static" + f" vlan {VID}" * bridge.filters)
                host.traits.add("known")

    def hasten_resolution(self):
        """All the pieces of a packet wait for the answer, and a lost request is soon repeated."""
        for name, value in RESOLUTION.items():
            self.entry.ns.sysctl(f"ipv{self.family}/neigh/{self.entry.name}/{name}", value)
