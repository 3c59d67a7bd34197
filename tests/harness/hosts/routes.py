"""A router's route to the destination, and decoy ways out that routes, rules or a hash choose."""

from .subnets import Subnet

MARK = 7
# Each key of a flow: its usual value, and the one that a rule looks for.  Sources are host numbers.
KEYS = {"source": (1, 3), "sport": (1000, 2000), "dport": (3000, 4000), "mark": (0, MARK)}
# A sender's first window must hold the largest packet.
METRICS = "initcwnd 400"


class Fork:
    """@way is the words for the next hop that leads on; @ingress is None where the sender is."""

    def __init__(self, plan, ns, ingress, feeder, subnet):
        self.plan, self.host, self.dice = plan, plan.host, plan.dice
        self.ns, self.ingress, self.feeder, self.subnet = ns, ingress, feeder, subnet
        self.family = subnet.family
        self.way = getattr(subnet, "next_hop", f"via {subnet.address(2)} dev {subnet.entry.name}")
        self.encap = getattr(subnet, "encap", "")
        self.to = None

    def install(self, destination, in_underlay):
        self.to = destination
        if destination == self.subnet.address(2) and not self.subnet.entry.is_tunnel:
            self.way = f"dev {self.subnet.entry.name}"
        free = not in_underlay and not self.plan.forked
        style = self.dice.pick({
            "plain": 5, "shorter": 1.5, "iif": bool(self.ingress), "keyed": 2 * free,
            "multipath": 1.5 * (free and not self.encap and self.way.startswith("via")),
        }, needs={"iif": "rules", "keyed": "rules"})
        getattr(self, style)()

    def route(self, words, table="main"):
        self.ns.ip(f"route add {self.to} table {table} {METRICS} {words}")

    def decoy(self):
        subnet = Subnet(self.plan, self.family).leave_by_tap(self.ns, self.feeder)
        self.plan.decoys.append(subnet.tap)
        self.host.traits.add("decoy")
        return f"via {subnet.address(2)} dev {subnet.tap.name}"

    def plain(self):
        self.route(f"{self.encap} {self.way}")

    def shorter(self):
        self.plain()
        prefix = "10.0.0.0/8" if self.family == 4 else "fd00::/16"
        self.ns.ip(f"route append {prefix} metric {self.subnet.number} {self.decoy()}")

    def by_rule(self, selector, leads_on):
        """@leads_on says whether the packets that match take the real way."""
        ways = [f"{self.encap} {self.way}", self.decoy()]
        table = 100 + self.subnet.number
        self.route(ways[not leads_on], table)
        self.route(ways[leads_on])
        self.ns.queue("ip -6" if self.family == 6 else "ip", f"rule add {selector} table {table}")

    def iif(self):
        matches = self.dice.chance(0.7)
        self.by_rule(f"iif {self.ingress.name if matches else 'lo'}", matches)
        self.host.traits.add("rule-iif")

    def keyed(self):
        plan, dice = self.plan, self.dice
        key = dice.choice(list(KEYS))
        value = KEYS[key][1]
        selector = {"source": f"from {plan.first.address(3)}", "mark": f"fwmark {value}"}
        matches = dice.chance(0.6) and not (key == "mark" and plan.guest)
        self.by_rule(selector.get(key, f"{key} {value}"), matches == dice.chance(0.85))
        plan.forked = True
        self.host.traits.add(f"rule-{key}")
        if key == "mark" and plan.guest:
            return
        if dice.chance(0.6) and plan.options:
            plan.given[key] = KEYS[key][matches]
        elif key != "source" or plan.guest or not self.ingress:
            plan.open_key = key
            self.host.traits.add("open-key")

    def multipath(self):
        plan, dice, ways = self.plan, self.dice, [self.way, self.decoy()]
        dice.shuffle(ways)
        if dice.can("nexthop-group") and dice.chance(0.3):
            self.host.afterwards.append(lambda: self.group(ways))
        else:
            self.route(" ".join(f"nexthop {way}" for way in ways))
        # Ports need not settle IPv6, whose hash may take in a flow label drawn at random.
        settled = self.family == 4 and dice.chance(0.6) and plan.options
        # Under a hash by ports, one that a device with several queues has left would count instead.
        queued = any(device.queues > 1 for device in self.host.devices)
        by_ports = not settled or (dice.chance(0.5) and not queued)
        self.ns.sysctl(f"ipv{self.family}/fib_multipath_hash_policy", int(by_ports))
        if by_ports and self.feeder:
            plan.before_hash = {self.feeder, *self.feeder.upstream()}
        if settled:
            plan.given.update(source=1, sport=dice.randrange(1000, 2000), dport=KEYS["dport"][0])
        plan.forked = plan.by_chance = True
        self.host.traits |= {"multipath", "multipath-settled" if settled else "multipath-open"}

    def group(self, ways):
        # A nexthop object needs a carrier.
        self.host.await_carrier()
        self.ns.ip(f"nexthop add id 1 {ways[0]}", f"nexthop add id 2 {ways[1]}",
                   "nexthop add id 3 group 1/2")
        self.route("nhid 3")
        self.host.flush()
        self.host.traits.add("nexthop-group")
