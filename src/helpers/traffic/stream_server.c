// SPDX-License-Identifier: GPL-2.0-or-later
#include "helpers/traffic/stream_server.h"

#include <errno.h>
#include <netinet/tcp.h>

#include "base/clock.h"
#include "helpers/traffic/stream.h"
#include "helpers/traffic/wire.h"

enum {
	/* One more displaces the one that has been stalled for longest. */
	MAX_CLIENTS = 64,
	STALL_MS = 30000,
	REVIEW_MS = 1000,
	CALLS_PER_TURN = 16,
};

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

int stream_listen(const struct receiver_config *config, struct error *err)
{
	int fd = socket(config->listen.sa.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	if (fd < 0)
		return fail_errno(err, errno, "cannot open a TCP socket");
	/* Connections inherit TCP_NODELAY. */
	udp_set_option(fd, SOL_TCP, TCP_NODELAY, 1);
	udp_set_option(fd, SOL_SOCKET, SO_REUSEADDR, 1);
	if (receiver_bind(fd, config, err)) {
		descriptors_close(&fd);
	} else if (listen(fd, MAX_CLIENTS)) {
		error_set_errno(err, errno, "cannot listen for TCP");
		descriptors_close(&fd);
	}
	return fd;
}

static void forget(struct client *client)
{
	descriptors_close(&client->fd);
	*client = (struct client){ .fd = -1 };
}

static void drop(struct client *client)
{
	if (client->fd >= 0)
		stream_reset_on_close(client->fd);
	forget(client);
}

static void admit(int listener, struct client *clients, struct stream_totals *totals)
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

static int read_data(struct client *client, struct stream_totals *totals)
{
	const bool was_damaged = client->damaged;
	const ssize_t len = stream_read(client->fd, client->received, UINT64_MAX, &client->damaged);

	if (len < 0)
		return errno == EAGAIN ? 0 : -1;
	client->has_finished = !len;
	client->received += len;
	client->reads += len > 0;
	totals->received_bytes += client->damaged ? 0 : len;
	totals->damaged += client->damaged && !was_damaged;
	return 1;
}

static int write_data(struct client *client, struct stream_totals *totals)
{
	const ssize_t len =
		stream_write(client->fd, client->sent, client->wanted - client->sent, 1);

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
		.mark = stream_resent_bytes(client->fd),
		.bytes = client->received,
		.damaged = client->damaged,
		.reads = client->reads,
	};
	uint8_t reply[WIRE_REPORT_LEN];

	wire_put_report(reply, WIRE_REPLY, 0, &report);
	send(client->fd, reply, sizeof(reply), MSG_NOSIGNAL);
}

static void take_turn(struct client *client, struct stream_totals *totals)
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

void stream_serve(int listener, int stop_fd, struct stream_totals *totals)
{
	struct pollfd fds[2 + MAX_CLIENTS] = { { stop_fd, POLLIN, 0 }, { listener, POLLIN, 0 } };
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
			admit(listener, clients, totals);
	}
	for (int i = 0; i < MAX_CLIENTS; i++)
		drop(&clients[i]);
}
