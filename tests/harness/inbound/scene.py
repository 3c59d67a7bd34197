"""
Holds "path --inbound" and "path --ingress" against a burst that arrives at a random node.

The verdict, the device that merges and the one that splits must be those of the capture.  After a
fix the burst must arrive merged, and where there is none, no change of ours may bring that about.
"""

from common.judge import Judge, Scene, ask
from common.netns import keep_to_one_processor, settle
from .burst import DPORT, Burst
from .node import Node


class Inbound(Scene):
    def __init__(self, host, seed):
        self.host, self.node = host, Node(host, seed)
        self.packet, self.caller = self.node.packet, self.node.ns
        self.query = self.choose_query()
        host.await_carrier()
        self.burst = Burst(self.node)
        # The node's own UDP socket is a plain one, until the answer asks for more.
        self.takes_merged = self.node.target != "socket"

    def choose_query(self):
        node, packet = self.node, self.packet
        words = ["path", "--proto", packet.protocol, "--to", node.destination]
        if node.chance(0.3):
            self.host.traits.add("ingress")
            words += ["--ingress", node.entry.name] + ["--to-mac", node.mac] * node.is_bridged
        else:
            self.host.traits.add("inbound")
            words += ["--inbound"] + ["--source", node.source] * bool(node.tunnel or
                                                                      node.chance(0.5))
        if node.is_named:
            words += ["--size", str(packet.size), "--segs", str(packet.segs), "--dport", str(DPORT)]
        return words

    def await_ready(self):
        settle()

    def observe(self):
        return self.burst.observe(self.takes_merged)

    def verify_cause(self, judge, answer, real):
        """Advice to set UDP_GRO is a part of the fix, though gsoctl cannot see it followed."""
        advice = answer if answer["fix"] else answer["reason"]
        if self.takes_merged or real.verdict != "unmerged" or "UDP_GRO" not in str(advice):
            return True
        judge.run_fix(answer["fix"])
        self.takes_merged = self.observe().verdict != "whole"
        then = self.observe()
        judge.check(then.verdict == "whole", f"UDP_GRO did not help: {then}")
        self.host.traits.add("fixed-by-socket")
        return False

    def clear_way(self, real):
        self.node.clear_way()
        return True


class InboundJudge(Judge):
    def compare(self, snapshot=False):
        scene, node = self.scene, self.scene.node
        scene.await_ready()
        answer = self.ask_twice() if snapshot else ask(scene.caller, *scene.query)
        real = scene.observe()
        self.hear(answer, real)
        self.both += f"\n  gro={answer['gro']}"
        if real.merger:
            self.host.traits.add("at-card" if real.merger is node.card else "in-cells")
        self.check(answer["verdict"] in (real.verdict, "unknown"), "wrong verdict")
        merger = answer["gro"]["device"] if answer["gro"]["mode"] != "none" else None
        # A doubt excuses no false device.
        if merger or answer["verdict"] != "unknown":
            self.check(merger == (real.merger and real.merger.name), "wrong merging device")
        if answer["verdict"] == "unknown":
            self.host.traits.add("unknown")
            return answer, real
        if real.verdict == "split":
            self.check(self.find(answer["split_netns"], answer["split_at"]) is real.splitter,
                       "wrong split_at")
        if real.verdict == "whole":
            self.check(not answer["fix"], "a needless fix")
        return answer, real


def trial(host, seed, args):
    keep_to_one_processor(seed)
    scene = Inbound(host, seed)
    if args.rehearse:
        first, second = scene.observe(), scene.observe()
        assert first[:3] == second[:3], f"like bursts fare otherwise:\n{first}\n{second}"
        host.traits |= {first.verdict, scene.packet.protocol}
    else:
        InboundJudge(scene).trial(seed % args.snapshot_every == 0)
