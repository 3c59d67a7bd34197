"""Holds what gsoctl says of a packet against what the kernel does with it."""

import json


def expect(condition, message):
    if not condition:
        raise AssertionError(message)


def describe(answer):
    hops = [f"  {hop['netns']}/{hop['name']} {hop['verdict']} {hop.get('cause')}"
            for hop in answer["hops"]]
    keys = ("split_netns", "split_at", "cause", "end", "size", "segs", "fix")
    return "\n".join([f"{answer['verdict']}: {answer.get('reason')}",
                      "  " + " ".join(f"{key}={answer.get(key)}" for key in keys)] + hops)


def ask(caller, *words, stdin=""):
    """The JSON answer of a command that succeeds only if the packet stays whole."""
    caller.note(" ".join(("gsoctl", "-j") + words))
    result = caller.run("gsoctl", "-j", *words, stdin=stdin)
    expect(result.returncode in (0, 1) and not result.stderr,
           f"exit {result.returncode}: {result.stderr}")
    answer = json.loads(result.stdout)
    expect((result.returncode == 0) == (answer["verdict"] == "whole"), "wrong exit status")
    return answer


class Scene:
    """What a generator gives the judge: a host, a packet, and a question about it."""

    host = packet = None
    caller = query = None  # the namespace in which gsoctl runs, and its arguments
    snapshot = ["snapshot"]  # those that store all that the answer needs
    follows = False  # the question is about the way to its very end
    tunnel_end = None  # the device on which the outer packet of a tunnel arrives
    by_chance = False  # like packets need not fare alike

    def await_ready(self):
        """Returns once the kernel has finished with the latest changes."""

    def observe(self):
        """Sends the packet, and returns its Outcome."""
        raise NotImplementedError

    def adopt(self, answer):
        """Takes the size that the query has left to gsoctl.  verify() must then check it."""

    def verify(self, judge, answer, real):
        """Checks what only this generator knows."""

    def verify_cause(self, judge, answer, real):
        """Returns whether the host is still as it was."""
        return True

    def clear_way(self, real):
        """Removes every obstacle that a fix could.  Returns whether that can tell anything."""
        return False


class Judge:
    def __init__(self, scene):
        self.scene, self.host = scene, scene.host
        self.both = ""

    def hear(self, answer, real):
        """The two sides, for the message of any check that fails from now on."""
        self.both = f"\nkernel: {real}\ngsoctl: {describe(answer)}"

    def check(self, condition, message):
        expect(condition, message + self.both)

    def find(self, netns, name):
        """gsoctl calls the caller's namespace null."""
        found = [device for device in self.host.devices if device.name == name and
                 netns == (None if device.ns is self.scene.caller else device.ns.name)]
        self.check(found, f"there is no {name} in {netns}")
        return found[0]

    def trial(self, snapshot):
        """Judges the answer, then its fix or the lack of one.  Returns the first outcome."""
        scene, traits = self.scene, self.host.traits
        answer, real = self.compare(snapshot)
        traits |= {real.verdict, scene.packet.protocol}
        if answer["cause"]:
            traits.add(f"cause-{answer['cause']}")
        if not scene.verify_cause(self, answer, real):
            return real
        if answer["fix"]:
            self.verify_fix(answer["fix"])
        elif answer["verdict"] not in ("whole", "unknown") and scene.clear_way(real):
            self.check(scene.observe().verdict != "whole", "a fix was missed")
            traits.add("unfixable")
        return real

    def run_fix(self, fix):
        for command in fix:
            self.scene.caller.note(command)
        result = self.scene.caller.run("sh", "-ec", "\n".join(fix))
        self.check(result.returncode == 0, f"the fix failed: {result.stderr}")

    def verify_fix(self, fix):
        self.run_fix(fix)
        before = self.both
        _, real = self.compare()
        expect(real.verdict == "whole", f"the fix did not help{before}\nthen{self.both}")
        self.host.traits.add("fixed")

    def learnt(self):
        """The addresses that the bridges have learnt so far."""
        return {ns: ns.run("bridge", "fdb", "show", "dynamic").stdout
                for ns in {device.ns for device in self.host.devices if device.kind == "bridge"}}

    def ask_twice(self):
        """The live answer, which a snapshot must give too."""
        scene, learnt = self.scene, self.learnt()
        live = ask(scene.caller, *scene.query)
        stored = ask(scene.caller, *scene.query, "--from", "/dev/stdin",
                     stdin=scene.caller.must("gsoctl", *scene.snapshot))
        # A bridge may have learnt an address in between, from the kernel's own multicast reports.
        if stored != live and self.learnt() != learnt:
            self.host.traits.add("asked-again")
            live = ask(scene.caller, *scene.query)
        keys = {key: (live[key], stored[key]) for key in live if live[key] != stored[key]}
        expect(not keys, f"the snapshot answers otherwise\nlive: {describe(live)}\n"
                         f"snapshot: {describe(stored)}\n{keys}")
        self.host.traits.add("snapshots")
        return live

    def compare(self, snapshot=False):
        """Returns gsoctl's answer and the real outcome, if they agree."""
        scene = self.scene
        scene.await_ready()
        answer = self.ask_twice() if snapshot else ask(scene.caller, *scene.query)
        # The packet goes second, because it fills tables and teaches path MTUs.
        scene.adopt(answer)
        real = scene.observe()
        self.hear(answer, real)

        self.check((answer["size"], answer["segs"]) == scene.packet[1:], "another packet")
        self.check(answer["verdict"] in (real.verdict, "unknown"), "wrong verdict")
        self.compare_split(answer, real)
        at_tunnel_end = scene.follows and "tunnel ends" in (answer["end"]["reason"] or "")
        if answer["verdict"] == "unknown" and not at_tunnel_end:
            self.host.traits.add("unknown")
            self.compare_hops(answer["hops"], real, complete=False)
        else:
            self.compare_way(answer, real, at_tunnel_end)
        if real.verdict == "whole":
            self.check(real.intact, "the payload was damaged")
            self.check(not answer["fix"] and not answer["cause"], "a needless fix or cause")
        scene.verify(self, answer, real)
        return answer, real

    def compare_way(self, answer, real, at_tunnel_end):
        scene, end = self.scene, answer["end"]
        for error in real.errors:
            self.check(any(hop["verdict"] == "fails" and error in hop["reason"]
                           for hop in answer["hops"]), "wrong errno")
        # A capture alone does not show which device has lost a packet.
        if scene.follows or real.verdict not in ("fails", "unmerged"):
            self.compare_hops(answer["hops"], real)
        if at_tunnel_end:
            self.check(self.find(end["netns"], end["name"]) is scene.tunnel_end and
                       any(kind == "local" for kind, _ in real.ends), "wrong end")
            if answer["verdict"] == "unknown":
                self.check(real.arrives_whole, "a needless doubt")
                self.host.traits.add("unknown")
        elif scene.follows:
            self.compare_end(end, real)

    def compare_split(self, answer, real):
        if answer["verdict"] == "split":
            self.check(self.find(answer["split_netns"], answer["split_at"]) in real.splits,
                       "wrong split_at")
        else:
            self.check(answer["split_at"] is answer["split_netns"] is None, "a needless split_at")

    def compare_order(self, hops):
        """Returns their devices.  Each follows the one that feeds it, or a branch from there."""
        order = [self.find(hop["netns"], hop["name"]) for hop in hops]
        for before, device in zip([None] + order, order):
            self.check(device.feeder in [None] + ([before] + before.upstream() if before else []),
                       "wrong order of hops")
        return order

    def compare_hops(self, hops, real, complete=True):
        """An answer that has lost sight of the packet need not be @complete, but must be true."""
        order, said = self.compare_order(hops), {}
        for device, hop in zip(order, hops):
            said.setdefault(device, set()).update(
                ("whole", "split") if hop["verdict"] == "mixed" else [hop["verdict"]])
        self.check(said.keys() == real.hops.keys() or not complete, "wrong hops")
        self.check(len(order) == len(said) or self.scene.by_chance, "a hop is listed twice")
        for device, verdicts in said.items():
            if complete and "unknown" not in verdicts:
                self.check(verdicts == real.hops[device], "wrong hops")
                continue
            self.check(verdicts - {"unknown"} <= real.hops.get(device, set()), "wrong hops")
            self.check(real.splits.intersection(device.upstream()) or not complete,
                       "a needless doubt")
            self.host.traits.add("unknown")
        for fate in real.fates:
            times = list(fate.states)
            self.check(all(device.feeder in [None] + times[:index]
                           for index, device in enumerate(times)), "the packet left its way")

    def compare_end(self, end, real):
        device = self.find(end["netns"], end["name"]) if end["kind"] in ("owner", "local") else None
        self.check((end["kind"], device) in real.ends, "wrong end")
