// SPDX-License-Identifier: GPL-2.0-or-later
/* gsoctl probe: predicts a path, watches every namespace, and sends one packet or SYN. */
#include <errno.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/text.h"
#include "change/review.h"
#include "cli/expect.h"
#include "cli/packet_options.h"
#include "cli/source.h"
#include "commands/measure.h"
#include "helpers/traffic/capture.h"
#include "helpers/traffic/connection.h"
#include "helpers/traffic/main.h"
#include "helpers/traffic/udp.h"
#include "model/advice/handshake.h"
#include "model/advice/steering.h"
#include "output/device.h"
#include "output/probe.h"
#include "session/destination.h"

enum {
	DISCARD_PORT = 9,
	/* As long as the kernel tries to resolve a neighbour. */
	DEFAULT_WAIT_MS = 3000,
	/* For the copies that a bridge floods to its other ports. */
	STRAGGLER_MS = 20,
};

struct run {
	struct session session;
	struct path_query query;
	struct probe probe;
	struct captures captures;
	int socket;
};

static void run_free(struct run *run)
{
	descriptors_close(&run->socket);
	captures_close(&run->captures);
	probe_free(&run->probe);
	session_close(&run->session);
}

static int bind_source(int fd, const struct flow *flow, struct error *err)
{
	struct address address = flow->from;
	struct endpoint from;

	if (!address.family && !flow->source_port)
		return 0;
	address.family = flow->to.family;
	from = endpoint_of(&address, flow->oif, flow->source_port);
	if (!bind(fd, &from.sa, endpoint_len(&from)))
		return 0;
	if (errno == EADDRNOTAVAIL)
		return fail(err, STATUS_NOT_FOUND,
			    "cannot send from %s: it is not an address of the sender's namespace",
			    endpoint_address(&from).text);
	return fail_errno(err, errno, "cannot send from port %u of %s", flow->source_port,
			  endpoint_address(&from).text);
}

/* One that has the source, port and mark of the flow, in the namespace that we are in. */
static int open_socket(void *context, struct error *err)
{
	struct run *run = context;
	const struct flow *flow = &run->query.flow;

	descriptors_close(&run->socket);
	if (flow->protocol == IPPROTO_TCP)
		run->socket = connection_socket(flow->to.family, run->captures.marks.sequence, err);
	else
		run->socket = udp_socket(flow->to.family, err);
	if (run->socket < 0)
		return -1;
	if (flow->mark && udp_set_option(run->socket, SOL_SOCKET, SO_MARK, (int)flow->mark))
		return fail_errno(err, errno, "cannot mark the packet");
	return bind_source(run->socket, flow, err);
}

/* The largest segment that the kernel would send; 0 if it does not say. */
static uint32_t segment_room(struct run *run)
{
	const struct flow *flow = &run->query.flow;
	const struct endpoint to = endpoint_of(&flow->to, flow->oif, flow->port);
	const int overhead = (int)udp_overhead(flow->to.family);
	struct error ignored;
	int mtu;

	if (host_visit(&run->session.host, run->query.netns, open_socket, run, &ignored) ||
	    connect(run->socket, &to.sa, endpoint_len(&to)))
		return 0;
	mtu = udp_path_mtu(run->socket, flow->to.family);
	return mtu > overhead ? (uint32_t)(mtu - overhead) : 0;
}

static int read_protocol(const struct invocation *inv, bool *tcp, struct error *err)
{
	const char *protocol = opt_value(inv, &opt_probe_proto) ?: "udp";

	*tcp = word_eq(protocol, "tcp");
	if (!*tcp && !word_eq(protocol, "udp"))
		return fail(err, STATUS_USAGE, "--proto takes tcp or udp, not '%s'", protocol);
	if (*tcp && !opt_given(inv, &opt_dport))
		return fail(err, STATUS_USAGE, "name the port to connect to with --dport");
	return 0;
}

static gso_set tcp_type(const struct address *to)
{
	return BIT(to->family == AF_INET6 ? GSO_TCPV6 : GSO_TCPV4);
}

/* A Service's rule is mostly for TCP, and a datagram to its address misses that. */
static void look_for_tcp_rule(struct probe *probe, struct path_query query, bool has_port)
{
	struct sizes sizes;

	query.types = tcp_type(&query.flow.to);
	query.flow.protocol = IPPROTO_TCP;
	query.flow.port = has_port ? query.flow.port : 0;
	probe->tcp_port = query.flow.port;
	sizes = (struct sizes){ .packet = sizes_least(&query) };

	CLEANUP(way_free)
	struct way way = walk_way((struct walker){ .takes_notes = true }, &query, &sizes);
	vec_for_each(note, &way.notes) {
		if (note->kind == NOTE_MAY_STEER || note->kind == NOTE_RULES_UNREAD)
			probe->tcp_may_differ = true;
		if (note->kind == NOTE_MAY_STEER)
			probe->tcp_port = probe->tcp_port ?: note->steering.port;
	}
}

static int predict(struct run *run, const struct invocation *inv, struct error *err)
{
	const uint32_t room = IP_PACKET_MAX - (uint32_t)udp_overhead(AF_INET6);
	struct path_query *query = &run->query;
	struct path *path = &run->probe.predicted;
	struct destination to;
	bool tcp;

	query->flow.port = DISCARD_PORT;
	query->heeds_rules = true;
	if (read_protocol(inv, &tcp, err) ||
	    packet_options_read(inv, MARKED_SIZE_MIN, SEGS_USUAL, query, err) ||
	    destination_parse(opt_value(inv, &opt_to), &to, err))
		return -1;
	query->types = tcp ? tcp_type(&to.address) : BIT(GSO_UDP_L4);
	if (source_open(&run->session, inv, err) || destination_set(&run->session, &to, query, err))
		return -1;
	if (destination_follow(&run->session, query, path, err))
		return -1;
	/* What may steer the datagram too is no news. */
	if (!tcp && !steering_is_possible(&path->way))
		look_for_tcp_rule(&run->probe, *query, opt_given(inv, &opt_dport));
	if (tcp || (path->way.hops.len && path->way.packet.size >= MARKED_SIZE_MIN))
		return 0;
	/* The model knows of no device, or so many segments would each be too small to mark. */
	if (!query->size) {
		const uint32_t fits = segment_room(run);

		query->size = MIN(fits, path->way.packet.size);
	}
	query->size = MAX(query->size, MARKED_SIZE_MIN);
	if (query->segs == SEGS_MOST)
		query->segs = MIN(MAX(room / query->size, SEGS_USUAL), UDP_SEGMENTS_OLD_MAX);
	return destination_follow(&run->session, query, path, err);
}

/* Container tools keep namespaces that have neither a name nor a process. */
static int open_all_namespaces(struct host *host, struct error *err)
{
	CLEANUP(netns_places_free) struct netns_places mounted = { 0 };

	if (host_select_all(host, err))
		return -1;
	netns_list_mounted(&mounted, NULL);
	vec_for_each(place, &mounted)
		if (!netns_find_place(host_places(host), place->inode) &&
		    !host_netns_at(host, place, err) && err->code == STATUS_SYSTEM)
			return -1;
	return 0;
}

struct watching {
	struct captures *captures;
	struct netns *ns;
	bool expected;
};

static int watch_here(void *context, struct error *err)
{
	const struct watching *visit = context;

	return captures_watch(visit->captures, visit->ns, visit->expected, err);
}

static const struct device *first_hop_in(const struct path *path, const struct netns *ns)
{
	vec_for_each(hop, &path->way.hops)
		if (hop->check.dev->netns == ns)
			return hop->check.dev;
	return NULL;
}

static int watch(struct run *run, struct error *err)
{
	const bool everywhere = run->query.follow != FOLLOW_NOT;
	struct host *host = &run->session.host;

	descriptors_raise_limit();
	if (everywhere && open_all_namespaces(host, err))
		return -1;
	vec_for_each(ns, &run->session.world.namespaces) {
		const struct device *dev = first_hop_in(&run->probe.predicted, *ns);
		struct watching visit = { &run->captures, *ns, dev != NULL };

		if ((!everywhere && *ns != run->query.netns) ||
		    !host_visit(host, *ns, watch_here, &visit, err))
			continue;
		if (dev)
			return fail_prefix(err, "cannot watch %s", device_label(dev).text);
		return fail_prefix(err, "cannot watch the network namespace '%s'",
				   netns_text(*ns).text);
	}
	captures_await_timestamps();
	return 0;
}

/* Until the packet's fate is known and the captures have been quiet for a moment. */
static void collect_sightings(struct run *run, int64_t wait_ms)
{
	const int64_t deadline = now_ms() + wait_ms;
	int64_t left = wait_ms;

	while (left > 0 &&
	       captures_read(&run->captures,
			     (int)MIN(left, run->probe.is_complete ? STRAGGLER_MS : INT32_MAX),
			     &run->probe)) {
		probe_judge(&run->probe);
		left = deadline - now_ms();
	}
	/* What came while the last frames were being weighed. */
	captures_read(&run->captures, 0, &run->probe);
}

static int observe(struct run *run, int64_t wait_ms, struct error *err)
{
	const struct packet *packet = &run->probe.predicted.way.packet;
	const struct flow *flow = &run->query.flow;
	const struct endpoint to = endpoint_of(&flow->to, flow->oif, flow->port);
	size_t len;
	AUTO_FREE uint8_t *payload =
		captures_mark(&run->captures, packet->size, packet->segs, &len, err);

	if (!payload || host_visit(&run->session.host, run->query.netns, open_socket, run, err) ||
	    watch(run, err))
		return -1;
	if (udp_send_segments(run->socket, &to, payload, len, (uint16_t)packet->size, 0) < 0)
		run->probe.send_errno = errno;
	else
		collect_sightings(run, wait_ms);
	probe_judge(&run->probe);
	probe_explain(&run->probe);
	return facts_check(&run->session.world, err);
}

/* By the time of the answer, the captures hold all that there is to see. */
static int observe_handshake(struct run *run, int64_t wait_ms, struct error *err)
{
	const struct flow *flow = &run->query.flow;
	const struct endpoint to = endpoint_of(&flow->to, flow->oif, flow->port);
	struct probe *probe = &run->probe;

	if (captures_mark_syn(&run->captures, flow->to.family, err) ||
	    host_visit(&run->session.host, run->query.netns, open_socket, run, err) ||
	    watch(run, err))
		return -1;
	probe->send_errno = connection_open(run->socket, &to, wait_ms);
	if (!probe->send_errno) {
		probe->mss = connection_mss(run->socket);
		connection_finish(run->socket);
	}
	descriptors_close(&run->socket);
	captures_read(&run->captures, 0, probe);
	handshake_judge(probe);
	return facts_check(&run->session.world, err);
}

/* No capture shows which device has refused a packet at once, so that is the prediction's to say.
 */
static const struct path *outcome_of(const struct probe *probe)
{
	const bool was_refused = !probe->seen.way.hops.len && probe->seen.verdict == VERDICT_FAILS;

	return was_refused && probe->predicted.verdict == VERDICT_FAILS ? &probe->predicted
									: &probe->seen;
}

int probe_run(const struct invocation *inv, struct error *err)
{
	CLEANUP(run_free) struct run run = { .socket = -1 };
	AUTO_REVIEW(review, &run.session);
	int64_t wait_ms = DEFAULT_WAIT_MS;
	struct expectation expected;

	if (!opt_given(inv, &opt_to))
		return fail(err, STATUS_USAGE, "name the packet's destination with --to");
	if (opt_seconds(inv, &opt_seconds_long, &wait_ms, err) || expect_read(inv, &expected, err))
		return -1;
	if (predict(&run, inv, err) ||
	    (run.query.flow.protocol == IPPROTO_TCP ? observe_handshake : observe)(&run, wait_ms,
										   err))
		return -1;
	if (expect_locate(&expected, &run.session, outcome_of(&run.probe), err) ||
	    review_fix(&review, &run.probe.seen.fix, err) ||
	    review_path(&review, &run.probe.predicted, err))
		return -1;
	probe_write(&run.probe, &run.session, &inv->output);
	return expect_judge(&expected, outcome_of(&run.probe), &inv->output);
}
