// SPDX-License-Identifier: GPL-2.0-or-later
#include "helpers/traffic/probe/blame.h"

#include "session/destination.h"

static bool would_split(const struct hop *hop)
{
	const enum verdict verdict = xmit_check_verdict(&hop->check);

	return !hop->in_pieces && (verdict == VERDICT_SPLIT || verdict == VERDICT_MIXED);
}

/* A device's flags follow those of the devices below it, but not those of a tunnel's underlay. */
static bool is_at_or_below(const struct device *dev, const struct device *upper, unsigned int depth)
{
	if (dev == upper)
		return true;
	if (upper->kind->ops->has_underlay || depth > STACK_DEPTH_MAX)
		return false;
	vec_for_each(lower, &upper->lowers)
		if (is_at_or_below(dev, *lower, depth + 1))
			return true;
	return false;
}

/* The model mends every branch that a packet might take.  We keep to those that had pieces. */
static bool had_pieces(const struct trail *trail, const struct device *dev)
{
	vec_for_each(hop, trail)
		if (hop->seen.pieces && is_at_or_below(dev, hop->dev, 0))
			return true;
	return false;
}

static bool has_fix_for(const struct path_fix *fix, const struct device *dev)
{
	vec_for_each(step, &fix->steps)
		if (step->dev == dev)
			return true;
	vec_for_each(qdisc, &fix->qdiscs)
		if (qdisc->dev == dev)
			return true;
	return false;
}

static bool is_wanted(const struct probe_outcome *outcome, const struct device *dev)
{
	return had_pieces(&outcome->trail, dev) && !has_fix_for(&outcome->fix, dev);
}

/* Returns whether @offer had anything new for the devices that had pieces. */
static bool adopt_fix(struct probe_outcome *outcome, const struct path_fix *offer)
{
	struct path_fix *fix = &outcome->fix, new = { 0 };
	bool any;

	if (offer->spares_from)
		return false;
	vec_for_each(step, &offer->steps)
		if (is_wanted(outcome, step->dev))
			vec_push(&new.steps, *step);
	vec_for_each(qdisc, &offer->qdiscs)
		if (is_wanted(outcome, qdisc->dev))
			vec_push(&new.qdiscs, *qdisc);
	vec_for_each(step, &new.steps)
		vec_push(&fix->steps, *step);
	vec_for_each(qdisc, &new.qdiscs)
		vec_push(&fix->qdiscs, *qdisc);
	any = new.steps.len || new.qdiscs.len;
	path_fix_free(&new);
	return any;
}

/* The tunnel's packet that @hop was given, if an earlier device had it as predicted. */
static const struct packet *predicted_packet(const struct trail_hop *hop)
{
	const uint32_t headers = hop->seen.headers;

	while ((hop = hop->parent) && hop->seen.headers == headers && !hop->seen.pieces) {
		const struct packet *packet = hop->predicted ? &hop->predicted->check.packet : NULL;

		if (packet)
			return packet->encapsulated && !packet->outer_tag && !packet->frame_tags
				       ? packet
				       : NULL;
	}
	return NULL;
}

/* No socket sends a tunnel's packet, so the model is asked about the one device. */
static int ask_about_device(struct session *session, struct trail_hop *hop,
			    struct probe_outcome *outcome, struct error *err)
{
	const struct packet *packet = predicted_packet(hop);
	CLEANUP(path_fix_free) struct path_fix fix = { 0 };
	struct xmit_check check;

	if (!packet)
		return 0;
	if (session_fetch(session, &(struct devices){ .at = &hop->dev, .len = 1 },
			  NEED_LOWERS | NEED_DETAILS, err))
		return -1;
	check = xmit_check_run(hop->dev, packet, false);
	if (!would_split(&(struct hop){ .check = check }))
		return 0;
	hop->culprit = check;
	fix = path_fix_device(&check);
	adopt_fix(outcome, &fix);
	return 0;
}

/* Off the predicted way, the model starts at the top of the stack that @hop was seen in. */
static int ask_about_stack(struct session *session, struct path_query query, struct trail_hop *hop,
			   struct probe_outcome *outcome, struct error *err)
{
	const struct trail_hop *top = hop;
	AUTO_PATH(path);

	while (top->parent && !top->crossed)
		top = top->parent;
	if (top->seen.wrapped)
		return top == hop ? ask_about_device(session, hop, outcome, err) : 0;
	query.dev = top->dev;
	if (destination_follow(session, &query, &path, err))
		return -1;
	vec_for_each(each, &path.way.hops) {
		if (each->check.dev != hop->dev || !would_split(each) ||
		    each->check.packet.encapsulated != hop->seen.wrapped)
			continue;
		hop->culprit = each->check;
		adopt_fix(outcome, &path.fix);
		break;
	}
	return 0;
}

static enum verdict_cause first_cause(const struct probe_outcome *outcome)
{
	const struct device *split_at = outcome->comparison.split_at;

	vec_for_each(hop, &outcome->trail) {
		if (split_at && hop->sealer == split_at && !hop->seen.pieces)
			return CAUSE_ENCRYPTION;
		if (trail_hop_splits(hop))
			return xmit_check_cause(&hop->culprit);
	}
	return CAUSE_NONE;
}

static bool follows_encryption(const struct trail_hop *hop)
{
	while ((hop = hop->parent))
		if (hop->sealer)
			return true;
	return false;
}

/* The search for a fix takes a tunnel's packet that is delivered to have arrived. */
static bool ends_blind(const struct path *path)
{
	vec_for_each(end, &path->ends)
		if (ending_is_blind(end->ending) && end->ending != END_TUNNEL_ENDS)
			return true;
	return false;
}

int blame_splits(struct session *session, const struct path_query *query, const struct path *path,
		 struct probe_outcome *outcome, struct error *err)
{
	const struct path_query packet = { .ipv6 = query->ipv6,
					   .size = path->way.packet.size,
					   .segs = path->way.packet.segs };
	struct comparison *comparison = &outcome->comparison;
	bool explained = false;

	if (comparison->verdict != VERDICT_SPLIT && comparison->verdict != VERDICT_MIXED)
		return 0;
	vec_for_each(hop, &outcome->trail) {
		if (!trail_hop_splits(hop) || !hop->predicted || !would_split(hop->predicted))
			continue;
		hop->culprit = hop->predicted->check;
		explained = true;
	}
	explained &= outcome->departure.kind <= DEPARTURE_BEYOND;
	/* A prediction that sees to the end has no fix if a later device would split it anyway. */
	if (explained && !adopt_fix(outcome, &path->fix))
		explained = !ends_blind(path);
	vec_for_each(hop, &outcome->trail) {
		if (!trail_hop_splits(hop) || follows_encryption(hop) ||
		    (explained && hop->culprit.obstacles))
			continue;
		if (ask_about_stack(session, packet, hop, outcome, err))
			return -1;
	}
	comparison->cause = first_cause(outcome);
	return 0;
}
