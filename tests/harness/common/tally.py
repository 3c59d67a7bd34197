"""Counts what the trials of a run have covered, and how many went wrong."""

import collections
import os
import sys

UNKNOWN_PERCENT = 3


class Unsuitable(Exception):
    """This seed gives a host that the trial has no use for."""


def require_sandbox():
    if os.environ.get("GSOCTL_SANDBOX") != os.readlink("/proc/self/ns/net"):
        sys.exit("run this through tests/sandbox")


class Tally(collections.Counter):
    def report(self):
        """Prints the counts on the last line, and returns the exit status."""
        self.update(wrong=0)
        # A run of fewer hosts may happen to meet all that a hundred are allowed.
        most = max(100, self["hosts"]) * UNKNOWN_PERCENT // 100
        if self["unknown"] > most:
            print(f"gsoctl answers unknown on {self['unknown']} hosts, and may on only {most}")
        print(" ".join(f"{name}={count}" for name, count in sorted(self.items())))
        return int(self["wrong"] > 0 or self["unknown"] > most)
