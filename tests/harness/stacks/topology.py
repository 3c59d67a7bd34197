"""A stack as a tree of devices: how to build it, and what each one transmits of a packet."""

import errno
import math
import socket

from common import netlink
from common.capture import Capture, by_device
from common.host import NOT_ETHERNET, TUNNELS, Device, address
from common.judge import Scene
from common.netns import polls, settle
from common.outcome import Fate, Outcome, states
from common.traffic import DISCARD_PORT, connected, family_of, marked

# Nobody has this address, so bridges flood to every port and the far ends drop the packet.
NOBODY = "02:00:00:00:00:02"
INGRESS_MAC = "02:00:00:00:00:01"

LAST = ("veth", "tap")
UPPERS = ("macvlan", "macvtap", "ipvlan", "vlan")
MASTERS = ("bridge", "bond", "team")
KINDS = LAST + UPPERS + MASTERS + tuple(TUNNELS)


class Layer(Device):
    """A device of a stack.  It has a name and a namespace once the stack is built."""

    def __init__(self, kind, *lowers, options="", family=4, bound=False, apart=False,
                 idle=False):
        super().__init__(None, None, kind)
        self.lowers, self.options = lowers, options
        self.family = family  # of a tunnel's outer header
        self.bound = bound  # a tunnel that names its underlay
        self.apart = apart  # the lower lives in another namespace
        self.idle = idle  # a port that is down, or a backup
        self.number = None
        for lower in lowers:
            lower.feeder = self

    def walk(self, idle=True):
        yield self
        for lower in self.lowers:
            if idle or not lower.idle:
                yield from lower.walk(idle)

    def address(self, family, host):
        return address(family, self.number, host)


class Stack(Scene):
    """Packets of @family enter at @top.  The question ends at the last devices."""

    def __init__(self, host, top, family=4):
        self.host, self.top, self.family = host, top, family
        self.wire = self.ingress = self.capture = None
        self.used = list(top.walk(idle=False))
        for number, device in enumerate(top.walk(), 1):
            device.number, device.name = number, f"{device.kind}_{number}"
        host.devices += top.walk()
        self.caller = self.sender = host.new_netns()
        self.create(top, self.caller)
        self.route_through(top, family)
        host.flush()
        # Enough sends for round-robin masters to use each port.
        self.turns = math.prod(len(device.lowers) for device in self.used
                               if device.kind in ("bond", "team"))

    def route_through(self, device, family):
        """Host 1 is the device, 2 the destination and 3 a destination for trial packets."""
        device.set("up")
        self.host.add_to_subnet(device, family, device.number, 1)
        if device.kind not in NOT_ETHERNET:
            device.ns.ip(*(f"neighbour replace {device.address(family, host)} lladdr {NOBODY} "
                           f"dev {device.name}" for host in (2, 3)))

    def create(self, device, ns):
        """Leaves the device down, in @ns."""
        device.ns = ns
        below = self.host.new_netns() if device.apart else ns
        for lower in device.lowers:
            self.create(lower, below)

        if device.kind == "tap":
            ns.open_tap(device.name)
        elif device.kind == "veth":
            ns.ip(f"link add {device.name} type veth peer name peer_{device.number}",
                  f"link set peer_{device.number} up")
        elif device.kind in MASTERS:
            self.create_master(device)
        elif device.kind in UPPERS:
            lower = device.lowers[0].name
            tag = f"id {device.number}" * (device.kind == "vlan")
            below.ip(f"link set {lower} up",
                     f"link add {device.name} link {lower} type {device.kind} {tag} "
                     f"{device.options}")
        else:
            self.create_tunnel(device, below)

        if device.apart:
            below.ip(f"link set {device.name} netns {ns.name}")
            below.flush()

    def create_master(self, device):
        ns, name = device.ns, device.name
        if device.kind == "team":
            ns.ip(f"link add {name} type team")
            ns.flush()
            ns.must("teamnl", name, "setoption", *device.options.split())
        else:
            ns.ip(f"link add {name} type {device.kind} {device.options}")
        # The first port of an active-backup bond becomes the active one.
        for port in sorted(device.lowers, key=lambda port: port.idle):
            down = port.idle and "backup" not in device.options
            ns.ip(f"link set {port.name} master {name}",
                  f"link set {port.name} {'down' if down else 'up'}")
        if device.options == "mode activebackup":
            ns.flush()
            active = next(port for port in device.lowers if not port.idle)
            ns.must("teamnl", name, "setoption", "activeport", str(ns.ifindex(active.name)))

    def create_tunnel(self, device, ns):
        lower, family = device.lowers[0], device.family
        self.route_through(lower, family)
        words = [f"link add {device.name} type {device.kind} remote {lower.address(family, 2)}"]
        if device.kind in ("vxlan", "geneve"):
            words.append(f"id {device.number} dstport {4000 + device.number}")
        else:
            words.append(f"local {lower.address(family, 1)}")
        if device.bound:
            words.append(f"dev {lower.name}")
        ns.ip(" ".join(words + [device.options]))

    def add_ingress(self, kind=None):
        """Makes the top's namespace a router.  Packets arrive on the veth "wire", below @kind."""
        host, router, self.sender = self.host, self.top.ns, self.host.new_netns()
        self.wire, out = host.add_pair(router, self.sender, "veth", names=("wire", "out"))
        self.ingress = Device(router, "in0", kind) if kind else self.wire
        router.sysctl(f"ipv{self.family}/conf/all/forwarding", 1)
        if kind in MASTERS:
            router.ip(f"link add in0 type {kind}", "link set wire down",
                      "link set wire master in0", "link set wire up")
        elif kind:
            router.ip(f"link add in0 link wire type {kind}")
        self.ingress.set(f"address {INGRESS_MAC} up")
        host.add_to_subnet(self.ingress, self.family, 0, 1)
        host.add_to_subnet(out, self.family, 0, 2)
        gateway = address(self.family, 0, 1)
        self.sender.ip(f"neighbour replace {gateway} lladdr {INGRESS_MAC} dev out",
                       f"route add default via {gateway}")
        host.flush()
        # The datagrams leave singly and in one burst, as from a wire.
        out.turn([name for name in router.features() if name.endswith("-segmentation")], False)
        host.traits.add("forwarded")

    def aim(self, packet, by_route=False):
        """Sets the packet and the question, once the stack has all its namespaces."""
        self.packet = packet
        self.capture = Capture({device.ns for device in self.top.walk()})
        self.query = ["path", "--size", str(packet.size), "--segs", str(packet.segs)]
        self.query += (["--ingress", self.ingress.name] if self.ingress else
                       ["--type", packet.gso_type(self.family)])
        self.query += (["--to", self.top.address(self.family, 2)] if by_route else
                       [self.top.name] + ["-6"] * (self.family == 6))

    def carried(self, magic):
        return by_device(self.host, (frame for frame in self.capture.drain(incoming=["wire"])
                                     if frame.carries(magic)))

    def await_ready(self):
        """Links come up in the background: wait until small datagrams cross every device."""
        self.host.flush()
        settle()
        silent, (magic, payload) = set(self.used), marked(32)
        there = self.top.address(self.family, 3), DISCARD_PORT
        for _ in polls(lambda: f"no traffic crosses {silent}"):
            try:
                for _ in range(self.turns):
                    with self.sender.socket(family_of(there[0]), socket.SOCK_DGRAM) as sender:
                        sender.sendto(payload, there)
            except OSError as error:
                if error.errno not in (errno.EADDRNOTAVAIL, errno.ENETUNREACH):
                    raise
            silent -= self.carried(magic).keys()
            if not silent:
                return
            for device in self.host.devices:
                netlink.hasten_carrier(device.ns, device.name)

    def longest(self):
        """The longest frame on each device.  It raises OSError if a send is refused."""
        longest, (magic, payload) = {}, marked(self.packet.total)
        there = self.top.address(self.family, 2), DISCARD_PORT
        # Each tunnel needs one packet to learn a path MTU from the one below.
        for _ in range(self.turns * (1 + sum(bool(device.lowers) for device in self.used))):
            with connected(self.sender, self.packet, ("", 0), there) as sender:
                sender.send(payload)
            for device, lengths in self.carried(magic).items():
                longest[device] = max(longest.get(device, 0), *lengths)
        return longest

    def observe(self):
        try:
            # GRO on a busy machine may flush in mid-burst, so one whole frame is proof.
            seen = states({device: [most] for device, most in self.longest().items()}, self.packet)
        except OSError as error:
            return Outcome([Fate(error=errno.errorcode[error.errno])])
        if self.wire and seen.pop(self.wire) == "split":
            return Outcome([Fate(unmerged=True)])
        return Outcome([Fate(seen, {device for device in seen if not device.lowers})])
