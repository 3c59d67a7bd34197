"""packet_reader.py SENDER DEV ADDRESS

Has the network namespace SENDER, a file, send a datagram to ADDRESS, and reads it from DEV with a
packet socket, as a DHCP client does.  It exits 0 if the UDP checksum is right.
"""

import ctypes
import os
import socket
import struct
import sys

CLONE_NEWNET, ETH_P_IP = 0x40000000, 0x800
OFFER = b"an offer"

reader = socket.socket(socket.AF_PACKET, socket.SOCK_DGRAM)
reader.bind((sys.argv[2], ETH_P_IP))
reader.settimeout(20)
if ctypes.CDLL(None).setns(os.open(sys.argv[1], os.O_RDONLY), CLONE_NEWNET):
    sys.exit(126)
socket.socket(socket.AF_INET, socket.SOCK_DGRAM).sendto(OFFER, (sys.argv[3], 68))
while not (packet := reader.recv(2000)).endswith(OFFER) or packet[9] != socket.IPPROTO_UDP:
    pass
covered = packet[12:] + struct.pack("!HH", socket.IPPROTO_UDP, len(packet) - 20)
sys.exit(sum(struct.unpack(f"!{len(covered) // 2}H", covered)) % 0xFFFF != 0)
