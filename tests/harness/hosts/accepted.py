"""Makes random changes to a random cluster, and checks that none that "gsoctl set" accepts loses
real TCP or UDP without a word.  With --force, it counts the refusals that real traffic confirms."""

import contextlib
import os
import random

from common.judge import expect
from common.netns import keep_to_one_processor
from delivery import lost_datagrams, lost_segments

ROUTE = "initcwnd 200 rto_min 10s"
FEATURES = ["tso", "uso", "gso", "tx", "sg", "gro", "gro", "gro", "rx-udp-gro-forwarding",
            "rx-gro-list", "tx-gso-list", "tx-udp_tnl-segmentation", "tx-udp_tnl-csum-segmentation"]
LIMITS = ["gso_max_size", "gso_max_size", "gso_ipv4_max_size", "gro_max_size", "gro_ipv4_max_size",
          "gso_max_segs"]


class Cluster:
    """Two nodes with a pod each, joined by a wire, and perhaps by a routed or a bridged vxlan."""

    def __init__(self, host, seed):
        self.host, self.dice = host, random.Random(seed)
        self.overlay = [None, "routed", "bridged"][seed % 3]
        self.mtu = 1450 if self.overlay else 1500
        self.nodes = [host.new_netns(), host.new_netns()]
        self.pods = []
        for node in self.nodes:
            node.sysctl("ipv4/conf/all/forwarding", 1)
            node.sysctl("ipv6/conf/all/forwarding", 1)
            # Where it is loaded, br_netfilter hides a loss.
            with contextlib.suppress(FileNotFoundError):
                node.sysctl("bridge/bridge-nf-call-iptables", 0)
        for side, wire in enumerate(host.add_pair(*self.nodes, "veth"), 1):
            self.add_node(side, wire)
        host.flush()
        host.await_carrier()
        host.traits.add(f"overlay-{self.overlay}")

    def number(self, device, subnet, side):
        for family in 4, 6:
            self.host.add_to_subnet(device, family, subnet, side)
        # A router solicits its neighbours from that.
        self.host.add_address(device, f"fe80::{subnet}:{side}", 64)

    def route(self, ns, subnet, via, side):
        ns.ip(f"route add 10.{subnet}.0.0/24 via 10.{via}.0.{side} {ROUTE}",
              f"route add fd00:{subnet}::/64 via fd00:{via}::{side} {ROUTE}")

    def add_node(self, side, wire):
        host, node, pod, other = self.host, wire.ns, self.host.new_netns(), 3 - side
        inner, outer = host.add_pair(pod, node, "veth")
        for end in inner, outer:
            end.set(f"mtu {self.mtu}")
        self.number(wire, 9, side)
        if self.overlay:
            tunnel = host.add(node, "vxlan",
                              f"id 1 dstport 4789 remote 10.9.0.{other} dev {wire.name}")
        if self.overlay == "bridged":
            bridge = host.add(node, "bridge")
            for port in outer, tunnel:
                port.set(f"master {bridge.name}")
            self.number(inner, 1, side)
            pod.ip(f"route add 10.1.0.{other} dev {inner.name} {ROUTE}",
                   f"route add fd00:1::{other} dev {inner.name} {ROUTE}")
            self.pods.append((pod, f"10.1.0.{side}", f"fd00:1::{side}"))
            return
        if self.overlay:
            self.number(tunnel, 8, side)
        self.number(outer, side, 1)
        self.number(inner, side, 2)
        self.route(pod, other, side, 1)
        self.route(node, other, 8 if self.overlay else 9, other)
        self.pods.append((pod, f"10.{side}.0.2", f"fd00:{side}::2"))

    def random_change(self):
        dice = self.dice
        device = dice.choice(self.host.devices)
        # Were gsoctl wrong about a list in a tunnel, it would cost this machine its kernel.
        features = [feature for feature in FEATURES if feature != "rx-gro-list"
                    or not self.overlay or os.environ.get("GSOCTL_VM")]
        words = ["gsoctl", "-n", device.ns.name, "set", device.name]
        for _ in range(dice.randint(1, 2)):
            if dice.random() < 0.45:
                limit = dice.choice(LIMITS)
                words += [limit, dice.choice(["10", "65535"] if limit == "gso_max_segs" else
                                             ["192k", "192k", "192k", "64k", "30k"])]
            else:
                words += [dice.choice(features), dice.choice(["on", "off"])]
        return words + dice.choice([[], [], ["--stack"]])

    def losses(self):
        for (sender, *_), (receiver, *addresses) in zip(self.pods, reversed(self.pods)):
            for address in addresses:
                for check in lost_datagrams, lost_segments:
                    with contextlib.ExitStack() as stack:
                        if loss := check(stack, sender, receiver, address, self.mtu):
                            yield f"from {sender.name} to {address}: {loss}"


def trial(host, seed, args):
    # TCP takes a reordered packet for a loss.
    keep_to_one_processor()
    cluster = Cluster(host, seed)
    for pod, *_ in cluster.pods:
        pod.sysctl("ipv4/tcp_early_retrans", 0)
    expect(not list(cluster.losses()), "it loses packets before any change")
    for _ in range(args.changes):
        words = cluster.random_change()
        result = cluster.nodes[0].run(*words)
        expect(result.returncode in (0, 4), f"{words}: {result.stderr}")
        if "unsafe" in result.stderr:
            host.traits.add("unsafe")
            if args.force and "crash" not in result.stderr:
                cluster.nodes[0].run(*words, "--force")
                host.traits.add("confirmed" if next(cluster.losses(), None) else "unconfirmed")
                return
        elif not result.returncode and "nothing to change" not in result.stdout:
            host.log.append(" ".join(words))
            host.traits.add("accepted")
            expect(not (lost := next(cluster.losses(), None)), lost)
            findings = cluster.nodes[0].run("gsoctl", "-j", "-A", "doctor").stdout
            expect("kernel-defect" not in findings, f"doctor disagrees: {findings}")
