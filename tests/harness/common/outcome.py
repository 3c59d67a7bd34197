"""What became of real packets, in the terms of gsoctl's answer.  Nothing here reads that answer."""

import collections

# @states says of each device that transmitted, in the order of their first frames, whether the
# packet was "whole" or "split" there.  By the @outlets it, or a piece, has left the host.  @local
# is the device behind which a socket got it all.  @intact says that whoever got it, unless in
# pieces on a tap, got the very bytes that were sent.  @error is the errno of a send that was
# refused.  @unmerged says that GRO built no packet to begin with.
Fate = collections.namedtuple("Fate", "states outlets local intact error unmerged",
                              defaults=({}, frozenset(), None, True, None, False))


def states(lengths, packet):
    """Those of a Fate, from the lengths of the frames that carried @packet on each device."""
    def state(device):
        # WireGuard works behind the point of capture, so its packets are seen on the next device.
        if device.kind == "wireguard":
            device = next((below for below in lengths if below.feeder is device), device)
        whole = len(lengths[device]) == 1 and lengths[device][0] > packet.total
        return "whole" if whole else "split"

    return {device: state(device) for device in lengths}


class Outcome:
    def __init__(self, fates, refuser=None):
        """@refuser is the device that would not transmit a packet that is lost."""
        self.fates, self.refuser = fates, refuser
        self.hops = collections.defaultdict(set)  # the verdicts of each device
        self.splits = set()  # the first device on each way that transmitted pieces
        self.ends = set()  # kind and device
        self.arrives_whole = False  # at a socket
        verdicts = set()
        for fate in fates:
            for device, state in fate.states.items():
                self.hops[device].add(state)
                if state == "split" and "split" not in map(fate.states.get, device.upstream()):
                    self.splits.add(device)
            verdicts |= {"unmerged"} if fate.unmerged else self.conclude(fate)
        self.verdict = "mixed" if len(verdicts) > 1 else min(verdicts)
        self.lost = "fails" in verdicts
        self.errors = {fate.error for fate in fates} - {None}
        self.intact = all(fate.intact for fate in fates)
        self.merged = any(state == "whole" and fate.states.get(device.feeder) == "split"
                          for fate in fates for device, state in fate.states.items())

    def conclude(self, fate):
        """Notes where its copies have ended, and returns their verdicts."""
        def so_far(last):
            # A split counts even if GRO has merged the pieces since.
            pieces = any(fate.states.get(device) == "split" for device in [last] + last.upstream())
            return "split" if pieces else "whole"

        verdicts = {so_far(device) for device in fate.states
                    if device.bystander or device in fate.outlets}
        # An owner cannot recognise an encrypted copy, so there the capture is the witness.
        self.ends |= {("owner", device) for device in fate.states if device.kind == "tap" and
                      (device in fate.outlets or device.is_encrypted)}
        if fate.local:
            self.ends.add(("local", fate.local))
            way = [device for device in fate.states if not device.bystander]
            verdict = so_far(way[-1]) if way else "whole"
            self.arrives_whole |= verdict == "whole"
            verdicts.add(verdict)
        elif all(device.bystander for device in fate.outlets):
            self.ends.add(("dropped", None))
            if self.refuser:
                self.hops[self.refuser].add("fails")
            verdicts.add("fails")
        return verdicts

    def __str__(self):
        return "\n".join([f"{self.verdict}, ending {sorted(self.ends, key=str)}"] +
                         [f"  {fate}" for fate in self.fates])
