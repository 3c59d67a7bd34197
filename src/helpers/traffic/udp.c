// SPDX-License-Identifier: GPL-2.0-or-later
#include "helpers/traffic/udp.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netinet/udp.h>
#include <unistd.h>

int endpoint_parse(struct endpoint *endpoint, const char *address, uint16_t port, struct error *err)
{
	struct address parsed;
	const char *zone;
	uint32_t index = 0;

	if (address_parse_zoned(address, &parsed, &zone, err))
		return -1;
	if (zone)
		index = if_nametoindex(zone) ?: address_zone_index(zone);
	if (zone && !index)
		return fail(err, STATUS_USAGE, "the zone of %s names no device", address);
	*endpoint = endpoint_of(&parsed, index, port);
	return 0;
}

struct endpoint endpoint_of(const struct address *address, uint32_t zone, uint16_t port)
{
	struct endpoint endpoint = { .in6.sin6_family = address->family };

	if (address->family == AF_INET) {
		endpoint.in.sin_port = htons(port);
		memcpy(&endpoint.in.sin_addr, address->bytes, sizeof(endpoint.in.sin_addr));
	} else {
		endpoint.in6.sin6_port = htons(port);
		endpoint.in6.sin6_scope_id = zone;
		memcpy(&endpoint.in6.sin6_addr, address->bytes, sizeof(endpoint.in6.sin6_addr));
	}
	return endpoint;
}

socklen_t endpoint_len(const struct endpoint *endpoint)
{
	return endpoint->sa.sa_family == AF_INET ? sizeof(endpoint->in) : sizeof(endpoint->in6);
}

uint16_t endpoint_port(const struct endpoint *endpoint)
{
	return ntohs(endpoint->sa.sa_family == AF_INET ? endpoint->in.sin_port
						       : endpoint->in6.sin6_port);
}

struct endpoint_text endpoint_address(const struct endpoint *endpoint)
{
	struct endpoint_text address = { "" };

	getnameinfo(&endpoint->sa, endpoint_len(endpoint), address.text, sizeof(address.text), NULL,
		    0, NI_NUMERICHOST);
	return address;
}

/* The four bytes of an IPv4 address, mapped or not; NULL for any other. */
static const uint8_t *ipv4_bytes(const struct endpoint *endpoint)
{
	const struct in6_addr *address = &endpoint->in6.sin6_addr;

	if (endpoint->sa.sa_family == AF_INET)
		return (const uint8_t *)&endpoint->in.sin_addr;
	return IN6_IS_ADDR_V4MAPPED(address) ? &address->s6_addr[12] : NULL;
}

int endpoint_family(const struct endpoint *endpoint)
{
	return ipv4_bytes(endpoint) ? AF_INET : AF_INET6;
}

bool endpoint_is_loopback(const struct endpoint *endpoint)
{
	const uint8_t *ipv4 = ipv4_bytes(endpoint);

	return ipv4 ? ipv4[0] == IN_LOOPBACKNET : IN6_IS_ADDR_LOOPBACK(&endpoint->in6.sin6_addr);
}

uint32_t udp_overhead(int family)
{
	return sizeof(struct udphdr) +
	       (family == AF_INET ? sizeof(struct iphdr) : sizeof(struct ip6_hdr));
}

uint32_t udp_max_payload(int family)
{
	/* IPv4's length field counts its own header, IPv6's does not. */
	return UINT16_MAX - (family == AF_INET ? udp_overhead(family) : sizeof(struct udphdr));
}

int udp_socket(int family, struct error *err)
{
	int fd = socket(family, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	return fd < 0 ? fail_errno(err, errno, "cannot open a UDP socket") : fd;
}

int udp_set_option(int fd, int level, int name, int value)
{
	return setsockopt(fd, level, name, &value, sizeof(value));
}

int udp_grow_receive_buffer(int fd, int bytes)
{
	socklen_t len = sizeof(bytes);

	if (udp_set_option(fd, SOL_SOCKET, SO_RCVBUFFORCE, bytes))
		udp_set_option(fd, SOL_SOCKET, SO_RCVBUF, bytes);
	getsockopt(fd, SOL_SOCKET, SO_RCVBUF, &bytes, &len);
	return bytes;
}

int udp_forbid_fragments(int fd, int family)
{
	if (family == AF_INET)
		return udp_set_option(fd, SOL_IP, IP_MTU_DISCOVER, IP_PMTUDISC_DO);
	return udp_set_option(fd, SOL_IPV6, IPV6_MTU_DISCOVER, IPV6_PMTUDISC_DO);
}

int udp_path_mtu(int fd, int family)
{
	bool ipv4 = family == AF_INET;
	socklen_t len = sizeof(int);
	int mtu;

	return getsockopt(fd, ipv4 ? SOL_IP : SOL_IPV6, ipv4 ? IP_MTU : IPV6_MTU, &mtu, &len) ? -1
											      : mtu;
}

struct segment_control {
	_Alignas(struct cmsghdr) char bytes[CMSG_SPACE(sizeof(uint16_t))];
};

/* Attaches a UDP_SEGMENT control message, kept in @control, to @msg. */
static void udp_segment_message(struct msghdr *msg, struct segment_control *control, uint16_t size)
{
	struct cmsghdr *header = (struct cmsghdr *)control->bytes;

	memset(control, 0, sizeof(*control));
	header->cmsg_level = SOL_UDP;
	header->cmsg_type = UDP_SEGMENT;
	header->cmsg_len = CMSG_LEN(sizeof(size));
	memcpy(CMSG_DATA(header), &size, sizeof(size));
	msg->msg_control = control->bytes;
	msg->msg_controllen = sizeof(control->bytes);
}

ssize_t udp_send_segments(int fd, const struct endpoint *to, const void *payload, size_t len,
			  uint16_t size, int flags)
{
	struct iovec iov = { (void *)payload, len };
	struct msghdr msg = { .msg_iov = &iov, .msg_iovlen = 1 };
	struct segment_control control;

	if (to) {
		msg.msg_name = (void *)&to->sa;
		msg.msg_namelen = endpoint_len(to);
	}
	if (size)
		udp_segment_message(&msg, &control, size);
	return sendmsg(fd, &msg, flags);
}

void udp_send_burst(int fd, const struct msghdr *envelope, const uint8_t *burst, uint16_t size,
		    uint32_t count, bool merged)
{
	struct {
		struct segment_control segment;
		char source[CMSG_SPACE(sizeof(struct in6_pktinfo))];
	} control;
	struct iovec iov = { (void *)burst, (size_t)size * count };
	struct msghdr single = *envelope, whole;

	single.msg_iov = &iov;
	single.msg_iovlen = 1;
	whole = single;
	if (merged && count > 1) {
		udp_segment_message(&whole, &control.segment, size);
		if (single.msg_controllen)
			memcpy(control.source, single.msg_control, single.msg_controllen);
		whole.msg_controllen += single.msg_controllen;
		/* Before Linux 6.11 it is EIO without checksum offload.  The others mean the MTU.
		 */
		if (sendmsg(fd, &whole, MSG_DONTWAIT) >= 0 ||
		    (errno != EIO && errno != EINVAL && errno != EMSGSIZE))
			return;
	}
	for (uint32_t i = 0; i < count; i++) {
		iov = (struct iovec){ (void *)(burst + (size_t)i * size), size };
		sendmsg(fd, &single, MSG_DONTWAIT);
	}
}

struct cmsghdr *udp_find_control(struct msghdr *msg, int level, int type)
{
	struct cmsghdr *control = CMSG_FIRSTHDR(msg);

	while (control && (control->cmsg_level != level || control->cmsg_type != type))
		control = CMSG_NXTHDR(msg, control);
	return control;
}

size_t udp_merged_len(struct msghdr *msg, size_t left)
{
	const struct cmsghdr *control = udp_find_control(msg, SOL_UDP, UDP_GRO);
	const size_t segment = control ? *(const int *)CMSG_DATA(control) : 0;

	return segment && segment < left ? segment : left;
}
