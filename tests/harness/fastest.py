#!/usr/bin/env python3
"""Print the bytes a second that one thread can send and receive again, in its faster batches.

fastest.py NETNS ADDR SEGS plain|gro

A batch is shorter than a time slice, so other work on the machine leaves many of them alone.
"""
import socket
import sys
import time

from common.netns import Netns
from common.traffic import DISCARD_PORT, UDP_SEGMENT
from packets import listen

SIZE = 1400
BATCHES, SENDS = 500, 4


def main(netns, address, segs, mode):
    sender = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    sender.setsockopt(socket.IPPROTO_UDP, UDP_SEGMENT, SIZE)
    sender.connect((address, DISCARD_PORT))
    Netns(netns).enter()
    receive = listen(address, mode).recv_into
    payload, room = bytes(SIZE * int(segs)), bytearray(65536)
    times = []
    for _ in range(BATCHES):
        start = time.perf_counter()
        for _ in range(SENDS):
            left = sender.send(payload)
            while left:
                left -= receive(room)
        times.append(time.perf_counter() - start)
    print(len(payload) * SENDS / sorted(times)[BATCHES // 10])


if __name__ == "__main__":
    main(*sys.argv[1:])
