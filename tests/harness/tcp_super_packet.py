"""tcp_super_packet.py DEV: hand DEV one TCP super-packet of 4 segments, which needs no peer."""
import socket
import struct
import sys

SOL_PACKET, PACKET_VNET_HDR, NEEDS_CSUM, GSO_TCPV4 = 263, 15, 1, 1
SIZE, SEGMENTS = 1000, 4

offloads = struct.pack("=BBHHHH", NEEDS_CSUM, GSO_TCPV4, 54, SIZE, 34, 16)
ethernet = bytes.fromhex("020000000002 020000000001 0800")
ip = struct.pack("!BBHHHBBH4B4B", 0x45, 0, 40 + SIZE * SEGMENTS, 0, 0x4000, 64, 6, 0,
                 192, 0, 2, 1, 192, 0, 2, 2)
tcp = struct.pack("!HHIIBBHHH", 1024, 9, 0, 0, 0x50, 0x10, 1000, 0, 0)

with socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as sender:
    sender.setsockopt(SOL_PACKET, PACKET_VNET_HDR, 1)
    sender.sendto(offloads + ethernet + ip + tcp + bytes(SIZE * SEGMENTS), (sys.argv[1], 0x0800))
