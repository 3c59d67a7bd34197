"""stored.py FILE...: the gsoctl in PATH loses nothing of these snapshots and saved policies.

A policy is judged against the snapshot of the same name.
"""

import json
import re
import subprocess
import sys

OPPOSITE = {"request-on": "request-off", "request-off": "request-on"}


def ask(*words, stdin=""):
    result = subprocess.run(["gsoctl", "-j", *words], input=stdin, capture_output=True, text=True)
    assert result.returncode in (0, 1), f"{words}: {result.stderr}"
    return json.loads(result.stdout)


def lacking(old, new, place=""):
    """The places where @new lacks what @old has.  It may have more keys."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, member in old.items():
            yield from lacking(member, new.get(key), f"{place}.{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new)):
            yield from lacking(*pair, f"{place}[{index}]")
    elif old != new:
        yield f"{place}: {old} has become {new}"


def snapshot_losses(path):
    """It is read, and written out again."""
    with open(path) as file:
        old = json.load(file)
    new = ask("-A", "--from", path, "snapshot")
    # A rule that was assumed from the kernel's release is judged anew.
    quirks = [quirk for quirk in old.pop("quirks", []) if quirk["source"] != "release"]
    yield from (f"{quirk} is gone" for quirk in quirks if quirk not in new["quirks"])
    del old["version"]
    yield from lacking(old, new)


def policy_losses(path):
    """It holds where it was saved.  With each value changed, each shows as a drift."""
    with open(path) as file:
        text = file.read()
    check = "-A", "--from", path.removesuffix(".conf") + ".json", "check", "-"
    if not ask(*check, stdin=text)["ok"]:
        yield "it does not hold where it was saved"
    text, count = re.subn(r"(?m)(?<= = )request-o(n|ff)$|(?<=_size = )\d+$|(?<=_segs = )\d+$",
                          lambda value: OPPOSITE.get(value[0]) or str(int(value[0]) - 1), text)
    drifts = sum(len(device["drift"]) + len(device["limit_drift"])
                 for device in ask(*check, stdin=text)["devices"])
    if drifts != count or not count:
        yield f"{drifts} of its {count} settings count"


def main():
    lost = [f"{path}: {loss}" for path in sys.argv[1:]
            for loss in (policy_losses if path.endswith(".conf") else snapshot_losses)(path)]
    print(*lost, sep="\n")
    return bool(lost)


if __name__ == "__main__":
    sys.exit(main())
