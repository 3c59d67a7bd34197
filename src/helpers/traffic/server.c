// SPDX-License-Identifier: GPL-2.0-or-later
#include "helpers/traffic/server.h"

#include <errno.h>
#include <linux/sock_diag.h>
#include <netinet/tcp.h>
#include <netinet/udp.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/param.h>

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
	/* TCP clients served at once.  One more displaces the one stalled for longest. */
	MAX_CLIENTS = 64,
	STALL_MS = 30000,
	REVIEW_MS = 1000,
	CALLS_PER_TURN = 16,
	/* With port 0, the port that is free for UDP may be taken for TCP. */
	PORT_ATTEMPTS = 16,
};

/* What one UDP sender has sent. */
struct run {
	uint64_t id;
	uint64_t last_query; /* on the server's count of queries; 0 in an unused entry */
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

struct server {
	int udp_fd, tcp_fd;
	int stop_fd; /* readable once the threads are to end */
	pthread_t udp_thread, tcp_thread;
	double udp_seconds, tcp_seconds; /* of CPU, once they have ended */
	int errnum;			 /* why UDP gave up */
	struct server_totals totals;

	int capacity;
	uint64_t queries;
	struct run runs[MAX_RUNS], *recent;
	struct mmsghdr messages[BATCH];
	struct slot slots[BATCH];
	uint8_t echo[WIRE_BURST_BYTES];
};

/* UDP */

static void reset_message(struct server *server, int i)
{
	struct slot *slot = &server->slots[i];

	slot->iov = (struct iovec){ slot->payload, sizeof(slot->payload) };
	server->messages[i].msg_hdr = (struct msghdr){
		.msg_name = &slot->source,
		.msg_namelen = sizeof(slot->source),
		.msg_iov = &slot->iov,
		.msg_iovlen = 1,
		.msg_control = &slot->control,
		.msg_controllen = sizeof(slot->control),
	};
}

static struct run *find_run(struct server *server, uint64_t id)
{
	if (server->recent->id == id)
		return server->recent;
	for (struct run *run = server->runs; run < server->runs + MAX_RUNS; run++)
		if (run->id == id)
			return server->recent = run;
	return NULL;
}

static struct run *start_run(struct server *server, uint64_t id)
{
	struct run *oldest = server->runs;

	for (struct run *run = server->runs; run < server->runs + MAX_RUNS; run++)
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

static void echo(struct server *server, const struct msghdr *reply, const struct run *run)
{
	const uint64_t bytes = MIN(run->report.bytes - run->bytes_at_query, sizeof(server->echo));
	const uint32_t count = bytes ? (uint32_t)MIN(bytes / run->size, WIRE_BURST_SEGS) : 0;

	wire_put_burst(server->echo, run->size, count, run->id);
	udp_send_burst(server->udp_fd, reply, server->echo, run->size, count, true);
}

static void answer(struct server *server, struct msghdr *msg, const uint8_t *query, uint64_t id,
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
	struct run *run = find_run(server, id);

	if (!run)
		run = start_run(server, id);
	run->last_query = ++server->queries;
	run->report.mark = wire_get_report(query).mark;
	run->report.capacity = server->capacity;
	wire_put_report(datagram, WIRE_REPLY, id, &run->report);
	reply_from_destination(&reply, msg);
	if (kind == WIRE_ECHO)
		echo(server, &reply, run);
	run->bytes_at_query = run->report.bytes;
	/* If it cannot go, the sender asks again. */
	sendmsg(server->udp_fd, &reply, MSG_DONTWAIT);
}

static void take_message(struct server *server, struct msghdr *msg, size_t len)
{
	struct udp_totals *totals = endpoint_is_loopback(msg->msg_name) ? &server->totals.local
									: &server->totals.network;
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
			if ((run = find_run(server, id))) {
				run->report.bytes += part;
				run->report.reads += first;
				run->size = (uint16_t)part;
			}
			first = false;
			break;
		case WIRE_DAMAGED:
			totals->damaged++;
			if ((run = find_run(server, id)))
				run->report.damaged++;
			break;
		case WIRE_QUERY:
		case WIRE_ECHO:
			totals->queries++;
			answer(server, msg, datagram, id, kind);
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

static void *serve_udp(void *context)
{
	struct server *server = context;
	struct pollfd fds[] = { { server->udp_fd, POLLIN, 0 }, { server->stop_fd, POLLIN, 0 } };

	while (!fds[1].revents) {
		descriptors_poll(fds, ARRAY_SIZE(fds), INT32_MAX);
		for (int batch = 0, count = BATCH; batch < BATCHES_PER_POLL && count == BATCH;
		     batch++) {
			count = recvmmsg(server->udp_fd, server->messages, BATCH, MSG_DONTWAIT,
					 NULL);
			if (count < 0 && errno != EAGAIN && errno != EINTR) {
				server->errnum = errno;
				eventfd_write(server->stop_fd, 1);
			}
			for (int i = 0; i < count; i++) {
				take_message(server, &server->messages[i].msg_hdr,
					     server->messages[i].msg_len);
				reset_message(server, i);
			}
		}
	}
	server->udp_seconds = seconds_on(CLOCK_THREAD_CPUTIME_ID);
	return NULL;
}

/* TCP */

struct client {
	int fd;		   /* -1 in an unused entry */
	int64_t active_ms; /* 0 in an unused entry */
	uint8_t request[WIRE_REPORT_LEN];
	size_t request_len;
	uint64_t wanted, sent; /* the bytes to send back */
	uint64_t received, reads;
	bool damaged;
	bool has_finished; /* sending to us */
};

static void forget(struct client *client)
{
	descriptors_close(&client->fd);
	*client = (struct client){ .fd = -1 };
}

static void drop(struct client *client)
{
	if (client->fd >= 0)
		wire_reset_on_close(client->fd);
	forget(client);
}

static void admit(int listener, struct client *clients, struct tcp_totals *totals)
{
	struct client *oldest = clients;

	for (struct client *client = clients; client < clients + MAX_CLIENTS; client++)
		if (client->active_ms < oldest->active_ms)
			oldest = client;
	drop(oldest);
	oldest->fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
	if (oldest->fd >= 0) {
		oldest->active_ms = now_ms();
		totals->connections++;
	}
}

/* This and the next two return 1 after progress, 0 if they must wait, and -1 for a lost client. */
static int read_request(struct client *client)
{
	const ssize_t len = recv(client->fd, client->request + client->request_len,
				 sizeof(client->request) - client->request_len, 0);
	uint64_t run;

	if (len <= 0)
		return len && errno == EAGAIN ? 0 : -1;
	client->request_len += len;
	if (client->request_len < sizeof(client->request))
		return 1;
	if (wire_check(client->request, sizeof(client->request), &run) != WIRE_QUERY)
		return -1;
	client->wanted = wire_get_report(client->request).bytes;
	return 1;
}

static int read_data(struct client *client, struct tcp_totals *totals)
{
	const bool was_damaged = client->damaged;
	const ssize_t len = wire_read(client->fd, client->received, UINT64_MAX, &client->damaged);

	if (len < 0)
		return errno == EAGAIN ? 0 : -1;
	client->has_finished = !len;
	client->received += len;
	client->reads += len > 0;
	totals->received_bytes += client->damaged ? 0 : len;
	totals->damaged += client->damaged && !was_damaged;
	return 1;
}

static int write_data(struct client *client, struct tcp_totals *totals)
{
	const ssize_t len = wire_write(client->fd, client->sent, client->wanted - client->sent, 1);

	if (len < 0)
		return errno == EAGAIN ? 0 : -1;
	client->sent += len;
	totals->sent_bytes += len;
	return 1;
}

/* The client has read all that we sent, so there is room for this. */
static void send_report(const struct client *client)
{
	const struct wire_report report = {
		.mark = wire_resent_bytes(client->fd),
		.bytes = client->received,
		.damaged = client->damaged,
		.reads = client->reads,
	};
	uint8_t reply[WIRE_REPORT_LEN];

	wire_put_report(reply, WIRE_REPLY, 0, &report);
	send(client->fd, reply, sizeof(reply), MSG_NOSIGNAL);
}

static void take_turn(struct client *client, struct tcp_totals *totals)
{
	int progress = 1;

	for (int i = 0; i < CALLS_PER_TURN && progress > 0 && !client->has_finished; i++) {
		if (client->request_len < sizeof(client->request))
			progress = read_request(client);
		else if (client->sent < client->wanted)
			progress = write_data(client, totals);
		else
			progress = read_data(client, totals);
	}
	client->active_ms = now_ms();
	if (progress < 0) {
		drop(client);
	} else if (client->has_finished) {
		send_report(client);
		forget(client);
	}
}

static void *serve_tcp(void *context)
{
	struct server *server = context;
	struct tcp_totals *totals = &server->totals.tcp;
	struct pollfd fds[2 + MAX_CLIENTS] = { { server->stop_fd, POLLIN, 0 },
					       { server->tcp_fd, POLLIN, 0 } };
	struct client clients[MAX_CLIENTS];

	for (int i = 0; i < MAX_CLIENTS; i++)
		clients[i] = (struct client){ .fd = -1 };
	while (!fds[0].revents) {
		bool any = false;

		for (int i = 0; i < MAX_CLIENTS; i++) {
			const bool writes = clients[i].sent < clients[i].wanted;

			fds[2 + i] = (struct pollfd){ clients[i].fd, writes ? POLLOUT : POLLIN, 0 };
			any |= clients[i].fd >= 0;
		}
		descriptors_poll(fds, ARRAY_SIZE(fds), any ? REVIEW_MS : INT32_MAX);

		const int64_t now = now_ms();

		for (int i = 0; i < MAX_CLIENTS; i++) {
			if (fds[2 + i].revents)
				take_turn(&clients[i], totals);
			else if (clients[i].fd >= 0 && now - clients[i].active_ms > STALL_MS)
				drop(&clients[i]);
		}
		if (fds[1].revents)
			admit(server->tcp_fd, clients, totals);
	}
	for (int i = 0; i < MAX_CLIENTS; i++)
		drop(&clients[i]);
	server->tcp_seconds = seconds_on(CLOCK_THREAD_CPUTIME_ID);
	return NULL;
}

/* The sockets and the threads */

static int bind_socket(int fd, const struct endpoint *at, bool loopback_only, struct error *err)
{
	if (at->sa.sa_family == AF_INET6 && udp_set_option(fd, SOL_IPV6, IPV6_V6ONLY, 0))
		return fail_errno(err, errno, "cannot set up the socket");
	if (loopback_only && udp_set_option(fd, SOL_SOCKET, SO_BINDTOIFINDEX, LOOPBACK_IFINDEX))
		return fail_errno(err, errno, "cannot bind to the loopback device");
	if (!bind(fd, &at->sa, endpoint_len(at)))
		return 0;

	const int errnum = errno;

	return fail_errno(err, errnum, "cannot listen on %s port %u%s",
			  loopback_only ? "loopback" : endpoint_address(at).text, endpoint_port(at),
			  errnum == EADDRNOTAVAIL ? ", as no device here has that address" : "");
}

static int listen_udp(struct server *server, const struct server_config *config,
		      const struct endpoint *at, struct error *err)
{
	const int fd = server->udp_fd = udp_socket(at->sa.sa_family, err);

	if (fd < 0)
		return -1;
	if (at->sa.sa_family == AF_INET ? udp_set_option(fd, SOL_IP, IP_PKTINFO, 1)
					: udp_set_option(fd, SOL_IPV6, IPV6_RECVPKTINFO, 1))
		return fail_errno(err, errno, "cannot set up the socket");
	if (config->gro && udp_set_option(fd, SOL_UDP, UDP_GRO, 1))
		return fail_errno(err, errno, "cannot turn on UDP_GRO");
	server->capacity = udp_grow_receive_buffer(fd, SOCKET_BUFFER);
	/* Echoes for a client that has vanished wait in it, and must leave room for others. */
	udp_set_option(fd, SOL_SOCKET, SO_SNDBUF, SOCKET_BUFFER);
	return bind_socket(fd, at, config->loopback_only, err);
}

static int listen_tcp(struct server *server, const struct server_config *config, struct endpoint at,
		      struct error *err)
{
	const int fd = server->tcp_fd =
		socket(at.sa.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	socklen_t len = sizeof(at);

	if (fd < 0)
		return fail_errno(err, errno, "cannot open a TCP socket");
	/* Connections inherit TCP_NODELAY. */
	udp_set_option(fd, SOL_TCP, TCP_NODELAY, 1);
	udp_set_option(fd, SOL_SOCKET, SO_REUSEADDR, 1);
	getsockname(server->udp_fd, &at.sa, &len);
	if (bind_socket(fd, &at, config->loopback_only, err))
		return fail_prefix(err, "TCP");
	return listen(fd, MAX_CLIENTS) ? fail_errno(err, errno, "cannot listen for TCP") : 0;
}

static const char *wildcard(void)
{
	AUTO_CLOSE int fd = socket(AF_INET6, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	return fd < 0 && errno == EAFNOSUPPORT ? "0.0.0.0" : "::";
}

struct server *server_open(const struct server_config *config, struct error *err)
{
	struct endpoint at;

	if (endpoint_parse(&at, config->address ?: wildcard(), config->port, err))
		return NULL;
	for (int attempt = 1;; attempt++) {
		struct server *server = xcalloc(1, sizeof(*server));

		server->tcp_fd = server->stop_fd = -1;
		server->recent = server->runs;
		for (int i = 0; i < BATCH; i++)
			reset_message(server, i);
		if (!listen_udp(server, config, &at, err) && !listen_tcp(server, config, at, err))
			return server;
		server_close(server);
		if (config->port || err->errnum != EADDRINUSE || attempt == PORT_ATTEMPTS)
			return NULL;
	}
}

uint16_t server_port(const struct server *server)
{
	struct endpoint local = { 0 };
	socklen_t len = sizeof(local);

	getsockname(server->udp_fd, &local.sa, &len);
	return endpoint_port(&local);
}

int server_start(struct server *server, struct error *err)
{
	int errnum;

	descriptors_close(&server->stop_fd);
	server->stop_fd = eventfd(0, EFD_CLOEXEC);
	errnum = server->stop_fd < 0 ? errno
				     : pthread_create(&server->udp_thread, NULL, serve_udp, server);
	if (!errnum && (errnum = pthread_create(&server->tcp_thread, NULL, serve_tcp, server))) {
		eventfd_write(server->stop_fd, 1);
		pthread_join(server->udp_thread, NULL);
	}
	return errnum ? fail_errno(err, errnum, "cannot start the receiver") : 0;
}

void server_wait(const struct server *server, int stop_fd, int64_t deadline)
{
	struct pollfd fds[] = { { server->stop_fd, POLLIN, 0 }, { stop_fd, POLLIN, 0 } };

	for (int64_t left; (left = deadline - now_ms()) > 0;)
		if (descriptors_poll(fds, ARRAY_SIZE(fds), (int)MIN(left, INT32_MAX)))
			break;
}

int server_stop(struct server *server, struct server_totals *totals, struct error *err)
{
	uint32_t info[SK_MEMINFO_VARS] = { 0 };
	socklen_t len = sizeof(info);

	eventfd_write(server->stop_fd, 1);
	pthread_join(server->udp_thread, NULL);
	pthread_join(server->tcp_thread, NULL);
	getsockopt(server->udp_fd, SOL_SOCKET, SO_MEMINFO, info, &len);
	*totals = server->totals;
	totals->dropped = info[SK_MEMINFO_DROPS];
	totals->cpu_seconds = server->udp_seconds + server->tcp_seconds;
	return server->errnum ? fail_errno(err, server->errnum, "cannot receive") : 0;
}

void server_close(struct server *server)
{
	if (!server)
		return;
	descriptors_close(&server->udp_fd);
	descriptors_close(&server->tcp_fd);
	descriptors_close(&server->stop_fd);
	free(server);
}
