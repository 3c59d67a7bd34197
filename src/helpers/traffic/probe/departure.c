// SPDX-License-Identifier: GPL-2.0-or-later
#include "helpers/traffic/probe/departure.h"

/* The depth starts again at 0 where a packet is received, unless the way has forked. */
const struct hop *departure_parent(const struct path *path, const struct hop *hop)
{
	const struct hop *above = hop;

	if (hop == path->way.hops.at || (!hop->depth && hop->reach.how == REACH_SOCKET))
		return NULL;
	do
		above--;
	while (above > path->way.hops.at && hop->depth && above->depth >= hop->depth);
	return above;
}

const struct hop *departure_next_child(const struct path *path, const struct hop *parent,
				       const struct hop *child)
{
	const struct hop *const last = child ?: parent;

	for (size_t i = last ? (size_t)(last - path->way.hops.at) + 1 : 0; i < path->way.hops.len;
	     i++) {
		const struct hop *hop = &path->way.hops.at[i];

		if (parent && hop->depth <= parent->depth)
			return hop == parent + 1 && departure_parent(path, hop) == parent ? hop
											  : NULL;
		if (parent ? hop->depth == parent->depth + 1 : !departure_parent(path, hop))
			return hop;
	}
	return NULL;
}

static const struct hop *find_child(const struct path *path, const struct hop *parent,
				    const struct device *dev)
{
	const struct hop *child = NULL;

	while ((child = departure_next_child(path, parent, child)) && child->check.dev != dev)
		;
	return child;
}

/* An IPsec policy has no device of its own, so only the prediction can tell that one applies. */
static const struct device *find_sealer(const struct path *path, const struct trail_hop *hop)
{
	const struct hop *child = NULL;

	if (trail_is_sealed_by(hop->dev))
		return hop->dev;
	while (hop->predicted && (child = departure_next_child(path, hop->predicted, child)))
		if (child->check.packet.transform != TRANSFORM_NONE)
			return child->check.dev;
	return NULL;
}

/* Whether the prediction leaves open what follows @hop, which is NULL for the socket. */
static bool is_open_after(const struct path *path, const struct trail_hop *hop)
{
	if (hop && hop->sealer)
		return true;
	if (departure_next_child(path, hop ? hop->predicted : NULL, NULL))
		return false;
	/* Some segments outlive a shaper's drops, and a first send may be fragmented. */
	if (hop && hop->predicted && hop->predicted->verdict == VERDICT_FAILS &&
	    (hop->seen.fragmented || (hop->predicted->check.obstacles & O(QDISC_DROPS))))
		return true;
	vec_for_each(end, &path->ends)
		if (ending_is_blind(end->ending) || end->ending == END_OPEN ||
		    (hop && end->ending == END_CONTINUES && end->dev == hop->dev))
			return true;
	return hop && trail_exit_of(hop->dev) != END_OPEN;
}

static bool is_delivery_predicted(const struct path *path, const struct trail_hop *hop)
{
	vec_for_each(end, &path->ends)
		if ((end->ending == END_LOCAL || end->ending == END_TUNNEL_ENDS) &&
		    end->netns == hop->arrival->netns)
			return true;
	return false;
}

static void depart(struct departure *departure, const struct path *path,
		   const struct trail_hop *after, struct departure here)
{
	const struct hop *expected =
		departure_next_child(path, after ? after->predicted : NULL, NULL);

	if (is_open_after(path, after))
		here.kind = DEPARTURE_BEYOND;
	here.after = after ? after->dev : NULL;
	here.expected = expected ? expected->check.dev : NULL;
	if (!departure->kind ||
	    (departure->kind == DEPARTURE_BEYOND && here.kind != DEPARTURE_BEYOND))
		*departure = here;
}

struct departure departure_find(struct trail *trail, const struct path *path)
{
	struct departure departure = { 0 };

	vec_for_each(hop, trail) {
		const struct trail_hop *parent = hop->parent;
		const bool on_way = !parent || parent->predicted;

		if (on_way)
			hop->predicted =
				find_child(path, parent ? parent->predicted : NULL, hop->dev);
		hop->sealer = find_sealer(path, hop);
		if (on_way && !hop->predicted)
			depart(&departure, path, parent,
			       (struct departure){ DEPARTURE_ELSEWHERE, .seen = hop->dev });
		else if (hop->predicted && hop->arrival && !is_delivery_predicted(path, hop))
			depart(&departure, path, hop,
			       (struct departure){ DEPARTURE_DELIVERED, .seen = hop->arrival });
	}
	return departure;
}
