"""Compares "gsoctl path" with the kernel on random hosts, within tests/sandbox."""

import argparse
import sys

from abilities import abilities
from dice import Dice
from disturb import MOST, Disturber
from plan import Plan
from referee import Referee, describe
from shared import expect, require_sandbox
from tally import Tally

UNKNOWN_SHARE = 0.03


def rehearse(referee):
    """Tests the test: a packet is lost only where that was planned."""
    if referee.packet.segs == MOST:
        referee.packet = referee.packet._replace(segs=44)
    real = referee.observe()
    expect(not real.lost or referee.disturber.trap, f"lost: {real}")
    expect(real.intact or "netem" in referee.host.traits, f"damaged: {real}")
    return real


def judge(referee, snapshot):
    traits = referee.host.traits
    # A snapshot does not hold the kernel's hash.
    snapshot = snapshot and "multipath-settled" not in traits
    learnt = referee.learnt() if snapshot else None
    answer = referee.ask()
    replayed = referee.replay() if snapshot else None
    # A bridge may have learnt an address in between, from the kernel's own multicast reports.
    if replayed and replayed != answer and referee.learnt() != learnt:
        traits.add("asked-again")
        answer = referee.ask()
    real = referee.compare(answer)
    if replayed:
        keys = {key: (answer[key], replayed[key]) for key in answer if answer[key] != replayed[key]}
        expect(not keys, f"the snapshot answers otherwise\nlive: {describe(answer)}\n"
                         f"snapshot: {describe(replayed)}\n{keys}")
        traits.add("snapshots")
    if referee.compare_cause(answer, real):
        if answer["fix"]:
            referee.apply(answer["fix"])
            traits.add("fixed")
        elif real.verdict == "split":
            referee.expect_no_fix()
            traits.add("unfixable")
    if answer["cause"]:
        traits.add(f"cause-{answer['cause']}")
    return real


def trial(host, dice, snapshot, args):
    plan = Plan(host, dice, args.options)
    plan.build()
    disturber = Disturber(plan)
    disturber.disturb()
    referee = Referee(plan, disturber)
    host.await_carrier()
    real = rehearse(referee) if args.rehearse else judge(referee, snapshot)
    packet = disturber.packet
    host.traits |= {real.verdict, packet.protocol} | {kind for kind, _ in real.ends}
    host.traits |= {f"segs-{packet.segs}"} & {"segs-1", "segs-max"}
    if real.merged:
        host.traits.add("merged")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="of the first host")
    parser.add_argument("--count", type=int, default=300)
    parser.add_argument("--snapshot-every", type=int, default=1, metavar="N")
    parser.add_argument("--options", action="store_true",
                        help="name a random packet and flow, instead of leaving them to gsoctl")
    parser.add_argument("--rehearse", action="store_true",
                        help="only build the hosts and send the packets, without gsoctl")
    args = parser.parse_args()
    require_sandbox()

    able, tally = abilities(), Tally(wrong=0)
    if "tap" not in able:
        sys.exit("this user cannot make a tap")
    for seed in range(args.seed, args.seed + args.count):
        dice = Dice(seed)
        dice.abilities = able
        with tally.host(seed) as host:
            trial(host, dice, seed % args.snapshot_every == 0, args)
            tally.update(host.traits | {"hosts"})
    tally.report()
    return tally["wrong"] > 0 or tally["unknown-hop"] > max(3, UNKNOWN_SHARE * args.count)


if __name__ == "__main__":
    sys.exit(main())
