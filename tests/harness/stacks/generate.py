"""Holds "gsoctl path" against the kernel on a random stack, with random features and limits."""

import contextlib
import functools
import os
import random

from common.host import NOT_ETHERNET, TUNNEL_TYPES, TUNNELS
from common.judge import Judge
from common.netns import Netns, Refused
from common.traffic import Packet
from .topology import KINDS, LAST, MASTERS, UPPERS, Layer, Stack

DEPTH = 4  # devices on top of the last one

TOGGLES = TUNNEL_TYPES + [
    "tx-udp-segmentation", "tx-tcp-segmentation", "tx-tcp6-segmentation",
    "tx-tcp-mangleid-segmentation", "tx-checksum-ip-generic", "tx-scatter-gather",
    "tx-scatter-gather-fraglist", "tx-gso-list", "tx-gso-partial", "tx-gso-robust",
    "tx-generic-segmentation", "tx-vlan-hw-insert", "tx-tunnel-remcsum-segmentation",
]
GRO = ["rx-gro", "rx-gro-list", "rx-udp-gro-forwarding"]

# What the kernel refuses, or folds into one device, directly below each kind.
NOT_BELOW = {
    "macvlan": ("macvlan", "macvtap"), "macvtap": ("macvlan", "macvtap"), "ipvlan": ("ipvlan",),
    "vlan": ("ipvlan",), "bridge": ("bridge", "ipvlan"), "bond": ("ipvlan",), "team": ("ipvlan",),
}
MODES = {
    "macvlan": ["mode bridge", "mode vepa", "mode private"],
    "ipvlan": ["mode l2"],
    "vlan": ["", "", "protocol 802.1ad"],
    "bond": ["mode balance-rr", "mode active-backup", "mode broadcast"],
    "team": ["mode roundrobin", "mode activebackup", "mode broadcast"],
    "sit": ["mode any"],
    "ip6tnl": ["mode any", "mode any encaplimit none"],
    "erspan": ["seq key 1 erspan_ver 1 erspan 1", "seq key 1 erspan_ver 2"],
    "ip6erspan": ["seq key 1 erspan_ver 1 erspan 1", "seq key 1 erspan_ver 2"],
}


@functools.cache
def available_kinds():
    """Those that this kernel, and this user, can make."""
    with Netns.create("kinds") as ns:
        # The attempt to make a device loads its module; most then fail for want of options.
        tried = {kind: f"link add type {kind}" for kind in KINDS if kind != "tap"}
        for kind in "vxlan", "geneve":
            tried[kind] += " id 1 remote 10.0.0.1"
        errors = ns.attempt("ip", tried)
        kinds = [kind for kind in tried if "Unknown device type" not in errors.get(kind, "")]
        if "macvtap" in kinds and "macvlan" not in kinds:
            kinds.remove("macvtap")
        with contextlib.suppress(OSError):
            ns.open_tap("tap0")
            kinds.append("tap")
    return kinds


def too_nested(device, level=1):
    """Whether IP_TUNNEL_RECURSION_LIMIT drops every packet.  A tunnel counts twice."""
    tunnel = device.kind in TUNNELS
    return (tunnel and level > 5) or any(too_nested(lower, level + 1 + tunnel)
                                         for lower in device.lowers)


def may_build_lists(stack):
    """
    skb_segment_list() assumes that each member of a fraglist has room for the first one's headers,
    and crashes the kernel if a vlan tag or a tunnel has outgrown it.  The 6.12 guest is known to
    guard against tunnels; no other machine is put to the risk.
    """
    kinds = {device.kind for device in stack.top.walk()}
    guarded = "GSOCTL_VM" in os.environ and os.uname().release.startswith("6.12.")
    return "vlan" not in kinds and (guarded or kinds.isdisjoint(TUNNELS))


class RandomStack(Stack):
    def clear_way(self, real):
        """What a tap's owner would accept is unknowable."""
        if any(device.kind == "tap" for device in self.used):
            return False
        for device in reversed(list(self.top.walk())):
            device.turn(TOGGLES, True)
            device.set("gso_max_segs 1000 gso_max_size 65536")
        if self.wire:
            self.wire.request({feature: feature != "rx-gro-list" for feature in GRO})
        self.await_ready()
        return True


class Generator:
    def __init__(self, seed):
        self.rng, self.kinds = random.Random(seed), available_kinds()
        self.fou = os.path.exists("/sys/module/fou6")

    def chance(self, probability):
        return self.rng.random() < probability

    def tunnel_options(self, kind, family):
        choose = self.rng.choice
        if kind in ("vxlan", "geneve"):
            checksum = choose(["udpcsum", "noudpcsum"] if family == 4 else
                              ["udp6zerocsumtx", "noudp6zerocsumtx"])
            return [checksum, "remcsumtx" * (kind == "vxlan" and self.chance(0.1))]
        words = []
        if "gre" in kind:
            words += [choose(["", "", "csum"]), choose(["", "key 7"]), "seq" * self.chance(0.1)]
        if self.fou and "erspan" not in kind and self.chance(0.4):
            encap = choose(["fou", "gue"])
            words += [f"encap {encap} encap-sport auto encap-dport 5555",
                      choose(["", "no"]) + ("encap-csum" if family == 4 else "encap-udp6-csum"),
                      "encap-remcsum" * (encap == "gue" and self.chance(0.2))]
        return words

    def device(self, depth, family=None, above=None, kind=None):
        """@family is that of the packets routed into it; None asks for Ethernet."""
        kinds = [kind for kind in self.kinds
                 if (kind in LAST) == (depth == 0) and kind not in NOT_BELOW.get(above, ())
                 and (family or kind not in NOT_ETHERNET) and (family, kind) != (6, "ipip")]
        # Tunnels are many, and nearly all split each other's packets.
        weights = [3 if kind == "veth" else 0.4 if kind in TUNNELS and kind != "vxlan" else 1
                   for kind in kinds]
        kind = kind or self.rng.choices(kinds, weights)[0]
        options = [self.rng.choice(MODES.get(kind, [""]))]

        if kind in LAST:
            return Layer(kind)
        if kind in MASTERS:
            depths = [depth - 1] + [self.rng.randrange(min(depth, 2))] * self.chance(0.6)
            ports = [self.device(below, above=kind) for below in depths]
            if len(ports) > 1 and ("backup" in options[0] or self.chance(0.2)):
                self.rng.choice(ports).idle = True
            return Layer(kind, *ports, options=options[0])
        if kind in UPPERS:
            return Layer(kind, self.device(depth - 1, above=kind), options=options[0],
                         apart=self.chance(0.2))
        outer = self.rng.choice(TUNNELS[kind])
        options += self.tunnel_options(kind, outer)
        # A geneve device has no binding, and does not tell which namespace it came from.
        return Layer(kind, self.device(depth - 1, outer, kind), family=outer,
                     options=" ".join(filter(None, options)),
                     apart=kind != "geneve" and self.chance(0.2),
                     bound=kind != "geneve" and self.chance(0.5))

    def stack(self, host, kind=None):
        """Builds one, with @kind on top if that is given."""
        last = Refused("every stack was too deep")
        for _ in range(50):
            family = 4 if kind == "ipip" else self.rng.choice((4, 6))
            depth = 0 if kind in LAST else self.rng.randint(1, DEPTH)
            top = self.device(depth, family, kind=kind)
            if too_nested(top):
                continue
            try:
                return RandomStack(host, top, family)
            except Refused as refusal:
                host.clear()
                last = refusal
        raise last

    def packet(self, stack):
        # Without USO on a veth or a tunnel, only TCP gets far.
        protocols = (["udp", "udp", "tcp"] if stack.caller.has_virtual_uso() else
                     ["udp"] + ["tcp"] * 5)
        protocol = "udp" if stack.ingress else self.rng.choice(protocols)
        # GRO chains what does not fit one skb's page fragments.
        if stack.ingress and may_build_lists(stack) and self.chance(0.3):
            return Packet("udp", self.rng.randrange(600, 1000), self.rng.randint(16, 20))
        # TCP sends at most half of its initial window at once.
        return Packet(protocol, self.rng.randrange(600, 1000), self.rng.randint(2, 5))

    def squeeze(self, stack):
        """Returns a packet, and sets the MTU of the top or its underlay to about what it needs."""
        packet = Packet("udp", 1340, self.rng.randint(2, 5))
        length = packet.size + packet.headers(stack.family)
        if stack.top.kind in TUNNELS:
            stack.top.lowers[0].set(f"mtu {length + self.rng.randrange(20, 90)}")
        else:
            stack.top.set(f"mtu {length + self.rng.randint(-1, 0)}")
        return packet

    def disturb(self, stack, packet):
        devices = list(stack.top.walk())
        for device in devices:
            if device.kind in ("vxlan", "geneve") and self.chance(0.5):
                device.turn(TUNNEL_TYPES + ["tx-gso-partial"], True)
        for _ in range(self.rng.choice([0, 1, 1, 2, 2, 3, 4])):
            features = self.rng.sample(TOGGLES, self.rng.randint(1, 4))
            self.rng.choice(devices).turn(features, False)
        if not stack.caller.has_virtual_uso():
            # Fewer packets get as far as a master, so its ports must differ more often.
            for master in devices:
                if len(master.lowers) > 1:
                    self.rng.choice(master.lowers).turn(
                        [f"tx-tcp{'6' * (stack.family == 6)}-segmentation"], False)
        if stack.wire:
            stack.wire.request({"rx-gro": self.chance(0.9),
                                "rx-udp-gro-forwarding": self.chance(0.7),
                                "rx-gro-list": self.chance(0.5) and may_build_lists(stack)})
        if self.chance(0.15):
            self.rng.choice(devices).set(f"gso_max_segs {packet.segs + self.rng.randint(-1, 0)}")

    def pinch(self, stack):
        """Sets a gso_max_size just at, or just above, the length that a device is seen to send."""
        device, payload, seen = self.rng.choice(stack.used), stack.packet.total, 0
        # TCP keeps a reserve for headers that depends on how the kernel was configured.
        if (stack.packet.protocol, device) == ("tcp", stack.top):
            size = payload + self.rng.choice([150, 400])
        else:
            stack.await_ready()
            with contextlib.suppress(OSError):
                seen = stack.longest().get(device, 0)
            size = max(seen, payload) + self.rng.choice([-4, -3, 0, 0, 1, 1])
        device.set(f"gso_max_size {size}")


def trial(host, seed, args):
    generator = Generator(seed)
    kinds = generator.kinds
    # Each kind takes its turn on top, so that a short run misses none.
    stack = generator.stack(host, kinds[seed % 100] if seed % 100 < len(kinds) else None)
    if generator.chance(0.2):
        stack.add_ingress(generator.rng.choice(
            [None, None] + [kind for kind in ("bridge", "macvlan", "bond") if kind in kinds]))
    # The kernel reports an MTU to the sender reliably only from the top two routed devices.
    if (not stack.ingress and generator.chance(0.2) and
            not any(device.is_tunnel for device in list(stack.top.walk())[1:])):
        packet = generator.squeeze(stack)
    else:
        packet = generator.packet(stack)
    generator.disturb(stack, packet)
    stack.aim(packet, by_route=generator.chance(0.3))
    if generator.chance(0.25):
        generator.pinch(stack)
    Judge(stack).trial(seed % args.snapshot_every == 0)

    host.traits.add(f"ipv{stack.family}")
    for device in stack.used:
        host.traits |= {device.kind} | {encap for encap in ("fou", "gue")
                                        if f"encap {encap}" in device.options}
        if device.apart:
            host.traits.add("apart")
