"""Sums up the fates of real packets in the terms of gsoctl's answer."""

import collections


class Outcome:
    def __init__(self, fates, plan, trap):
        self.fates = fates
        self.hops = collections.defaultdict(set)  # the verdicts of each device
        self.splits = set()  # the first device on each way that transmitted pieces
        self.ends = set()  # kind and device
        verdicts, foreseeable = set(), set()
        for fate in fates:
            for device, state in fate.states.items():
                self.hops[device].add(state)
                if state == "split" and "split" not in map(fate.states.get, device.upstream()):
                    self.splits.add(device)
            copies, own = self.conclude(fate, plan, trap)
            verdicts |= copies | own
            blind = own == {"whole"} and any(device.is_tunnel for device in fate.states)
            foreseeable |= copies | ({"unknown"} if blind else own)
        self.verdict = "mixed" if len(verdicts) > 1 else min(verdicts)
        # path does not follow what comes out of a tunnel.
        doubt = "unknown" in foreseeable and len(foreseeable) <= 2
        self.prediction = "unknown" if doubt else self.verdict
        self.lost = "fails" in verdicts
        self.intact = all(fate.intact for fate in fates)
        self.merged = any(state == "whole" and fate.states.get(device.feeder) == "split"
                          for fate in fates for device, state in fate.states.items())

    def conclude(self, fate, plan, trap):
        """The verdicts of the copies that taps and bystanders get, and that of any other."""
        def so_far(last):
            # A split counts even if GRO has merged the pieces since.
            pieces = any(fate.states.get(device) == "split" for device in [last] + last.upstream())
            return "split" if pieces else "whole"

        verdicts = {so_far(device) for device in fate.states
                    if device.bystander or device in fate.taps}
        self.ends |= {("owner", tap) for tap in fate.taps}
        # An owner cannot recognise an encrypted copy, so there the capture is the witness.
        self.ends |= {("owner", device) for device in fate.states if device.kind == "tap" and
                      any(above.kind == "wireguard" for above in device.upstream())}
        if fate.local:
            self.ends.add(("local", plan.arrival))
            way = [device for device in fate.states if not device.bystander]
            return verdicts, {so_far(way[-1]) if way else "whole"}
        if all(tap.bystander for tap in fate.taps):
            self.ends.add(("dropped", None))
            if trap and trap.hop:
                self.hops[trap.hop].add("fails")
            return verdicts, {"fails"}
        return verdicts, set()

    def __str__(self):
        return "\n".join([f"{self.verdict}, ending {sorted(self.ends, key=str)}"] +
                         [f"  {fate}" for fate in self.fates])
