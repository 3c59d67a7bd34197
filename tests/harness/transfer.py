"""transfer.py SENDER ADDRESS PORT RECEIVER [OWN-PORT]

Sends 1 MB over a real connection between two namespaces, and prints the devices of this namespace
and of its pods that transmit the data, in order.  Each is [NETNS/]DEVICE=whole, or =split if it
sends nothing longer than a segment.
"""

import os
import socket
import sys
import threading

from common.capture import Capture
from common.netns import HOME, PATIENCE, Netns, polls
from common.tally import require_sandbox
from common.traffic import marked

LONGEST_SEGMENT, CHUNK, CHUNKS = 1514, 1 << 16, 16


def drain(listener, received):
    with listener.accept()[0] as connection:
        while data := connection.recv(CHUNK):
            received.append(len(data))


def main(sender, address, port, receiver, own_port=None):
    require_sandbox()
    capture = Capture([Netns(name) for name in [HOME] + os.listdir("/run/netns")
                       if name == HOME or name.startswith("pod")])
    (magic, chunk), received, longest = marked(CHUNK), [], {}
    with Netns(receiver).entered():
        listener = socket.create_server(("", int(own_port or port)))
    reader = threading.Thread(target=drain, args=(listener, received), daemon=True)
    reader.start()
    with Netns(sender).socket() as connection:
        connection.settimeout(PATIENCE)
        connection.connect((address, int(port)))
        for count in range(1, CHUNKS + 1):
            connection.sendall(chunk)
            # A chunk at a time, so that the capture has room.
            for _ in polls("the data does not arrive"):
                if sum(received) == count * CHUNK:
                    break
            for frame in capture.drain():
                if frame.carries(magic):
                    name = f"{frame.ns.name}/{frame.name}".removeprefix(f"{HOME}/")
                    longest[name] = max(longest.get(name, 0), frame.length)
    print(*(f"{name}={'whole' if length > LONGEST_SEGMENT else 'split'}"
            for name, length in longest.items()))


main(*sys.argv[1:])
