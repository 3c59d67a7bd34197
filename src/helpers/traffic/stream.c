// SPDX-License-Identifier: GPL-2.0-or-later
#include "helpers/traffic/stream.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <sys/param.h>

#include "base/clock.h"
#include "helpers/traffic/wire.h"

enum {
	PATIENCE_MS = 10000,
	/* A peer that always keeps up must not make us deaf to signals. */
	CALLS_PER_POLL = 1024,
};

ssize_t stream_write(int fd, uint64_t offset, uint64_t limit, uint32_t periods)
{
	struct iovec parts[STREAM_PERIODS_MAX];
	size_t count = 0;

	for (size_t at = (size_t)(offset % WIRE_PERIOD); count < periods && limit; at = 0) {
		parts[count] = (struct iovec){ (void *)(wire_pattern() + at),
					       (size_t)MIN(WIRE_PERIOD - at, limit) };
		limit -= parts[count++].iov_len;
	}
	return sendmsg(fd, &(struct msghdr){ .msg_iov = parts, .msg_iovlen = (uint16_t)count },
		       MSG_NOSIGNAL);
}

ssize_t stream_read(int fd, uint64_t offset, uint64_t limit, bool *damaged)
{
	const size_t at = (size_t)(offset % WIRE_PERIOD);
	uint8_t buffer[WIRE_PERIOD];
	const ssize_t len = recv(fd, buffer, (size_t)MIN(WIRE_PERIOD - at, limit), 0);

	if (len > 0 && memcmp(buffer, wire_pattern() + at, len) != 0)
		*damaged = true;
	return len;
}

uint64_t stream_resent_bytes(int fd)
{
	struct tcp_info info = { 0 };
	socklen_t len = sizeof(info);

	getsockopt(fd, SOL_TCP, TCP_INFO, &info, &len);
	return (uint64_t)info.tcpi_total_retrans * info.tcpi_snd_mss;
}

void stream_reset_on_close(int fd)
{
	const struct linger at_once = { .l_onoff = 1 };

	setsockopt(fd, SOL_SOCKET, SO_LINGER, &at_once, sizeof(at_once));
}

static int await(int fd, short events, const struct stream_job *job, struct error *err)
{
	struct pollfd fds[] = { { fd, events, 0 }, { job->stop_fd, POLLIN, 0 } };

	if (!descriptors_poll(fds, ARRAY_SIZE(fds), PATIENCE_MS))
		return fail(err, STATUS_REFUSED, "the TCP connection stalled");
	return fds[1].revents ? fail_interrupted(err) : 0;
}

/* @errnum is 0 if it has closed the connection. */
static int fail_gone(const struct stream_job *job, int errnum, struct error *err)
{
	return fail(err, STATUS_REFUSED, "the sink stopped answering at %s port %u (%s)",
		    endpoint_address(&job->to).text, endpoint_port(&job->to),
		    strerror(errnum ?: ECONNRESET));
}

static int fail_damaged(struct error *err)
{
	return fail(err, STATUS_SYSTEM, "the TCP stream arrived damaged");
}

static int send_request(int fd, const struct stream_job *job, struct error *err)
{
	uint8_t request[WIRE_REPORT_LEN];

	wire_put_report(request, WIRE_QUERY, 0, &(struct wire_report){ .bytes = job->bytes_in });
	stream_reset_on_close(fd);
	udp_set_option(fd, SOL_TCP, TCP_NODELAY, 1);
	if (!connect(fd, &job->to.sa, endpoint_len(&job->to)) || errno == EINPROGRESS) {
		struct pollfd fds[] = { { fd, POLLOUT, 0 }, { job->stop_fd, POLLIN, 0 } };

		descriptors_poll(fds, ARRAY_SIZE(fds), job->connect_ms ?: PATIENCE_MS);
		if (fds[1].revents)
			return fail_interrupted(err);
		/* This also reports a connection that has failed, or is still not made. */
		if (send(fd, request, sizeof(request), MSG_NOSIGNAL) == sizeof(request))
			return 0;
	}

	const int errnum = errno == EAGAIN ? ETIMEDOUT : errno;

	error_set_errno(err, errnum, "no sink answers TCP at %s port %u",
			endpoint_address(&job->to).text, endpoint_port(&job->to));
	err->code = errnum == ENETUNREACH ? STATUS_NOT_FOUND : STATUS_REFUSED;
	return -1;
}

/* Moves the job's bytes in one direction, POLLIN or POLLOUT, and counts them in @done. */
static int transfer(int fd, const struct stream_job *job, short direction, uint64_t *done,
		    uint64_t *calls, struct error *err)
{
	const uint64_t bytes = direction == POLLIN ? job->bytes_in : job->bytes_out;
	const int64_t deadline = bytes == STREAM_ENDLESS ? now_ms() + job->ms : INT64_MAX;
	bool damaged = false;

	while (*done < bytes && (!*done || now_ms() < deadline)) {
		const ssize_t len =
			direction == POLLIN
				? stream_read(fd, *done, bytes - *done, &damaged)
				: stream_write(fd, *done, bytes - *done, job->periods ?: 1);

		if (damaged)
			return fail_damaged(err);
		if (!len || (len < 0 && errno != EAGAIN))
			return fail_gone(job, len ? errno : 0, err);
		if (len > 0)
			*done += len;
		if ((len < 0 || ++*calls % CALLS_PER_POLL == 0) && await(fd, direction, job, err))
			return -1;
	}
	return 0;
}

static int read_report(int fd, const struct stream_job *job, struct wire_report *report,
		       struct error *err)
{
	uint8_t reply[WIRE_REPORT_LEN];
	uint64_t run;

	shutdown(fd, SHUT_WR);
	for (size_t got = 0; got < sizeof(reply);) {
		ssize_t len;

		if (await(fd, POLLIN, job, err))
			return -1;
		len = recv(fd, reply + got, sizeof(reply) - got, 0);
		if (len <= 0)
			return fail_gone(job, len ? errno : 0, err);
		got += len;
	}
	if (wire_check(reply, sizeof(reply), &run) != WIRE_REPLY)
		return fail_damaged(err);
	*report = wire_get_report(reply);
	return 0;
}

int stream_run(const struct stream_job *job, struct sample *sample, struct error *err)
{
	AUTO_CLOSE int fd =
		socket(job->to.sa.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	struct wire_report report = { 0 };
	uint64_t out = 0, in = 0;

	if (fd < 0)
		return fail_errno(err, errno, "cannot open a TCP socket");
	if (send_request(fd, job, err))
		return -1;
	sample_start(sample);
	if (transfer(fd, job, POLLOUT, &out, &sample->sends, err) ||
	    transfer(fd, job, POLLIN, &in, &sample->reads, err) ||
	    (job->bytes_in != STREAM_ENDLESS && read_report(fd, job, &report, err)))
		return -1;
	sample_stop(sample);
	if (report.damaged || report.bytes != out)
		return fail_damaged(err);
	sample->sent_bytes = sample->received_bytes = out + in;
	sample->reads += report.reads;
	sample->resent_bytes = stream_resent_bytes(fd) + report.mark;
	return 0;
}
