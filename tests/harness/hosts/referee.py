"""Holds what gsoctl says of a host against what the kernel does with a packet."""

import json
import subprocess

from disturb import MOST
from observe import Observer
from outcome import Outcome
from shared import expect

# A packet this long reaches the usual gso_max_size with its headers.
NEAR_64K = 65536 - 200
LIMITS = {"size-limit", "segs-limit"}


def describe(answer):
    hops = [f"  {hop['netns']}/{hop['name']} {hop['verdict']} {hop['cause']}"
            for hop in answer["hops"]]
    keys = ("split_netns", "split_at", "cause", "end", "size", "segs", "fix")
    return "\n".join([f"{answer['verdict']}: {answer['reason']}",
                      "  " + " ".join(f"{key}={answer[key]}" for key in keys)] + hops)


class Referee:
    def __init__(self, plan, disturber):
        self.plan, self.host, self.disturber = plan, plan.host, disturber
        self.packet = disturber.packet
        self.observer = Observer(plan, disturber)
        # None is a namespace that is not part of the host.
        self.caller = plan.dice.choice(self.host.spaces + [self.host.spaces[0], None])
        self.query = self.make_query()
        self.both = ""

    def make_query(self):
        plan, packet, first = self.plan, self.packet, self.host.spaces[0]
        words = [] if self.caller is first else ["-n", first.name]
        words += ["path", "--to", plan.destination]
        if plan.options:
            words += ["--follow", "--size", packet.size, "--segs", packet.segs]
        if plan.guest:
            kind = "UDP_L4" if packet.protocol == "udp" else f"TCPV{plan.family}"
            words += ["--ingress", plan.guest.name, "--type", kind]
            landing = plan.first.landing
            # The host's own address on the guest's bridge tells that it is the router.
            inferred = not plan.options and not self.disturber.trap and landing and (
                landing.kind == "bridge" and landing.ns is first)
            if landing is not plan.guest and not inferred:
                words += ["--to-mac", plan.first.mac]
            if plan.first.vid:
                words += ["--vlan", plan.first.vid]
        else:
            words += ["--proto", packet.protocol]
        for key, value in plan.given.items():
            words += [f"--{key}", plan.first.address(value) if key == "source" else value]
        return list(map(str, words))

    def run(self, *argv, stdin=""):
        if self.caller:
            return self.caller.run(*argv, stdin=stdin)
        return subprocess.run(argv, input=stdin, capture_output=True, text=True, close_fds=False,
                              timeout=120)

    def note(self, command):
        self.host.log.append(f"ip netns exec {self.caller.name} {command}" if self.caller else
                             command)

    def ask(self, *options, stdin=""):
        words = ["gsoctl", "-j", *self.query, *options]
        self.note(" ".join(words))
        result = self.run(*words, stdin=stdin)
        expect(result.returncode in (0, 1) and not result.stderr,
               f"exit {result.returncode}: {result.stderr}")
        answer = json.loads(result.stdout)
        expect((result.returncode == 0) == (answer["verdict"] == "whole"), "wrong exit status")
        return answer

    def replay(self):
        """The answer from a snapshot."""
        snapshot = self.run("gsoctl", "-A", "snapshot")
        expect(snapshot.returncode == 0, f"no snapshot: {snapshot.stderr}")
        return self.ask("--from", "/dev/stdin", stdin=snapshot.stdout)

    def learnt(self):
        """The addresses that the bridges have learnt so far."""
        return {ns: ns.run("bridge", "fdb", "show", "dynamic").stdout
                for ns in {device.ns for device in self.host.devices if device.kind == "bridge"}}

    def observe(self):
        fates = self.observer.observe(self.packet)
        if any(fate.error == "EIO" for fate in fates):
            self.disturber.trap = self.disturber.refusal
        return Outcome(fates, self.plan, self.disturber.trap)

    def check(self, condition, message):
        expect(condition, message + self.both)

    def find(self, netns, name):
        """gsoctl calls the caller's namespace null."""
        found = [device for device in self.host.devices if device.name == name and
                 netns == (None if device.ns is self.caller else device.ns.name)]
        self.check(found, f"there is no {name} in {netns}")
        return found[0]

    def compare(self, answer):
        """The packet goes second, because it fills tables and teaches path MTUs."""
        most = self.disturber.packet.segs == MOST
        if most:
            self.packet = self.packet._replace(segs=answer["segs"])
        if not self.plan.options:
            self.packet = self.packet._replace(size=answer["size"])
        self.observer.promised = answer["verdict"] != "fails" and all(
            end["kind"] != "dropped" for end in answer["ends"])
        real = self.observe()
        self.observer.promised = False
        self.both = f"\nkernel: {real}\ngsoctl: {describe(answer)}"
        self.check((answer["size"], answer["segs"]) == self.packet[1:], "another packet")
        self.check(answer["verdict"] == real.prediction, "wrong verdict")
        self.compare_hops(answer, real)
        self.compare_end(self.outer_end(answer["end"]), real)
        if real.verdict == "split":
            self.check(self.find(answer["split_netns"], answer["split_at"]) in real.splits,
                       "wrong split_at")
        else:
            self.check(answer["split_at"] is answer["split_netns"] is None, "a needless split_at")
        if real.verdict == "whole":
            self.check(real.intact, "the payload was damaged")
            self.check(not answer["fix"] and not answer["cause"], "a needless fix or cause")
        if not self.plan.options:
            self.compare_size(real)
        if most:
            self.compare_segs(real)
        return real

    def compare_size(self, real):
        """No longer segment fits the devices that IP layers have chosen, the sender's included."""
        headers = (20 if self.plan.family == 4 else 40) + (
            8 if self.packet.protocol == "udp" else 32)
        routed = [device for device in real.hops if device.routed]
        room = min(device.mtu - sum(above.overhead for above in device.upstream())
                   for device in routed + [self.plan.first.entry]) - headers
        # Devices beyond a loss count too, and the capture does not show those.
        self.check(self.packet.size == room or real.lost and self.packet.size < room,
                   f"a sender's segments have {room} bytes")

    def compare_segs(self, real):
        """The kernel is the judge of how many segments its sockets put into one packet."""
        packet, first = self.packet, self.plan.first.entry
        if self.plan.guest:
            self.check(packet.size * (packet.segs + 1) > NEAR_64K or packet.segs in (64, 128),
                       "a guest can build a larger packet")
        elif packet.protocol == "udp":
            longer = packet._replace(segs=packet.segs + 1)
            self.check(self.observer.send(next(self.observer.flows()), longer).error,
                       "the sender can build a larger packet")
        elif real.hops.get(first) == {"whole"} and not self.plan.forked:
            built = self.observer.first_frame(packet, first) // packet.size
            # gsoctl allows for the most room that any kernel keeps for headers.
            self.check(built - packet.segs in (0, 1), f"TCP builds packets of {built} segments")
            self.host.traits.add("built-by-tcp")

    def outer_end(self, end):
        """Where a tunnel ends, it is the outer packet that has arrived."""
        if "tunnel ends" in (end["reason"] or ""):
            self.host.traits.add("tunnel-ends")
            return {**end, "kind": "local"}
        self.check(end["kind"] != "local" or "tunnel" not in self.host.traits, "a blind arrival")
        return end

    def compare_hops(self, answer, real):
        hops = answer["hops"]
        order, said = [self.find(hop["netns"], hop["name"]) for hop in hops], {}
        for device, hop in zip(order, hops):
            said.setdefault(device, set()).update(
                ("whole", "split") if hop["verdict"] == "mixed" else [hop["verdict"]])
        self.check(said.keys() == real.hops.keys(), "wrong hops")
        for device, states in real.hops.items():
            if "unknown" in said[device]:
                self.check(real.splits.intersection(device.upstream()), "a needless doubt")
                self.check(said[device] - {"unknown"} <= states, "wrong hops")
                self.host.traits.add("unknown-hop")
            else:
                self.check(said[device] == states, "wrong hops")
        for fate in real.fates:
            times = list(fate.states)
            self.check(all(device.feeder in [None] + times[:index]
                           for index, device in enumerate(times)), "the packet left its way")
        # Each hop follows the one that feeds it, or another branch from there.
        for before, device in zip([None] + order, order):
            self.check(device.feeder in [None] + ([before] + before.upstream() if before else []),
                       "wrong order of hops")
        self.check(len(order) == len(said) or self.plan.by_chance, "a hop is listed twice")

    def compare_end(self, end, real):
        device = self.find(end["netns"], end["name"]) if end["kind"] in ("owner", "local") else None
        self.check((end["kind"], device) in real.ends, "wrong end")

    def planted(self, device):
        return [each for each in self.disturber.obstacles if each.device is device]

    def unplanted_causes(self, device):
        """What can split a packet at a device that was left alone."""
        causes = {"encryption"} if device.kind == "wireguard" else {"feature-off"}
        if device.in_underlay or device.tagged or self.plan.first.vid:
            causes.add("hidden-mask")
        if self.packet.size * self.packet.segs > NEAR_64K:
            causes.add("size-limit")
        # Old kernels hand limits up from a lower device or a port.
        if device.kind in ("bridge", "macvlan"):
            causes |= LIMITS & {each.cause for each in self.disturber.obstacles}
        return causes

    def undo(self, obstacles):
        for obstacle in obstacles:
            if obstacle.undo:
                obstacle.undo()
        self.host.flush()

    def compare_cause(self, answer, real):
        """Returns whether the host is still as it was."""
        cause, trap = answer["cause"], self.disturber.trap
        if real.prediction in ("whole", "unknown") or (real.lost and trap and cause == trap.cause):
            return True
        self.check(real.verdict != "fails", "wrong cause")
        places = real.splits if real.verdict == "mixed" else {
            self.find(answer["split_netns"], answer["split_at"])}
        if any(each.cause == cause for device in places for each in self.planted(device)):
            return True
        places = [device for device in places if cause in self.unplanted_causes(device)]
        self.check(places, "wrong cause")
        if not all(map(self.planted, places)):
            return True
        # It blames none of our obstacles, so the packet must be split without them too.
        self.undo(each for device in places for each in self.planted(device))
        self.check(self.observe().splits.intersection(places), "wrong cause")
        return False

    def apply(self, fix):
        for command in fix:
            self.note(command)
        result = self.run("sh", "-ec", "\n".join(fix))
        self.check(result.returncode == 0, f"the fix failed: {result.stderr}")
        self.host.await_carrier()
        before = self.both
        real = self.compare(self.ask())
        expect(real.verdict == "whole", f"the fix did not help{before}\nthen{self.both}")

    def expect_no_fix(self):
        """What a tap's owner would accept is unknowable.  Elsewhere, no fix means there is none."""
        self.undo(each for each in self.disturber.obstacles
                  if each.device.kind != "tap" or each.cause != "feature-off")
        self.check(self.observe().verdict != "whole", "a fix was missed")
