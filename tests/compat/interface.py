"""interface.py FILE: the gsoctl in PATH still has what a release's manual shows.

A line of FILE is one of these:

    COMMAND: OPTION...      the help of the command lists the options
    STATUS$ SHELL           the shell command ends with that status
        OBJECT: KEY...      and in its JSON, some object at that place has each key
"""

import json
import re
import subprocess
import sys


def run(command):
    return subprocess.run(["bash", "-c", command], capture_output=True, text=True, timeout=120,
                          stdin=subprocess.DEVNULL)


def keys_in(value, place=""):
    if isinstance(value, list):
        for element in value:
            yield from keys_in(element, place + "[]")
    elif isinstance(value, dict):
        for key, member in value.items():
            yield place or ".", key
            yield from keys_in(member, f"{place}.{key}")


def losses(lines):
    command = result = None
    for line in lines:
        subject, _, words = line.strip().partition(": ")
        if match := re.match(r"(\d+)\$ (.*)", line):
            command, result = match[2], run(match[2])
            if result.returncode != int(match[1]):
                yield f"{command}: status {result.returncode}, not {match[1]}: {result.stderr}"
        elif line[0].isspace():
            # monitor prints a document on each line.
            keys = set(keys_in([json.loads(text) for text in result.stdout.splitlines()]))
            place = "[]" + subject.rstrip(".")
            yield from (f"{command}: no {key} in {subject}" for key in words.split()
                        if (place, key) not in keys)
        else:
            listed = re.findall(r"(?m)^  +(?:(-\w), )?(--[\w-]+)", run(f"{subject} --help").stdout)
            yield from (f"{subject}: no {option}" for option in words.split()
                        if not any(option in pair for pair in listed))


def main():
    with open(sys.argv[1]) as file:
        lost = list(losses(line for line in file if line.strip() and not line.startswith("#")))
    print(*lost, sep="\n")
    return bool(lost)


if __name__ == "__main__":
    sys.exit(main())
