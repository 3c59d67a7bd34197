// SPDX-License-Identifier: GPL-2.0-or-later
#include "helpers/traffic/probe/outcome.h"

#include <errno.h>

/* One copy of the packet, from the socket to where it was last seen. */
struct branch {
	struct end end;
	const struct device *split_at;
	const struct device *sealer; /* it was still whole when this encrypted it */
	bool lost_some;		     /* of its segments, at the device of @end */
	bool is_stray;		     /* a flooded copy that nobody was predicted to want */
};

struct tally {
	uint32_t verdicts; /* BIT() of that of each branch */
	bool arrived;
	bool lost_some;
	bool is_open; /* more may come of some branch */
	const struct device *split_at;
	struct comparison doubt; /* what there is to say if the verdict is unknown */
};

/* At the end of its way, or as far as it is followed. */
static bool has_arrived(const struct end *end)
{
	return end->ending <= END_CONTINUES;
}

static bool leads_to_refusal(const struct path *path, const struct hop *hop,
			     const struct device *dev)
{
	const struct hop *child = NULL;

	while ((child = departure_next_child(path, hop, child)))
		if (child->check.dev == dev && child->verdict == VERDICT_FAILS)
			return true;
	return false;
}

/* The drop that is predicted right after @hop, which is NULL for the socket. */
static const struct end *find_drop(const struct path *path, const struct trail_hop *hop)
{
	const struct hop *predicted = hop ? hop->predicted : NULL;
	const bool is_last = !departure_next_child(path, predicted, NULL);

	if (hop && (!predicted || hop->sealer || hop->seen.fragmented))
		return NULL;
	vec_for_each(end, &path->ends) {
		if (!ending_is_drop(end->ending))
			continue;
		if (leads_to_refusal(path, predicted, end->dev))
			return end;
		if (is_last &&
		    (!hop || end->dev == hop->dev || end->netns == trail_next_netns(hop->dev) ||
		     (path->ends.len == 1 && !hop->forked)))
			return end;
	}
	return NULL;
}

static struct end end_after(const struct observation *observation, const struct trail_hop *hop)
{
	const struct end *drop = find_drop(observation->path, hop);
	const enum ending exit = trail_exit_of(hop->dev);

	/* A tunnel's packet that was delivered, and of which nothing more came, has not arrived. */
	if (hop->arrival)
		return (struct end){ hop->delivery.wrapped ? END_OPEN : END_LOCAL, hop->arrival,
				     .netns = hop->arrival->netns };
	if (!hop->sealer && trail_stops_at(observation, hop->dev))
		return (struct end){ END_CONTINUES, hop->dev, .netns = hop->dev->netns };
	return exit == END_OPEN && drop ? *drop
					: (struct end){ exit, hop->dev, .netns = hop->dev->netns };
}

static bool loses_segments(const struct path *path, const struct trail_hop *hop)
{
	return hop->seen.segments < path->way.packet.segs && hop->predicted &&
	       (hop->predicted->check.obstacles & O(QDISC_DROPS));
}

/* A split counts even if GRO has merged the pieces since. */
static struct branch branch_to(const struct observation *observation, const struct trail_hop *last)
{
	const struct path *path = observation->path;
	struct branch branch = { .end = end_after(observation, last) };
	bool in_pieces = last->delivery.pieces;

	for (const struct trail_hop *hop = last; hop; hop = hop->parent) {
		if (hop->seen.pieces) {
			branch.split_at = hop->dev;
			branch.sealer = NULL;
		} else if (hop->sealer) {
			/* Pieces that turn up after decryption were made for the encryption. */
			branch.split_at = in_pieces ? hop->sealer : NULL;
			branch.sealer = hop->sealer;
		}
		in_pieces |= hop->seen.pieces != 0;
		if (loses_segments(path, hop)) {
			branch.end =
				(struct end){ END_REFUSED, hop->dev, .netns = hop->dev->netns };
			branch.lost_some = true;
		}
	}
	branch.is_stray = branch.end.ending == END_OPEN && !last->arrival && last->forked &&
			  last->predicted && !departure_next_child(path, last->predicted, NULL);
	return branch;
}

static struct comparison doubt_about(const struct branch *branch, const struct trail_hop *last)
{
	struct comparison doubt = { VERDICT_UNKNOWN, .remark = REMARK_VANISHED,
				    .remarked = last->dev };

	if (branch->sealer) {
		doubt.remark = REMARK_ENCRYPTED;
		doubt.remarked = branch->sealer;
	} else if (last->arrival) {
		doubt.remark = REMARK_NOT_UNWRAPPED;
		doubt.remarked = last->arrival;
	} else if (!trail_next_netns(last->dev)) {
		doubt.remark = REMARK_OUT_OF_SIGHT;
	}
	return doubt;
}

static enum verdict branch_verdict(const struct branch *branch)
{
	if (ending_is_drop(branch->end.ending))
		return VERDICT_FAILS;
	if (branch->split_at)
		return VERDICT_SPLIT;
	return branch->sealer ? VERDICT_UNKNOWN : VERDICT_WHOLE;
}

/* An arrival goes before any other end, and that of the first split before other arrivals. */
static void add_end(struct probe_outcome *outcome, struct end end, bool is_first_split)
{
	vec_for_each(known, &outcome->ends)
		if (known->ending == end.ending && known->dev == end.dev)
			return;
	vec_push(&outcome->ends, end);
	if (end.ending <= END_LOCAL && (is_first_split || outcome->ends.at[0].ending > END_LOCAL)) {
		*vec_last(&outcome->ends) = outcome->ends.at[0];
		outcome->ends.at[0] = end;
	}
}

static void add_branch(struct probe_outcome *outcome, struct tally *tally,
		       const struct observation *observation, const struct trail_hop *last)
{
	const struct branch branch = branch_to(observation, last);
	/* What has gone out of sight may come back, but only --follow waits for that. */
	const bool watched =
		trail_next_netns(last->dev) || observation->query->follow == FOLLOW_TO_END;
	const bool arrived = has_arrived(&branch.end);

	tally->verdicts |= BIT(branch_verdict(&branch));
	if (last->seen.whole && last->seen.pieces)
		tally->verdicts |= BIT(VERDICT_WHOLE);
	if (!branch.is_stray)
		add_end(outcome, branch.end, branch.split_at && !tally->split_at);
	if (branch.sealer || (!arrived && !tally->doubt.remark))
		tally->doubt = doubt_about(&branch, last);
	tally->split_at = tally->split_at ?: branch.split_at;
	tally->arrived |= arrived;
	tally->lost_some |= branch.lost_some;
	tally->is_open |= !arrived && !branch.is_stray && !last->sealer && watched;
}

static bool awaits_flooded_copy(const struct observation *observation, const struct trail_hop *hop)
{
	const struct hop *child = NULL;

	while (hop->predicted &&
	       (child = departure_next_child(observation->path, hop->predicted, child)))
		if (child->reach.how == REACH_FLOODED_PORT &&
		    !sightings_at(&observation->sightings, child->check.dev).segments)
			return true;
	return false;
}

static bool was_received(const struct trail *trail)
{
	vec_for_each(hop, trail)
		if (hop->arrival && !hop->delivery.wrapped)
			return true;
	return false;
}

/* Any other refusal is of the destination, and would meet an ordinary datagram too. */
static bool is_about_packet(int errnum)
{
	return errnum == EMSGSIZE || errnum == EINVAL || errnum == EIO;
}

static struct comparison judge(const struct probe_outcome *outcome, const struct tally *tally,
			       const struct observation *observation)
{
	const uint32_t verdicts = tally->verdicts;
	const int errnum = observation->send_errno;

	if (errnum)
		return (struct comparison){ is_about_packet(errnum) ? VERDICT_FAILS
								    : VERDICT_UNKNOWN,
					    .remark = REMARK_SEND_FAILED };
	if (observation->overflowed)
		return (struct comparison){ VERDICT_UNKNOWN, .remark = REMARK_OVERFLOWED };
	if (verdicts == BIT(VERDICT_FAILS))
		return (struct comparison){ VERDICT_FAILS, .remark = tally->lost_some
									     ? REMARK_SOME_DROPPED
									     : REMARK_DROPPED };
	if (verdicts == BIT(VERDICT_SPLIT))
		return (struct comparison){ VERDICT_SPLIT, .split_at = tally->split_at };
	if (__builtin_popcount(verdicts & ~BIT(VERDICT_UNKNOWN)) > 1)
		return (struct comparison){ .verdict = VERDICT_MIXED };
	if (!tally->arrived || verdicts != BIT(VERDICT_WHOLE))
		return tally->doubt;
	if ((observation->path->way.branches.trouble.obstacles & O_LOSS) &&
	    !was_received(&outcome->trail))
		return (struct comparison){ VERDICT_UNKNOWN, .remark = REMARK_MAY_BE_LOST };
	return (struct comparison){ .verdict = VERDICT_WHOLE };
}

/* For a packet that no device has transmitted. */
static void add_start(struct probe_outcome *outcome, struct tally *tally,
		      const struct observation *observation)
{
	const struct netns *sender = observation->query->netns;
	const struct end *drop = find_drop(observation->path, NULL);
	const enum ending ending = observation->send_errno ? END_REFUSED : END_OPEN;

	vec_push(&outcome->ends, drop ? *drop : (struct end){ ending, NULL, .netns = sender });
	tally->verdicts = BIT(drop ? VERDICT_FAILS : VERDICT_UNKNOWN);
	tally->doubt = (struct comparison){ VERDICT_UNKNOWN, .remark = REMARK_NOWHERE };
	tally->is_open = true;
}

/* A device that encrypts may split in its driver, behind the point of capture. */
static bool hop_differs(const struct hop *predicted, const struct sighting *seen)
{
	if (predicted->verdict == VERDICT_WHOLE)
		return !seen->whole;
	return !seen->pieces && predicted->verdict != VERDICT_MIXED &&
	       predicted->verdict != VERDICT_UNKNOWN && !trail_is_sealed_by(predicted->check.dev);
}

static enum agreement agreement_of(const struct path *path, enum verdict verdict, bool differs)
{
	bool may_fail = path->verdict == VERDICT_FAILS;

	if (verdict == VERDICT_UNKNOWN || path->verdict == VERDICT_UNKNOWN)
		return INCOMPARABLE;
	vec_for_each(hop, &path->way.hops)
		may_fail |= hop->verdict == VERDICT_FAILS;
	vec_for_each(end, &path->ends)
		may_fail |= ending_is_drop(end->ending);
	if (verdict == VERDICT_FAILS)
		return may_fail ? AGREES : DISAGREES;
	return differs || path->verdict == VERDICT_FAILS ? DISAGREES : AGREES;
}

/* @differs says whether anything that was seen goes against the prediction. */
static void settle(struct comparison *comparison, const struct observation *observation,
		   bool differs)
{
	comparison->agreement = agreement_of(observation->path, comparison->verdict, differs);
	/* A tunnel learns its underlay's MTU from the first packet that exceeds it. */
	vec_for_each(hop, &observation->path->way.hops) {
		if (comparison->remark || hop->verdict != VERDICT_FAILS ||
		    !sightings_at(&observation->sightings, hop->check.dev).fragmented)
			continue;
		comparison->agreement = INCOMPARABLE;
		comparison->remark = REMARK_FRAGMENTED;
		comparison->remarked = hop->check.dev;
	}
	if (comparison->agreement == AGREES && comparison->verdict != VERDICT_WHOLE)
		comparison->cause = observation->path->cause;
}

void probe_outcome_find(struct probe_outcome *outcome, const struct observation *observation)
{
	const struct path *path = observation->path;
	struct tally tally = { 0 };
	bool differs = false, waits = false;

	probe_outcome_free(outcome);
	trail_build(&outcome->trail, observation);
	outcome->departure = departure_find(&outcome->trail, path);
	vec_for_each(hop, &outcome->trail) {
		if (!hop->children || hop->arrival)
			add_branch(outcome, &tally, observation, hop);
		differs |= hop->predicted && hop_differs(hop->predicted, &hop->seen);
		waits |= hop->seen.segments < path->way.packet.segs ||
			 awaits_flooded_copy(observation, hop);
	}
	if (!outcome->trail.len)
		add_start(outcome, &tally, observation);
	if (!outcome->ends.len) {
		struct device *last = vec_last(&outcome->trail)->dev;

		vec_push(&outcome->ends, (struct end){ END_OPEN, last, .netns = last->netns });
		tally.is_open |= !vec_last(&outcome->trail)->sealer;
	}
	outcome->is_complete = !waits && !tally.is_open;

	outcome->comparison = judge(outcome, &tally, observation);
	settle(&outcome->comparison, observation, differs);
	if (outcome->departure.kind > DEPARTURE_BEYOND) {
		outcome->comparison.agreement = DISAGREES;
		outcome->comparison.cause = CAUSE_NONE;
	} else if (outcome->departure.kind && !differs && !tally.lost_some) {
		outcome->comparison.agreement = INCOMPARABLE;
	}
}

void probe_outcome_free(struct probe_outcome *outcome)
{
	vec_free(&outcome->trail);
	vec_free(&outcome->ends);
	path_fix_free(&outcome->fix);
}
