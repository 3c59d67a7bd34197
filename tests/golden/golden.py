#!/usr/bin/env python3
"""Compare what $BUILD/gsoctl prints for NAME.cases with NAME.text and NAME.json.txt.

A line of a .cases file is one of these:

  ARGUMENTS [< FILE]      a case, which runs as it is and with -j
  text: ARGUMENTS         a case that runs only as it is
  json: ARGUMENTS         a case that runs only with -j
  from MACHINE [FILTER]   later cases get --from that snapshot, edited by the jq filter
  from nothing            later cases get no --from

Cases run among copies of input/ and of the snapshots and policies in ../fixtures/.
"""
import argparse
import difflib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
FIXTURES = HERE.parent / "fixtures"
GSOCTL = Path(os.environ.get("BUILD", HERE.parent.parent / "build")).resolve() / "gsoctl"
SUFFIXES = {"text": ".text", "json": ".json.txt"}
JQ_HELPERS = """
def dev($name): .namespaces[0].devices[] | select(.name == $name);
def index_of($name): first(dev($name)).ifindex;
def with_bit($bit; $value): "0123456789abcdef" as $digits
  | ("0" * 32 + ltrimstr("0x"))[-32:]
  | (31 - ($bit / 4 | floor)) as $at | pow(2; $bit % 4) as $weight
  | (.[$at:$at + 1] as $digit | $digits | index($digit)) as $old
  | ($old + ($value - ($old / $weight | floor) % 2) * $weight) as $new
  | "0x" + .[:$at] + $digits[$new:$new + 1] + .[$at + 1:];
def put($name; masks; $feature; $value): (.features | index($feature)) as $bit
  | (dev($name) | masks) |= with_bit($bit; $value);
def on($name; $feature): put($name; .hw, .wanted, .active; $feature; 1);
def off($name; $feature): put($name; .wanted, .active; $feature; 0);
def pending($name; $feature): on($name; $feature) | put($name; .active; $feature; 0);
def big($name): dev($name) += {gso_max_size: 185000, gso_ipv4_max_size: 185000};
"""


def compact(value):
    """As gsoctl writes JSON."""
    text = json.dumps(value, separators=(",", ":"), ensure_ascii=False)
    return re.sub(r"\\.", lambda escape: r"\u000a" if escape[0] == r"\n" else escape[0], text)


def fold(value, indent=""):
    """JSON with each object of a list on a line of its own."""
    if isinstance(value, dict):
        return "{" + ",".join(f"{compact(k)}:{fold(v, indent)}" for k, v in value.items()) + "}"
    if isinstance(value, list) and value and isinstance(value[0], dict):
        indent += " "
        return "[" + ",".join(f"\n{indent}{fold(item, indent)}" for item in value) + "]"
    return compact(value)


def fold_output(stdout):
    """Only output that folding loses nothing of is folded, so the bytes stay pinned."""
    try:
        value = json.loads(stdout)
    except ValueError:
        return stdout
    if compact(value) + "\n" != stdout:
        return "(not compact) " + stdout
    return fold(value) + "\n"


def ended(text):
    return text if text.endswith("\n") or not text else text + "(no newline)\n"


def run_case(line, options, directory):
    arguments, _, source = line.partition(" < ")
    result = subprocess.run(
        ["gsoctl", *options, *shlex.split(arguments)], executable=GSOCTL, cwd=directory,
        input=(directory / source).read_bytes() if source else b"", capture_output=True,
        env={**{k: v for k, v in os.environ.items() if k.endswith("SAN_OPTIONS")},
             "LC_ALL": "C.UTF-8"}, timeout=60)
    stdout, stderr = (s.decode(errors="backslashreplace") for s in (result.stdout, result.stderr))
    command = " ".join(["gsoctl", *(["-j"] if "-j" in options else []), line])
    errors = "".join("stderr: " + each for each in ended(stderr).splitlines(keepends=True))
    return f"$ {command}\n{ended(fold_output(stdout))}{errors}exit {result.returncode}\n\n"


def choose_snapshot(line, directory):
    _, machine, *edit = line.split(maxsplit=2)
    if machine == "nothing":
        return []
    if not edit:
        return ["--from", machine + ".json"]
    with open(directory / "edited.json", "wb") as edited:
        subprocess.run(["jq", "-c", JQ_HELPERS + edit[0], directory / (machine + ".json")],
                       stdout=edited, check=True)
    return ["--from", "edited.json"]


def transcripts(name, directory):
    found = {"text": "", "json": ""}
    options, headings = [], {"text": "", "json": ""}
    for line in (HERE / f"{name}.cases").read_text("utf-8").splitlines():
        if not line or line.startswith("#"):
            continue
        if line.startswith("from "):
            options = choose_snapshot(line, directory)
            headings = dict.fromkeys(headings, f"### {line}\n\n")
            continue
        only, line = re.fullmatch(r"(?:(text|json): )?(.*)", line).groups()
        for form in [only] if only else found:
            flags = options + ["-j"] * (form == "json")
            found[form] += headings[form] + run_case(line, flags, directory)
            headings[form] = ""
    if not any(found.values()):
        sys.exit(f"{name}.cases has no cases")
    return found


def without_new_keys(new, old):
    if isinstance(new, dict) and isinstance(old, dict):
        return {k: without_new_keys(v, old[k]) for k, v in new.items() if k in old}
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return [without_new_keys(*pair) for pair in zip(new, old)]
    return new


def drop_new_keys(actual, expected):
    document = re.compile(r'^\{"schema".*(?:\n .*)*', re.MULTILINE)
    olds = iter(document.findall(expected))
    return document.sub(
        lambda new: fold(without_new_keys(json.loads(new[0]), json.loads(next(olds, "null")))),
        actual)


def compare(path, actual, allow_new_keys):
    expected = path.read_text("utf-8") if path.exists() else ""
    if allow_new_keys:
        actual = drop_new_keys(actual, expected)
    sys.stdout.writelines(difflib.unified_diff(
        expected.splitlines(keepends=True), actual.splitlines(keepends=True), path.name, "actual"))
    return actual == expected


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--record", action="store_true", help="rewrite the expected files")
    mode.add_argument("--allow-new-keys", action="store_true", help="ignore keys that JSON gained")
    parser.add_argument("names", nargs="*", metavar="NAME",
                        default=sorted(path.stem for path in HERE.glob("*.cases")))
    args = parser.parse_args()
    same = bool(args.names)
    with tempfile.TemporaryDirectory() as scratch:
        for source in [*FIXTURES.glob("*.*"), *FIXTURES.glob("machines/*.*"),
                       *HERE.glob("input/*")]:
            shutil.copy(source, scratch)
        for name in args.names:
            for form, actual in transcripts(name, Path(scratch)).items():
                path = HERE / (name + SUFFIXES[form])
                if not args.record:
                    same &= compare(path, actual, args.allow_new_keys)
                elif actual:
                    path.write_text(actual, "utf-8")
    return 0 if same else 1


if __name__ == "__main__":
    sys.exit(main())
