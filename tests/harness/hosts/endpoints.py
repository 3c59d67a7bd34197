"""The sockets at both ends of a flow."""

import collections
import socket

from shared import WINDOW, establish, open_end

MIN_TTL = {socket.AF_INET: (socket.SOL_IP, 21), socket.AF_INET6: (socket.IPPROTO_IPV6, 73)}

# @source is "" where the kernel chooses it.
Flow = collections.namedtuple("Flow", "source sport dport mark")


def connect(stack, ns, packet, here, there, mark=0, deaf=False):
    """
    TCP's repair mode yields an established connection without a handshake.  A @deaf one ignores
    ICMP errors, which would make it send again in shorter segments.
    """
    tcp = packet.protocol == "tcp"
    end = open_end(stack, ns, socket.AF_INET6 if ":" in there[0] else socket.AF_INET, packet)
    if mark:
        end.setsockopt(socket.SOL_SOCKET, socket.SO_MARK, mark)
    if not tcp:
        end.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, WINDOW)
    if tcp and deaf:
        end.setsockopt(*MIN_TTL[end.family], 255)
    end.bind(here)
    end.connect(there)
    if tcp:
        establish(stack, end)
    end.setblocking(False)
    return end
