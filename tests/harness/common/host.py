"""The namespaces and devices of one trial, and the commands that made them."""

import contextlib
import itertools
import os
import socket

from . import netlink
from .netns import PROGRAMS, Netns, polls
from .traffic import WINDOW

NAMESPACES = 4
UP_TO_SPEED = {
    "ipv4/conf/all/rp_filter": 0, "ipv4/conf/default/rp_filter": 0,
    "ipv4/conf/all/forwarding": 0, "ipv4/tcp_min_tso_segs": 255,
    "ipv4/tcp_rmem": f"4096 {2 * WINDOW} {2 * WINDOW}",
    "ipv4/tcp_wmem": f"4096 {2 * WINDOW} {2 * WINDOW}",
}

# The families that each tunnel can run over.  WireGuard, which encrypts, is apart from these.
TUNNELS = {
    "vxlan": (4, 6), "geneve": (4, 6), "gre": (4,), "gretap": (4,), "erspan": (4,),
    "ip6gre": (6,), "ip6gretap": (6,), "ip6erspan": (6,), "ipip": (4,), "sit": (4,),
    "ip6tnl": (6,),
}
NOT_ETHERNET = ("gre", "ip6gre", "ipip", "sit", "ip6tnl")

TSO = ["tx-tcp-segmentation", "tx-tcp6-segmentation", "tx-tcp-ecn-segmentation",
       "tx-tcp-mangleid-segmentation"]
USO, CHECKSUM = "tx-udp-segmentation", "tx-checksum-ip-generic"
TUNNEL_TYPES = [f"tx-{name}-segmentation" for name in
                ("udp_tnl", "udp_tnl-csum", "gre", "gre-csum", "ipxip4", "ipxip6")]


def address(family, subnet, host):
    return f"10.{subnet}.0.{host}" if family == 4 else f"fd00:{subnet}::{host}"


class Device:
    def __init__(self, ns, name, kind):
        self.ns, self.name, self.kind = ns, name, kind
        self.transmits = False  # it lies on a way, be that a decoy
        self.feeder = None  # the device that transmits the packet before this one
        self.routed = False  # an IP layer chooses it
        self.switched = False  # a bridge passes frames to it from another port
        self.bystander = False  # it gets a copy that is of no use to anybody
        self.tagged = False  # a bridge port whose frames carry a tag
        self.filters = False  # a bridge that filters vlans
        self.peer = self.file = self.lower = None
        self.queues = 1
        self.overhead = 0  # of a tunnel
        self.ends_tunnel = False  # whoever receives its frames unwraps them

    def __repr__(self):
        return f"{self.ns.name}/{self.name}"

    def upstream(self):
        """The devices before it, nearest first."""
        return [self.feeder] + self.feeder.upstream() if self.feeder else []

    @property
    def is_tunnel(self):
        return self.kind in TUNNELS or self.kind == "wireguard"

    def wrappers(self):
        """The tunnels whose outer packet it transmits."""
        since = itertools.takewhile(lambda device: not device.ends_tunnel, self.upstream())
        return [device for device in since if device.is_tunnel]

    @property
    def in_underlay(self):
        return bool(self.wrappers())

    @property
    def is_encrypted(self):
        return any(device.kind == "wireguard" for device in self.wrappers())

    def set(self, words):
        self.ns.ip(f"link set {self.name} {words}")

    def request(self, wishes):
        self.ns.request(self.name, wishes)

    def turn(self, features, on):
        self.request(dict.fromkeys(features, on))


class Host:
    """@traits names what the trial has covered, for the tally."""

    def __init__(self):
        self.spaces, self.devices, self.log = [], [], []
        self.ipv6_addresses, self.afterwards = [], []
        self.traits = set()

    def clear(self):
        """Removes all that was built."""
        # Linux 5.10 can wait for ever if a vlan goes in one batch with its lower device.
        if os.uname().release.startswith("5.10."):
            for ns in self.spaces:
                with ns.entered(), contextlib.suppress(FileNotFoundError):
                    for name in sorted(set(os.listdir("/proc/thread-self/net/vlan")) - {"config"}):
                        ns.run("ip", "link", "delete", name)
        for ns in self.spaces:
            ns.close()
        for built in self.spaces, self.devices, self.log, self.ipv6_addresses, self.afterwards:
            built.clear()

    @property
    def room(self):
        return NAMESPACES - len(self.spaces)

    def find(self, ns, name):
        return next((each for each in self.devices if each.ns is ns and each.name == name), None)

    def new_netns(self, name=None, settings=UP_TO_SPEED):
        ns = Netns.create(name or f"ns{len(self.spaces)}", self.log)
        self.spaces.append(ns)
        for setting, value in settings.items():
            ns.sysctl(setting, value)
        return ns

    def new_device(self, ns, kind, name=None):
        """Names repeat from one namespace to the next."""
        number = sum(device.ns is ns for device in self.devices)
        self.devices.append(Device(ns, name or f"{kind}_{number}", kind))
        self.traits.add(kind)
        return self.devices[-1]

    def add(self, ns, kind, options="", name=None):
        device = self.new_device(ns, kind, name)
        ns.ip(f"link add {device.name} up type {kind} {options}")
        return device

    def add_tap(self, ns):
        tap = self.new_device(ns, "tap")
        tap.file = ns.open_tap(tap.name)
        tap.set("up")
        return tap

    def add_pair(self, ns, peer_ns, kind, mode=None, queues=1, names=(None, None)):
        near, far = self.new_device(ns, kind, names[0]), self.new_device(peer_ns, kind, names[1])
        near.peer, far.peer = far, near
        netlink.add_pair(ns, near.name, peer_ns, far.name, kind, mode, queues)
        for end in near, far:
            end.queues = queues
            end.set("up")
        return near, far

    def add_macvlan(self, ns, lower, mode):
        # Old kernels want the name to be free in the lower device's namespace too.
        device = self.new_device(ns, "macvlan", f"macvlan_{len(self.devices)}")
        device.lower = lower
        netlink.add_macvlan(ns, device.name, lower.ns, lower.name, mode)
        device.set("up")
        return device

    def add_address(self, device, address, prefix, options=""):
        if ":" in address:
            self.ipv6_addresses.append((device, address))
            options += " nodad"
        device.ns.ip(f"address add {address}/{prefix} dev {device.name} {options}")

    def add_to_subnet(self, device, family, subnet, host, options=""):
        self.add_address(device, address(family, subnet, host), 24 if family == 4 else 64, options)

    def flush(self):
        for program in PROGRAMS:
            for ns in self.spaces:
                ns.flush([program])
        while self.afterwards:
            self.afterwards.pop(0)()

    def unready(self):
        for device in self.devices:
            if not device.ns.is_running(device.name):
                netlink.hasten_carrier(device.ns, device.name)
                return device
        for device, address in self.ipv6_addresses:
            with device.ns.entered(), open("/proc/thread-self/net/ipv6_route") as routes:
                local = socket.inet_pton(socket.AF_INET6, address).hex() + " 80 "
                if not any(line.startswith(local) and line.split()[-1] == device.name
                           for line in routes):
                    return address
        # The link watcher holds the lock that this takes, until it has finished its round.
        self.spaces[0].request("lo", {})
        return None

    def await_carrier(self):
        """Sends nothing, which would fill the neighbour and forwarding tables."""
        for _ in polls(lambda: f"{self.unready()} does not come up"):
            if not (self.unready() or self.unready()):
                return
