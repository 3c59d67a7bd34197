// SPDX-License-Identifier: GPL-2.0-or-later
#include "helpers/traffic/receiver.h"

#include <errno.h>
#include <linux/sock_diag.h>
#include <netinet/udp.h>
#include <poll.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "helpers/traffic/wire.h"

enum {
	BATCH = 32,
	/* The odd cache line keeps the slots' first bytes out of one cache set. */
	SLOT_LEN = (1 << 16) + 64,
	SOCKET_BUFFER = 2 << 20,
	/* Senders served at once.  One more displaces the one silent for longest. */
	MAX_RUNS = 64,
	/* A flood must not keep us from seeing that it is time to stop. */
	BATCHES_PER_POLL = 64,
};

struct run {
	uint64_t id;
	uint64_t last_query; /* on the receiver's count of queries; 0 in an unused entry */
	struct wire_report report;
	uint64_t bytes_at_query; /* those of @report, when it was last sent */
	uint16_t size;		 /* of the latest datagram */
};

struct control {
	_Alignas(struct cmsghdr) char bytes[CMSG_SPACE(sizeof(int)) +
					    CMSG_SPACE(sizeof(struct in6_pktinfo))];
};

struct slot {
	struct endpoint source;
	struct iovec iov;
	struct control control;
	_Alignas(16) uint8_t payload[SLOT_LEN];
};

struct receiver {
	int fd;
	int capacity;
	struct receiver_totals totals[ORIGINS];
	uint64_t queries;
	struct run runs[MAX_RUNS], *recent;
	struct mmsghdr messages[BATCH];
	struct slot slots[BATCH];
	uint8_t echo[WIRE_BURST_BYTES];
};

struct endpoint receiver_wildcard(uint16_t port)
{
	AUTO_CLOSE int fd = socket(AF_INET6, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	if (fd < 0 && errno == EAFNOSUPPORT)
		return (struct endpoint){ .in = { .sin_family = AF_INET,
						  .sin_port = htons(port) } };
	return (struct endpoint){ .in6 = { .sin6_family = AF_INET6, .sin6_port = htons(port) } };
}

int receiver_bind(int fd, const struct receiver_config *config, struct error *err)
{
	const struct endpoint *listen = &config->listen;

	if (listen->sa.sa_family == AF_INET6 && udp_set_option(fd, SOL_IPV6, IPV6_V6ONLY, 0))
		return fail_errno(err, errno, "cannot set up the socket");
	if (config->loopback_only &&
	    udp_set_option(fd, SOL_SOCKET, SO_BINDTOIFINDEX, LOOPBACK_IFINDEX))
		return fail_errno(err, errno, "cannot bind to the loopback device");
	if (!bind(fd, &listen->sa, endpoint_len(listen)))
		return 0;

	const int errnum = errno;

	return fail_errno(err, errnum, "cannot listen on %s port %u%s",
			  config->loopback_only ? "loopback" : endpoint_address(listen).text,
			  endpoint_port(listen),
			  errnum == EADDRNOTAVAIL ? ", as no device here has that address" : "");
}

static int configure(struct receiver *receiver, const struct receiver_config *config,
		     struct error *err)
{
	const int fd = receiver->fd;

	if (config->listen.sa.sa_family == AF_INET
		    ? udp_set_option(fd, SOL_IP, IP_PKTINFO, 1)
		    : udp_set_option(fd, SOL_IPV6, IPV6_RECVPKTINFO, 1))
		return fail_errno(err, errno, "cannot set up the socket");
	if (config->gro && udp_set_option(fd, SOL_UDP, UDP_GRO, 1))
		return fail_errno(err, errno, "cannot turn on UDP_GRO");
	receiver->capacity = udp_grow_receive_buffer(fd, SOCKET_BUFFER);
	/* Echoes for a client that has vanished wait in it, and must leave room for others. */
	udp_set_option(fd, SOL_SOCKET, SO_SNDBUF, SOCKET_BUFFER);
	return receiver_bind(fd, config, err);
}

static void reset_message(struct receiver *receiver, int i)
{
	struct slot *slot = &receiver->slots[i];

	slot->iov = (struct iovec){ slot->payload, sizeof(slot->payload) };
	receiver->messages[i].msg_hdr = (struct msghdr){
		.msg_name = &slot->source,
		.msg_namelen = sizeof(slot->source),
		.msg_iov = &slot->iov,
		.msg_iovlen = 1,
		.msg_control = &slot->control,
		.msg_controllen = sizeof(slot->control),
	};
}

struct receiver *receiver_open(const struct receiver_config *config, struct error *err)
{
	struct receiver *receiver = xcalloc(1, sizeof(*receiver));

	receiver->recent = receiver->runs;
	for (int i = 0; i < BATCH; i++)
		reset_message(receiver, i);
	receiver->fd = udp_socket(config->listen.sa.sa_family, err);
	if (receiver->fd < 0 || configure(receiver, config, err)) {
		receiver_close(receiver);
		return NULL;
	}
	return receiver;
}

static struct run *find_run(struct receiver *receiver, uint64_t id)
{
	if (receiver->recent->id == id)
		return receiver->recent;
	for (struct run *run = receiver->runs; run < receiver->runs + MAX_RUNS; run++)
		if (run->id == id)
			return receiver->recent = run;
	return NULL;
}

static struct run *start_run(struct receiver *receiver, uint64_t id)
{
	struct run *oldest = receiver->runs;

	for (struct run *run = receiver->runs; run < receiver->runs + MAX_RUNS; run++)
		if (run->last_query < oldest->last_query)
			oldest = run;
	*oldest = (struct run){ .id = id };
	return oldest;
}

/* A connected sender hears only the address that it wrote to.  Routing picks the device. */
static void reply_from_destination(struct msghdr *reply, struct msghdr *query)
{
	struct cmsghdr *info = udp_find_control(query, SOL_IPV6, IPV6_PKTINFO);

	if (info)
		((struct in6_pktinfo *)CMSG_DATA(info))->ipi6_ifindex = 0;
	else if ((info = udp_find_control(query, SOL_IP, IP_PKTINFO)))
		((struct in_pktinfo *)CMSG_DATA(info))->ipi_ifindex = 0;
	reply->msg_control = info;
	reply->msg_controllen = info ? info->cmsg_len : 0;
}

static void echo(struct receiver *receiver, const struct msghdr *reply, const struct run *run)
{
	const uint64_t bytes = MIN(run->report.bytes - run->bytes_at_query, sizeof(receiver->echo));
	const uint32_t count = bytes ? (uint32_t)MIN(bytes / run->size, WIRE_BURST_SEGS) : 0;

	wire_put_burst(receiver->echo, run->size, count, run->id);
	udp_send_burst(receiver->fd, reply, receiver->echo, run->size, count, true);
}

static void answer(struct receiver *receiver, struct msghdr *msg, const uint8_t *query, uint64_t id,
		   enum wire_kind kind)
{
	uint8_t datagram[WIRE_REPORT_LEN];
	struct iovec iov = { datagram, sizeof(datagram) };
	struct msghdr reply = {
		.msg_name = msg->msg_name,
		.msg_namelen = msg->msg_namelen,
		.msg_iov = &iov,
		.msg_iovlen = 1,
	};
	struct run *run = find_run(receiver, id);

	if (!run)
		run = start_run(receiver, id);
	run->last_query = ++receiver->queries;
	run->report.mark = wire_get_report(query).mark;
	run->report.capacity = receiver->capacity;
	wire_put_report(datagram, WIRE_REPLY, id, &run->report);
	reply_from_destination(&reply, msg);
	if (kind == WIRE_ECHO)
		echo(receiver, &reply, run);
	run->bytes_at_query = run->report.bytes;
	/* If it cannot go, the sender asks again. */
	sendmsg(receiver->fd, &reply, MSG_DONTWAIT);
}

static void take_message(struct receiver *receiver, struct msghdr *msg, size_t len)
{
	struct receiver_totals *totals =
		&receiver->totals[endpoint_is_loopback(msg->msg_name) ? ORIGIN_LOCAL
								      : ORIGIN_NETWORK];
	const uint8_t *datagram = msg->msg_iov->iov_base;
	const size_t segment = udp_merged_len(msg, len);
	bool first = true;

	do {
		size_t part = MIN(segment, len);
		struct run *run;
		uint64_t id;
		const enum wire_kind kind = wire_check(datagram, part, &id);

		switch (kind) {
		case WIRE_DATA:
			totals->datagrams++;
			totals->bytes += part;
			totals->reads += first;
			if ((run = find_run(receiver, id))) {
				run->report.bytes += part;
				run->report.reads += first;
				run->size = (uint16_t)part;
			}
			first = false;
			break;
		case WIRE_DAMAGED:
			totals->damaged++;
			if ((run = find_run(receiver, id)))
				run->report.damaged++;
			break;
		case WIRE_QUERY:
		case WIRE_ECHO:
			totals->queries++;
			answer(receiver, msg, datagram, id, kind);
			break;
		case WIRE_REPLY: /* to answer it would let two sinks keep each other busy */
		case WIRE_JUNK:
			totals->junk++;
			break;
		}
		datagram += part;
		len -= part;
	} while (len);
}

static int drain(struct receiver *receiver, struct error *err)
{
	for (int batch = 0, count = BATCH; batch < BATCHES_PER_POLL && count == BATCH; batch++) {
		count = recvmmsg(receiver->fd, receiver->messages, BATCH, MSG_DONTWAIT, NULL);
		if (count < 0 && errno != EAGAIN && errno != EINTR)
			return fail_errno(err, errno, "cannot receive");
		for (int i = 0; i < count; i++) {
			take_message(receiver, &receiver->messages[i].msg_hdr,
				     receiver->messages[i].msg_len);
			reset_message(receiver, i);
		}
	}
	return 0;
}

int receiver_serve(struct receiver *receiver, int stop_fd, int64_t deadline, struct error *err)
{
	struct pollfd fds[] = { { receiver->fd, POLLIN, 0 }, { stop_fd, POLLIN, 0 } };

	while (!fds[1].revents) {
		int64_t left = deadline - now_ms();

		if (left <= 0)
			break;
		if (poll(fds, ARRAY_SIZE(fds), left > INT32_MAX ? -1 : (int)left) < 0 &&
		    errno != EINTR)
			return fail_errno(err, errno, "cannot wait for datagrams");
		if (drain(receiver, err))
			return -1;
	}
	return 0;
}

uint16_t receiver_port(const struct receiver *receiver)
{
	struct endpoint local = { 0 };
	socklen_t len = sizeof(local);

	getsockname(receiver->fd, &local.sa, &len);
	return endpoint_port(&local);
}

struct receiver_totals receiver_totals(const struct receiver *receiver, enum origin origin)
{
	return receiver->totals[origin];
}

uint32_t receiver_drops(const struct receiver *receiver)
{
	uint32_t info[SK_MEMINFO_VARS] = { 0 };
	socklen_t len = sizeof(info);

	getsockopt(receiver->fd, SOL_SOCKET, SO_MEMINFO, info, &len);
	return info[SK_MEMINFO_DROPS];
}

void receiver_close(struct receiver *receiver)
{
	if (receiver)
		descriptors_close(&receiver->fd);
	free(receiver);
}
