"""follow_up.py NETNS ADDR PORT SERVER_NETNS SERVER_PORT COMMAND...: runs it, then a transfer.

A server listens meanwhile.  The last line of stderr has the devices that transmitted the transfer's
data, in order, then the first that had only single segments, and then what each of COMMAND's
connections sent before its FIN, as in "pod/eth0 vx0 nic0; split at vx0; 0 bytes".
"""
import select
import socket
import subprocess
import sys

from common.capture import Capture
from common.netns import Netns
from common.traffic import family_of
from sightings import namespaces, transmissions

LENGTH, LONGEST_SEGMENT = 10000, 1600


def received(server):
    """A reset makes this fail."""
    connection = server.accept()[0]
    connection.settimeout(10)
    return sum(map(len, iter(lambda: connection.recv(LENGTH), b"")))


def main():
    netns, address, port, server_netns, server_port, *command = sys.argv[1:]
    server = Netns(server_netns).socket(family_of(address), socket.SOCK_STREAM)
    server.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    server.bind(("", int(server_port)))
    server.listen()
    status = subprocess.run(command, timeout=60).returncode
    sent = []
    while select.select([server], [], [], 0)[0]:
        sent.append(f"{received(server)} bytes")

    capture = Capture(namespaces())
    client = Netns(netns).socket(family_of(address), socket.SOCK_STREAM)
    client.settimeout(10)
    client.connect((address, int(port)))
    client.sendall(bytes(LENGTH))
    client.shutdown(socket.SHUT_WR)
    assert received(server) == LENGTH
    way = transmissions(capture)
    splits = [f"split at {dev}" for dev, lengths in way.items() if max(lengths) <= LONGEST_SEGMENT]
    print(" ".join(way), splits[0] if splits else "whole", *sent, sep="; ", file=sys.stderr)
    return status


if __name__ == "__main__":
    sys.exit(main())
