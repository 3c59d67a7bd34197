"""steering.py FIRST_SEED COUNT: holds "path" against real packets, behind random rules.

Every route of the node leads to "usual", or to the node itself, and every rule that steers leads
elsewhere.  A definite answer must be where the packet went, and a snapshot must give the same.
Even seeds are written for nft, and odd ones for iptables-nft.  Run it through tests/sandbox.
"""

import collections
import contextlib
import itertools
import json
import random
import socket
import sys
import tempfile

from common.netns import Netns, keep_to_one_processor
from common.tally import require_sandbox

ETH_P_ALL = 3
PACKETS = 6
PORTS = (53, 80, 81, 443, 8080)
SOURCE_PORTS = itertools.count(20000)


def address(family, net, host):
    return f"10.{net}.0.{host}" if family == 4 else f"fd00:{net}::{host}"


def prefix(family, net, host, spare_bits):
    return f"{address(family, net, host)}/{(32 if family == 4 else 128) - spare_bits}"


def build(node, pod, sink):
    """Network 1 is the pod's, 2 lies behind "usual", and 3 behind "other"."""
    node.sysctl("ipv4/ip_forward", 1)
    node.sysctl("ipv6/conf/all/forwarding", 1)
    for net, name in enumerate(("in", "usual", "other"), 1):
        node.ip(f"link add {name} address 02:00:00:00:00:0{net} up type veth "
                f"peer name {name} netns {'lan' if net == 1 else 'sink'}",
                f"address add {prefix(4, net, 1, 8)} dev {name}",
                f"address add {prefix(6, net, 1, 8)} dev {name} nodad")
        (pod if net == 1 else sink).ip(f"link set {name} up")
    for family in 4, 6:
        pod.ip(f"address add {prefix(family, 1, 2, 8)} dev in" + " nodad" * (family == 6),
               f"neighbour add {address(family, 1, 1)} lladdr 02:00:00:00:00:01 dev in",
               f"route add default via {address(family, 1, 1)}")
        for net, name, table in (2, "usual", "main"), (3, "other", 7):
            node.ip(f"neighbour add {address(family, net, 2)} lladdr 02:00:00:00:00:09 dev {name}",
                    f"route add default via {address(family, net, 2)} table {table}")
    for ns in node, pod, sink:
        ns.flush()
    for family in 4, 6:
        node.must("ip", f"-{family}", "rule", "add", "fwmark", "4/6", "table", "7")


class Rules:
    """Each piece of a rule is a pair: as nft has it, and as iptables does, or None."""

    def __init__(self, seed):
        self.dice, self.style = random.Random(seed), seed % 2
        self.family = self.dice.choice((4, 4, 6))
        self.ip = "ip" if self.family == 4 else "ip6"

    def choose(self, pairs):
        return self.dice.choice([pair[self.style] for pair in pairs if pair[self.style]])

    def host(self):
        return address(self.family, 9, self.dice.randrange(1, 5))

    def matches(self, protocol, hook):
        dice, ip = self.dice, self.ip
        nft_not, not_ = dice.choice((("", ""), ("", ""), ("!= ", "! ")))
        port, (low, high) = dice.choice(PORTS), sorted(dice.sample(PORTS, 2))
        net, mark = prefix(self.family, 9, dice.choice((0, 2)), 1), dice.randrange(4)
        pod, host = address(self.family, 1, 2), self.host()
        device = ("iifname", "-i", "in") if hook == "prerouting" else ("oifname", "-o", "usual")
        groups = [
            [(f"{ip} daddr {nft_not}{host}", f"{not_}-d {host}"),
             (f"{ip} daddr {nft_not}{net}", f"{not_}-d {net}"),
             (f"{ip} daddr {nft_not}@hosts", None), (f"{ip} daddr {nft_not}@nets", None),
             (f"{ip} daddr . th dport @spans", None)],
            [(f"{protocol} dport {nft_not}{port}", f"-m {protocol} {not_}--dport {port}"),
             (f"th dport {nft_not}{low}-{high}", f"-m {protocol} {not_}--dport {low}:{high}"),
             (f"th dport {nft_not}{{ 1-{low}, {high} }}",
              f"-m multiport {not_}--dports 1:{low},{high}"),
             (f"th dport {dice.choice(('<', '<=', '>', '>='))} {port}", None)],
            [(f"fib daddr type {nft_not}local", f"-m addrtype {not_}--dst-type LOCAL"),
             (f"{ip} saddr {nft_not}{pod}", f"{not_}-s {pod}"),
             (f"{device[0]} {nft_not}{device[2]}", f"{not_}{device[1]} {device[2]}"),
             (f"meta mark & 3 {nft_not or '== '}{mark}", f"-m mark {not_}--mark {mark}/3"),
             ("numgen random mod 2 0", "-m statistic --mode random --probability 0.5")],
        ]
        return [self.choose(group) for group in groups if dice.random() < 0.45]

    def rule(self, kind, hook, later):
        dice = self.dice
        protocol, bit = dice.choice(("tcp", "udp")), dice.choice((1, 2, 4, 4))
        actions = [("accept", "-j ACCEPT"), ("return", "-j RETURN")]
        if later:
            chain = dice.choice(later)
            actions += [(f"jump {chain}", f"-j {chain}"), (f"goto {chain}", f"-g {chain}"),
                        (f"{self.ip} daddr . th dport vmap @{later[0]}", f"-j {later[0]}")] * 2
        if kind == "nat":
            to = address(self.family, 3, 2)
            actions += [(f"dnat {self.ip} to {to}", f"-j DNAT --to-destination {to}")] * 3
            actions += [("redirect", "-j REDIRECT")]
        else:
            actions += [(f"meta mark set {bit}", f"-j MARK --set-mark {bit}"),
                        (f"meta mark set meta mark | {bit}", f"-j MARK --or-mark {bit}"),
                        (f"meta mark set meta mark ^ {bit}", f"-j MARK --xor-mark {bit}"),
                        (f"ct mark set {bit}", f"-j CONNMARK --set-mark {bit}"),
                        ("meta mark set ct mark", "-j CONNMARK --restore-mark --mask 6")]
        return " ".join([(f"meta l4proto {protocol}", f"-p {protocol}")[self.style],
                         *self.matches(protocol, hook), self.choose(actions)])

    def chains(self, kind, hook):
        """Each leads only to those after it."""
        names = [hook.upper()] + [f"{kind}-{hook}-{n}" for n in range(2)]
        return {name: [self.rule(kind, hook, names[n + 1:])
                       for _ in range(self.dice.randrange(2, 5))] for n, name in enumerate(names)}

    def nft_table(self, kind, hook):
        key, chains = f"type ipv{self.family}_addr", self.chains(kind, hook)
        base = {"nat": "nat", "mangle": "route" if hook == "output" else "filter"}[kind]
        chains[hook.upper()].insert(
            0, f"type {base} hook {hook} priority {-100 if kind == 'nat' else -150}")
        yield f"table {self.dice.choice((self.ip, 'inet'))} {kind}-{hook} {{"
        yield f"set hosts {{ {key}; elements = {{ {self.host()} }}; }}"
        net = prefix(self.family, 9, 2, 1)
        yield f"set nets {{ {key}; flags interval; elements = {{ {net} }}; }}"
        yield (f"set spans {{ {key} . inet_service; flags interval; "
               f"elements = {{ {net} . 80-443 }}; }}")
        for name in list(chains)[1:]:
            rest = self.dice.choice(("", "", ", * : return", f", * : jump {name}"))
            yield (f"map {name} {{ {key} . inet_service : verdict; elements = {{ "
                   f"{self.host()} . 80 : goto {name}, {self.host()} . 53 : accept{rest} }}; }}")
        for name, rules in chains.items():
            yield from (f"chain {name} {{", *rules, "}")
        yield "}"

    def iptables_table(self, kind, hook):
        chains = self.chains(kind, hook)
        yield f"*{kind}"
        yield from (f":{name} - [0:0]" for name in list(chains)[1:])
        yield from (f"-A {name} {rule}" for name, rules in chains.items() for rule in rules)
        yield "COMMIT"

    def load(self, node):
        table = (self.nft_table, self.iptables_table)[self.style]
        text = "".join(f"{line}\n" for kind in ("nat", "mangle")
                       for hook in ("prerouting", "output") for line in table(kind, hook))
        node.must("nft", "flush ruleset")
        node.must(*(("nft", "-f", "-"), (f"{self.ip}tables-nft-restore", "--noflush"))[self.style],
                  stdin=text)
        return text


def where_it_goes(sender, captures, family, protocol, to, port, source_port):
    """The device by which the packet leaves the node, or None."""
    kind = socket.SOCK_STREAM if protocol == "tcp" else socket.SOCK_DGRAM
    with sender.socket(socket.AF_INET if family == 4 else socket.AF_INET6, kind) as sock:
        sock.setblocking(False)
        sock.bind(("", source_port))
        with contextlib.suppress(BlockingIOError, ConnectionError):
            sock.connect((to, port))
            sock.send(b"x")
    at = 14 + (20 if family == 4 else 40)
    for name, capture in captures.items():
        with contextlib.suppress(BlockingIOError):
            while capture.recv(128)[at:at + 2] != source_port.to_bytes(2, "big"):
                pass
            return name
    return None


def ask(node, *words):
    answer = json.loads(node.run("gsoctl", "-j", *words).stdout)
    return {key: answer.get(key) for key in ("verdict", "reason", "check", "by_routes_alone")}


def trial(seed, node, pod, captures, snapshot, tally):
    rules = Rules(seed)
    text, dice = rules.load(node), rules.dice
    node.must("sh", "-c", f"gsoctl snapshot >{snapshot}")
    for _ in range(PACKETS):
        sender, protocol = dice.choice((node, pod, pod)), dice.choice(("tcp", "udp"))
        is_local = dice.random() < 0.2
        to = address(rules.family, 1, 1) if is_local else rules.host()
        port, source_port = dice.choice(PORTS), next(SOURCE_PORTS)
        words = ["-n", "lan"] * (sender is pod) + ["path", "--to", to]
        words += ["--mark", "0"] * (sender is node)
        if dice.random() < 0.75:
            words += ["--proto", protocol, "--dport", str(port)]
        answer = ask(node, *words)
        story = f"seed {seed}:\n{text}{' '.join(words)}: {answer}"
        assert answer == ask(node, *words, "--from", snapshot), f"{story}, but not by a snapshot"
        assert not answer["by_routes_alone"], story
        went = where_it_goes(sender, captures, rules.family, protocol, to, port, source_port)
        is_steered = went != (None if is_local else "usual")
        assert answer["check"] or not is_steered, f"{story}, but {protocol} {port} went to {went}"
        tally["steered" if is_steered else "doubted" if answer["check"] else "definite"] += 1


def main(first, count):
    require_sandbox()
    # So that a packet has crossed every veth when its send returns.
    keep_to_one_processor()
    tally = collections.Counter()
    with Netns.create("node") as node, Netns.create("lan") as pod, Netns.create("sink") as sink, \
            tempfile.NamedTemporaryFile() as snapshot:
        build(node, pod, sink)
        captures = {}
        for name in "usual", "other":
            captures[name] = node.hold(node.socket(socket.AF_PACKET, socket.SOCK_RAW))
            captures[name].bind((name, ETH_P_ALL))
            captures[name].setblocking(False)
        for seed in range(first, first + count):
            trial(seed, node, pod, captures, snapshot.name, tally)
    print(json.dumps(tally))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
