#!/usr/bin/env python3
"""Print the nanoseconds that one thread takes to send a UDP packet and to receive all of it.

round_time.py NETNS ADDR SEGS plain|gro

It is the median of many rounds, which leaves out those that an interrupt has lengthened.
"""
import socket
import statistics
import sys
import time

from common.netns import Netns
from common.traffic import DISCARD_PORT, UDP_SEGMENT
from packets import listen

SIZE = 1400
ROUNDS = 101


def main(netns, address, segs, mode):
    sender = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    sender.setsockopt(socket.IPPROTO_UDP, UDP_SEGMENT, SIZE)
    sender.connect((address, DISCARD_PORT))
    Netns(netns).enter()
    receive = listen(address, mode).recv_into
    payload, room = bytes(SIZE * int(segs)), bytearray(65536)
    times = []
    for _ in range(ROUNDS):
        start = time.perf_counter_ns()
        left = sender.send(payload)
        while left:
            left -= receive(room)
        times.append(time.perf_counter_ns() - start)
    print(statistics.median(times))


if __name__ == "__main__":
    main(*sys.argv[1:])
