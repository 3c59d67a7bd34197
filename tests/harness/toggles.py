"""Seeded random requests to the devices that exist, judged by the real ethtool's read-back.

    toggles.py predict SEED ROUNDS   set --dry-run against set, and set against the kernel
    toggles.py restore SEED ROUNDS   save, random changes, check and apply
"""
import json
import random
import re
import shlex
import subprocess
import sys
from collections import Counter

from common.netns import settle

LABELS = {
    "rx-checksumming": "rx-checksum",
    "generic-segmentation-offload": "tx-generic-segmentation",
    "generic-receive-offload": "rx-gro",
    "large-receive-offload": "rx-lro",
    "rx-vlan-offload": "rx-vlan-hw-parse",
    "tx-vlan-offload": "tx-vlan-hw-insert",
    "ntuple-filters": "rx-ntuple-filter",
    "receive-hashing": "rx-hashing",
}
HEADINGS = {"tx-checksumming", "scatter-gather", "tcp-segmentation-offload"}
GROUPS = {
    "tx": ("tx-checksum-.*", "tx-checksum-ip.*"),
    "sg": ("tx-scatter-gather.*", "tx-scatter-gather"),
    "tso": ("tx-tcp.*-segmentation", "tx-tcp6?-segmentation"),
}
VIRTUAL = "!kind:tap,!kind:physical"
FAVOURITES = [*GROUPS, "tx-udp-segmentation", "rx-gro", "rx-gro-list", "tx-gso-partial", "rx-lro"]


def run(*words, stdin=None):
    return subprocess.run(words, input=stdin, capture_output=True, timeout=60,
                          encoding="utf-8", errors="surrogateescape")


def gsoctl(*words, stdin=None):
    done = run("gsoctl", "-j", *words, stdin=stdin)
    assert done.returncode in (0, 1, 4), (words, done)
    return done.returncode, json.loads(done.stdout)


def read_back():
    """{(device, feature): (active, requested)}; a fixed feature has None for a request."""
    settle()
    state = {}
    for line in run("ethtool", "-k", "*").stdout.split("\n"):
        if line.startswith("Features for "):
            device = line[len("Features for "):-1]
        elif line:
            label, value = line.strip().split(": ")
            active = value.startswith("on")
            requested = None if "fixed" in value else active != ("requested" in value)
            if label not in HEADINGS:
                state[device, LABELS.get(label, label)] = (active, requested)
    return state


def differences(before, after):
    return {key: (before[key], after[key]) for key in before if before[key] != after[key]}


def reported(document, state):
    def pair(key, active, requested):
        return active, None if state[key][1] is None else requested
    return {key: (pair(key, change["from"], change["requested_from"]),
                  pair(key, change["to"], change["requested_to"]))
            for device in document["devices"] for change in device["changes"]
            for key in [(device["name"], change["feature"])]}


def verdicts(document, key):
    return [(device["name"], finding["feature"], finding["reason"])
            for device in document["devices"] for finding in device[key]]


def random_feature(rng, state, device):
    names = [name for (owner, name), (_, requested) in state.items()
             if owner == device and (requested is not None or rng.random() < 0.05)]
    return rng.choice(FAVOURITES if rng.random() < 0.5 or not names else names)


def holds(state, device, feature, value):
    if feature not in GROUPS:
        return state[device, feature][value.startswith("request")] == value.endswith("on")
    pattern = GROUPS[feature][value == "on"]
    active = any(now for (owner, name), (now, _) in state.items()
                 if owner == device and re.fullmatch(pattern, name))
    return value.startswith("request") or active == (value == "on")


def follow_a_fix(rng, seen):
    findings = [(device["name"], finding) for device in gsoctl("explain", VIRTUAL)[1]["devices"]
                for finding in device["findings"] if finding["fix"]]
    if not findings:
        return
    device, finding = rng.choice(findings)
    for command in finding["fix"]:
        done = run(*shlex.split(command))
        assert done.returncode == 0, (finding, done)
        settle()
    if all(f" {device} " in command for command in finding["fix"]):
        left = gsoctl("explain", device, finding["feature"])[1]["devices"][0]["findings"][0]
        assert left["detail"] != finding["detail"], (finding, left)
    seen["fixes followed"] += 1


def predict(rng, rounds, seen):
    devices = [device["name"] for device in gsoctl("show", VIRTUAL)[1]["devices"]]
    before = read_back()
    for _ in range(rounds):
        chosen = rng.sample(devices, rng.choice([1, 1, 1, 2, 3]))
        settings = [(random_feature(rng, before, chosen[0]),
                     rng.choice(["on"] * 4 + ["off"] * 3 + ["request-on", "request-off"]))
                    for _ in range(rng.choice([1, 1, 2, 3]))]
        flags = [flag for flag in ("--stack", "--skip-unsupported") if rng.random() < 0.2]
        words = ["set", ",".join(chosen), *(word for pair in settings for word in pair), *flags]

        predicted_status, predicted = gsoctl(*words, "--dry-run")
        status, real = gsoctl(*words)
        after = read_back()
        where = shlex.join(words)
        foreseen, told = reported(predicted, before), reported(real, before)
        assert told == differences(before, after), (where, told, differences(before, after))
        assert (predicted_status, foreseen) == (status, told), (
            where, set(foreseen.items()) ^ set(told.items()),
            predicted.get("error"), real.get("error"))
        for key in ("unmet", "skipped"):
            assert verdicts(predicted, key) == verdicts(real, key), (
                where, verdicts(predicted, key), verdicts(real, key))
        assert status == 0 or after == before, where
        if status == 0 and not flags:
            assert all(holds(after, device, *settings[-1]) for device in chosen), where
        seen[f"exit {status}"] += 1
        seen["side effects"] += any(change["side_effect"] for device in real["devices"]
                                    for change in device["changes"])

        if real["try"]:
            done = run(*shlex.split(real["try"]))
            assert done.returncode == 0, (where, done)
            seen["advice followed"] += 1
            after = read_back()
        if rng.random() < 0.2:
            follow_a_fix(rng, seen)
            after = read_back()
        before = after
    return ["exit 0", "exit 4", "side effects", "advice followed", "fixes followed"]


def disturb(rng):
    state = read_back()
    for device in sorted({device for device, _ in state}):
        if rng.random() < 0.6:
            words = [word for _ in range(3)
                     for word in (random_feature(rng, state, device), rng.choice(["on", "off"]))]
            run("ethtool", "-K", device, *words)


def recompute_lro():
    """LRO outlives a new upper device until the next change, and no request can bring it back."""
    for (device, feature), state in read_back().items():
        if (feature, state) == ("rx-lro", (True, True)):
            for value in "off", "on":
                run("ethtool", "-K", device, "lro", value)


def restore(rng, rounds, seen):
    recompute_lro()
    for _ in range(rounds):
        disturb(rng)
        saved, policy = read_back(), run("gsoctl", "save").stdout
        assert gsoctl("check", "-", stdin=policy)[0] == 0
        seen["pending wishes"] += (False, True) in saved.values()

        disturb(rng)
        changed = differences(saved, read_back())
        expected = {feature: 0 for (_, feature), (old, new) in changed.items() if old[1] != new[1]}
        status, report = gsoctl("check", "-", stdin=policy)
        drift = {miss["feature"]: 0 for device in report["devices"] for miss in device["drift"]}
        assert (status, drift) == (int(bool(expected)), expected)
        seen["drifted"] += status

        status, report = gsoctl("apply", "-", stdin=policy)
        assert (status, report["changed"]) == (0, bool(expected)), report
        assert not differences(saved, read_back()), differences(saved, read_back())
        assert gsoctl("check", "-", stdin=policy)[0] == 0
        assert gsoctl("apply", "-", stdin=policy)[1]["changed"] is False
    return ["pending wishes", "drifted"]


def main():
    job, seed, rounds = sys.argv[1:]
    seen = Counter()
    needed = {"predict": predict, "restore": restore}[job](random.Random(seed), int(rounds), seen)
    print(dict(seen))
    assert all(seen[case] for case in needed), f"too few rounds to meet each of {needed}"


if __name__ == "__main__":
    main()
