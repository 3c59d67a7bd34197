// SPDX-License-Identifier: GPL-2.0-or-later
#include "helpers/traffic/client.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/errqueue.h>
#include <net/ethernet.h>
#include <netinet/tcp.h>
#include <netinet/udp.h>
#include <poll.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "helpers/traffic/wire.h"

enum {
	QUERIES_PER_WINDOW = 3,
	ASK_AGAIN_MS = 100,
	UDP_PATIENCE_MS = 5000,
	TCP_PATIENCE_MS = 10000,
	/* A peer that always keeps up must not make us deaf to signals. */
	CALLS_PER_POLL = 1024,
};

/* UDP */

struct sender {
	struct sender_config config; /* with the size and the segments filled in */
	int fd;
	uint64_t run;
	uint8_t *batch; /* never written after it is filled, which MSG_ZEROCOPY relies on */
	struct iovec iovs[WIRE_MAX_BATCH];
	struct mmsghdr messages[WIRE_MAX_BATCH];

	/* Marks count datagrams, queries included, so no two queries carry the same one. */
	uint64_t mark, asked;
	struct wire_report report; /* the latest */
	int last_errno;
	uint64_t completed, copied;
};

static bool segments(const struct sender *sender)
{
	return sender->config.method >= SEND_GSO;
}

static int choose_shape(struct sender *sender, struct error *err)
{
	struct sender_config *config = &sender->config;
	int family = endpoint_family(&config->to);
	int path_mtu = udp_path_mtu(sender->fd, config->to.sa.sa_family);
	uint32_t overhead = udp_overhead(family), largest = udp_max_payload(family), fits;

	if (path_mtu < 0)
		return fail_errno(err, errno, "cannot read the path MTU");
	fits = MIN(path_mtu - overhead, largest);
	if (!config->size)
		config->size = MIN(fits, (config->mtu ? config->mtu : ETHERMTU) - overhead);
	if (config->size > fits)
		return fail(err, STATUS_USAGE,
			    "--size %u is over the %u bytes that an MTU of %d allows", config->size,
			    fits, path_mtu);
	if (!config->segs)
		config->segs = MAX(1, MIN(WIRE_BURST_SEGS, WIRE_BURST_BYTES / config->size));
	if (segments(sender) && config->segs * config->size > largest)
		return fail(err, STATUS_USAGE,
			    "%u segments of %u bytes are over the %u bytes of one packet",
			    config->segs, config->size, largest);
	return 0;
}

static void fill_batch(struct sender *sender)
{
	size_t size = sender->config.size;

	/* Page-aligned, 64 KiB stay within the pages that a zerocopy packet can point to. */
	if (posix_memalign((void **)&sender->batch, getpagesize(), size * sender->config.segs))
		fatal_out_of_memory();
	wire_put_burst(sender->batch, (uint16_t)size, sender->config.segs, sender->run);
	for (uint32_t i = 0; i < sender->config.segs; i++) {
		sender->iovs[i] = (struct iovec){ sender->batch + i * size, size };
		sender->messages[i].msg_hdr.msg_iov = &sender->iovs[i];
		sender->messages[i].msg_hdr.msg_iovlen = 1;
	}
}

static int set_up(struct sender *sender, struct error *err)
{
	const struct sender_config *config = &sender->config;
	const struct endpoint *to = &config->to;
	int fd = sender->fd = udp_socket(to->sa.sa_family, err);

	if (fd < 0)
		return -1;
	/* Connecting saves a route lookup on every send. */
	if (udp_forbid_fragments(fd, endpoint_family(to)) ||
	    connect(fd, &to->sa, endpoint_len(to))) {
		error_set_errno(err, errno, "cannot reach %s", endpoint_address(to).text);
		if (err->errnum == ENETUNREACH || err->errnum == EHOSTUNREACH)
			err->code = STATUS_NOT_FOUND;
		return -1;
	}
	if (choose_shape(sender, err))
		return -1;
	if (segments(sender) && !config->by_cmsg &&
	    udp_set_option(fd, SOL_UDP, UDP_SEGMENT, (int)config->size))
		return fail_errno(err, errno, "cannot set UDP_SEGMENT");
	if (config->method == SEND_ZEROCOPY && udp_set_option(fd, SOL_SOCKET, SO_ZEROCOPY, 1))
		return fail_errno(err, errno, "cannot set SO_ZEROCOPY");
	if (wire_draw_run(&sender->run, err))
		return -1;
	fill_batch(sender);
	return 0;
}

struct sender *sender_open(const struct sender_config *config, struct error *err)
{
	struct sender *sender = xcalloc(1, sizeof(*sender));

	sender->config = *config;
	if (set_up(sender, err)) {
		sender_close(sender);
		return NULL;
	}
	return sender;
}

/* The kernel merges consecutive completions into one range, so there are few to read. */
static void read_completions(struct sender *sender)
{
	for (;;) {
		_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(struct sock_extended_err) +
								 sizeof(struct endpoint))];
		struct msghdr msg = { .msg_control = control, .msg_controllen = sizeof(control) };
		const struct sock_extended_err *range;
		uint32_t count;

		if (recvmsg(sender->fd, &msg, MSG_ERRQUEUE) < 0 || !CMSG_FIRSTHDR(&msg))
			return;
		range = (const void *)CMSG_DATA(CMSG_FIRSTHDR(&msg));
		if (range->ee_origin != SO_EE_ORIGIN_ZEROCOPY)
			continue;
		count = range->ee_data - range->ee_info + 1;
		sender->completed += count;
		if (range->ee_code & SO_EE_CODE_ZEROCOPY_COPIED)
			sender->copied += count;
	}
}

static void read_reply(struct sender *sender)
{
	uint8_t datagram[WIRE_REPORT_LEN + 1];
	ssize_t len = recv(sender->fd, datagram, sizeof(datagram), MSG_DONTWAIT);
	struct wire_report report;
	uint64_t run;

	if (len < 0 && errno != EAGAIN)
		sender->last_errno = errno;
	if (len < 0 || wire_check(datagram, len, &run) != WIRE_REPLY || run != sender->run)
		return;
	report = wire_get_report(datagram);
	if (report.mark > sender->report.mark && report.mark <= sender->asked) {
		sender->report = report;
		sender->last_errno = 0;
	}
}

/* Waits up to @ms for a reply, a completion or @events, and takes in what came. */
static int attend(struct sender *sender, short events, int ms, struct error *err)
{
	struct pollfd fds[] = {
		{ sender->fd, (short)(events | POLLIN), 0 },
		{ sender->config.stop_fd, POLLIN, 0 },
	};

	if (poll(fds, ARRAY_SIZE(fds), ms) < 0 && errno != EINTR)
		return fail_errno(err, errno, "cannot wait for the sink");
	if (fds[1].revents)
		return fail_interrupted(err);
	if (fds[0].revents & POLLERR)
		read_completions(sender);
	if (fds[0].revents & (POLLIN | POLLERR))
		read_reply(sender);
	return 0;
}

static void ask(struct sender *sender)
{
	const struct wire_report query = { .mark = sender->asked = ++sender->mark };
	uint8_t datagram[WIRE_REPORT_LEN];

	wire_put_report(datagram, WIRE_QUERY, sender->run, &query);
	/* Its own segment size keeps the socket's from cutting it up. */
	if (udp_send_segments(sender->fd, NULL, datagram, sizeof(datagram),
			      sender->config.size < sizeof(datagram) ? sizeof(datagram) : 0,
			      MSG_DONTWAIT) < 0)
		sender->last_errno = errno;
}

static int fail_silent(const struct sender *sender, struct error *err)
{
	const struct endpoint *to = &sender->config.to;
	const char *cause = sender->last_errno ? strerror(sender->last_errno) : "no reply";

	error_set(err, STATUS_REFUSED, "%s at %s port %u (%s)",
		  sender->report.mark ? "the sink stopped answering" : "no sink answers",
		  endpoint_address(to).text, endpoint_port(to), cause);
	err->errnum = ETIMEDOUT;
	return -1;
}

/* Waits until the sink has seen @mark. */
static int await_mark(struct sender *sender, uint64_t mark, int64_t patience_ms, struct error *err)
{
	int64_t start = now_ms(), asked_at = start;

	if (sender->asked < mark)
		ask(sender);
	while (sender->report.mark < mark) {
		int64_t now = now_ms();

		if (now - asked_at >= ASK_AGAIN_MS) {
			if (asked_at - start >= patience_ms)
				return fail_silent(sender, err);
			ask(sender);
			asked_at = now;
		}
		if (attend(sender, 0, ASK_AGAIN_MS, err))
			return -1;
	}
	return 0;
}

int sender_greet(struct sender *sender, int64_t patience_ms, struct error *err)
{
	return await_mark(sender, sender->mark + 1, patience_ms, err);
}

/* How many datagrams fit the smallest queue on the way. */
static uint32_t window(const struct sender *sender)
{
	const uint32_t size = sender->config.size, queue = sender->config.queue;
	const uint32_t fit = wire_datagrams_in(sender->report.capacity, size);

	/* A relay's queue is given exactly, and needs no margin. */
	return MAX(1, queue ? MIN(fit, wire_datagrams_in((uint64_t)queue / 2 * 3, size)) : fit);
}

/* Returns how many of @count datagrams went, or -1 with errno. */
static int send_batch(struct sender *sender, uint32_t count, struct sample *sample)
{
	const struct sender_config *config = &sender->config;
	int flags = MSG_DONTWAIT | (config->method == SEND_ZEROCOPY ? MSG_ZEROCOPY : 0);
	size_t len = (size_t)count * config->size;
	int sent = 0;

	if (config->method == SEND_SINGLE) {
		while (sent < (int)count &&
		       send(sender->fd, sender->iovs[sent].iov_base, config->size, flags) >= 0)
			sent++;
		sample->sends += sent;
		return sent ? sent : -1;
	}
	if (config->method == SEND_BATCHED)
		sent = sendmmsg(sender->fd, sender->messages, count, flags);
	else if (config->by_cmsg ? udp_send_segments(sender->fd, NULL, sender->batch, len,
						     (uint16_t)config->size, flags) < 0
				 : send(sender->fd, sender->batch, len, flags) < 0)
		sent = -1;
	else
		sent = (int)count;
	sample->sends += sent > 0;
	return sent;
}

static int after_failed_send(struct sender *sender, int errnum, struct error *err)
{
	switch (errnum) {
	case EAGAIN:
		return attend(sender, POLLOUT, ASK_AGAIN_MS, err);
	case ENOBUFS: /* too many pages are pinned; completions release them */
		return attend(sender, 0, 1, err);
	case ECONNREFUSED:
		sender->last_errno = errnum;
		return fail_silent(sender, err);
	default:
		return fail_errno(err, errnum, "cannot send %u datagrams of %u bytes",
				  sender->config.segs, sender->config.size);
	}
}

static int send_until(struct sender *sender, int64_t deadline, struct sample *sample,
		      struct error *err)
{
	uint32_t room = window(sender), stride = MAX(1, room / QUERIES_PER_WINDOW);
	uint32_t count = segments(sender) ? sender->config.segs : MIN(sender->config.segs, stride);

	room = MAX(room + QUERIES_PER_WINDOW, count);
	do {
		int sent;

		if (sender->mark + count > sender->report.mark + room &&
		    await_mark(sender, sender->mark + count - room, UDP_PATIENCE_MS, err))
			return -1;
		sent = send_batch(sender, count, sample);
		if (sent < 0) {
			if (after_failed_send(sender, errno, err))
				return -1;
			continue;
		}
		sample->datagrams += sent;
		sender->mark += sent;
		if (sender->mark - sender->asked + count > stride)
			ask(sender);
	} while (now_ms() < deadline);
	return 0;
}

static int await_completions(struct sender *sender, uint64_t sends, struct error *err)
{
	int64_t deadline = now_ms() + UDP_PATIENCE_MS;

	while (sender->completed < sends) {
		if (now_ms() > deadline)
			return fail(err, STATUS_SYSTEM,
				    "%" PRIu64 " zerocopy sends never completed",
				    sends - sender->completed);
		if (attend(sender, 0, ASK_AGAIN_MS, err))
			return -1;
	}
	return 0;
}

int sender_run(struct sender *sender, int64_t ms, struct sample *sample, struct error *err)
{
	const struct wire_report before = sender->report, *after = &sender->report;

	sender->completed = sender->copied = 0;
	sample_start(sample);
	if (send_until(sender, now_ms() + ms, sample, err))
		return -1;
	if (sender_greet(sender, UDP_PATIENCE_MS, err))
		return -1;
	if (sender->config.method == SEND_ZEROCOPY && await_completions(sender, sample->sends, err))
		return -1;
	sample_stop(sample);

	sample->sent_bytes = sample->datagrams * sender->config.size;
	sample->received_bytes = after->bytes - before.bytes;
	sample->reads = after->reads - before.reads;
	sample->zerocopy_completed = sender->completed;
	sample->zerocopy_copied = sender->copied;
	if (after->bytes < before.bytes)
		return fail(err, STATUS_REFUSED, "the sink lost count; was it restarted?");
	if (after->damaged != before.damaged)
		return fail(err, STATUS_SYSTEM,
			    "%" PRIu64 " of %" PRIu64 " datagrams arrived damaged",
			    after->damaged - before.damaged, sample->datagrams);
	if (!sample->datagrams)
		return fail(err, STATUS_REFUSED, "the kernel had no buffer space for any send%s",
			    sender->config.method == SEND_ZEROCOPY ? "; see ulimit -l" : "");
	if (!sample->received_bytes)
		return fail(err, STATUS_REFUSED,
			    "the sink answers, but none of %" PRIu64
			    " datagrams of %u bytes reached it",
			    sample->datagrams, sender->config.size);
	return 0;
}

uint32_t sender_size(const struct sender *sender)
{
	return sender->config.size;
}

void sender_close(struct sender *sender)
{
	if (sender) {
		descriptors_close(&sender->fd);
		free(sender->batch);
	}
	free(sender);
}

/* TCP */

static int await_stream(int fd, short events, const struct stream_job *job, struct error *err)
{
	struct pollfd fds[] = { { fd, events, 0 }, { job->stop_fd, POLLIN, 0 } };

	if (!descriptors_poll(fds, ARRAY_SIZE(fds), TCP_PATIENCE_MS))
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
	wire_reset_on_close(fd);
	udp_set_option(fd, SOL_TCP, TCP_NODELAY, 1);
	if (!connect(fd, &job->to.sa, endpoint_len(&job->to)) || errno == EINPROGRESS) {
		struct pollfd fds[] = { { fd, POLLOUT, 0 }, { job->stop_fd, POLLIN, 0 } };

		descriptors_poll(fds, ARRAY_SIZE(fds), job->connect_ms ?: TCP_PATIENCE_MS);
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

/* Moves the job's bytes in one direction, POLLIN or POLLOUT, and counts them in
 * @done. */
static int transfer(int fd, const struct stream_job *job, short direction, uint64_t *done,
		    uint64_t *calls, struct error *err)
{
	const uint64_t bytes = direction == POLLIN ? job->bytes_in : job->bytes_out;
	const int64_t deadline = bytes == STREAM_ENDLESS ? now_ms() + job->ms : INT64_MAX;
	bool damaged = false;

	while (*done < bytes && (!*done || now_ms() < deadline)) {
		const ssize_t len =
			direction == POLLIN
				? wire_read(fd, *done, bytes - *done, &damaged)
				: wire_write(fd, *done, bytes - *done, job->periods ?: 1);

		if (damaged)
			return fail_damaged(err);
		if (!len || (len < 0 && errno != EAGAIN))
			return fail_gone(job, len ? errno : 0, err);
		if (len > 0)
			*done += len;
		if ((len < 0 || ++*calls % CALLS_PER_POLL == 0) &&
		    await_stream(fd, direction, job, err))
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

		if (await_stream(fd, POLLIN, job, err))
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
	sample->resent_bytes = wire_resent_bytes(fd) + report.mark;
	return 0;
}
