"""Counts what the random hosts of a run had, and prints those that went wrong."""

import collections
import contextlib

from host import Host
from shared import Refused


class Tally(collections.Counter):
    @contextlib.contextmanager
    def host(self, seed):
        with Host() as host:
            try:
                yield host
            except (AssertionError, Refused, OSError) as error:
                self["wrong"] += 1
                print(f"seed {seed}:\n{host}\nseed {seed}: {error}\n", flush=True)

    def report(self):
        print(" ".join(f"{name}={count}" for name, count in sorted(self.items())))
