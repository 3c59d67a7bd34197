"""The packet, and what is put in its way: features, limits, qdiscs, MTUs and dead ends."""

import collections

from common.host import CHECKSUM, TSO, TUNNEL_TYPES, USO
from common.traffic import Packet

MOST = "max"
RATE = "rate 200mbit limit 1000000"
# More than the headers of any frame here.
HEADROOM = 250
# About what a sender builds when it is left to itself.
USUAL = Packet(size=1400, segs=46)

Obstacle = collections.namedtuple("Obstacle", "device cause undo")
# Where the packet may be lost.  @hop is the device that would refuse to transmit it.
Trap = collections.namedtuple("Trap", "cause hop", defaults=(None,))


class Disturber:
    def __init__(self, plan):
        self.plan, self.host, self.dice = plan, plan.host, plan.dice
        self.obstacles, self.trap, self.shaped = [], None, set()
        # It is the trap only on the kernels that refuse UDP_SEGMENT without checksum offload.
        self.refusal = None
        self.ways = [device for device in self.host.devices if device.transmits]
        self.theme = self.dice.pick({"plain": 5, "qdisc": 3, "mtu": 2, "gro": 1.5, "dead-end": 0.7})
        # A geneve sends the route's TTL even if that is 0, and the next router drops the packet.
        if "geneve-without-ttl" in self.host.traits:
            self.theme, self.trap = "plain", Trap("other")
        self.packet = self.choose_packet()

    def choose_packet(self):
        dice = self.dice
        udp = 0.55 if "uso" in dice.abilities else 0.15
        if self.plan.guest and "tap-uso" not in dice.abilities:
            udp = 0
        if not self.plan.options:
            return Packet("udp" if dice.chance(udp) else "tcp", USUAL.size, MOST)
        segs = dice.choices([1, dice.randint(2, 5), dice.randint(6, 16), dice.randint(17, 44),
                             MOST], [1, 5, 2] + [self.theme != "gro", self.theme == "plain"])[0]
        if self.theme == "plain" and dice.chance(0.15):
            segs = MOST
        size = dice.randrange(1300, 1340) if self.theme == "mtu" else dice.randrange(600, 1340)
        return Packet("udp" if dice.chance(udp) else "tcp", size, segs)

    def disturb(self):
        dice = self.dice
        for decoy in self.plan.decoys:
            if dice.chance(0.6):
                self.turn_off(decoy, self.own_features())
        for device in self.host.devices:
            if device.kind in ("vxlan", "geneve") and dice.chance(0.3):
                device.turn(TUNNEL_TYPES + ["tx-gso-partial"], True)
        for _ in range(dice.choice([0, 1, 1, 2] if self.theme == "plain" else [0, 0, 1])):
            self.hinder()
        if self.theme != "plain":
            getattr(self, self.theme.replace("-", "_"))()
        self.host.flush()

    def own_features(self):
        return [USO] if self.packet.protocol == "udp" else TSO

    def is_senders(self, device):
        return not device.feeder and not self.plan.guest

    def hinder(self):
        """Also picks devices that only receive or switch, whose settings must not count."""
        dice, packet = self.dice, self.packet
        device = dice.choice(self.ways if self.ways and dice.chance(0.75) else self.host.devices)
        if self.theme == "gro" or (dice.chance(0.7) and "limit" not in dice.favourites):
            self.turn_off(device, dice.choices(
                [self.own_features(), TUNNEL_TYPES, [CHECKSUM],
                 ["tx-scatter-gather"]], [5, 3 * device.in_underlay, 0.5, 0.5])[0])
        elif dice.chance(0.5):
            segs = dice.randint(2, 40) if packet.segs == MOST else packet.segs - dice.randint(0, 1)
            self.limit(device, "gso_max_segs", max(segs, 1), 65535, "segs-limit")
        else:
            # TCP keeps a reserve for headers that depends on how the kernel was configured.
            total = packet.size * (dice.randint(3, 40) if packet.segs == MOST else packet.segs)
            size = total + dice.choice([0, 500])
            self.limit(device, "gso_max_size", size if size >= 2500 else max(total + 500, 2500),
                       65536, "size-limit")

    def turn_off(self, device, features):
        device.turn(features, False)
        if CHECKSUM in features and device in self.ways and self.is_senders(device):
            self.refusal = Trap("feature-off", device)
        self.obstacles.append(Obstacle(device, "feature-off", lambda: device.turn(features, True)))

    def limit(self, device, name, value, usual, cause):
        device.set(f"{name} {value}")
        self.obstacles.append(Obstacle(device, cause, lambda: device.set(f"{name} {usual}")))

    def qdisc(self):
        for device in self.dice.sample(self.ways, min(len(self.ways), self.dice.randint(1, 2))):
            self.shape(device)

    def leaf(self, device):
        dice, plan, (_, size, segs) = self.dice, self.plan, self.packet
        segs = USUAL.segs if segs == MOST else segs
        kind = dice.pick({"tbf": 3, "cake": 2, "netem": 2})
        self.host.traits.add(kind)
        if kind == "cake":
            return "cake interplanetary " + dice.choice(["", "bandwidth 200mbit", "no-split-gso"])
        if kind == "netem":
            # Only a tap's owner takes a corrupted frame.
            if device.kind != "tap" or segs == 1 or plan.sink and not device.bystander:
                return "netem"
            if plan.forked or plan.by_chance or dice.chance(0.5):
                return "netem corrupt 100%"
            plan.by_chance = True
            return "netem corrupt 50%"
        if not (self.trap or plan.by_chance or device.bystander or device.in_underlay) \
                and dice.chance(0.1):
            self.trap = Trap("qdisc", device)
            return f"tbf {RATE} burst {size // 2}"
        if segs > 1 and dice.chance(0.7):
            return f"tbf {RATE} burst {max(size + HEADROOM, size * segs * 2 // 3)}"
        return f"tbf {RATE} burst {(size + HEADROOM) * segs + 1000}"

    def shape(self, device):
        dice, plan, dev = self.dice, self.plan, f"dev {device.name}"
        if not any(map(dice.can, ("tbf", "cake", "netem"))):
            return
        leaf = self.leaf(device)
        root = dice.pick({"root": 3, "htb": 1, "prio": 1, "mq": 4 * (device.queues > 1)})
        lines = [f"qdisc add {dev} root handle 1: {root}" + " default 1" * (root == "htb")]
        classes = {"root": 0, "htb": 1, "prio": 3, "mq": device.queues}[root]
        if root == "root":
            lines = [f"qdisc add {dev} root {leaf}"]
        elif root == "htb":
            lines.append(f"class add {dev} parent 1: classid 1:1 htb rate 1gbit quantum 60000")
        elif root == "mq" and self.is_senders(device) and not (
                plan.forked or plan.by_chance or self.trap) and dice.chance(0.6):
            # Further on, the queue that received the packet decides, not its hash.
            classes, plan.by_chance = 1, True
            self.host.traits.add("some-queues")
        lines += [f"qdisc add {dev} parent 1:{number + 1} {leaf}" for number in range(classes)]
        device.ns.queue("tc", *lines)
        self.host.traits |= {root} - {"root"}
        self.shaped.add(device)
        self.obstacles.append(Obstacle(device, "qdisc", lambda: device.ns.queue(
            "tc", f"qdisc delete {dev} root")))

    def mtu(self):
        dice, plan, packet = self.dice, self.plan, self.packet
        lowers = {device.lower for device in self.host.devices}
        ways = [device for device in self.ways if not (device.in_underlay or device.bystander)]
        # TCP would make shorter segments, and one ICMP error would change all later packets.
        routed = [device for device in ways if device.routed and not plan.open_key and
                  not plan.by_chance and (packet.protocol == "udp" or not self.is_senders(device))]
        passive = [device for device in ways if device.switched] + [
            device.peer for device in ways if device.kind == "veth"]
        candidates = routed * 2 + [device for device in passive if device not in lowers]
        if not candidates:
            return
        device = dice.choice(candidates)
        length = packet.size + packet.headers(plan.family)
        # A bridge and a veth leave room for a tag.
        device.ns.set_mtu(device.name,
                          length - dice.choice([0, 1, 1, 20] if device.routed else [4, 5, 20]))
        # A sender that is left to itself fits its segments to the path MTU.
        if plan.options or not device.routed:
            self.trap = Trap("mtu", device if device.routed else None)
        self.obstacles.append(Obstacle(device, "mtu", None))
        self.host.traits.add("mtu-mismatch")

    def gro(self):
        dice, traits = self.dice, self.host.traits
        veths = [device for device in self.ways if device.kind == "veth" and not device.bystander]
        if not veths or "wireguard" in traits:
            return
        device = dice.choice(veths[:2])
        self.turn_off(device, dice.choice([TSO + [USO], TSO + [USO], self.own_features()]))
        wishes = {"rx-gro": True, "rx-udp-gro-forwarding": dice.chance(0.7)}
        # Splitting a fraglist that has gained a tag or a tunnel's headers crashes some kernels.
        if traits.isdisjoint({"tunnel", "vlan-filtering"}) and dice.chance(0.3):
            wishes["rx-gro-list"] = True
        device.peer.request(wishes)
        traits.add("gro")

    def dead_end(self):
        plan, dice = self.plan, self.dice
        if not plan.routers:
            return
        ns = dice.choice(plan.routers).ns
        if dice.chance(0.5):
            ns.sysctl(f"ipv{plan.family}/conf/all/forwarding", 0)
            self.host.traits.add("forwarding-off")
        else:
            kind = dice.choice(["throw", "unreachable", "blackhole", "prohibit"])
            ns.ip(f"route replace {kind} {plan.destination}")
            self.host.traits.add("no-route")
        self.trap = Trap("other")
