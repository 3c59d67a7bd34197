"""A host under construction: its namespaces, its devices, and the commands that made them."""

import collections
import fcntl
import os
import socket
import struct
import time

import netlink
from shared import WINDOW, Netns

NAMESPACES = 4
SIOCGIFFLAGS, SIOCGIFMTU, SIOCSIFMTU, IFF_RUNNING = 0x8913, 0x8921, 0x8922, 0x40
PATIENCE = 10  # seconds
PROGRAMS = ("ip", "ip -6", "bridge", "tc")
UP_TO_SPEED = {
    "ipv4/conf/all/rp_filter": 0, "ipv4/conf/default/rp_filter": 0,
    "ipv4/conf/all/forwarding": 0, "ipv4/tcp_min_tso_segs": 255,
    "ipv4/tcp_rmem": f"4096 {2 * WINDOW} {2 * WINDOW}",
    "ipv4/tcp_wmem": f"4096 {2 * WINDOW} {2 * WINDOW}",
}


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

    def __repr__(self):
        return f"{self.ns.name}/{self.name}"

    def upstream(self):
        """The devices before it, nearest first."""
        return [self.feeder] + self.feeder.upstream() if self.feeder else []

    @property
    def mtu(self):
        reply = fcntl.ioctl(self.ns.control, SIOCGIFMTU, struct.pack("16s24x", self.name.encode()))
        return struct.unpack_from("i", reply, 16)[0]

    @property
    def is_tunnel(self):
        return self.kind in ("vxlan", "geneve", "ipip", "wireguard")

    @property
    def in_underlay(self):
        return any(device.is_tunnel for device in self.upstream())


class Host:
    def __init__(self):
        self.spaces, self.devices, self.log = [], [], []
        self.queued = collections.defaultdict(list)
        self.ipv6_addresses, self.afterwards = [], []
        self.traits = set()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for ns in self.spaces:
            ns.close()

    def __str__(self):
        return "\n".join(self.log)

    @property
    def room(self):
        return NAMESPACES - len(self.spaces)

    def new_netns(self):
        ns = Netns(f"ns{len(self.spaces)}")
        self.spaces.append(ns)
        self.log.append(f"ip netns add {ns.name}")
        self.queue("ip", ns, *ns.queue)
        for name, value in UP_TO_SPEED.items():
            ns.sysctl(name, value)
        return ns

    def new_device(self, ns, kind, name=None):
        """Names repeat from one namespace to the next."""
        number = sum(device.ns is ns for device in self.devices)
        self.devices.append(Device(ns, name or f"{kind}_{number}", kind))
        self.traits.add(kind)
        return self.devices[-1]

    def add(self, ns, kind, options=""):
        device = self.new_device(ns, kind)
        self.ip(ns, f"link add {device.name} up type {kind} {options}")
        return device

    def add_tap(self, ns):
        tap = self.new_device(ns, "tap")
        tap.file = ns.add_tap(tap.name)
        os.set_blocking(tap.file.fileno(), False)
        self.log.append(f"ip -n {ns.name} tuntap add {tap.name} mode tap vnet_hdr")
        self.ip(ns, f"link set {tap.name} up")
        return tap

    def add_pair(self, ns, peer_ns, kind, mode=None, queues=1):
        near, far = self.new_device(ns, kind), self.new_device(peer_ns, kind)
        near.peer, far.peer = far, near
        netlink.add_pair(ns, near.name, peer_ns, far.name, kind, mode, queues)
        both = f"numtxqueues {queues} numrxqueues {queues}"
        self.log.append(f"ip -n {ns.name} link add {near.name} {both} type {kind} "
                        f"{f'mode {mode} ' if mode else ''}peer name {far.name} {both} "
                        f"netns {peer_ns.name}")
        for end in near, far:
            end.queues = queues
            self.ip(end.ns, f"link set {end.name} up")
        return near, far

    def add_macvlan(self, ns, lower, mode):
        # Old kernels want the name to be free in the lower device's namespace too.
        device = self.new_device(ns, "macvlan", f"macvlan_{len(self.devices)}")
        device.lower = lower
        netlink.add_macvlan(ns, device.name, lower.ns, lower.name, mode)
        self.log.append(f"ip -n {lower.ns.name} link add {device.name} netns {ns.name} "
                        f"link {lower.name} type macvlan mode {mode}")
        self.ip(ns, f"link set {device.name} up")
        return device

    def add_address(self, device, address, prefix, options=""):
        if ":" in address:
            self.ipv6_addresses.append((device, address))
            options += " nodad"
        self.ip(device.ns, f"address add {address}/{prefix} dev {device.name} {options}")

    def queue(self, program, ns, *lines):
        self.queued[program, ns] += lines

    def ip(self, ns, *lines):
        self.queue("ip", ns, *lines)

    def flush(self):
        for program in PROGRAMS:
            for ns in self.spaces:
                lines = self.queued.pop((program, ns), [])
                self.log += [f"{program} -n {ns.name} {' '.join(line.split())}" for line in lines]
                if lines:
                    ns.must(*program.split(), "-batch", "-", stdin="\n".join(lines) + "\n")
        while self.afterwards:
            self.afterwards.pop(0)()

    def sysctl(self, ns, name, value):
        ns.sysctl(name, value)
        self.log.append(f"ip netns exec {ns.name} sysctl net/{name}={value}")

    def request(self, device, wishes):
        device.ns.request(device.name, wishes)
        self.log.append(f"ip netns exec {device.ns.name} ethtool -K {device.name} " + " ".join(
            f"{feature} {'on' if on else 'off'}" for feature, on in wishes.items()))

    def set_mtu(self, device, mtu):
        fcntl.ioctl(device.ns.control, SIOCSIFMTU,
                    struct.pack("16si20x", device.name.encode(), mtu))
        self.log.append(f"ip -n {device.ns.name} link set {device.name} mtu {mtu}")

    def unready(self):
        for device in self.devices:
            reply = fcntl.ioctl(device.ns.control, SIOCGIFFLAGS,
                                struct.pack("16s24x", device.name.encode()))
            if not struct.unpack_from("H", reply, 16)[0] & IFF_RUNNING:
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
        deadline = time.monotonic() + PATIENCE
        while late := self.unready() or self.unready():
            assert time.monotonic() < deadline, f"{late} does not come up"
            time.sleep(0.002)
