"""
Known cases: one IPv4 UDP_SEGMENT send of 4 x 1000 bytes into a stack that ends in a veth.  Each
states its outcome, which the kernel and gsoctl must both give; a fix is then run and checked.
The seed is the number of the case.  The tally has "case-N" for each that holds, and "no-kind-N" or
"no-uso" for what this kernel cannot build.
"""

import functools
import os

from common.judge import Judge
from common.netns import Netns
from common.traffic import Packet
from .generate import available_kinds
from .topology import Layer, Stack

USO, CSUM, SG = "tx-udp-segmentation", "tx-checksum-ip-generic", "tx-scatter-gather"
LIST, SG_LIST = "tx-gso-list", "tx-scatter-gather-fraglist"
TNL, TNL_CSUM = "tx-udp_tnl-segmentation", "tx-udp_tnl-csum-segmentation"
LIST_GRO, L4_GRO = "rx-gro-list", "rx-udp-gro-forwarding"

TOP, LOWER, NOWHERE = "top", "lower", "nowhere"
# Before 6.11, UDP_SEGMENT wants checksum offload, and USO does not.
OLD = tuple(map(int, os.uname().release.split(".")[:2])) < (6, 11)


def run(outcome, kinds=("veth",), options="", top=(), lower=(), limit=None, gro=None):
    """@top and @lower list features to turn off; @outcome is where it splits, or an errno."""
    return [(kind, outcome, options, top, lower, limit, gro) for kind in kinds]


STACKED, MASTERS, VLAN, VXLAN = ("macvlan", "ipvlan"), ("bridge", "bond"), ("vlan",), ("vxlan",)
CASES = {
    1: run(NOWHERE),
    2: run(TOP, top=[USO]),
    3: (run(NOWHERE, top=["tx-generic-segmentation"]) + run(NOWHERE, top=["tx-tcp-segmentation"]) +
        run(NOWHERE, top=[SG])),
    4: run("EIO" if OLD else TOP, top=[CSUM]),
    5: run(TOP, limit="gso_max_segs 3") + run(NOWHERE, limit="gso_max_segs 4"),
    6: run(TOP, limit="gso_max_size 4042") + run(NOWHERE, limit="gso_max_size 4043"),
    7: run(LOWER, STACKED, lower=[USO]) + run(LOWER, STACKED, lower=[CSUM]),
    8: run(NOWHERE, STACKED, top=[USO]),
    9: run(TOP, MASTERS, lower=[USO]),
    10: run(TOP, MASTERS, top=[USO]),
    11: run(LOWER if OLD else TOP, MASTERS, lower=[CSUM]),
    12: run(LOWER, VLAN, lower=[USO]),
    13: run("EIO" if OLD else TOP, VLAN, lower=[CSUM]),
    14: run(NOWHERE, VXLAN) + run(NOWHERE, VXLAN, lower=[SG]),
    15: run(TOP, VXLAN, top=[USO]),
    16: run(LOWER, VXLAN, lower=[USO]) + run(LOWER, VXLAN, lower=[CSUM]),
    17: (run(NOWHERE, VXLAN, "udpcsum", lower=[TNL]) +
         run(LOWER, VXLAN, "udpcsum", lower=[TNL_CSUM])),
    18: (run(LOWER, VXLAN, "noudpcsum", lower=[TNL]) +
         run(NOWHERE, VXLAN, "noudpcsum", lower=[TNL_CSUM])),
    19: run(LOWER, VXLAN, "remcsumtx"),
    20: run("EMSGSIZE", VXLAN, limit="mtu 1060"),
    21: run(TOP, ("gre",), "seq"),
    22: run(NOWHERE, gro=LIST_GRO),
    23: [case for off in (USO, LIST, SG_LIST) for case in run(TOP, top=[off], gro=LIST_GRO)],
    24: run(NOWHERE, top=[LIST, SG_LIST], gro=L4_GRO) + run(TOP, top=[USO], gro=L4_GRO),
}
UNFIXABLE = (19, 20, 21)


def check(host, number, kind, outcome, options, top_off, lower_off, limit, gro):
    lower = Layer("veth")
    # In its default mode, an ipvlan would look for a neighbour on the lower device.
    options = "mode l2" if kind == "ipvlan" else options
    top = lower if kind == "veth" else Layer(kind, lower, options=options)
    stack = Stack(host, top)
    if gro:
        stack.add_ingress()
        stack.wire.turn(["rx-gro", gro], True)
    top.turn(top_off, False)
    lower.turn(lower_off, False)
    if limit:
        lower.set(limit)
    stack.aim(Packet("udp", 1000, 4))

    judge = Judge(stack)
    answer, real = judge.compare()
    found = real.errors or {TOP if device is top else LOWER for device in real.splits} or {NOWHERE}
    judge.check(found == {outcome}, f"{found}, not {outcome}")
    if gro:
        mode = "fraglist" if gro == LIST_GRO else "l4"
        judge.check((answer["gro"]["device"], answer["gro"]["mode"]) == ("wire", mode), "wrong GRO")
    if outcome != NOWHERE:
        judge.check(bool(answer["fix"]) == (number not in UNFIXABLE), "wrong fix")
    if answer["fix"]:
        judge.verify_fix(answer["fix"])
    judge.check("unknown" not in host.traits, "a needless doubt")


@functools.cache
def veth_has_uso():
    with Netns.create("uso") as ns:
        ns.must("ip", "link", "add", "near", "type", "veth", "peer", "name", "far")
        return f"{USO}: off [fixed]" not in ns.must("ethtool", "-k", "near")


def trial(host, number, _):
    if not veth_has_uso():
        host.traits.add("no-uso")
        return
    possible = [case for case in CASES[number] if case[0] in available_kinds()]
    for case in possible:
        host.clear()
        check(host, number, *case)
    host.traits.add(f"case-{number}" if possible else f"no-kind-{number}")
