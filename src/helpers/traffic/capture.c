// SPDX-License-Identifier: GPL-2.0-or-later
#include "helpers/traffic/capture.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <linux/net_tstamp.h>
#include <netinet/icmp6.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netinet/ip_icmp.h>
#include <netinet/tcp.h>
#include <netinet/udp.h>
#include <pthread.h>
#include <sys/param.h>
#include <sys/random.h>
#include <unistd.h>

#include "helpers/traffic/udp.h"

enum {
	HEADERS_MAX = 1024,
	/* The pieces of one packet take up to 256 KiB at each device. */
	BUFFER_BYTES = 4 << 20,
	/* Only the machine's root may exceed rmem_max.  Others spread the devices over sockets. */
	SHARES_MAX = 8,
	/* Far more than one packet can turn into, unless a bridge loops. */
	READS_MAX = 4096,
	TIMESTAMP_TRIES = 200,
	TIMESTAMP_BLIND_WAIT_US = 20000,
	CLOSERS_MAX = 256,
	CLOSER_STACK_BYTES = 256 << 10,
	/* An error quotes no more than fits into these. */
	ICMP_ERROR_MAX = 576,
	ICMP6_ERROR_MAX = 1280,
	TCP_HEADER_MAX = 60,
	FILTER_MAX = 96,
};

/* The devices whose ifindex leaves the remainder @index. */
struct share {
	uint32_t index, count;
};

static int draw(struct marks *marks, uint8_t syn_family, struct error *err)
{
	if (getrandom(marks, sizeof(*marks), 0) != sizeof(*marks))
		return fail_errno(err, errno, "cannot get random bytes");
	/* 0 would leave the choice to the kernel. */
	marks->sequence |= 1;
	marks->syn_family = syn_family;
	return 0;
}

int captures_mark_syn(struct captures *captures, uint8_t family, struct error *err)
{
	return draw(&captures->marks, family, err);
}

uint8_t *captures_mark(struct captures *captures, uint32_t size, uint32_t segs, size_t *len,
		       struct error *err)
{
	struct marks *marks = &captures->marks;
	uint8_t *payload;

	if (draw(marks, 0, err))
		return NULL;
	marks->size = size;
	marks->segs = segs;
	/* The kernel refuses every length from 64 KiB upward alike. */
	*len = MIN((size_t)marks->size * marks->segs, (size_t)UINT16_MAX + 1);
	payload = xcalloc(*len, 1);
	for (size_t i = 0; i < *len; i++) {
		const size_t at = i % marks->size;

		payload[i] = at < sizeof(marks->head) ? marks->head[at]
						      : marks->fill[at % sizeof(marks->fill)];
	}
	return payload;
}

/* The filling as a number in network order, read from its byte @phase on. */
static uint32_t fill_word(const struct marks *marks, unsigned int phase)
{
	uint32_t word = 0;

	for (size_t i = 0; i < sizeof(marks->fill); i++)
		word = word << 8 | marks->fill[(phase + i) % sizeof(marks->fill)];
	return word;
}

#define LOAD_ANCILLARY(what) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, SKF_AD_OFF + (what))
#define DROP BPF_STMT(BPF_RET | BPF_K, 0)
#define DROP_UNLESS(value) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (value), 1, 0), DROP
#define KEEP BPF_STMT(BPF_RET | BPF_K, UINT32_MAX)
/* A frame that is shorter than that is dropped. */
#define LOAD_FROM_END(back)                                                               \
	BPF_STMT(BPF_LD | BPF_W | BPF_LEN, 0), BPF_STMT(BPF_ALU | BPF_SUB | BPF_K, back), \
		BPF_STMT(BPF_MISC | BPF_TAX, 0), BPF_STMT(BPF_LD | BPF_W | BPF_IND, 0)
#define KEEP_IF_FILL(marks, back)                                                            \
	LOAD_FROM_END(back), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, fill_word(marks, 0), 3, 0), \
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, fill_word(marks, 1), 2, 0),              \
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, fill_word(marks, 2), 1, 0),              \
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, fill_word(marks, 3), 0, 1), KEEP

struct filter {
	struct sock_filter code[FILTER_MAX];
	unsigned short len;
};

#define APPEND(filter, ...)                                                 \
	do {                                                                \
		const struct sock_filter more[] = { __VA_ARGS__ };          \
                                                                            \
		memcpy((filter)->code + (filter)->len, more, sizeof(more)); \
		(filter)->len += ARRAY_SIZE(more);                          \
	} while (0)

static void keep_only_marked(struct filter *filter, const struct marks *marks)
{
	/* Either of the last two words will do, since netem may have damaged one. */
	if (!marks->syn_family)
		APPEND(filter, KEEP_IF_FILL(marks, 4), KEEP_IF_FILL(marks, 8));
	for (uint32_t len = sizeof(struct tcphdr); marks->syn_family && len <= TCP_HEADER_MAX;
	     len += 4)
		APPEND(filter, LOAD_FROM_END(len - (uint32_t)offsetof(struct tcphdr, seq)),
		       BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, marks->sequence, 0, 1), KEEP);
	APPEND(filter, DROP);
}

/* It adds the test of the marks to @filter. */
static int attach(int fd, struct filter *filter, const struct marks *marks)
{
	struct sock_fprog program = { .filter = filter->code };

	keep_only_marked(filter, marks);
	program.len = filter->len;
	if (setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, &program, sizeof(program)))
		return -1;
	return udp_set_option(fd, SOL_SOCKET, SO_TIMESTAMPNS, 1);
}

static int open_socket(struct captures *captures, struct capture capture, int type, int protocol)
{
	const int fd = socket(capture.family, type | SOCK_CLOEXEC | SOCK_NONBLOCK, protocol);

	if (fd < 0)
		return -1;
	vec_push(&captures->all, capture);
	vec_push(&captures->fds, (struct pollfd){ .fd = fd, .events = POLLIN });
	return fd;
}

static int refusal(struct error *err, const char *what)
{
	if (errno == EPERM)
		return fail(err, STATUS_DENIED, "that needs root, or CAP_NET_RAW");
	return fail_errno(err, errno, "the %s socket was refused", what);
}

static int start_packet_socket(int fd, const struct marks *marks, struct share share)
{
	const struct sockaddr_ll all = { .sll_family = AF_PACKET,
					 .sll_protocol = htons(ETH_P_ALL) };
	struct filter filter = { .len = 0 };

	APPEND(&filter, LOAD_ANCILLARY(SKF_AD_PKTTYPE), DROP_UNLESS(PACKET_OUTGOING),
	       LOAD_ANCILLARY(SKF_AD_IFINDEX), BPF_STMT(BPF_ALU | BPF_MOD | BPF_K, share.count),
	       DROP_UNLESS(share.index));
	if (attach(fd, &filter, marks))
		return -1;
	return bind(fd, (const struct sockaddr *)&all, sizeof(all));
}

static int add_raw_socket(struct captures *captures, struct capture capture, int level, int option)
{
	const int fd = open_socket(captures, capture, SOCK_RAW,
				   captures->marks.syn_family ? IPPROTO_TCP : IPPROTO_UDP);

	if (fd < 0)
		return errno == EAFNOSUPPORT ? 0 : -1;
	if (attach(fd, &(struct filter){ .len = 0 }, &captures->marks))
		return -1;
	udp_grow_receive_buffer(fd, BUFFER_BYTES);
	/* It had no filter at first. */
	for (int i = 0; i < READS_MAX && recv(fd, NULL, 0, 0) >= 0; i++)
		;
	return udp_set_option(fd, level, option, 1);
}

int captures_watch(struct captures *captures, struct netns *ns, bool expected, struct error *err)
{
	for (struct share share = { 0, 1 }; share.index < share.count; share.index++) {
		/* With no protocol, it receives nothing until it has its filter and is bound. */
		const int fd =
			open_socket(captures, (struct capture){ ns, AF_PACKET }, SOCK_DGRAM, 0);

		if (fd < 0)
			return refusal(err, "packet");
		if (udp_grow_receive_buffer(fd, BUFFER_BYTES) < BUFFER_BYTES && expected)
			share.count = SHARES_MAX;
		if (start_packet_socket(fd, &captures->marks, share))
			return refusal(err, "packet");
	}
	if (add_raw_socket(captures, (struct capture){ ns, AF_INET }, SOL_IP, IP_PKTINFO))
		return refusal(err, "raw");
	if (add_raw_socket(captures, (struct capture){ ns, AF_INET6 }, SOL_IPV6, IPV6_RECVPKTINFO))
		return refusal(err, "raw");
	return 0;
}

struct message {
	uint8_t start[HEADERS_MAX];
	size_t len;
	struct sockaddr_ll from;
	uint32_t arrival;  /* the ifindex, on a raw socket */
	struct address to; /* on one for IPv6, which omits the IP header */
	struct timespec time;
	bool has_control;
};

static void read_control(struct message *message, struct cmsghdr *header)
{
	struct in6_pktinfo info6;
	struct in_pktinfo info;

	message->has_control = true;
	if (header->cmsg_level == SOL_SOCKET && header->cmsg_type == SCM_TIMESTAMPNS) {
		memcpy(&message->time, CMSG_DATA(header), sizeof(message->time));
	} else if (header->cmsg_level == SOL_IP && header->cmsg_type == IP_PKTINFO) {
		memcpy(&info, CMSG_DATA(header), sizeof(info));
		message->arrival = (uint32_t)info.ipi_ifindex;
	} else if (header->cmsg_level == SOL_IPV6 && header->cmsg_type == IPV6_PKTINFO) {
		memcpy(&info6, CMSG_DATA(header), sizeof(info6));
		message->arrival = info6.ipi6_ifindex;
		message->to = address_from_bytes(&info6.ipi6_addr, sizeof(info6.ipi6_addr));
	}
}

static bool receive(int fd, struct message *message)
{
	_Alignas(struct cmsghdr) char control[256];
	struct iovec iov = { message->start, sizeof(message->start) };
	struct msghdr msg = {
		.msg_name = &message->from,
		.msg_namelen = sizeof(message->from),
		.msg_iov = &iov,
		.msg_iovlen = 1,
		.msg_control = control,
		.msg_controllen = sizeof(control),
	};
	ssize_t len;

	*message = (struct message){ 0 };
	len = recvmsg(fd, &msg, MSG_TRUNC | MSG_DONTWAIT);
	if (len < 0)
		return false;
	message->len = (size_t)len;
	for (struct cmsghdr *each = CMSG_FIRSTHDR(&msg); each; each = CMSG_NXTHDR(&msg, each))
		read_control(message, each);
	return true;
}

/* Unlike SO_TIMESTAMPNS, this option does not make up a time for a packet that has none. */
static bool await_stamped_datagram(int fd)
{
	const int flags = SOF_TIMESTAMPING_RX_SOFTWARE | SOF_TIMESTAMPING_SOFTWARE;
	struct endpoint self = { .in = { .sin_family = AF_INET } };
	socklen_t len = sizeof(self.in);
	struct message message;

	self.in.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	if (bind(fd, &self.sa, len) || getsockname(fd, &self.sa, &len) ||
	    udp_set_option(fd, SOL_SOCKET, SO_TIMESTAMPING, flags))
		return false;
	for (int i = 0; i < TIMESTAMP_TRIES; i++) {
		if (sendto(fd, "", 1, MSG_DONTROUTE, &self.sa, len) < 0)
			return false;
		if (receive(fd, &message) && message.has_control)
			return true;
		usleep(1000);
	}
	return false;
}

void captures_await_timestamps(void)
{
	AUTO_CLOSE int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	if (fd < 0 || !await_stamped_datagram(fd))
		usleep(TIMESTAMP_BLIND_WAIT_US);
}

static bool is_icmp_error(const uint8_t *at, size_t room)
{
	struct iphdr ip;
	uint8_t type;

	if (room < sizeof(ip) + ICMP_MINLEN + sizeof(ip))
		return false;
	memcpy(&ip, at, sizeof(ip));
	type = at[sizeof(ip)];
	return ip.version == 4 && ip.ihl == sizeof(ip) / 4 && ip.protocol == IPPROTO_ICMP &&
	       ntohs(ip.tot_len) <= ICMP_ERROR_MAX && type <= NR_ICMP_TYPES && !ICMP_INFOTYPE(type);
}

static bool is_icmp6_error(const uint8_t *at, size_t room)
{
	struct ip6_hdr ip;
	uint8_t type;

	if (room < sizeof(ip) + sizeof(struct icmp6_hdr) + sizeof(ip))
		return false;
	memcpy(&ip, at, sizeof(ip));
	type = at[sizeof(ip)];
	return ip.ip6_vfc >> 4 == 6 && ip.ip6_nxt == IPPROTO_ICMPV6 &&
	       ntohs(ip.ip6_plen) > sizeof(ip) && ntohs(ip.ip6_plen) <= ICMP6_ERROR_MAX &&
	       ((type >= ICMP6_DST_UNREACH && type <= ICMP6_PARAM_PROB) || type == ND_REDIRECT);
}

/* The error may travel in a tunnel of any kind, so its header may be anywhere. */
static bool has_error_header(const uint8_t *headers, size_t len)
{
	for (size_t at = 0; at < len; at++)
		if (is_icmp_error(headers + at, len - at) || is_icmp6_error(headers + at, len - at))
			return true;
	return false;
}

static bool is_ipv4(const uint8_t *header)
{
	return header[0] >> 4 == 4;
}

static bool is_fragment(const uint8_t *header)
{
	uint16_t offset;

	memcpy(&offset, header + offsetof(struct iphdr, frag_off), sizeof(offset));
	if (is_ipv4(header))
		return ntohs(offset) & (IP_MF | IP_OFFMASK);
	return header[0] >> 4 == 6 && header[offsetof(struct ip6_hdr, ip6_nxt)] == IPPROTO_FRAGMENT;
}

/* The most that a datagram has outside any tunnel.  An IPv6 raw socket omits the IP header. */
static size_t plain_headers(const struct capture *capture, const uint8_t *header)
{
	if (capture->family == AF_INET6)
		return sizeof(struct udphdr);
	return is_ipv4(header) ? udp_overhead(AF_INET)
			       : udp_overhead(AF_INET6) + sizeof(struct ip6_frag);
}

static bool read_datagram(const struct marks *marks, const struct capture *capture,
			  const struct message *message, struct sighting *frame)
{
	const size_t kept = MIN(message->len, sizeof(message->start));
	const uint8_t *head = memmem(message->start, kept, marks->head, sizeof(marks->head));

	frame->fragmented = !frame->is_delivery && is_fragment(message->start);
	/* No segment begins in a later fragment. */
	if (head) {
		frame->headers = (uint32_t)(head - message->start);
		frame->segments = (uint32_t)howmany(message->len - frame->headers, marks->size);
	}
	frame->wrapped = frame->headers > plain_headers(capture, message->start);
	frame->whole = frame->segments >= marks->segs && !frame->fragmented;
	frame->pieces = !frame->whole;
	/* An ICMP error only quotes our packet. */
	return !has_error_header(message->start, head ? frame->headers : kept);
}

struct ip_header {
	struct address to;
	uint8_t protocol, ttl;
	size_t len;
};

/* There must be room for one of IPv6 at @at.  Anything but IP gives no address. */
static struct ip_header read_ip(const uint8_t *at)
{
	struct ip6_hdr ip6;
	struct iphdr ip;

	memcpy(&ip, at, sizeof(ip));
	memcpy(&ip6, at, sizeof(ip6));
	if (is_ipv4(at))
		return (struct ip_header){ address_from_bytes(&ip.daddr, sizeof(ip.daddr)),
					   ip.protocol, ip.ttl, (size_t)ip.ihl * 4 };
	if (ip.version == 6)
		return (struct ip_header){ address_from_bytes(&ip6.ip6_dst, sizeof(ip6.ip6_dst)),
					   ip6.ip6_nxt, ip6.ip6_hlim, sizeof(ip6) };
	return (struct ip_header){ .len = 0 };
}

/* Our SYN's header, if @message ends in that; otherwise NULL. */
static const uint8_t *find_syn(const struct marks *marks, const struct message *message,
			       struct tcphdr *tcp)
{
	for (size_t len = sizeof(*tcp); len <= MIN(message->len, TCP_HEADER_MAX); len += 4) {
		const uint8_t *at = message->start + message->len - len;

		memcpy(tcp, at, sizeof(*tcp));
		if (ntohl(tcp->seq) == marks->sequence && tcp->doff == len / 4 && tcp->syn &&
		    !tcp->ack)
			return at;
	}
	return NULL;
}

static bool read_syn(const struct marks *marks, const struct capture *capture,
		     const struct message *message, struct sighting *frame)
{
	const size_t ip_len = marks->syn_family == AF_INET ? IPV4_HEADER : IPV6_HEADER;
	const struct ip_header outer = read_ip(message->start);
	struct ip_header inner;
	const uint8_t *syn;
	struct udphdr udp;
	struct tcphdr tcp;

	if (message->len > sizeof(message->start) || !(syn = find_syn(marks, message, &tcp)))
		return false;
	frame->segments = frame->whole = 1;
	frame->port = ntohs(tcp.dest);
	frame->to = message->to;
	if (capture->family == AF_INET6)
		return true;
	if ((size_t)(syn - message->start) < ip_len)
		return false;
	inner = read_ip(syn - ip_len);
	frame->headers = (uint32_t)(syn - ip_len - message->start);
	frame->wrapped = frame->headers;
	frame->to = inner.to;
	frame->ttl = outer.ttl;
	memcpy(&udp, message->start + outer.len, sizeof(udp));
	if (frame->wrapped)
		frame->outer = (struct route_encap){
			true, outer.to, .checksum = outer.protocol == IPPROTO_UDP && udp.check
		};
	return inner.protocol == IPPROTO_TCP && inner.len == ip_len &&
	       !has_error_header(message->start, frame->headers + ip_len);
}

static void count(const struct marks *marks, const struct capture *capture,
		  const struct message *message, struct sightings *sightings)
{
	const bool sent = capture->family == AF_PACKET;
	struct sighting frame = {
		.netns = capture->netns,
		.ifindex = sent ? (uint32_t)message->from.sll_ifindex : message->arrival,
		.is_delivery = !sent,
		.first_ns = message->time.tv_sec * INT64_C(1000000000) + message->time.tv_nsec,
	};

	if ((marks->syn_family ? read_syn : read_datagram)(marks, capture, message, &frame))
		sightings_add(sightings, &frame);
}

static bool has_overflowed(int fd)
{
	struct tpacket_stats stats = { 0 };
	socklen_t len = sizeof(stats);

	return !getsockopt(fd, SOL_PACKET, PACKET_STATISTICS, &stats, &len) && stats.tp_drops;
}

bool captures_read(struct captures *captures, int ms, struct probe *probe)
{
	struct message message;

	if (descriptors_poll(captures->fds.at, captures->fds.len, ms) <= 0)
		return false;
	for (size_t i = 0; i < captures->fds.len; i++) {
		const struct capture *capture = &captures->all.at[i];
		const int fd = captures->fds.at[i].fd;

		if (!captures->fds.at[i].revents)
			continue;
		for (int reads = 0; reads < READS_MAX && receive(fd, &message); reads++)
			count(&captures->marks, capture, &message, &probe->sightings);
		probe->overflowed |= capture->family == AF_PACKET && has_overflowed(fd);
	}
	return true;
}

struct closing {
	const struct captures *captures;
	size_t next;
};

static void *close_rest(void *context)
{
	struct closing *closing = context;
	size_t i;

	while ((i = __atomic_fetch_add(&closing->next, 1, __ATOMIC_RELAXED)) <
	       closing->captures->fds.len)
		close(closing->captures->fds.at[i].fd);
	return NULL;
}

/* packet_release() waits for an RCU grace period.  Threads that wait together share one. */
void captures_close(struct captures *captures)
{
	struct closing closing = { .captures = captures };
	pthread_t threads[CLOSERS_MAX];
	size_t waits = 0, started = 0;
	pthread_attr_t attr;

	vec_for_each(capture, &captures->all)
		waits += capture->family == AF_PACKET;
	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, CLOSER_STACK_BYTES);
	while (started + 1 < MIN(waits, CLOSERS_MAX) &&
	       !pthread_create(&threads[started], &attr, close_rest, &closing))
		started++;
	pthread_attr_destroy(&attr);
	close_rest(&closing);
	while (started)
		pthread_join(threads[--started], NULL);
	vec_free(&captures->all);
	vec_free(&captures->fds);
}
