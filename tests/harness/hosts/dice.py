"""Random choices among what this kernel, and this user, can build."""

import contextlib
import functools
import random

from common import netlink
from common.netns import TUN_TSO, TUN_USO, Netns

LINKS = {
    "bridge": "link add try1 type bridge",
    "vlan-filtering": "link add try2 type bridge vlan_filtering 1",
    "macvlan": "link add try3 link near type macvlan",
    "vxlan": "link add try4 type vxlan id 1 dstport 4789",
    "geneve": "link add try5 type geneve id 1 remote 10.0.0.1",
    "ipip": "link add try6 type ipip remote 10.0.0.1",
    "wireguard": "link add try7 type wireguard",
    "encap": "route add 10.1.0.0/24 encap ip id 1 dst 10.0.0.1 dev lo",
    "rules": "rule add fwmark 1 table 100",
    "multipath": "route add 10.2.0.0/24 nexthop dev lo nexthop dev lo",
    "nexthop-group": "nexthop add id 1 blackhole",
}
QDISCS = {"tbf": "rate 1mbit burst 9000 limit 9000", "cake": "", "netem": "", "htb": "",
          "prio": "", "mq": ""}
OPTIONAL = {*LINKS, *QDISCS, "netkit"}
# Rare choices take turns at being certain, so that a short run misses none.
FAVOURITES = [
    "tunnel vxlan-fdb", "tunnel vxlan-metadata", "tunnel geneve-metadata", "tunnel tunl0 ipv4",
    "tunnel wireguard", "qdisc tbf", "qdisc cake", "qdisc netem", "multipath", "netkit", "gro",
    "mtu", "plain limit", "plain limit", "plain limit", "plain limit",
]


@functools.cache
def abilities():
    with Netns.create("abilities") as ns:
        ns.flush()
        netlink.add_pair(ns, "near", ns, "far", "veth", queues=2)
        qdiscs = {kind: f"qdisc replace dev near root {kind} {options}"
                  for kind, options in QDISCS.items()}
        found = {*LINKS, *QDISCS} - {*ns.attempt("ip", LINKS), *ns.attempt("tc", qdiscs)}
        with contextlib.suppress(OSError):
            netlink.add_pair(ns, "kit", ns, "kin", "netkit", "l2")
            found.add("netkit")
        with contextlib.suppress(OSError):
            ns.open_tap("tap", TUN_TSO | TUN_USO)
            found.add("tap-uso")
        if ns.has_virtual_uso():
            found.add("uso")
    return found


class Dice(random.Random):
    def __init__(self, seed):
        super().__init__(seed)
        self.abilities = abilities()
        self.favourites = FAVOURITES[seed % 40].split() if seed % 40 < len(FAVOURITES) else []

    def chance(self, probability):
        return self.random() < probability

    def can(self, *names):
        return all(name in self.abilities or name not in OPTIONAL for name in names)

    def pick(self, weights, needs=None):
        """One of the keys.  Each needs the ability of its name, or those that @needs lists."""
        names = [name for name in weights if self.can(*(needs or {}).get(name, name).split())]
        names = [name for name in names if name in self.favourites and weights[name]] or names
        return self.choices(names, [weights[name] for name in names])[0]
