// SPDX-License-Identifier: GPL-2.0-or-later
#include "helpers/traffic/connection.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"

enum {
	SEND_QUEUE = 2, /* TCP_SEND_QUEUE, which musl lacks */
	FINISH_MS = 100,
};

/* tcp_v4_connect() and tcp_v6_connect() keep a sequence number that was set in repair mode. */
int connection_socket(int family, uint32_t sequence, struct error *err)
{
	const int fd = socket(family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, IPPROTO_TCP);

	if (fd < 0)
		return fail_errno(err, errno, "cannot open a TCP socket");
	if (!udp_set_option(fd, IPPROTO_TCP, TCP_REPAIR, 1) &&
	    !udp_set_option(fd, IPPROTO_TCP, TCP_REPAIR_QUEUE, SEND_QUEUE) &&
	    !udp_set_option(fd, IPPROTO_TCP, TCP_QUEUE_SEQ, (int)sequence) &&
	    !udp_set_option(fd, IPPROTO_TCP, TCP_REPAIR, 0) &&
	    !udp_set_option(fd, SOL_SOCKET, SO_REUSEADDR, 1))
		return fd;
	if (errno == EPERM)
		error_set(err, STATUS_DENIED,
			  "cannot mark the connection: that needs root, or CAP_NET_ADMIN");
	else
		error_set_errno(err, errno, "cannot choose the connection's sequence number");
	close(fd);
	return -1;
}

static bool await(int fd, short events, int64_t deadline)
{
	struct pollfd wait = { fd, .events = events };

	for (int64_t left; (left = deadline - now_ms()) > 0;)
		if (descriptors_poll(&wait, 1, (int)MIN(left, INT32_MAX)) > 0)
			return true;
	return false;
}

int connection_open(int fd, const struct endpoint *to, int64_t wait_ms)
{
	int errnum = 0;
	socklen_t len = sizeof(errnum);

	if (connect(fd, &to->sa, endpoint_len(to)) && errno != EINPROGRESS)
		return errno;
	if (!await(fd, POLLOUT, now_ms() + MAX(wait_ms, 2)))
		return ETIMEDOUT;
	if (getsockopt(fd, SOL_SOCKET, SO_ERROR, &errnum, &len))
		return errno;
	/* These come only after a handshake, from a server that has no use for us. */
	return errnum == ECONNRESET || errnum == EPIPE ? 0 : errnum;
}

uint32_t connection_mss(int fd)
{
	struct tcp_info info = { 0 };
	socklen_t len = sizeof(info);

	return getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &len) ? 0 : info.tcpi_snd_mss;
}

/* To close a socket with a server's greeting unread would reset the connection. */
void connection_finish(int fd)
{
	const int64_t deadline = now_ms() + FINISH_MS;
	char greeting[4096];

	shutdown(fd, SHUT_WR);
	while (await(fd, POLLIN, deadline) && read(fd, greeting, sizeof(greeting)) > 0)
		;
}
