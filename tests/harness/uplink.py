"""uplink.py FAULT FILE

Gives this namespace the faulty card nic0, as 192.0.2.1.  It leads to 192.0.2.7 in the namespace
"far", where a web server takes uploads.  FILE is created once all that is up.
"""

import http.server
import sys
import threading

from cards.card import Card
from common import netlink
from common.netns import Netns
from common.tally import require_sandbox


class Uploads(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_PUT(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response_only(204)
        self.end_headers()


class Server(http.server.ThreadingHTTPServer):
    def server_bind(self):
        """Does not look up its own name."""
        self.socket.bind(self.server_address)

    def handle_error(self, request, client_address):
        """Clients that hang are expected to go without a word."""


def main():
    require_sandbox()
    here, far = Netns(), Netns.create("far")
    card = Card(here, far, {sys.argv[1]}, crawls=False)
    # With the usual timeout, a short upload would creep through as retransmissions.
    here.ip("address add 192.0.2.1/24 dev nic0", "route replace 192.0.2.0/24 dev nic0 rto_min 30s")
    far.ip("address add 192.0.2.7/24 dev far0")
    for ns, name in (here, "nic0"), (far, "far0"):
        ns.flush()
        netlink.hasten_carrier(ns, name)
    with far.entered():
        server = Server(("192.0.2.7", 80), Uploads)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    open(sys.argv[2], "x").close()
    while True:
        card.wait([], None)


if __name__ == "__main__":
    main()
