// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/advice/handshake.h"

/* A SYN is too short to be dropped for its size, and a doubtful prediction explains nothing. */
static struct end end_of_syn(const struct path *predicted, const struct hop *hop)
{
	struct end end = probe_end_after(&predicted->way, hop);

	if (end.ending == END_OPEN || end.ending == END_REFUSED || end.ending == END_TOO_LONG ||
	    (ending_is_drop(end.ending) && predicted->verdict != VERDICT_FAILS))
		end = (struct end){ END_TRAIL_LOST, .dev = hop->check.dev };
	return end;
}

static int rank_of(enum ending ending)
{
	return ending == END_LOCAL ? 2 : ending <= END_CONTINUES;
}

/*
 * The last hop of the connection's way, and its @end.  A bridge may flood a SYN, so the copy that
 * got furthest counts.  If several are as good, the way is known only until they part.
 */
static int32_t find_last(const struct probe *probe, const struct way *syn, struct end *end)
{
	int32_t last = NO_HOP;
	int best = -1;

	*end = (struct end){ .ending = END_TRAIL_LOST };
	vec_for_each(hop, &syn->hops) {
		int32_t other = (int32_t)(hop - syn->hops.at);
		struct end here;

		if (hop->seen->children && !hop->seen->delivery)
			continue;
		here = end_of_syn(&probe->predicted, hop);
		if (rank_of(here.ending) > best) {
			best = rank_of(here.ending);
			last = other;
			*end = here;
		} else if (rank_of(here.ending) == best) {
			while (last != other) {
				int32_t *later = last > other ? &last : &other;

				*later = syn->hops.at[*later].parent;
			}
			*end = (struct end){ END_TRAIL_LOST,
					     .dev = last == NO_HOP ? NULL
								   : syn->hops.at[last].check.dev };
		}
	}
	return last;
}

/* Whether the model can tell what the packet of @from is like as it gets to @to. */
static bool can_bridge(const struct sighting *from, const struct sighting *to)
{
	if (!from)
		return !to->wrapped;
	if (seen_is_hidden_by(from->dev))
		return false;
	if (from->dev->kind->ops->wrap)
		return to->headers > from->headers;
	return !to->wrapped || to->headers == from->headers;
}

/*
 * br_nf_pre_routing_finish_bridge(): what DNAT sends from port to port passes the bridge's own
 * device only until its neighbour is confirmed.  So a SYN often does, and the data after it does
 * not.
 */
static bool is_detour(const struct hop *hop)
{
	const struct sighting *seen = hop->seen, *from = seen->parent;

	return from && seen->children && seen->dev->kind->ops->choose_port &&
	       hop->reach.how == REACH_ARRIVAL && from->ttl == seen->ttl &&
	       from->headers == seen->headers && !address_equal(&from->to, &seen->to);
}

/* Adds the hops up to @hop.  False if the trail has ended before it. */
static bool lay_trail(struct trail *trail, const struct way *syn, const struct hop *hop)
{
	const struct hop *parent = way_hop(syn, hop->parent);
	const struct sighting *seen = hop->seen, *from = seen->parent;

	if (parent && !lay_trail(trail, syn, parent))
		return false;
	if (from && seen_exit_of(from->dev) != END_OPEN) {
		trail->end = (struct end){ seen_exit_of(from->dev), .dev = from->dev };
		return false;
	}
	if (!can_bridge(from, seen)) {
		trail->end = (struct end){ END_TRAIL_LOST, .dev = from ? from->dev : seen->dev };
		return false;
	}
	if (is_detour(hop))
		return true;
	vec_push(&trail->hops, (struct trail_hop){ seen->dev, seen->to, seen->outer,
						   .crossed = hop->reach.how == REACH_ARRIVAL ||
							      (parent && is_detour(parent)),
						   .routed = !from || from->ttl != seen->ttl ||
							     from->headers != seen->headers });
	return true;
}

static void walk_trail(struct probe *probe)
{
	struct path_query query = probe->predicted.way.query;

	query.trail = &probe->trail;
	query.heeds_rules = false;
	if (probe->trail.hops.len)
		query.flow.to = probe->trail.hops.at->to;
	/* The far end may take less than the way has room for. */
	if (!query.size && probe->mss && probe->mss < sizes_choose(&query).packet.size)
		query.size = probe->mss;
	probe->seen = path_follow(&query);
}

/* Gives each hop that was judged its counterpart in the prediction. */
static void compare(struct probe *probe)
{
	const struct path *predicted = &probe->predicted;
	struct path *judged = &probe->seen;
	const struct hop *twin = NULL;
	bool differs = false;

	vec_for_each(hop, &judged->way.hops) {
		way_for_each_child(child, &predicted->way, twin)
			if (!hop->predicted && child->check.dev == hop->check.dev)
				hop->predicted = child;
		if (!(twin = hop->predicted))
			break;
		differs |= twin->verdict != hop->verdict;
	}
	/* A SYN gets past the device that refuses a long packet, where both ways end. */
	if (twin && twin->verdict == VERDICT_FAILS && !differs)
		probe->departure = (struct departure){ .kind = DEPARTURE_NONE };
	differs |= judged->verdict != predicted->verdict && predicted->verdict != VERDICT_MIXED;
	if (judged->verdict == VERDICT_UNKNOWN || predicted->verdict == VERDICT_UNKNOWN ||
	    probe->departure.kind == DEPARTURE_BEYOND)
		probe->agreement = INCOMPARABLE;
	else
		probe->agreement = probe->departure.kind || differs ? DISAGREES : AGREES;
}

void handshake_judge(struct probe *probe)
{
	CLEANUP(way_free)
	struct way syn = way_of_sightings(&probe->sightings, &probe->predicted.way.query);
	const struct hop *last;

	probe->departure = way_compare(&syn, &probe->predicted.way);
	vec_for_each(hop, &syn.hops)
		if (hop->check.dev == probe->departure.seen && is_detour(hop))
			probe->departure.seen = hop[1].check.dev;
	last = way_hop(&syn, find_last(probe, &syn, &probe->trail.end));
	if (last) {
		lay_trail(&probe->trail, &syn, last);
		probe->last_syn = last->seen->delivery ?: last->seen;
	}
	walk_trail(probe);
	compare(probe);
	if (!syn.hops.len) {
		probe->remark = REMARK_NOWHERE;
		probe->seen.way.packet = probe->predicted.way.packet;
	}
}
