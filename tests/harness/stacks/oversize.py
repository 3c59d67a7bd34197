"""oversize.py [KIND...]: path on packets around 64 KiB, judged by what the far end receives."""

import collections
import errno
import itertools
import json
import sys

from far_end import LIMITS, Pair, address
from judge import expect, require_sandbox
from topology import NOT_ETHERNET
from traffic import Packet

FOU = "encap fou encap-sport auto encap-dport 5555"
VXLAN = "vxlan id 1 dstport 4789"
TUNNELS = [("", 4)] + [
    (tunnel, outer) for tunnel in (f"{VXLAN} dev wire", VXLAN, "geneve id 1") for outer in (4, 6)
] + [
    ("gre dev wire", 4), ("gretap dev wire", 4), ("ip6gre dev wire", 6), ("ipip dev wire", 4),
    ("sit mode any dev wire", 4), ("ip6tnl mode any dev wire", 6), (f"gre {FOU}", 4),
]
LEGACY, RAISED = 65536, 200000
BIG_TCP = Packet("tcp", 1300, 100)


def longest_udp(room):
    return max((Packet("udp", room // segs, segs) for segs in range(50, 65)),
               key=lambda packet: packet.size * packet.segs)


def ask(pair, family, packet):
    result = pair.near.run("gsoctl", "-j", "path", "--no-follow",
                           "--to", address(pair.net, family, 2),
                           "--size", str(packet.size), "--segs", str(packet.segs),
                           "--type", "UDP_L4" if packet.protocol == "udp" else f"TCPV{family}")
    expect(result.returncode in (0, 1), result.stderr)
    return json.loads(result.stdout)


def compare(pair, family, packet):
    """Returns gsoctl's answer and the real outcome, if they agree."""
    answer, total = ask(pair, family, packet), packet.size * packet.segs
    try:
        real = pair.deliver(family, packet)
    except OSError as error:
        name = errno.errorcode[error.errno]
        expect(answer["verdict"] == "fails" and name in answer["reason"], f"{name}, but {answer}")
        return answer, "refused"
    splits = [name for name in pair.devices if real.longest[name] < total]
    lost = real.received < total or real.retransmitted
    outcome = "lost" if lost else "split" if splits else "whole"
    said = "lost" if "packets are lost" in (answer["reason"] or "") else answer["verdict"]
    expect((said, answer["verdict"] == "fails") == (outcome, outcome == "lost") and
           answer["split_at"] == (splits[0] if outcome == "split" else None),
           f"kernel: {real}\ngsoctl: {answer}")
    return answer, outcome


def trial(pair, family, packet, tally):
    answer, outcome = compare(pair, family, packet)
    tally[outcome] += 1
    expect(answer["fix"] or outcome != "lost", "a loss has no fix")
    if not answer["fix"]:
        return
    for command in answer["fix"]:
        words = command.split()
        if words[0] == "ip":
            expect(pair.limit(*words[4:6], int(words[6])), f"refused: {command}")
        else:
            pair.near.must(*words)
    after = compare(pair, family, packet)[1]
    expect(after == ("split" if outcome == "lost" else "whole"), f"{after} after {answer['fix']}")
    tally["rescued" if outcome == "lost" else "fixed"] += 1


def set_limits(pair, sizes):
    """Whether the kernel accepts them.  Some have no limit for IPv4."""
    # A fix for BIG TCP keeps UDP safe by turning this off.
    pair.near.request(pair.devices[0], {"tx-udp-segmentation": True})
    return all([pair.limit(name, limit, size) for limit in LIMITS][0]
               for name, size in zip(pair.devices, sizes))


def trials(pair, tunnel, tally):
    kind = tunnel.split(" ")[0]
    for family in (4,) if kind == "ipip" else (4, 6):
        room = LEGACY - 1 - 14 * (kind not in NOT_ETHERNET) - (28 if family == 4 else 48)
        cases = [(sizes, BIG_TCP)
                 for sizes in itertools.product((LEGACY, RAISED), repeat=len(pair.devices))]
        # The inner packet fits, and the outer one does not.
        cases += [([LEGACY, wire][-len(pair.devices):], longest_udp(room))
                  for wire in (LEGACY, RAISED)]
        if not tunnel:
            cases += [([LEGACY], Packet("udp", 100, segs)) for segs in (64, 65, 128, 129)]
        for sizes, packet in cases:
            try:
                if set_limits(pair, sizes):
                    trial(pair, family, packet, tally)
            except AssertionError as error:
                tally["wrong"] += 1
                print(f"{tunnel}, limits {sizes}, IPv{family} {packet}\n{error}\n", flush=True)


def main():
    require_sandbox()
    tally = collections.Counter(wrong=0)
    for tunnel, outer in TUNNELS:
        if not tunnel or not sys.argv[1:] or tunnel.split()[0] in sys.argv[1:]:
            with Pair(tunnel, outer) as pair:
                trials(pair, tunnel, tally)
    print(" ".join(f"{name}={count}" for name, count in sorted(tally.items())))
    return tally["wrong"] > 0


if __name__ == "__main__":
    sys.exit(main())
