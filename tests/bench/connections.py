"""connections.py ADDRESS COUNT: fills conntrack with COUNT flows, and prints how many it holds.

Run it in a namespace of its own, which has a NAT or ct rule and a route to the /24 of ADDRESS.  It
changes only that namespace's timeout, so the machine's nf_conntrack_max caps COUNT.
"""
import ipaddress
import pathlib
import socket
import sys

SETTINGS = pathlib.Path("/proc/sys/net/netfilter")
PORTS = 50000

first, count = ipaddress.ip_address(sys.argv[1]), int(sys.argv[2])
count = min(count, int((SETTINGS / "nf_conntrack_max").read_text()) - 1000)
(SETTINGS / "nf_conntrack_udp_timeout").write_text("3600")
addresses = [str(first + i) for i in range(count // PORTS + 1)]
with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:
    for flow in range(count):
        sender.sendto(b"", (addresses[flow // PORTS], 10000 + flow % PORTS))
print((SETTINGS / "nf_conntrack_count").read_text().strip())
