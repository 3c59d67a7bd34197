"""wire.py ADDRESS PORT ACTION: talk to a sink, in a second implementation of its format."""
import random
import socket
import struct
import sys
import time

DATA, QUERY, REPLY, ECHO = 1, 2, 3, 5
UDP_SEGMENT = 103
HEADER = struct.Struct("!4sBBHQ")
REPORT = struct.Struct("!5Q")
RUN = 7


def make_pattern():
    state, out = 1, bytearray()
    for _ in range(65535 + 128):
        state = (state * 1664525 + 1013904223) % 2**32
        out.append(state >> 24)
    return bytes(out)


PATTERN = make_pattern()


def data(length, index=0):
    body = PATTERN[index:index + length - HEADER.size]
    return HEADER.pack(b"GSO1", DATA, index, length, RUN) + body


def report(kind, mark, run=RUN, wanted=0):
    length = HEADER.size + REPORT.size
    return HEADER.pack(b"GSO1", kind, 0, length, run) + REPORT.pack(mark, wanted, 0, 0, 0)


def ask(sock, mark=1, run=RUN):
    """Returns the verified bytes and damaged datagrams. The first thing back must be the reply."""
    query = report(QUERY, mark, run)
    sock.send(query)
    reply = sock.recv(65536)
    assert len(reply) <= len(query), "the sink amplifies"
    assert HEADER.unpack_from(reply) == (b"GSO1", REPLY, 0, len(reply), run), reply
    echoed, verified, damaged, _, _ = REPORT.unpack_from(reply, HEADER.size)
    assert echoed == mark, "the sink answered something that was not a query"
    return verified, damaged


def good(sock):
    """13 datagrams of 10,216 bytes, in 4 sends."""
    ask(sock)
    for length in 16, 100, 1000:
        sock.send(data(length))
    merged = b"".join(data(1000, i) for i in range(9)) + data(100, 9)
    sock.sendmsg([merged], [(socket.SOL_UDP, UDP_SEGMENT, struct.pack("H", 1000))])
    print(*ask(sock, 2))


def bad(sock):
    """6 junk and 8 damaged datagrams, and the largest good one."""
    whole = data(1000)
    junk = [b"", b"x", whole[:15], b"x" * 1000, b"x" * 65507, report(REPLY, 99)]
    damaged = [
        whole[:16], whole[:-1], whole + b"x", whole.ljust(65507), whole[:-1] + b"?",
        data(1000, 1)[:16] + whole[16:],
        HEADER.pack(b"GSO1", DATA, 255, 16, RUN),
        HEADER.pack(b"GSO1", QUERY, 0, 16, RUN),
    ]
    for mark, datagram in enumerate(junk + damaged + [data(65507, 127)]):
        ask(sock, mark)
        sock.send(datagram)
    print(*ask(sock, 100))


def noise(sock):
    """20,000 mangled datagrams, and as many senders that are never heard from again."""
    rng = random.Random(1)
    for run in range(100, 20100):
        datagram = bytearray(data(rng.choice([16, 56, 1472, 9000]), rng.randrange(128)))
        datagram[rng.choice([0, 5, 6, 7, 8, len(datagram) - 1])] = rng.randrange(256)
        sock.send(datagram[:rng.choice([None, rng.randrange(len(datagram))])])
        ask(sock, run, run)


def echo(sock):
    """Prints the bytes that come back after no data, after 3,000 bytes, and then once more."""
    for count in 0, 3, 0:
        for index in range(count):
            sock.send(data(1000, index))
        sock.send(report(ECHO, 1))
        returned = b""
        while HEADER.unpack_from(datagram := sock.recv(65536))[1] == DATA:
            returned += datagram
        assert returned == b"".join(data(1000, index) for index in range(count))
        print(len(returned))


def stream(sock):
    """Prints the sink's count and verdict for a good TCP stream, and for a damaged one."""
    for body in PATTERN[:1000], PATTERN[:999] + b"?":
        with socket.create_connection(sock.getpeername()[:2], 10) as tcp:
            tcp.sendall(report(QUERY, 0, wanted=500) + body)
            tcp.shutdown(socket.SHUT_WR)
            answer = tcp.makefile("rb").read()
            assert answer[:500] == PATTERN[:500]
            print(*REPORT.unpack_from(answer, 500 + HEADER.size)[1:3])


def stall(sock):
    """100 TCP clients that say nothing, stop within their request, or never read."""
    request = report(QUERY, 0, wanted=2**64 - 1)
    clients = []
    for length in [0, 10] * 48 + [len(request)] * 4:
        clients.append(socket.create_connection(sock.getpeername()[:2], 10))
        clients[-1].sendall(request[:length])
    print("stalled", flush=True)
    time.sleep(30)


def main(address, port, action):
    with socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET,
                       socket.SOCK_DGRAM) as sock:
        sock.settimeout(10)
        sock.connect((address, int(port)))
        actions = good, bad, noise, echo, stream, stall
        {each.__name__: each for each in actions}[action](sock)


main(*sys.argv[1:])
