"""Builds one host for each seed, and holds gsoctl against the kernel there.

Run it through tests/sandbox.  It prints the commands that built each host that went wrong, and ends
with a tally of what the hosts have covered.
"""

import argparse
import functools
import importlib
import itertools
import subprocess
import sys

from common.host import Host
from common.netns import Refused, checked, libc
from common.tally import Tally, Unsuitable, require_sandbox

CLONE_NEWNS = 0x20000
# Each module has trial(host, seed, args), and says at its head what that checks.
SUBJECTS = {
    "stacks": "stacks.generate", "cases": "stacks.cases", "oversize": "stacks.oversize",
    "hosts": "hosts.scene", "probe": "hosts.probes", "doctor": "hosts.checkup",
    "set": "hosts.accepted", "bisect": "cards.cures", "inbound": "inbound.scene",
}


def run(trial, args, seed):
    """Returns the traits of the host and what there is to say of it, or None if it is no use."""
    host = Host()
    try:
        trial(host, seed, args)
        doubt = f"seed {seed}: unknown\n" * ("unknown" in host.traits)
        return host.traits | {"hosts"}, doubt
    except Unsuitable:
        return None
    except (AssertionError, Refused, OSError) as error:
        lines = [f"seed {seed}:", *host.log, f"seed {seed}: {error}"]
        return {"hosts", "wrong"}, "\n".join(lines) + "\n\n"
    finally:
        host.clear()


def run_apart(trial, args, seed):
    """In a process of its own, whose namespaces can have the same names as those of another."""
    checked(libc.unshare(CLONE_NEWNS))
    subprocess.run(["mount", "-t", "tmpfs", "run", "/run"], check=True)
    return run(trial, args, seed)


def results(trial, args):
    if args.jobs == 1:
        each = map(functools.partial(run, trial, args), itertools.count(args.seed))
        yield from itertools.islice(filter(None, each), args.count)
        return
    # It takes a guest long to load this.
    import multiprocessing
    with multiprocessing.get_context("fork").Pool(args.jobs, maxtasksperchild=1) as pool:
        yield from filter(None, pool.imap(functools.partial(run_apart, trial, args),
                                          range(args.seed, args.seed + args.count)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("subject", choices=SUBJECTS)
    parser.add_argument("--seed", type=int, default=0, help="of the first host")
    parser.add_argument("--count", type=int, default=1, help="of hosts")
    parser.add_argument("--jobs", type=int, default=1, help="hosts at once")
    parser.add_argument("--snapshot-every", type=int, default=1, metavar="N",
                        help="stacks, hosts, inbound: how often a snapshot must agree")
    parser.add_argument("--options", action="store_true",
                        help="hosts: name a random packet and flow, and leave neither to gsoctl")
    parser.add_argument("--beyond-tunnels", action="store_true",
                        help="hosts, probe: the far end of a tunnel forwards what it unwraps")
    parser.add_argument("--rehearse", action="store_true",
                        help="hosts, inbound: only build them and send, without gsoctl")
    parser.add_argument("--mtu", action="store_true",
                        help="doctor: spoil MTUs, and send single packets")
    parser.add_argument("--changes", type=int, default=30, help="set: to each host")
    parser.add_argument("--force", action="store_true",
                        help="set: count the refusals that real traffic confirms")
    args = parser.parse_args()
    require_sandbox()

    tally = Tally(unknown=0)
    for traits, report in results(importlib.import_module(SUBJECTS[args.subject]).trial, args):
        tally.update(traits)
        print(report, end="", flush=True)
    return tally.report()


if __name__ == "__main__":
    sys.exit(main())
