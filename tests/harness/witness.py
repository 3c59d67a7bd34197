#!/usr/bin/env python3
"""witness.py DEVICE,... COMMAND...

Run COMMAND, then print how many frames of 1000 bytes or more each device has transmitted. It
knows them by size alone, and shares nothing with gsoctl's capture.
"""
import subprocess
import sys

from common.capture import Capture
from common.netns import Netns


def main(devices, *command):
    capture = Capture([Netns()])
    status = subprocess.call(command)
    names = [frame.name for frame in capture.drain() if frame.length >= 1000]
    print(*(f"{name}={names.count(name)}" for name in devices.split(",")), file=sys.stderr)
    sys.exit(status)


if __name__ == "__main__":
    main(*sys.argv[1:])
