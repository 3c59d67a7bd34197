"""What this test borrows from the others."""

import os
import sys

HARNESS = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
sys.path += [os.path.join(HARNESS, "hosts"), HARNESS]

import netlink  # noqa: E402
import rtlimits  # noqa: E402
from shared import Netns, Refused, expect, require_sandbox  # noqa: E402

__all__ = ["Netns", "Refused", "expect", "netlink", "require_sandbox", "rtlimits"]
