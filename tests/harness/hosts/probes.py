"""Holds "gsoctl probe --to" against a capture of the packet that it sends, on a random host."""

import contextlib
import socket

from common.judge import Judge, ask
from common.tally import Unsuitable
from common.traffic import DISCARD_PORT, WINDOW, family_of
from .dice import Dice
from .disturb import Disturber
from .plan import Plan
from .scene import RandomHost

SHORTEST = 600  # bytes of a frame that is no chatter of the kernel's


class UdpDisturber(Disturber):
    def choose_packet(self):
        return super().choose_packet()._replace(protocol="udp")


def run_probe(scene):
    """Its answer, the lengths of the frames on each device, and the fate of its packet."""
    plan, sink = scene.plan, None
    scene.await_ready()
    with contextlib.ExitStack() as stack:
        if plan.sink:
            sink = stack.enter_context(plan.sink.ns.socket(
                family_of(plan.destination), socket.SOCK_DGRAM | socket.SOCK_NONBLOCK))
            sink.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, WINDOW)
            sink.bind((plan.destination, DISCARD_PORT))
        answer = ask(scene.caller, *scene.namespace, "probe", "--to", plan.destination)
        scene.adopt(answer["prediction"])
        return answer, *scene.observer.watch(scene.packet, sink, lambda _, size: size > SHORTEST)


def compare_hops(judge, hops, lengths, fate):
    order = judge.compare_order(hops)
    judge.check(sorted(map(id, order)) == sorted(id(each) for each in lengths
                                                 if not each.is_encrypted), "wrong hops")
    for device, hop in zip(order, hops):
        # Short fragments are not told from other traffic here.
        if "mtu-mismatch" not in judge.host.traits:
            judge.check(hop["packets"] == len(lengths[device]), f"wrong count at {device}")
        if device.kind != "wireguard":
            judge.check(hop["verdict"] == fate.states[device], f"wrong verdict at {device}")


def compare(judge, scene):
    answer, lengths, fate = run_probe(scene)
    real, end = scene.observer.outcome([fate]), answer["end"]
    judge.hear(answer, real)
    compare_hops(judge, answer["hops"], lengths, fate)
    if any(device.kind == "wireguard" for device in lengths):
        judge.check("encrypted" in [note["code"] for note in answer["notes"]], "no note")
        judge.check(answer["verdict"] != "whole", "an encrypted packet is called whole")
        scene.host.traits.add("encrypted")
        return answer
    judge.check(answer["verdict"] == real.verdict, "wrong verdict")
    judge.check(answer["departure"] is None, "a departure that nothing caused")
    judge.check(real.intact, "more has arrived than it says it has sent")
    if end["kind"] == "local":
        judge.check(fate.local and judge.find(end["netns"], end["name"]).ns is fate.local.ns,
                    "wrong end")
    else:
        judge.compare_end(end, real)
    judge.compare_split(answer, real)
    judge.check(real.splits or real.lost or not answer["fix"], "a needless fix")
    if not scene.plan.forked:
        scene.verify_size(judge, real)
    scene.verify_segs(judge, real)
    scene.host.traits |= {real.verdict, end["kind"]}
    return answer


def trial(host, seed, args):
    plan = Plan(host, Dice(seed), options=False, beyond_tunnels=args.beyond_tunnels)
    plan.build()
    # probe sends from a socket, and never from a guest.
    if plan.guest:
        raise Unsuitable
    scene = RandomHost(plan, UdpDisturber(plan))
    judge = Judge(scene)
    fix = compare(judge, scene)["fix"]
    if fix and not plan.by_chance:
        judge.run_fix(fix)
        judge.check(compare(judge, scene)["verdict"] == "whole", f"{fix} did not help")
        host.traits.add("fixed")
