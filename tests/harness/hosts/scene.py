"""Holds "gsoctl path --to" against the kernel on a random host.

Without --options, the packet has the size that "path" has chosen, and the kernel judges that choice
too: the segments must fill the path MTU, UDP must refuse one more, and TCP must build as many by
itself, or one more.
"""

from common.judge import Judge, Scene, expect
from common.netns import Netns
from .dice import Dice
from .disturb import MOST, Disturber
from .observe import Observer
from .plan import Plan

# A packet this long reaches the usual gso_max_size with its headers.
NEAR_64K = 65536 - 200
LIMITS = {"size-limit", "segs-limit"}


class RandomHost(Scene):
    snapshot, follows = ["-A", "snapshot"], True

    def __init__(self, plan, disturber):
        disturber.disturb()
        self.plan, self.host, self.disturber = plan, plan.host, disturber
        self.packet, self.observer = disturber.packet, Observer(plan, disturber)
        self.tunnel_end = plan.arrival if "tunnel" in self.host.traits else None
        self.by_chance = plan.by_chance
        first = self.host.spaces[0]
        outside = first.hold(Netns(log=self.host.log))
        self.caller = plan.dice.choice(self.host.spaces + [first, outside])
        self.namespace = [] if self.caller is first else ["-n", first.name]
        self.query = self.make_query()

    def make_query(self):
        plan, packet, first = self.plan, self.packet, self.host.spaces[0]
        words = [*self.namespace, "path", "--to", plan.destination]
        if plan.options:
            words += ["--follow", "--size", packet.size, "--segs", packet.segs]
        if plan.guest:
            words += ["--ingress", plan.guest.name, "--type", packet.gso_type(plan.family)]
            landing = plan.first.landing
            # The host's own address on the guest's bridge tells that it is the router.
            inferred = not plan.options and not self.disturber.trap and landing and (
                landing.kind == "bridge" and landing.ns is first)
            if landing is not plan.guest and not inferred:
                words += ["--to-mac", plan.first.mac]
            if plan.first.vid:
                words += ["--vlan", plan.first.vid]
        else:
            words += ["--proto", packet.protocol]
        for key, value in plan.given.items():
            words += [f"--{key}", plan.first.address(value) if key == "source" else value]
        return list(map(str, words))

    def await_ready(self):
        self.host.await_carrier()

    def observe(self):
        return self.observer.observe(self.packet)

    def adopt(self, answer):
        if self.disturber.packet.segs == MOST:
            self.packet = self.packet._replace(segs=answer["segs"])
        if not self.plan.options:
            self.packet = self.packet._replace(size=answer["size"])

    def verify(self, judge, answer, real):
        if not self.plan.options:
            self.verify_size(judge, real)
        if self.disturber.packet.segs == MOST:
            self.verify_segs(judge, real)

    def verify_size(self, judge, real):
        """No longer segment fits the devices that IP layers have chosen, the sender's included."""
        routed = [device for device in real.hops if device.routed]
        room = min(device.ns.mtu(device.name) - sum(above.overhead for above in device.wrappers())
                   for device in routed + [self.plan.first.entry])
        room -= self.packet.headers(self.plan.family)
        # Devices beyond a loss count too, and the capture does not show those.
        judge.check(self.packet.size == room or real.lost and self.packet.size < room,
                    f"a sender's segments have {room} bytes")

    def verify_segs(self, judge, real):
        """The kernel is the judge of how many segments its sockets put into one packet."""
        packet, firsts = self.packet, [device for device in real.hops if not device.feeder]
        if self.plan.guest:
            judge.check(packet.size * (packet.segs + 1) > NEAR_64K or packet.segs in (64, 128),
                        "a guest can build a larger packet")
        elif packet.protocol == "udp":
            longer = packet._replace(segs=packet.segs + 1)
            judge.check(self.observer.send(next(self.observer.flows()), longer).error,
                        "the sender can build a larger packet")
        elif len(firsts) == 1 and real.hops[firsts[0]] == {"whole"}:
            built = self.observer.first_frame(packet, firsts[0]) // packet.size
            # gsoctl allows for the most room that any kernel keeps for headers.
            judge.check(built - packet.segs in (0, 1), f"TCP builds packets of {built} segments")
            self.host.traits.add("built-by-tcp")

    def planted(self, device):
        return [each for each in self.disturber.obstacles if each.device is device]

    def unplanted_causes(self, device):
        """What can split a packet at a device that was left alone."""
        causes = {"encryption"} if device.kind == "wireguard" else {"feature-off"}
        if device.in_underlay or device.tagged or self.plan.first.vid:
            causes.add("hidden-mask")
        if self.packet.total > NEAR_64K:
            causes.add("size-limit")
        # Old kernels hand limits up from a lower device or a port.
        if device.kind in ("bridge", "macvlan"):
            causes |= LIMITS & {each.cause for each in self.disturber.obstacles}
        return causes

    def undo(self, obstacles):
        for obstacle in obstacles:
            if obstacle.undo:
                obstacle.undo()
        self.host.flush()

    def verify_cause(self, judge, answer, real):
        cause, trap = answer["cause"], self.disturber.trap
        if answer["verdict"] in ("whole", "unknown") or real.lost and trap and cause == trap.cause:
            return True
        judge.check(real.verdict != "fails", "wrong cause")
        places = real.splits if real.verdict == "mixed" else {
            judge.find(answer["split_netns"], answer["split_at"])}
        if any(each.cause == cause for device in places for each in self.planted(device)):
            return True
        places = [device for device in places if cause in self.unplanted_causes(device)]
        judge.check(places, "wrong cause")
        if not all(map(self.planted, places)):
            return True
        # It blames none of our obstacles, so the packet must be split without them too.
        self.undo(each for device in places for each in self.planted(device))
        judge.check(self.observe().splits.intersection(places), "wrong cause")
        return False

    def clear_way(self, real):
        """What a tap's owner would accept is unknowable."""
        if real.verdict != "split":
            return False
        self.undo(each for each in self.disturber.obstacles
                  if each.device.kind != "tap" or each.cause != "feature-off")
        return True


def rehearse(scene):
    """Tests the test: a packet is lost only where that was planned."""
    if scene.packet.segs == MOST:
        scene.packet = scene.packet._replace(segs=44)
    scene.await_ready()
    real = scene.observe()
    expect(not real.lost or scene.disturber.trap, f"lost: {real}")
    expect(real.intact or "netem" in scene.host.traits, f"damaged: {real}")
    return real


def trial(host, seed, args):
    plan = Plan(host, Dice(seed), args.options, args.beyond_tunnels)
    plan.build()
    scene = RandomHost(plan, Disturber(plan))
    # A snapshot does not hold the kernel's hash.
    snapshot = seed % args.snapshot_every == 0 and "multipath-settled" not in host.traits
    real = rehearse(scene) if args.rehearse else Judge(scene).trial(snapshot)
    host.traits |= {kind for kind, _ in real.ends}
    host.traits |= {f"segs-{scene.disturber.packet.segs}"} & {"segs-1", "segs-max"}
    if real.merged:
        host.traits.add("merged")
    if scene.tunnel_end and "local" in host.traits:
        host.traits.add("tunnel-ends")
