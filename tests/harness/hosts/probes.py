"""Compares "gsoctl probe --to ADDR" with a capture of the very packet that it sends, on random
hosts, within tests/sandbox."""

import argparse
import collections
import contextlib
import itertools
import json
import socket
import sys

import wireguard
from abilities import abilities
from dice import Dice
from disturb import Disturber
from observe import ICMP, Fate, Observer, protocol_and_port, read_all
from outcome import Outcome
from plan import Plan
from referee import Referee
from shared import WINDOW, expect, require_sandbox
from tally import Tally

DISCARD_PORT = 9


class UdpDisturber(Disturber):
    def choose_packet(self):
        return super().choose_packet()._replace(protocol="udp")


def captured(observer, packet):
    """The frames of each device, by their length alone, in the order of the first."""
    frames = collections.defaultdict(list)
    for ns, capture in observer.captures.items():
        for frame in capture.drain():
            device = observer.devices.get((ns, frame.ifindex))
            if device and frame.length > packet.size // 2:
                number, port = protocol_and_port(frame.start)
                if number not in ICMP and port != wireguard.PORT:
                    frames[device].append(frame)
    return dict(sorted(frames.items(), key=lambda item: item[1][0].time))


def run_probe(referee):
    """Its answer, the frames, and the fate of its packet."""
    plan, observer, first = referee.plan, referee.observer, referee.host.spaces[0]
    words = ["gsoctl", "-j"] + ([] if referee.caller is first else ["-n", first.name])
    words += ["probe", "--to", plan.destination]
    referee.note(" ".join(words))
    with contextlib.ExitStack() as stack:
        sink = None
        if plan.sink:
            sink = stack.enter_context(plan.sink.ns.socket(
                socket.AF_INET6 if plan.family == 6 else socket.AF_INET, socket.SOCK_DGRAM))
            sink.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, WINDOW)
            sink.bind((plan.destination, DISCARD_PORT))
            sink.setblocking(False)
        result = referee.run(*words)
        received = sum(map(len, read_all(sink.recv))) if sink else 0
    expect(result.returncode in (0, 1) and not result.stderr,
           f"exit {result.returncode}: {result.stderr}")
    answer = json.loads(result.stdout)
    packet = referee.packet = referee.packet._replace(size=answer["prediction"]["size"],
                                                      segs=answer["prediction"]["segs"])
    frames = captured(observer, packet)
    expect((result.returncode == 0) == (answer["verdict"] == "whole"), "wrong exit status")
    states = {device: Observer.state(device, frames, packet) for device in frames}
    taps = frozenset(tap for tap in observer.taps
                     if any(len(data) > packet.size // 2 for data in list(read_all(tap.file.read))))
    return answer, frames, Fate(states, taps, received == packet.size * packet.segs, True, None)


def compare_hops(referee, hops, frames, fate):
    order = [referee.find(hop["netns"], hop["name"]) for hop in hops]
    referee.check(sorted(map(id, order)) == sorted(map(id, frames)), "wrong hops")
    for before, device, hop in zip([None] + order, order, hops):
        referee.check(device.feeder in [None] + ([before] + before.upstream() if before else []),
                      "wrong order of hops")
        # Short fragments are not told from other traffic here.
        if "mtu-mismatch" not in referee.host.traits:
            referee.check(hop["packets"] == len(frames[device]), f"wrong count at {device}")
        if device.kind != "wireguard":
            referee.check(hop["verdict"] == fate.states[device], f"wrong verdict at {device}")


def compare(referee):
    answer, frames, fate = run_probe(referee)
    real = Outcome([fate], referee.plan, referee.disturber.trap)
    shown = {key: value for key, value in answer.items() if key != "prediction"}
    referee.both = f"\nkernel: {real}\nprobe: {shown}"
    compare_hops(referee, answer["hops"], frames, fate)
    if any(device.kind == "wireguard" for device in frames):
        referee.check("encrypted" in [note["code"] for note in answer["notes"]], "no note")
        referee.check(answer["verdict"] != "whole", "an encrypted packet is called whole")
        referee.host.traits.add("encrypted")
        return answer
    referee.check(answer["verdict"] == real.verdict, "wrong verdict")
    referee.check(answer["departure"] is None, "a departure that nothing caused")
    end = answer["end"]
    if end["kind"] == "local":
        # It sees the packet come out of a tunnel, where the plan has only the outer one arrive.
        referee.check(fate.local and referee.find(end["netns"], end["name"]).ns is
                      referee.plan.sink.ns, "wrong end")
    else:
        referee.compare_end(end, real)
    if real.verdict == "split":
        referee.check(referee.find(answer["split_netns"], answer["split_at"]) in real.splits,
                      "wrong split_at")
    referee.check(real.splits or real.lost or not answer["fix"], "a needless fix")
    if not referee.plan.forked:
        referee.compare_size(real)
    referee.compare_segs(real)
    referee.host.traits |= {real.verdict, end["kind"]}
    return answer


def trial(host, plan):
    disturber = UdpDisturber(plan)
    disturber.disturb()
    referee = Referee(plan, disturber)
    host.await_carrier()
    fix = compare(referee)["fix"]
    if fix and not plan.by_chance:
        result = referee.run("sh", "-ec", "\n".join(fix))
        referee.check(result.returncode == 0, f"the fix failed: {result.stderr}")
        host.await_carrier()
        referee.check(compare(referee)["verdict"] == "whole", f"{fix} did not help")
        host.traits.add("fixed")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="of the first host")
    parser.add_argument("--count", type=int, default=60)
    args = parser.parse_args()
    require_sandbox()

    able, tally = abilities(), Tally(wrong=0)
    for seed in itertools.count(args.seed):
        if tally["hosts"] + tally["wrong"] == args.count:
            break
        dice = Dice(seed)
        dice.abilities = able
        with tally.host(seed) as host:
            plan = Plan(host, dice, options=False)
            plan.build()
            # probe sends from a socket, and never from a guest.
            if not plan.guest:
                trial(host, plan)
                tally.update(host.traits | {"hosts"})
    tally.report()
    return tally["wrong"] > 0


if __name__ == "__main__":
    sys.exit(main())
