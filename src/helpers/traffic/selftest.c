// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * gsoctl selftest: sends the boundary cases of UDP_SEGMENT across a veth pair between two
 * throwaway namespaces, and compares what arrives with what must.
 */
#include <errno.h>
#include <netinet/udp.h>
#include <sched.h>
#include <sys/param.h>

#include "helpers/traffic/lab.h"
#include "helpers/traffic/main.h"
#include "helpers/traffic/wire.h"
#include "output/table.h"

enum {
	/* They differ, to tell them apart, and both leave room for 1,472 bytes over IPv6. */
	DEVICE_MTU = 1600,
	PATH_MTU = 1520,
	LINK_SUBNET = 1,
	ROUTED_SUBNET = 2,
	MARKER_PORT = WIRE_PORT + 1,
	ARRIVAL_WAIT_MS = 5000,
};

/* What the lengths of a case are counted in. */
enum unit {
	UNIT_NONE,
	UNIT_MSS, /* the MTU less the IP and UDP headers */
	UNIT_TWO_MSS,
	UNIT_WHOLE_SEGMENTS, /* as many of one MSS as fit an IP packet */
	UNIT_PAYLOAD,	     /* the most that an IP packet carries */
	UNIT_SEGMENT_LIMIT,  /* the kernel's, for one send */
};

struct length {
	enum unit unit;
	uint32_t plus;
};

struct boundary {
	const char *name;
	struct length payload;
	struct length segment; /* zero for none */
	int refusals[2];       /* the errnos that are right; zeroes if it must arrive */
};

#define BYTES(n)             \
	{                    \
		UNIT_NONE, n \
	}
#define MSS(plus)              \
	{                      \
		UNIT_MSS, plus \
	}

static const struct boundary boundaries[] = {
	{ "plain-1-byte", BYTES(1), BYTES(0), { 0 } },
	{ "plain-mss", MSS(0), BYTES(0), { 0 } },
	{ "plain-mss+1", MSS(1), BYTES(0), { EMSGSIZE } },
	{ "mss", MSS(0), MSS(0), { 0 } },
	{ "mss+1", MSS(1), MSS(0), { 0 } },
	{ "2-mss", { UNIT_TWO_MSS, 0 }, MSS(0), { 0 } },
	{ "2-mss+1", { UNIT_TWO_MSS, 1 }, MSS(0), { 0 } },
	{ "2000-by-1472", BYTES(2000), BYTES(1472), { 0 } },
	{ "most-whole-segments", { UNIT_WHOLE_SEGMENTS, 0 }, MSS(0), { 0 } },
	{ "largest-payload", { UNIT_PAYLOAD, 0 }, MSS(0), { 0 } },
	{ "largest-payload+1", { UNIT_PAYLOAD, 1 }, MSS(0), { EMSGSIZE } },
	{ "segment-limit", { UNIT_SEGMENT_LIMIT, 0 }, BYTES(1), { 0 } },
	{ "segment-limit+1", { UNIT_SEGMENT_LIMIT, 1 }, BYTES(1), { EINVAL } },
	/* udp_send_skb() has said both, over the years. */
	{ "segment-over-mss", { UNIT_TWO_MSS, 2 }, MSS(1), { EINVAL, EMSGSIZE } },
};

/* A way to send.  Every boundary is tried in every combination. */
enum style {
	STYLE_CORKED = BIT(0),
	STYLE_CONNECTED = BIT(1),
	STYLE_CMSG = BIT(2),
	STYLE_IPV6 = BIT(3),
	STYLES = BIT(4),
};

/* The two namespaces of one family. */
struct rig {
	struct lab lab;
	int family;
	int receiver, marker;
	uint32_t segment_limit;
	char *skipped; /* why there are none */
};

struct attempt {
	enum style style;
	uint32_t payload, segment;
};

struct arrival {
	int refusal;
	struct VEC(uint32_t) lengths;
	bool altered;
};

static struct endpoint destination(const struct rig *rig, enum style style)
{
	return lab_address(rig->family, style & STYLE_CONNECTED ? ROUTED_SUBNET : LINK_SUBNET, 2,
			   WIRE_PORT);
}

/* Returns the errno of the refusal, or 0; -1 if it did not get as far as sending. */
static int send_attempt(const struct rig *rig, const struct attempt *attempt, struct error *err)
{
	const struct endpoint to = destination(rig, attempt->style);
	const struct endpoint *name = attempt->style & STYLE_CONNECTED ? NULL : &to;
	uint16_t by_cmsg = attempt->style & STYLE_CMSG ? (uint16_t)attempt->segment : 0;
	uint32_t first = attempt->style & STYLE_CORKED ? attempt->payload / 2 : 0;
	AUTO_CLOSE int fd = udp_socket(rig->family, err);
	ssize_t sent = 0;

	if (fd < 0)
		return -1;
	if (udp_forbid_fragments(fd, rig->family) ||
	    (!name && connect(fd, &to.sa, endpoint_len(&to))))
		return fail_errno(err, errno, "cannot set up the socket");
	if (attempt->segment && !by_cmsg &&
	    udp_set_option(fd, SOL_UDP, UDP_SEGMENT, (int)attempt->segment))
		return fail_errno(err, errno, "cannot set UDP_SEGMENT");
	/* Not UDP_CORK, because pulling that cork discards the error. */
	if (attempt->style & STYLE_CORKED)
		sent = udp_send_segments(fd, name, wire_pattern(), first, by_cmsg, MSG_MORE);
	if (sent >= 0)
		sent = udp_send_segments(fd, name, wire_pattern() + first, attempt->payload - first,
					 by_cmsg, 0);
	return sent < 0 ? errno : 0;
}

/* A marker sent after the attempt shows that nothing more will come, without any waiting. */
static int collect(const struct rig *rig, struct arrival *outcome, struct error *err)
{
	static uint8_t datagram[UINT16_MAX];
	const struct endpoint to = destination(rig, 0);
	struct pollfd ready = { rig->receiver, POLLIN, 0 };
	size_t offset = 0;

	if (udp_send_segments(rig->marker, &to, "", 0, 0, 0) < 0)
		return fail_errno(err, errno, "cannot send an empty datagram");
	while (descriptors_poll(&ready, 1, ARRIVAL_WAIT_MS) > 0) {
		struct endpoint from = { 0 };
		socklen_t from_len = sizeof(from);
		ssize_t len = recvfrom(rig->receiver, datagram, sizeof(datagram), MSG_DONTWAIT,
				       &from.sa, &from_len);

		if (len < 0)
			continue;
		if (endpoint_port(&from) == MARKER_PORT)
			return 0;
		vec_push(&outcome->lengths, (uint32_t)len);
		outcome->altered |= offset + len > UINT16_MAX ||
				    memcmp(datagram, wire_pattern() + offset, len) != 0;
		offset += len;
	}
	return fail(err, STATUS_SYSTEM, "an empty datagram did not arrive");
}

static void arrival_free(struct arrival *outcome)
{
	vec_free(&outcome->lengths);
}

static int observe(const struct rig *rig, const struct attempt *attempt, struct arrival *outcome,
		   struct error *err)
{
	outcome->refusal = send_attempt(rig, attempt, err);
	return outcome->refusal < 0 ? -1 : collect(rig, outcome, err);
}

/* Outcomes differ exactly when their descriptions do. */
static void describe(struct buf *out, const struct arrival *outcome)
{
	const uint32_t *lengths = outcome->lengths.at;
	size_t count = outcome->lengths.len;

	if (outcome->refusal)
		buf_printf(out, "refused with %s", error_name(outcome->refusal));
	else if (!count)
		buf_puts(out, "nothing");
	for (size_t i = 0, run; i < count; i += run) {
		for (run = 1; i + run < count && lengths[i + run] == lengths[i]; run++)
			;
		buf_printf(out, "%s%zu x %u", i || outcome->refusal ? " and " : "", run,
			   lengths[i]);
	}
	if (outcome->altered)
		buf_puts(out, ", with the wrong content");
}

static uint32_t in_bytes(struct length length, const struct rig *rig, enum style style)
{
	const uint32_t mss =
		(style & STYLE_CONNECTED ? PATH_MTU : DEVICE_MTU) - udp_overhead(rig->family);
	const uint32_t payload = udp_max_payload(rig->family);
	const uint32_t units[] = {
		[UNIT_NONE] = 0,	  [UNIT_MSS] = mss,
		[UNIT_TWO_MSS] = 2 * mss, [UNIT_WHOLE_SEGMENTS] = payload - payload % mss,
		[UNIT_PAYLOAD] = payload, [UNIT_SEGMENT_LIMIT] = rig->segment_limit,
	};

	return units[length.unit] + length.plus;
}

/* Returns whether the kernel did what it must, and says in @detail what that was. */
static bool try_case(struct rig *rig, const struct boundary *boundary, enum style style,
		     struct buf *detail)
{
	const struct attempt attempt = { style, in_bytes(boundary->payload, rig, style),
					 in_bytes(boundary->segment, rig, style) };
	const uint32_t step = attempt.segment ?: attempt.payload;
	CLEANUP(arrival_free) struct arrival seen = { 0 }, expected = { 0 };
	AUTO_BUF(seen_text);
	AUTO_BUF(expected_text);
	struct error err;

	if (lab_enter(&rig->lab, NODE_SENDER, &err) || observe(rig, &attempt, &seen, &err)) {
		buf_puts(detail, err.message);
		return false;
	}
	expected.refusal =
		boundary->refusals[seen.refusal && seen.refusal == boundary->refusals[1]];
	for (uint32_t at = 0; !expected.refusal && at < attempt.payload; at += step)
		vec_push(&expected.lengths, MIN(step, attempt.payload - at));
	describe(&seen_text, &seen);
	describe(&expected_text, &expected);
	buf_printf(detail, "%u", attempt.payload);
	if (attempt.segment)
		buf_printf(detail, " by %u", attempt.segment);
	buf_printf(detail, ": %s", buf_str(&seen_text));
	if (streq(buf_str(&seen_text), buf_str(&expected_text)))
		return true;
	buf_printf(detail, "; expected %s", buf_str(&expected_text));
	return false;
}

static int open_bound(struct rig *rig, enum node node, uint16_t port, int *fd, struct error *err)
{
	struct endpoint any = { .in = { .sin_family = (sa_family_t)rig->family,
					.sin_port = htons(port) } };

	if (lab_enter(&rig->lab, node, err))
		return -1;
	*fd = udp_socket(rig->family, err);
	if (*fd < 0)
		return -1;
	udp_grow_receive_buffer(*fd, 1 << 20);
	return bind(*fd, &any.sa, endpoint_len(&any)) ? fail_errno(err, errno, "cannot bind") : 0;
}

static uint32_t find_segment_limit(const struct rig *rig)
{
	const struct attempt attempt = { .payload = UDP_SEGMENTS_OLD_MAX + 1, .segment = 1 };
	CLEANUP(arrival_free) struct arrival seen = { 0 };
	struct error ignored; /* the cases will meet it again */

	observe(rig, &attempt, &seen, &ignored);
	return seen.refusal ? UDP_SEGMENTS_OLD_MAX : UDP_SEGMENTS_MAX;
}

static int rig_open(struct rig *rig, struct error *err)
{
	const struct link_spec veth = {
		.name = "tx0",
		.kind = "veth",
		.node = NODE_SENDER,
		.mtu = DEVICE_MTU,
		.peer = "rx0",
		.peer_node = NODE_RECEIVER,
	};
	const struct endpoint near = destination(rig, 0),
			      routed = destination(rig, STYLE_CONNECTED);

	if (lab_add_link(&rig->lab, &veth, err))
		return -1;
	if (lab_join(&rig->lab, rig->family, LINK_SUBNET, veth.name, veth.peer, err))
		return -1;
	if (lab_add_address(&rig->lab, veth.peer, &routed, err))
		return -1;
	if (lab_add_route(&rig->lab, veth.name, &routed, &near, PATH_MTU, err))
		return -1;
	if (open_bound(rig, NODE_RECEIVER, WIRE_PORT, &rig->receiver, err))
		return -1;
	if (open_bound(rig, NODE_SENDER, MARKER_PORT, &rig->marker, err))
		return -1;
	rig->segment_limit = find_segment_limit(rig);
	return 0;
}

static void rig_close(struct rig *rig)
{
	descriptors_close(&rig->receiver);
	descriptors_close(&rig->marker);
	lab_free(&rig->lab);
	free(rig->skipped);
}

enum grade {
	RESULT_PASS,
	RESULT_SKIP,
	RESULT_FAIL,
	RESULTS,
};

/* One case, or in the table all the ways in which a boundary passed. */
struct line {
	char *name;
	enum grade result;
	uint32_t ways;
	char *detail;
};

struct answer {
	bool ok;
	struct VEC(struct line) cases, summary; /* only @cases own their strings */
	unsigned int counts[RESULTS];
};

/* In the summary, the ways that passed share a line, as do those skipped. */
static void try_boundary(struct rig *ipv4, struct rig *ipv6, const struct boundary *boundary,
			 struct answer *answer)
{
	struct line shared[RESULT_FAIL] = { 0 };

	for (enum style style = 0; style < STYLES; style++) {
		struct rig *rig = style & STYLE_IPV6 ? ipv6 : ipv4;
		struct line line = { .result = RESULT_SKIP, .ways = 1 };
		AUTO_BUF(detail);

		if (rig->skipped)
			buf_puts(&detail, rig->skipped);
		else
			line.result =
				try_case(rig, boundary, style, &detail) ? RESULT_PASS : RESULT_FAIL;
		line.name = xasprintf("%s/%s/%s/%s%s", boundary->name,
				      style & STYLE_IPV6 ? "ipv6" : "ipv4",
				      style & STYLE_CMSG ? "cmsg" : "option",
				      style & STYLE_CONNECTED ? "connected" : "unconnected",
				      style & STYLE_CORKED ? "/corked" : "");
		line.detail = buf_take(&detail);
		vec_push(&answer->cases, line);
		answer->counts[line.result]++;
		if (line.result == RESULT_FAIL)
			vec_push(&answer->summary, line);
		else if (!shared[line.result].ways++)
			shared[line.result] = (struct line){ (char *)boundary->name, line.result, 1,
							     line.detail };
	}
	for (enum grade result = 0; result < RESULT_FAIL; result++)
		if (shared[result].ways)
			vec_push(&answer->summary, shared[result]);
}

static GETTER(get_result)
{
	static const char *const names[] = { "pass", "skip", "fail" };
	static const enum tone tones[] = { TONE_GOOD, TONE_DOUBT, TONE_BAD };

	cell->text = names[ROW(line)->result];
	cell->tone = tones[ROW(line)->result];
}

static const struct column line_columns[] = {
	{ "name", "CASE", FIELD(line, name) },
	{ "result", "RESULT", CELL_TEXT, .get = get_result },
	{ NULL, "WAYS", FIELD(line, ways) },
	{ "detail", "BYTES SENT: WHAT ARRIVED", FIELD(line, detail) },
	{ 0 },
};

static const struct column columns[] = {
	{ "ok", NULL, FIELD(answer, ok) },
	{ "cases", NULL, LIST(answer, cases, line_columns) },
	{ 0 },
};

static void print(const void *row, const struct output *output)
{
	const unsigned int *counts = ROW(answer)->counts;

	table_print(&SHEET_OF(line_columns, &ROW(answer)->summary), output);
	output_line(output, "%u passed, %u failed, %u skipped", counts[RESULT_PASS],
		    counts[RESULT_FAIL], counts[RESULT_SKIP]);
}

/* A veth queues on the sending processor, so packets keep their order only on one. */
static void stay_on_this_processor(void)
{
	int cpu = sched_getcpu();
	cpu_set_t set;

	if (cpu < 0)
		return;
	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	sched_setaffinity(0, sizeof(set), &set);
}

int selftest_run(const struct invocation *inv, struct error *err)
{
	CLEANUP(rig_close) struct rig ipv4 = { .family = AF_INET, .receiver = -1, .marker = -1 };
	CLEANUP(rig_close) struct rig ipv6 = { .family = AF_INET6, .receiver = -1, .marker = -1 };
	struct answer answer = { 0 };

	stay_on_this_processor();
	if (lab_gain_privilege(err) || rig_open(&ipv4, err))
		return -1;
	if (rig_open(&ipv6, err)) {
		if (err->code != STATUS_NOT_FOUND)
			return -1;
		ipv6.skipped = xstrdup(err->message);
	}
	for (size_t i = 0; i < ARRAY_SIZE(boundaries); i++)
		try_boundary(&ipv4, &ipv6, &boundaries[i], &answer);
	answer.ok = !answer.counts[RESULT_FAIL];
	output_write(&inv->output, &(struct result){ columns, &answer, .print = print });
	vec_for_each(line, &answer.cases) {
		free(line->name);
		free(line->detail);
	}
	vec_free(&answer.cases);
	vec_free(&answer.summary);
	return answer.ok ? STATUS_OK : STATUS_NO;
}
