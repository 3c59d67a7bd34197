// SPDX-License-Identifier: GPL-2.0-or-later
/* Predicts a path, watches every namespace, and sends one packet. */
#include "helpers/traffic/probe/probe.h"

#include <sys/param.h>

#include "base/clock.h"
#include "base/descriptors.h"
#include "change/review.h"
#include "cli/packet_options.h"
#include "cli/source.h"
#include "helpers/traffic/probe/answer.h"
#include "helpers/traffic/probe/blame.h"
#include "helpers/traffic/probe/capture.h"
#include "helpers/traffic/probe/send.h"
#include "helpers/traffic/udp.h"
#include "output/device.h"
#include "session/destination.h"

enum {
	DISCARD_PORT = 9,
	/* As long as the kernel tries to resolve a neighbour. */
	DEFAULT_WAIT_MS = 3000,
	/* For the copies that a bridge floods to its other ports. */
	STRAGGLER_MS = 20,
};

struct probe {
	struct session session;
	struct path_query query;
	struct path path;
	struct captures captures;
	struct observation observation;
	struct probe_outcome outcome;
	struct devices judged; /* the veths that the model has been asked about */
	int socket;
};

static void probe_free(struct probe *probe)
{
	descriptors_close(&probe->socket);
	captures_close(&probe->captures);
	probe_outcome_free(&probe->outcome);
	vec_free(&probe->observation.sightings);
	devices_free(&probe->observation.last_veths);
	devices_free(&probe->judged);
	path_free(&probe->path);
	session_close(&probe->session);
}

static int at_sender(struct probe *probe, int (*work)(void *probe, struct error *err),
		     struct error *err)
{
	return host_visit(&probe->session.host, probe->query.netns, work, probe, err);
}

static int fit_to_route(void *context, UNUSED struct error *err)
{
	struct probe *probe = context;

	probe->query.size =
		MIN(probe_segment_room(&probe->query.flow), probe->path.way.packet.size);
	return 0;
}

static int predict(struct probe *probe, const struct invocation *inv, struct error *err)
{
	const uint32_t room = IP_PACKET_MAX - (uint32_t)udp_overhead(AF_INET6);
	struct path_query *query = &probe->query;
	struct destination to;

	query->flow.port = DISCARD_PORT;
	if (packet_options_read(inv, MARKED_SIZE_MIN, SEGS_USUAL, query, err) ||
	    destination_parse(opt_value(inv, &opt_to), &to, err))
		return -1;
	if (source_open(&probe->session, inv, err) ||
	    destination_set(&probe->session, &to, query, err))
		return -1;
	if (destination_follow(&probe->session, query, &probe->path, err))
		return -1;
	if (probe->path.way.hops.len && probe->path.way.packet.size >= MARKED_SIZE_MIN)
		return 0;
	/* The model knows of no device, or so many segments would each be too small to mark. */
	if (!query->size && at_sender(probe, fit_to_route, err))
		return -1;
	query->size = MAX(query->size, MARKED_SIZE_MIN);
	if (query->segs == SEGS_MOST)
		query->segs = MIN(MAX(room / query->size, SEGS_USUAL), UDP_SEGMENTS_OLD_MAX);
	return destination_follow(&probe->session, query, &probe->path, err);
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

struct visit {
	struct probe *probe;
	struct netns *ns;
	bool expected;
};

static int watch_here(void *context, struct error *err)
{
	const struct visit *visit = context;
	struct captures *captures = &visit->probe->captures;

	if (captures_add_transmissions(captures, visit->ns, visit->expected, err))
		return -1;
	return captures_add_deliveries(captures, visit->ns, err);
}

static const struct device *first_hop_in(const struct path *path, const struct netns *ns)
{
	vec_for_each(hop, &path->way.hops)
		if (hop->check.dev->netns == ns)
			return hop->check.dev;
	return NULL;
}

static int watch(struct probe *probe, struct error *err)
{
	const bool everywhere = probe->query.follow != FOLLOW_NOT;
	struct host *host = &probe->session.host;

	descriptors_raise_limit();
	if (everywhere && open_all_namespaces(host, err))
		return -1;
	vec_for_each(ns, &probe->session.world.namespaces) {
		const struct device *dev = first_hop_in(&probe->path, *ns);
		struct visit visit = { probe, *ns, dev != NULL };

		if ((!everywhere && *ns != probe->query.netns) ||
		    !host_visit(host, *ns, watch_here, &visit, err))
			continue;
		if (dev)
			return fail_prefix(err, "cannot watch %s", device_label(dev).text);
		return fail_prefix(err, "cannot watch the network namespace '%s'",
				   (*ns)->name ?: ".");
	}
	captures_await_timestamps();
	return 0;
}

static int open_socket(void *context, struct error *err)
{
	struct probe *probe = context;

	probe->socket = probe_socket(&probe->query.flow, err);
	return probe->socket < 0 ? -1 : 0;
}

static void take_last_veths(struct probe *probe, const struct path *path)
{
	vec_for_each(end, &path->ends)
		if (end->ending == END_CONTINUES)
			vec_push(&probe->observation.last_veths, end->dev);
}

static bool was_judged(const struct probe *probe, const struct device *veth)
{
	vec_for_each(dev, &probe->judged)
		if (*dev == veth)
			return true;
	return false;
}

/* The prediction does not say whether the way ends at a veth that it did not expect the packet to
 * leave. */
static int judge_new_veths(struct probe *probe, struct error *err)
{
	vec_for_each(hop, &probe->outcome.trail) {
		const struct path_query query = { .dev = hop->dev,
						  .flow.to = probe->query.flow.to,
						  .follow = probe->query.follow,
						  .ipv6 = probe->query.ipv6,
						  .segs = 1 };
		const bool foreseen = hop->predicted && hop->predicted->verdict != VERDICT_FAILS;
		AUTO_PATH(path);

		if (foreseen || hop->children || hop->arrival || !hop->dev->kind->ops->has_peer ||
		    was_judged(probe, hop->dev))
			continue;
		vec_push(&probe->judged, hop->dev);
		if (destination_follow(&probe->session, &query, &path, err))
			return -1;
		if (path.way.hops.len == 1)
			take_last_veths(probe, &path);
	}
	return 0;
}

/* Only the devices that the packet has crossed are read, however many the machine has. */
static int follow_trail(struct probe *probe, struct error *err)
{
	const size_t known = probe->observation.last_veths.len;
	struct session *session = &probe->session;
	AUTO_DEVICES(devices);

	vec_for_each(seen, &probe->observation.sightings) {
		struct device *dev = netns_find_ifindex(seen->netns, seen->ifindex);

		if (!dev && collect_ifindex(&session->host, seen->netns, seen->ifindex, &dev, err))
			return -1;
		if (dev && (!dev->has_details || (dev->kind->ops->has_peer && !dev->peer)))
			vec_push(&devices, dev);
	}
	if (devices.len && session_fetch(session, &devices, NEED_DETAILS | NEED_PEER, err))
		return -1;
	probe_outcome_find(&probe->outcome, &probe->observation);
	if (judge_new_veths(probe, err))
		return -1;
	if (probe->observation.last_veths.len > known)
		probe_outcome_find(&probe->outcome, &probe->observation);
	return 0;
}

/* Until the packet's fate is known and the captures have been quiet for a moment. */
static int collect_sightings(struct probe *probe, int64_t wait_ms, struct error *err)
{
	const int64_t deadline = now_ms() + wait_ms;
	bool complete = false;
	int64_t left = wait_ms;

	while (left > 0 &&
	       captures_read(&probe->captures, (int)MIN(left, complete ? STRAGGLER_MS : INT32_MAX),
			     &probe->observation)) {
		if (follow_trail(probe, err))
			return -1;
		complete = probe->outcome.is_complete;
		left = deadline - now_ms();
	}
	/* What came while the last frames were being weighed. */
	captures_read(&probe->captures, 0, &probe->observation);
	return 0;
}

static int observe(struct probe *probe, int64_t wait_ms, struct error *err)
{
	struct observation *observation = &probe->observation;
	struct marks *marks = &probe->captures.marks;

	observation->query = &probe->query;
	observation->path = &probe->path;
	take_last_veths(probe, &probe->path);
	if (marks_choose(marks, probe->path.way.packet.size, probe->path.way.packet.segs, err))
		return -1;
	if (at_sender(probe, open_socket, err))
		return -1;
	if (watch(probe, err))
		return -1;
	observation->send_errno = probe_send(probe->socket, &probe->query.flow, marks);
	return observation->send_errno ? 0 : collect_sightings(probe, wait_ms, err);
}

static int tell(struct probe *probe, const struct output *output, struct error *err)
{
	AUTO_REVIEW(review, &probe->session);

	if (follow_trail(probe, err))
		return -1;
	if (blame_splits(&probe->session, &probe->query, &probe->path, &probe->outcome, err))
		return -1;
	if (review_fix(&review, &probe->outcome.fix, err) ||
	    review_path(&review, &probe->path, err))
		return -1;
	probe_write(&probe->observation, &probe->outcome, &probe->session, output);
	return probe->outcome.comparison.verdict == VERDICT_WHOLE ? STATUS_OK : STATUS_NO;
}

int probe_run(const struct invocation *inv, struct error *err)
{
	CLEANUP(probe_free) struct probe probe = { .socket = -1 };
	int64_t wait_ms = DEFAULT_WAIT_MS;

	if (!opt_given(inv, &opt_to))
		return fail(err, STATUS_USAGE, "name the packet's destination with --to");
	if (opt_seconds(inv, &opt_seconds_long, &wait_ms, err))
		return -1;
	if (predict(&probe, inv, err))
		return -1;
	if (observe(&probe, wait_ms, err))
		return -1;
	return tell(&probe, &inv->output, err);
}
