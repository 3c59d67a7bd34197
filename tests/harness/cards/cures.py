"""Builds a random node whose card has broken offloads, and checks the cure that "gsoctl bisect"
finds against real traffic.

That traffic first shows, without gsoctl, that the expected cure works and that each part of it is
needed.  The search must then find exactly that cure, and leave every setting as it was.
"""

import contextlib
import itertools
import json
import math
import socket
import subprocess
import tempfile
import time

from common.judge import expect
from common.netns import keep_to_one_processor
from .exchange import trouble
from .node import Node

PORT = 7
# We make the traffic, which is cheaper than a program for each run.  Only the pod can ask for it.
COMMAND = ["bash", "-c", f"read -r status </dev/tcp/127.0.0.1/{PORT} && exit $status"]
GOOD_RUN_SECONDS = 2
PATIENCE = 300
# What the test against a sink must say has failed.
SYMPTOMS = {"tso4": "tcp-large-out", "tso6": "tcp-large-out", "uso": "udp-large-out",
            "gro": "tcp-large-in", "checksum": "tcp-small", "inner-checksum": "tcp-small"}


def turn(node, features, on):
    node.ns.request("nic0", dict.fromkeys(features, on))


def prove(node):
    """Without gsoctl: the fault is real, the cure that we expect works, and no part of it does."""
    cure, seconds = node.cure(), GOOD_RUN_SECONDS if "crawl" in node.manner else PATIENCE
    turn(node, cure, False)
    # A new device may lose the first frames.
    expect(any(not trouble(node) for _ in range(20)), "the expected cure does not work")
    for part in cure:
        turn(node, [part], True)
        expect(trouble(node, seconds=seconds), f"it works with {part} on")
        turn(node, [part], False)
    turn(node, cure, True)


def bisect(node, words):
    """Plays the card and makes the traffic until gsoctl ends.  Returns its answer."""
    door = node.pod.socket(socket.AF_INET, socket.SOCK_STREAM)
    door.bind(("127.0.0.1", PORT))
    door.listen()
    strikes = itertools.cycle([False, False, True] if "flaky" in node.manner else [True])
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as log:
        with node.ns.entered():
            gsoctl = subprocess.Popen(words, stdout=out, stderr=log)
        deadline = time.monotonic() + PATIENCE
        while gsoctl.poll() is None and time.monotonic() < deadline:
            if door in node.card.wait([door], 0.05):
                node.card.strikes = next(strikes)
                with door.accept()[0] as asker:
                    asker.send(b"1\n" if trouble(node, asker) else b"0\n")
        gsoctl.kill()
        node.card.strikes = True
        out.seek(0)
        log.seek(0)
        node.ns.note(f"{' '.join(words)}\n{log.read()}")
        expect(gsoctl.wait() == 0, f"exit {gsoctl.returncode}")
        return json.load(out)


@contextlib.contextmanager
def sink(node):
    with node.far.entered():
        process = subprocess.Popen(["gsoctl", "sink", "--listen", node.destinations()[0]],
                                   stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        while not node.far.run("ss", "-Hltn").stdout:
            expect(process.poll() is None, "the sink has ended")
        yield
    finally:
        process.kill()
        process.wait()


def choose_words(node):
    words = ["gsoctl", "-j", "-n", node.pod.name, "bisect"]
    # Only a default route tells a tap that is a card from one that is a guest's.
    if not node.is_flat and "sink" not in node.manner and node.dice.random() < 0.4:
        node.traits.add("anywhere")
    else:
        node.traits.add("towards")
        words += ["--to", node.destinations()[0]]
    if "sink" in node.manner:
        return words
    if "crawl" in node.manner:
        words += ["--seconds", str(GOOD_RUN_SECONDS)]
    if "flaky" in node.manner:
        words += ["--repeat", "3"]
    return words + ["--", *COMMAND]


def judge(node, answer):
    found = {(part["netns"], part["name"], part["setting"], part["value"])
             for part in answer["cure"]}
    cure = {(None, "nic0", feature, "off") for feature in node.cure()}
    expect(answer["outcome"] == "cured" and found == cure, f"the cure is {found}, not {cure}")

    suspects = len(answer["suspects"])
    doublings = max(0, math.ceil(math.log2(suspects / 100)))
    most = (4 + (8 + doublings) * len(cure)) * (3 if "flaky" in node.manner else 1)
    expect(len(answer["runs"]) <= most, f"{len(answer['runs'])} runs for {suspects} suspects")
    if "sink" in node.manner:
        failed = set(answer["runs"][0]["failed"])
        for fault in node.faults:
            expect(SYMPTOMS[fault] in failed, f"{failed} does not show {fault}")
        expect(not failed & {"tcp-small", "udp-small"} or "tx-checksum-ip-generic" in node.cure(),
               f"{failed} blames small packets")
    if "towards" in node.traits:
        way = {"nic0", "vx0", "cni0", node.pod.name, node.pod.name.replace("pod", "veth")}
        touched = {part["netns"] or part["name"] for run in answer["runs"] for part in run["off"]}
        expect(touched <= way, f"{touched - way} is not on the way")


def trial(host, seed, _):
    # TCP takes a reordered packet for a loss.
    keep_to_one_processor(seed)
    node = Node(host, seed)
    prove(node)
    before = node.settings()
    with sink(node) if "sink" in node.manner else contextlib.nullcontext():
        answer = bisect(node, choose_words(node))
    after = node.settings()
    expect(after == before, f"changed: {[name for name in before if after[name] != before[name]]}")
    judge(node, answer)
    node.ns.must("gsoctl", "apply", "-", stdin=answer["policy"])
    expect(not (problem := trouble(node)), f"under the policy, traffic {problem}")
    node.traits.add(f"parts{len(answer['cure'])}")
