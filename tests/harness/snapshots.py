#!/usr/bin/env python3
"""snapshots.py SHAPE COUNT: print a large snapshot, built from the devices of a real one."""
import json
import sys
from pathlib import Path

REAL = json.loads((Path(__file__).parent / "../fixtures/linux-6.12.json").read_text())
DEVICES = {dev["name"]: dev for dev in REAL["namespaces"][0]["devices"]}
FIRST = 1000
HOLE = "@"


def compact(value):
    return json.dumps(value, separators=(",", ":"))


def device(like, name, ifindex, **keys):
    plain = {k: v for k, v in DEVICES[like].items() if k not in ("master", "lower", "alt_names")}
    return {**plain, "name": name, "ifindex": ifindex, **keys}


def with_lro(dev, *masks):
    bit = 1 << REAL["features"].index("rx-lro")
    return {**dev, **{mask: f"{int(dev[mask], 16) | bit:x}" for mask in masks}}


def world(devices=(), others=(), **keys):
    """The keys come in the worst order: the version last, and the features after the masks."""
    own = {"name": None, "selected": True, "complete": True, "devices": [DEVICES["lo"], *devices]}
    return {"namespaces": [{**own, **keys}, *others], "kernel": REAL["kernel"],
            "features": REAL["features"], "version": 1}


def uppers(count, like, **keys):
    return [device(like, f"up{i}", FIRST + i, lower=2, **keys) for i in range(count)]


def stacked(count, like, **keys):
    return world([device("a0", "low", 2), *uppers(count, like, **keys)])


def awaiting_lro(count):
    """Every macvlan requests LRO, which the lower device has turned off."""
    return world([with_lro(device("a0", "low", 2), "hw"),
                  *(with_lro(dev, "hw", "wanted") for dev in uppers(count, "mv0"))])


def ports(count):
    return world([device("br0", "br0", 2),
                  *(device("a0", f"up{i}", FIRST + i, master=2) for i in range(count))])


def filled(snapshot, pieces):
    """Print the snapshot, with the pieces of text in the place of HOLE."""
    before, after = compact(snapshot).split(compact(HOLE))
    sys.stdout.write(before)
    sys.stdout.writelines(pieces)
    sys.stdout.write(after)


def repeated(text, count, separator=","):
    for done in range(0, count - 1, 4096):
        yield (text + separator) * min(4096, count - 1 - done)
    yield text


def numbered(text, count):
    return ("," * (i > 0) + text.replace("%d", str(FIRST + i)) for i in range(count))


def nested(opening, middle, closing):
    yield opening
    yield from middle
    yield closing


TINY_DEVICE = '{"ifindex":%d,"name":"a","kind":"","hw":"0","wanted":"0","active":"0"}'
LONG_ADDRESS = "2001:db8:1111:2222:3333:4444:5555:6666"
LONG_ROUTE = {"prefix": LONG_ADDRESS, "prefix_len": 128, "table": 254,
              "answer": {"ifindex": 1, "gateway": LONG_ADDRESS, "source": LONG_ADDRESS}}
STACKS = {
    "macvlans": lambda n: stacked(n, "mv0"),
    "ipvlans": lambda n: stacked(n, "mv0", kind="ipvlan"),
    "vlans": lambda n: stacked(n, "vlan1"),
    "lro": awaiting_lro,
    "ports": ports,
}
FLOODS = {
    "veths": lambda n: (world([HOLE]), numbered(
        compact(device("a0", "veth%d", HOLE)).replace(compact(HOLE), "%d"), n)),
    "devices": lambda n: (world([HOLE]), numbered(TINY_DEVICE, n)),
    "namespaces": lambda n: (world(others=[HOLE]), repeated('{"name":"","devices":[]}', n)),
    "routes": lambda n: (world(routes=[HOLE]), repeated('{"prefix":"::"}', n)),
    "table": lambda n: (world(routes=[HOLE]), repeated(compact(LONG_ROUTE), n)),
    "peers": lambda n: (world(peers=[HOLE]), repeated('{"nsid":0,"namespace":0}', n)),
    "names": lambda n: (world([device("a0", "a0", 2, alt_names=[HOLE])]), repeated('""', n)),
    "objects": lambda n: (world(unknown=[HOLE]), repeated("{}", n)),
    "keys": lambda n: (world(unknown=HOLE), nested("{", numbered('"%d":0', n), "}")),
    "string": lambda n: (world(unknown=HOLE), nested('"', repeated("x", n, ""), '"')),
    "number": lambda n: (world(unknown=HOLE), nested("0.", repeated("1", n, ""), "")),
    "nesting": lambda n: (world(unknown=HOLE), repeated("[", n, "")),
    "spaces": lambda n: (world(unknown=HOLE), nested("", repeated(" ", n, ""), "0")),
}


def main(shape, count):
    if shape in STACKS:
        print(compact(STACKS[shape](int(count))))
    else:
        filled(*FLOODS[shape](int(count)))


if __name__ == "__main__":
    main(*sys.argv[1:])
