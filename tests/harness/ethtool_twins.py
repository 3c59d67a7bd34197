#!/usr/bin/env python3
"""Run random -k and -K command lines through ethtool and gsoctl, and compare.

ethtool_twins.py SEED COUNT NETNS NETNS DEVICE...

Each namespace holds the same devices: the first is ethtool's, the second gsoctl's. After every
line, stdout, stderr, the exit status and the state of all devices must be equal.
"""
import random
import re
import sys

from common.netns import Netns

SHORT = "rx tx sg tso ufo gso gro lro rxvlan txvlan ntuple rxhash".split()
KERNEL = ("rx-checksum rx-gro rx-lro tx-generic-segmentation rx-vlan-hw-parse tx-vlan-hw-insert "
          "rx-ntuple-filter rx-hashing udp-fragmentation-offload").split()
UNKNOWN = ["foo", "GRO", "rx_gro", "uso", "gro-list", "tx-checksum-*", "on", "0x1", "", "--"]


def run(netns, program, words):
    done = netns.run(program, *words)
    return done.returncode, done.stdout, done.stderr


def state(netns):
    return run(netns, "ethtool", ["--json", "-k", "*"])[1]


def comparable(result):
    """Without byte offsets into the request, the program's name, and ethtool's "(null)"."""
    status, out, errors = result
    errors = re.sub(r" \(offset \d+\)", "", errors)
    errors = re.sub(r"flag '.*'(?= is not followed)", "flag", errors)
    errors = re.sub(r"^ethtool", "gsoctl", errors)
    errors = errors.replace("no device can have that name", "no device matches name")
    return status, out, errors


def command_line(rng, devices, names):
    """@names holds, for each device, all that -k lists and those that are not fixed."""
    device = rng.choice(devices)
    listed, changeable = names[device]
    if rng.random() < 0.04:
        device = rng.choice(["missing0", "*", "", "x" * 128])
    if rng.random() < 0.2:
        verb = rng.choice(["-k", "-k", "--show-features", "--show-offload"])
        device = "*" if rng.random() < 0.2 else device
        extra = ["gro"] if rng.random() < 0.05 else []
        return rng.choice([[], ["--json"]]) + [verb, device] + extra

    words = [rng.choice(["-K", "-K", "--features", "--offload"]), device]
    for _ in range(rng.choices([0, 1, 2, 3, 6], [1, 40, 30, 20, 9])[0]):
        pool = rng.choices([SHORT, changeable, listed, KERNEL, UNKNOWN], [35, 40, 15, 8, 2])[0]
        words += [rng.choice(pool), rng.choices(["on", "off", "OFF", "1"], [110, 88, 1, 1])[0]]
    if rng.random() < 0.05:
        words += [words[-2], rng.choice(["on", "off"])]
    return words[:-1] if rng.random() < 0.02 else words


def names_of(netns, device):
    lines = run(netns, "ethtool", ["-k", device])[1].splitlines()[1:]
    return ([line.split(":")[0].strip() for line in lines],
            [line.split(":")[0].strip() for line in lines if "[fixed]" not in line])


def main(seed, count, first, second, *devices):
    theirs, ours = Netns(first), Netns(second)
    rng = random.Random(int(seed))
    names = {device: names_of(theirs, device) for device in devices}
    statuses = {}
    for number in range(int(count)):
        words = command_line(rng, devices, names)
        expected = comparable(run(theirs, "ethtool", words)), state(theirs)
        actual = comparable(run(ours, "gsoctl", words)), state(ours)
        if actual != expected:
            sys.exit(f"line {number}: {words}\nethtool: {expected[0]}\ngsoctl:  {actual[0]}\n"
                     f"the states are {'equal' if actual[1] == expected[1] else 'different'}")
        statuses[expected[0][0]] = statuses.get(expected[0][0], 0) + 1
    print(count, "lines agree; exit statuses:", *sorted(statuses))


if __name__ == "__main__":
    main(*sys.argv[1:])
