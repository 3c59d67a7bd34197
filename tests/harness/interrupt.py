"""interrupt.py ROUNDS COMMAND...

Signals COMMAND at seeded random moments.  Once all its processes have gone, the devices of this
namespace and of "pod" must be as they were.
"""

import contextlib
import ctypes
import os
import random
import signal
import subprocess
import sys
import time

from common.tally import Tally, require_sandbox

PR_SET_CHILD_SUBREAPER = 36
SIGNALS = ["KILL", "KILL", "KILL", "TERM", "INT", "HUP", "QUIT", "PIPE", "USR1", "ALRM"]
SHOW = "ethtool -k '*'; ip -d link | grep -o 'g[sr]o_[a-z0-9_]* [0-9]*'"


def settings():
    return subprocess.check_output(f"{SHOW}; ip netns exec pod sh -c \"{SHOW}\"", shell=True)


def start(command):
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                            start_new_session=True)


def main():
    require_sandbox()
    rounds, command = int(sys.argv[1]), sys.argv[2:]
    dice, tally = random.Random(os.environ.get("SEED", 0)), Tally()
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    before, began = settings(), time.monotonic()
    steps = sum(line[:1].isdigit() for line in start(command).communicate()[0].splitlines())
    step_seconds = (time.monotonic() - began) / steps

    while tally["signalled"] < rounds and not tally["wrong"]:
        name, kill = dice.choice(SIGNALS), dice.choice([os.kill, os.killpg])
        # Counting steps spreads the moments over the search, however busy the machine is.
        step = dice.randrange(steps)
        with start(command) as process:
            for _ in range(step):
                process.stdout.readline()
            time.sleep(dice.uniform(0, 1.5 * step_seconds))
            kill(process.pid, signal.Signals[f"SIG{name}"])
            process.communicate(timeout=60)
        with contextlib.suppress(ChildProcessError):
            while True:
                os.wait()
        tally.update(["signalled", name] if process.returncode else ["finished"])
        if settings() != before:
            print(f"SIG{name} by {kill.__name__} after step {step} has left a change")
            tally["wrong"] += 1
    return tally.report()


if __name__ == "__main__":
    sys.exit(main())
