// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The test that bisect runs against a sink.  Each check has a thread and a socket of its own.
 * The fault that is being sought can cause silence and almost any error, so all of those just
 * fail the check.  Only a refused connection shows that there is no sink.
 */
#include <errno.h>
#include <netinet/udp.h>
#include <pthread.h>
#include <sys/param.h>
#include <sys/timerfd.h>

#include "base/clock.h"
#include "commands/measure.h"
#include "helpers/traffic/client.h"
#include "helpers/traffic/main.h"
#include "helpers/traffic/wire.h"
#include "model/advice/bisect.h"

enum {
	DEFAULT_MS = 10000,
	/* Within any MTU and MSS, and odd, which is the harder case for a checksum. */
	SMALL_BYTES = 201,
	LARGE_BYTES = 4 << 20,
	/* A new connection sends this much at once, and it is more than a jumbo frame. */
	FLIGHT_BYTES = 12 << 10,
	FLIGHTS = 5,
	/* A UDP check passes after this many good rounds, and fails after that many bad ones. */
	GOOD_ROUNDS = 10,
	BAD_ROUNDS = 5,
	/* After a bad round, doubled each time: the TCP checks may have filled a queue. */
	PAUSE_MS = 20,
	/* A burst that overflows a queue is halved, down to this many datagrams. */
	SHORT_BURST = 8,
	ASK_AGAIN_MS = 100,
	SOCKET_BUFFER = 1 << 20,
};

struct check {
	enum sink_check kind;
	struct endpoint to;
	int timer_fd; /* readable once it is time to give up */
	pthread_t thread;
	bool passed;
	bool saw_damage; /* in UDP */
	struct error err;
};

static int set_timer(int fd, int64_t ms)
{
	return timerfd_settime(fd, 0, &(struct itimerspec){ .it_value = timespec_from_ms(ms) },
			       NULL);
}

static bool exchange(struct check *check, uint64_t bytes, struct sample *sample)
{
	const struct stream_job job = {
		check->to,
		.bytes_out = check->kind == SINK_TCP_LARGE_IN ? 0 : bytes,
		.bytes_in = check->kind == SINK_TCP_LARGE_OUT ? 0 : bytes,
		.stop_fd = check->timer_fd,
	};

	if (!stream_run(&job, sample, &check->err))
		return true;
	if (check->err.errnum == ECONNREFUSED)
		set_timer(check->timer_fd, 1);
	return false;
}

/*
 * Where only super-packets are lost, TCP may get through by sending their data again.  It also
 * does that after it has overfilled a healthy queue, but there a short flight arrives at once.
 */
static bool check_tcp(struct check *check)
{
	struct sample sample;

	if (check->kind == SINK_TCP_SMALL)
		return exchange(check, SMALL_BYTES, &sample);
	for (int i = 0; i <= FLIGHTS && exchange(check, i ? FLIGHT_BYTES : LARGE_BYTES, &sample);
	     i++)
		if (!sample.resent_bytes)
			return true;
	return false;
}

struct udp_check {
	enum sink_check kind;
	int fd, timer_fd;
	uint64_t run;
	struct wire_report report; /* the latest */
	uint64_t returned;	   /* the verified bytes that have come back */
	bool damaged;
	uint8_t buffer[1 << 16];
};

/* Errors are left to show as loss. */
static void read_message(struct udp_check *udp, uint64_t mark)
{
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
	struct iovec iov = { udp->buffer, sizeof(udp->buffer) };
	struct msghdr msg = { .msg_iov = &iov,
			      .msg_iovlen = 1,
			      .msg_control = control,
			      .msg_controllen = sizeof(control) };
	const ssize_t len = recvmsg(udp->fd, &msg, MSG_DONTWAIT);

	for (size_t at = 0, part; (ssize_t)at < len; at += part) {
		const uint8_t *datagram = udp->buffer + at;
		enum wire_kind kind;
		uint64_t run;

		part = udp_merged_len(&msg, len - at);
		kind = wire_check(datagram, part, &run);
		if (kind != WIRE_DATA && kind != WIRE_REPLY)
			udp->damaged = true;
		else if (run == udp->run && kind == WIRE_DATA)
			udp->returned += part;
		else if (run == udp->run && wire_get_report(datagram).mark == mark)
			udp->report = wire_get_report(datagram);
	}
}

/* Asks until the sink replies.  Returns false if the time is up, or anything was damaged. */
static bool ask(struct udp_check *udp, enum wire_kind kind)
{
	struct pollfd fds[] = { { udp->fd, POLLIN, 0 }, { udp->timer_fd, POLLIN, 0 } };
	const uint64_t mark = udp->report.mark + 1;
	uint8_t query[WIRE_REPORT_LEN];
	int64_t ask_at = 0;

	wire_put_report(query, kind, udp->run, &(struct wire_report){ .mark = mark });
	while (udp->report.mark != mark && !udp->damaged) {
		if (now_ms() >= ask_at) {
			send(udp->fd, query, sizeof(query), MSG_DONTWAIT);
			ask_at = now_ms() + ASK_AGAIN_MS;
		}
		descriptors_poll(fds, ARRAY_SIZE(fds), ASK_AGAIN_MS);
		if (fds[1].revents)
			return false;
		read_message(udp, mark);
	}
	return !udp->damaged && !udp->report.damaged;
}

/* Returns the bytes that got to where the check wants them, or -1 if it has failed. */
static int64_t run_round(struct udp_check *udp, uint16_t size, uint32_t count)
{
	const bool outward = udp->kind == SINK_UDP_LARGE_OUT;
	const uint64_t *arrived = outward ? &udp->report.bytes : &udp->returned;
	const uint64_t before = *arrived;

	wire_put_burst(udp->buffer, size, count, udp->run);
	udp_send_burst(udp->fd, &(struct msghdr){ 0 }, udp->buffer, size, count, outward);
	return ask(udp, outward ? WIRE_QUERY : WIRE_ECHO) ? (int64_t)(*arrived - before) : -1;
}

/* It is read for each round, since a router may have told us of a smaller MTU. */
static uint16_t datagram_size(const struct udp_check *udp, const struct endpoint *to)
{
	const int room =
		udp_path_mtu(udp->fd, to->sa.sa_family) - (int)udp_overhead(endpoint_family(to));

	if (udp->kind == SINK_UDP_SMALL || room < SMALL_BYTES)
		return SMALL_BYTES;
	return (uint16_t)MIN(room, (int)WIRE_BURST_BYTES / 4);
}

static bool run_rounds(struct udp_check *udp, const struct endpoint *to, uint64_t capacity)
{
	const bool small = udp->kind == SINK_UDP_SMALL;
	uint32_t most = small ? 1 : WIRE_BURST_SEGS;

	for (int good = 0, bad = 0; good < (small ? 1 : GOOD_ROUNDS);) {
		const uint16_t size = datagram_size(udp, to);
		const uint32_t fit =
			MIN(wire_datagrams_in(capacity, size), WIRE_BURST_BYTES / size);
		const uint32_t count = MIN(most, MAX(2, fit));
		const int64_t arrived = run_round(udp, size, count);

		if (arrived < 0)
			return false;
		if (arrived * 4 >= (int64_t)count * size * 3)
			good++;
		else if (arrived && count > SHORT_BURST)
			most = MAX(SHORT_BURST, count / 2);
		else if (++bad == BAD_ROUNDS)
			return false;
		else
			descriptors_poll(&(struct pollfd){ udp->timer_fd, POLLIN, 0 }, 1,
					 PAUSE_MS << (bad - 1));
	}
	return true;
}

static bool check_udp(struct check *check)
{
	const struct endpoint *to = &check->to;
	AUTO_CLOSE int fd = udp_socket(to->sa.sa_family, &check->err);
	struct udp_check udp = { check->kind, fd, .timer_fd = check->timer_fd };
	uint64_t capacity;

	if (fd < 0 || wire_draw_run(&udp.run, &check->err) ||
	    udp_forbid_fragments(fd, endpoint_family(to)) || connect(fd, &to->sa, endpoint_len(to)))
		return false;
	if (check->kind == SINK_UDP_LARGE_IN)
		udp_set_option(fd, SOL_UDP, UDP_GRO, 1);
	capacity = udp_grow_receive_buffer(fd, SOCKET_BUFFER);
	/* The sink counts only for those that have asked before. */
	if (ask(&udp, WIRE_QUERY) && run_rounds(&udp, to, MIN(capacity, udp.report.capacity)))
		return true;
	check->saw_damage = udp.damaged || udp.report.damaged;
	return false;
}

static void *run_check(void *context)
{
	struct check *check = context;

	check->passed = check->kind < SINK_UDP_SMALL ? check_tcp(check) : check_udp(check);
	return NULL;
}

static int run_checks(const struct endpoint *to, int timer_fd, struct error *err)
{
	struct check checks[SINK_CHECK_COUNT];
	int started = 0, errnum = 0, failed = 0;

	while (started < SINK_CHECK_COUNT && !errnum) {
		checks[started] = (struct check){ started, *to, .timer_fd = timer_fd };
		errnum = pthread_create(&checks[started].thread, NULL, run_check, &checks[started]);
		started += !errnum;
	}
	for (int i = 0; i < started; i++)
		pthread_join(checks[i].thread, NULL);
	if (errnum)
		return fail_errno(err, errnum, "cannot start the checks");
	for (int i = 0; i < started; i++) {
		if (i < SINK_UDP_SMALL && checks[i].err.errnum == ECONNREFUSED)
			return fail(err, STATUS_REFUSED, "%s; " WIRE_SINK_HINT,
				    checks[i].err.message);
		/* Our own TCP may have crowded it out of a queue.  That is over, or the time is up.
		 */
		if (i >= SINK_UDP_SMALL && !checks[i].passed && !checks[i].saw_damage)
			run_check(&checks[i]);
		if (!checks[i].passed)
			failed |= (int)BIT(i);
	}
	return failed ? SINK_TEST_FAILED + failed : STATUS_OK;
}

int sink_test_run(const struct invocation *inv, struct error *err)
{
	AUTO_CLOSE int timer_fd = -1;
	uint32_t port = WIRE_PORT;
	int64_t ms = DEFAULT_MS;
	struct endpoint to;

	if (!opt_given(inv, &opt_to))
		return fail(err, STATUS_USAGE, "%s needs --to ADDR", SINK_TEST_COMMAND);
	if (opt_number(inv, &opt_port, 1, UINT16_MAX, &port, err) ||
	    opt_seconds(inv, &opt_seconds_long, &ms, err) ||
	    endpoint_parse(&to, opt_value(inv, &opt_to), (uint16_t)port, err))
		return -1;
	timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	if (timer_fd < 0 || set_timer(timer_fd, MAX(1, ms)))
		return fail_errno(err, errno, "cannot set a timer");
	return run_checks(&to, timer_fd, err);
}
