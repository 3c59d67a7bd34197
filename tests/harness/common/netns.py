"""Network namespaces and the devices in them, handled without gsoctl."""

import array
import atexit
import collections
import contextlib
import ctypes
import fcntl
import functools
import os
import re
import socket
import struct
import subprocess
import time

HOME = "."  # the name of the namespace that we started in
PATIENCE = 10  # seconds
# In the order in which their queues run.
PROGRAMS = ("ip", "ip -6", "bridge", "tc")
NOT_EVERYWHERE = {"rx-udp-gro-forwarding"}

CLONE_NEWNET, MS_BIND, MNT_DETACH = 0x40000000, 0x1000, 2
SIOCGIFFLAGS, SIOCGIFMTU, SIOCSIFMTU, SIOCGIFINDEX = 0x8913, 0x8921, 0x8922, 0x8933
SIOCETHTOOL, GSTRINGS, GSSET_INFO, SFEATURES, ETH_SS_FEATURES = 0x8946, 0x1B, 0x37, 0x3B, 4
TUNSETIFF, TUNSETOFFLOAD = 0x400454CA, 0x400454D0
IFF_TAP, IFF_NAPI, IFF_RUNNING, IFF_NO_PI, IFF_VNET_HDR = 0x2, 0x10, 0x40, 0x1000, 0x4000
TUN_TSO, TUN_USO = 0x07, 0x60  # the first includes checksums
TUN_TSO_ECN = 0x08

libc = ctypes.CDLL(None, use_errno=True)


class Refused(Exception):
    """A command has failed."""


def checked(result):
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def polls(complaint, seconds=PATIENCE):
    """A loop over this has a short pause after each round, and fails if it goes on for too long."""
    deadline = time.monotonic() + seconds
    while True:
        yield
        assert time.monotonic() < deadline, complaint() if callable(complaint) else complaint
        time.sleep(0.001)


def keep_to_one_processor(number=0):
    """Each processor has its own queues, so a second one reorders packets."""
    processors = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, {processors[number % len(processors)]})


class Netns:
    """
    A named namespace.  Commands are queued, because a process is dear in a guest.  Each change is
    added to @log, as a command that repeats it.
    """

    feature_names = None

    def __init__(self, name=HOME, log=None):
        """Opens one that exists."""
        self.name, self.log = name, [] if log is None else log
        self.path = "/proc/self/ns/net" if name == HOME else f"/run/netns/{name}"
        self.held, self.queued = contextlib.ExitStack(), collections.defaultdict(list)
        self.fd = self.hold(open(self.path, "rb", 0)).fileno()

    @classmethod
    def create(cls, name, log=None):
        """Makes one that lasts until it is closed."""
        path = f"/run/netns/{name}"
        os.makedirs("/run/netns", exist_ok=True)
        open(path, "x").close()
        with Netns() as home:
            checked(libc.unshare(CLONE_NEWNET))
            checked(libc.mount(b"/proc/self/ns/net", path.encode(), None, MS_BIND, None))
            home.enter()
        ns = cls(name, log)
        ns.held.callback(ns.delete)
        ns.log.append(f"ip netns add {name}")
        # No link-local addresses, hence no chatter.
        ns.sysctl("ipv6/conf/default/addr_gen_mode", 1)
        ns.ip("link set lo up")
        return ns

    def delete(self):
        checked(libc.umount2(self.path.encode(), MNT_DETACH))
        os.unlink(self.path)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.held.close()

    close = __exit__

    def hold(self, resource):
        """It is closed with the namespace."""
        return self.held.enter_context(resource)

    def enter(self):
        checked(libc.setns(self.fd, CLONE_NEWNET))

    @contextlib.contextmanager
    def entered(self):
        with Netns() as home:
            self.enter()
            try:
                yield
            finally:
                home.enter()

    def socket(self, *args):
        with self.entered():
            return socket.socket(*args)

    def note(self, command):
        self.log.append(command if self.name == HOME else f"ip netns exec {self.name} {command}")

    def sysctl(self, name, value):
        with self.entered(), open(f"/proc/sys/net/{name}", "w") as file:
            file.write(str(value))
        self.note(f"sysctl 'net/{name}={value}'")

    def run(self, *argv, stdin=""):
        with self.entered():
            return subprocess.run(argv, input=stdin, capture_output=True, text=True,
                                  close_fds=False, timeout=120)

    def must(self, *argv, stdin=""):
        result = self.run(*argv, stdin=stdin)
        if result.returncode:
            raise Refused(f"{result.stderr}{' '.join(argv)}\n{stdin}")
        return result.stdout

    def queue(self, program, *lines):
        self.queued[program] += lines

    def ip(self, *lines):
        self.queue("ip", *lines)

    def flush(self, programs=PROGRAMS):
        for program in programs:
            if lines := self.queued.pop(program, None):
                self.log += [f"{program} -n {self.name} {' '.join(line.split())}" for line in lines]
                self.must(*program.split(), "-batch", "-", stdin="\n".join(lines) + "\n")

    def attempt(self, program, lines):
        """Runs the values of @lines.  Returns the error of each that has failed, by its key."""
        errors = self.run(program, "-force", "-batch", "-",
                          stdin="\n".join(lines.values()) + "\n").stderr
        return {list(lines)[int(number) - 1]: error
                for error, number in re.findall(r"(?s)(.*?)Command failed -:(\d+)", errors)}

    @functools.cached_property
    def control(self):
        return self.hold(self.socket(socket.AF_INET, socket.SOCK_DGRAM))

    def ioctl(self, request, device, value=0, form="i"):
        """One whose struct ifreq holds a single value."""
        ifreq = struct.pack(f"16s{form}", device.encode(), value).ljust(40, b"\0")
        return struct.unpack_from(form, fcntl.ioctl(self.control, request, ifreq), 16)[0]

    def ifindex(self, device):
        return self.ioctl(SIOCGIFINDEX, device)

    def is_running(self, device):
        return self.ioctl(SIOCGIFFLAGS, device, form="H") & IFF_RUNNING

    def mtu(self, device):
        return self.ioctl(SIOCGIFMTU, device)

    def set_mtu(self, device, mtu):
        self.ioctl(SIOCSIFMTU, device, mtu)
        self.note(f"ip link set {device} mtu {mtu}")

    def open_tap(self, name, offloads=None, flags=0, node="/dev/net/tun", header=True):
        """Returns its file.  By default, its owner accepts every offload that this kernel has."""
        with self.entered():
            tap = open(os.open(node, os.O_RDWR | os.O_NONBLOCK), "r+b", buffering=0)
        flags |= IFF_TAP | IFF_NO_PI | IFF_VNET_HDR * header
        fcntl.ioctl(tap, TUNSETIFF, struct.pack("16sH22x", name.encode(), flags))
        fcntl.ioctl(tap, TUNSETOFFLOAD, TUN_TSO | TUN_TSO_ECN if offloads is None else offloads)
        if offloads is None:
            with contextlib.suppress(OSError):
                fcntl.ioctl(tap, TUNSETOFFLOAD, TUN_TSO | TUN_TSO_ECN | TUN_USO)
        self.note(f"ip tuntap add {name} mode tap" + " vnet_hdr" * header)
        return self.hold(tap)

    def ethtool(self, device, request):
        buffer = array.array("B", request)
        self.ioctl(SIOCETHTOOL, device, buffer.buffer_info()[0], "P")
        return buffer.tobytes()

    def features(self):
        if not Netns.feature_names:
            info = self.ethtool("lo", struct.pack("IIQI", GSSET_INFO, 0, 1 << ETH_SS_FEATURES, 0))
            count = struct.unpack_from("I", info, 16)[0]
            header = struct.pack("III", GSTRINGS, ETH_SS_FEATURES, count)
            names = self.ethtool("lo", header + bytes(32 * count))[len(header):]
            Netns.feature_names = [names[32 * i:32 * i + 32].rstrip(b"\0").decode()
                                   for i in range(count)]
        return Netns.feature_names

    def has_virtual_uso(self):
        """Whether a veth or a tunnel has USO, which is as old as this feature."""
        return "rx-udp-gro-forwarding" in self.features()

    def request(self, device, wishes):
        """Asks for features through the ethtool ioctl.  The kernel ignores fixed ones."""
        names = self.features()
        blocks = [[0, 0] for _ in range((len(names) + 31) // 32)]
        for name, on in wishes.items():
            if name in NOT_EVERYWHERE and name not in names:
                continue
            word, bit = divmod(names.index(name), 32)
            blocks[word][0] |= 1 << bit
            blocks[word][1] |= on << bit
        self.ethtool(device, struct.pack("II", SFEATURES, len(blocks)) +
                     b"".join(struct.pack("II", *block) for block in blocks))
        if wishes:
            self.note(f"ethtool -K {device} " + " ".join(
                f"{feature} {'on' if on else 'off'}" for feature, on in wishes.items()))


@functools.cache
def sentinel():
    """A namespace with a vlan of our own, or None if this kernel has no vlans."""
    ns = Netns.create("sentinel")
    atexit.register(ns.close)
    errors = ns.attempt("ip", {"lower": "link add lower type veth peer name peer",
                               "vlan": "link add vlan link lower type vlan id 1"})
    assert all("Unknown device type" in error for error in errors.values()), errors
    return None if errors else ns


def settle():
    """
    From Linux 7.3, a vlan follows its lower device from a work queue, after the request returns.
    All namespaces share that queue, so when our vlan has followed, all earlier ones have.
    """
    if not (ns := sentinel()):
        return
    ns.set_mtu("lower", 1400)
    for _ in polls("a vlan does not follow its lower device"):
        if ns.mtu("vlan") == 1400:
            break
    # These wait for the worker's lock, and so for the work that it has queued meanwhile.
    ns.set_mtu("lower", 1500)
    ns.set_mtu("vlan", 1500)
