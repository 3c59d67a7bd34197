"""
Holds "gsoctl path" to what the far end of a tunnel receives of packets around 64 KiB.  The seed is
an index into TUNNELS.
"""

import errno
import fcntl
import itertools
import select
import socket

import rtlimits
from common.capture import Capture, by_device
from common.host import NOT_ETHERNET, USO, address
from common.judge import Judge, Scene
from common.netns import PATIENCE, keep_to_one_processor, polls
from common.outcome import Fate, Outcome, states
from common.traffic import Packet, connected, family_of, marked, read_all, resent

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
SIOCOUTQNSD = 0x894B


def mac(subnet, host):
    return f"02:00:00:00:0{subnet}:0{host}"


class Pair(Scene):
    """Each side has the veth "wire" and, if @tunnel gives its type and options, "tun" on that."""

    def __init__(self, host, tunnel, outer):
        self.host, self.caller, self.far = host, host.new_netns("near"), host.new_netns("far")
        kind, _, options = tunnel.partition(" ")
        sides = []
        for here, wire in enumerate(host.add_pair(*host.spaces, "veth", names=("wire", "wire")), 1):
            sides.append([self.connect(wire, 1, here)])
            if not tunnel:
                continue
            if "encap fou" in options:
                protocol = 47 if "gre" in kind else 41 if kind == "sit" else 4
                wire.ns.ip(f"fou add port 5555 ipproto {protocol}" + " -6" * (outer == 6))
            wire.ns.ip(f"link add tun type {tunnel} remote {address(outer, 1, 3 - here)}" +
                       f" local {address(outer, 1, here)}" * (kind != "geneve"))
            wire.feeder = self.connect(host.new_device(wire.ns, kind, "tun"), 2, here)
            sides[-1].insert(0, wire.feeder)
        host.flush()
        self.devices, self.sink = sides[0], sides[1][0]
        self.capture, self.ports = Capture([self.caller]), itertools.count(1001)

    def connect(self, device, subnet, here):
        ethernet = device.kind not in NOT_ETHERNET
        device.set("up" + f" address {mac(subnet, here)}" * ethernet)
        for family in 4, 6:
            peer, dev = address(family, subnet, 3 - here), f"dev {device.name}"
            self.host.add_to_subnet(device, family, subnet, here)
            device.ns.ip(f"route add {peer} {dev} initcwnd 400 rto_min {PATIENCE}s")
            if ethernet:
                device.ns.ip(f"neighbour replace {peer} lladdr {mac(subnet, 3 - here)} {dev}")
        return device

    def limit(self, name, limit, value):
        """Whether the kernel accepts it.  Not every ip knows the IPv4 limit."""
        self.caller.note(f"ip link set {name} {limit} {value}")
        try:
            with self.caller.entered():
                rtlimits.write(name, {limit: value})
        except OSError:
            return False
        return True

    def set_limits(self, sizes):
        """Whether the kernel accepts them.  Some have no limit for IPv4."""
        # A fix for BIG TCP keeps UDP safe by turning this off.
        self.devices[0].turn([USO], True)
        return all([self.limit(device.name, limit, size)
                    for limit in ("gso_max_size", "gso_ipv4_max_size")][0]
                   for device, size in zip(self.devices, sizes))

    def aim(self, family, packet):
        self.packet = packet
        self.here, self.there = (address(family, len(self.devices), host) for host in (1, 2))
        self.query = ["path", "--no-follow", "--to", self.there, "--size", str(packet.size),
                      "--segs", str(packet.segs), "--type", packet.gso_type(family)]

    def await_ready(self):
        """Once a small datagram has crossed, all that was sent before it has arrived or is lost.

        Silence would prove nothing, since a busy host can keep a guest waiting for any time.
        """
        with self.caller.socket(family_of(self.here), socket.SOCK_DGRAM) as sender, \
                self.far.socket(family_of(self.there), socket.SOCK_DGRAM) as receiver:
            receiver.bind((self.there, 0))
            for _ in polls("no datagram reaches the far end"):
                sender.sendto(b"", receiver.getsockname())
                if select.select([receiver], [], [], 0.05)[0]:
                    return

    def observe(self):
        packet, port, tcp = self.packet, next(self.ports), self.packet.protocol == "tcp"
        here, there, (magic, payload) = (self.here, port), (self.there, port), marked(packet.total)
        with connected(self.far, packet, there, here) as receiver, \
                connected(self.caller, packet, here, there) as sender:
            try:
                sender.send(payload)
            except OSError as error:
                return Outcome([Fate(error=errno.errorcode[error.errno])])
            for _ in polls("TCP holds data back"):
                if not tcp or not any(fcntl.ioctl(sender, SIOCOUTQNSD, bytes(4))):
                    break
            self.await_ready()
            arrived = b"".join(read_all(receiver.recv)) == payload and not (tcp and resent(sender))
        lengths = by_device(self.host, (frame for frame in self.capture.drain()
                                        if frame.carries(magic)))
        return Outcome([Fate(states(lengths, packet), local=self.sink if arrived else None)])


def compare(judge):
    """Returns gsoctl's fix, and "refused", "lost", "split" or "whole"."""
    answer, real = judge.compare()
    outcome = "refused" if real.errors else "lost" if real.lost else real.verdict
    reason = answer["reason"] or ""
    judge.check(all(error in reason for error in real.errors) and
                ("packets are lost" in reason) == (outcome == "lost"), "wrong reason")
    judge.check("unknown" not in judge.host.traits, "a needless doubt")
    return answer["fix"], outcome


def check(pair):
    judge = Judge(pair)
    fix, outcome = compare(judge)
    pair.host.traits.add(outcome)
    judge.check(fix or outcome != "lost", "a loss has no fix")
    if not fix:
        return
    for command in fix:
        words = command.split()
        if words[0] == "ip":
            judge.check(pair.limit(*words[4:6], int(words[6])), f"refused: {command}")
        else:
            pair.caller.note(command)
            pair.caller.must(*words)
    after = compare(judge)[1]
    judge.check(after == ("split" if outcome == "lost" else "whole"), f"{after} after {fix}")
    pair.host.traits.add("loss-fixed" if outcome == "lost" else "fixed")


def longest_udp(room):
    return max((Packet("udp", room // segs, segs) for segs in range(50, 65)),
               key=lambda packet: packet.total)


def trial(host, seed, _):
    # await_ready() relies on the order of the packets.
    keep_to_one_processor()
    pair = Pair(host, *TUNNELS[seed])
    top, depth = pair.devices[0], len(pair.devices)
    for family in (4,) if top.kind == "ipip" else (4, 6):
        room = LEGACY - 1 - 14 * (top.kind not in NOT_ETHERNET) - Packet("udp").headers(family)
        cases = [(sizes, BIG_TCP) for sizes in itertools.product((LEGACY, RAISED), repeat=depth)]
        # The inner packet fits, and the outer one does not.
        cases += [([LEGACY, wire][-depth:], longest_udp(room)) for wire in (LEGACY, RAISED)]
        if not top.is_tunnel:
            cases += [([LEGACY], Packet("udp", 100, segs)) for segs in (64, 65, 128, 129)]
        for sizes, packet in cases:
            if pair.set_limits(sizes):
                pair.aim(family, packet)
                check(pair)
