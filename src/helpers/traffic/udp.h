/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Socket addresses of either family, and UDP_SEGMENT. */
#pragma once

#include <arpa/inet.h>
#include <net/if.h>
#include <sys/socket.h>

#include "base/descriptors.h"
#include "kernel/compat.h"
#include "model/net/address.h"

struct endpoint {
	union {
		struct sockaddr sa;
		struct sockaddr_in in;
		struct sockaddr_in6 in6;
	};
};

struct endpoint_text {
	char text[INET6_ADDRSTRLEN + IF_NAMESIZE];
};

/* Numeric addresses only.  The %zone of a link-local one is a device of this namespace. */
int endpoint_parse(struct endpoint *endpoint, const char *address, uint16_t port,
		   struct error *err);
/* @zone is an ifindex, or 0. */
struct endpoint endpoint_of(const struct address *address, uint32_t zone, uint16_t port);
socklen_t endpoint_len(const struct endpoint *endpoint);
uint16_t endpoint_port(const struct endpoint *endpoint);
struct endpoint_text endpoint_address(const struct endpoint *endpoint);
/* The family on the wire, which is AF_INET for a mapped address. */
int endpoint_family(const struct endpoint *endpoint);
bool endpoint_is_loopback(const struct endpoint *endpoint);

/* The bytes of IP and UDP header before a payload. */
uint32_t udp_overhead(int family);
/* The largest payload of one send. */
uint32_t udp_max_payload(int family);

int udp_socket(int family, struct error *err);
int udp_set_option(int fd, int level, int name, int value);
/* Asks for @bytes, which without privilege is subject to rmem_max.  Returns what it has. */
int udp_grow_receive_buffer(int fd, int bytes);
/* Makes a send over the MTU fail with EMSGSIZE.  Like the next two, it sets errno. */
int udp_forbid_fragments(int fd, int family);
/* The path MTU of a connected socket, or -1. */
int udp_path_mtu(int fd, int family);

/* One sendmsg().  @to is NULL on a connected socket; @size is 0 for no control message. */
ssize_t udp_send_segments(int fd, const struct endpoint *to, const void *payload, size_t len,
			  uint16_t size, int flags);
/*
 * Sends @count datagrams of @size to the address, and with the control message, of @envelope.
 * They go as one super-packet if @merged and the kernel takes that, and otherwise singly.  It does
 * not block, and what cannot go is lost.
 */
void udp_send_burst(int fd, const struct msghdr *envelope, const uint8_t *burst, uint16_t size,
		    uint32_t count, bool merged);

struct cmsghdr *udp_find_control(struct msghdr *msg, int level, int type);
/* The length of the next datagram in @msg, of which @left bytes remain.  GRO may have merged many.
 */
size_t udp_merged_len(struct msghdr *msg, size_t left);
