// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/advice/probe.h"

#include <errno.h>

/* The ends */

/* The drop that is predicted right after @hop, which is NULL for the socket. */
static const struct end *find_drop(const struct way *predicted, const struct hop *hop)
{
	const struct hop *twin = hop ? hop->predicted : NULL;

	if (hop && (!twin || hop->seen->encrypter || hop->seen->fragmented))
		return NULL;
	vec_for_each(end, &predicted->ends) {
		const struct hop *last = way_hop(predicted, end->hop);

		if (!ending_is_drop(end->ending))
			continue;
		if (last == twin && !way_next_child(predicted, twin, NULL))
			return end;
		/* The device that refuses a packet is a hop of the prediction, but transmits
		 * nothing. */
		if (last && last->verdict == VERDICT_FAILS && last->check.dev == end->dev &&
		    way_hop(predicted, last->parent) == twin)
			return end;
	}
	return NULL;
}

static bool continues_at(const struct way *way, const struct device *dev)
{
	vec_for_each(end, &way->ends)
		if (end->ending == END_CONTINUES && end->dev == dev)
			return true;
	return false;
}

/* Whether the packet is not to be followed beyond @hop, or nothing there is set up to receive it.
 */
static bool stops_at(const struct way *predicted, const struct hop *hop)
{
	struct device *dev = hop->check.dev;
	const struct path_query query = { .dev = dev,
					  .flow.to = predicted->query.flow.to,
					  .follow = predicted->query.follow,
					  .ipv6 = predicted->query.ipv6,
					  .segs = 1 };

	if ((query.follow == FOLLOW_NOT && seen_next_netns(dev) != dev->netns) ||
	    continues_at(predicted, dev))
		return true;
	if (!dev->kind->ops->has_peer ||
	    (hop->predicted && hop->predicted->verdict != VERDICT_FAILS))
		return false;

	/* The prediction does not tell, so the walk resumes here. */
	const struct sizes sizes = sizes_choose(&query);
	AUTO_WAY(rest, &query, &sizes, WALK_AS_IS);

	return rest.hops.len == 1 && continues_at(&rest, dev);
}

static struct end end_at(enum ending ending, struct device *dev)
{
	return (struct end){ ending, dev, .netns = dev->netns };
}

struct end probe_end_after(const struct way *predicted, const struct hop *hop)
{
	const struct sighting *seen = hop->seen;
	const enum ending exit = seen_exit_of(seen->dev);
	const struct end *drop;

	/* A tunnel's packet that was delivered, and of which nothing more came, has not arrived. */
	if (seen->delivery)
		return end_at(seen->delivery->wrapped ? END_OPEN : END_LOCAL, seen->delivery->dev);
	if (!seen->encrypter && stops_at(predicted, hop))
		return end_at(END_CONTINUES, seen->dev);
	drop = exit == END_OPEN ? find_drop(predicted, hop) : NULL;
	return drop ? *drop : end_at(exit, seen->dev);
}

/* An arrival goes before any other end, and that of the first split before other arrivals. */
static void add_end(struct ends *ends, struct end end, bool is_first_split)
{
	vec_for_each(known, ends)
		if (known->ending == end.ending && known->dev == end.dev)
			return;
	vec_push(ends, end);
	if (end.ending <= END_LOCAL && (is_first_split || ends->at[0].ending > END_LOCAL)) {
		*vec_last(ends) = ends->at[0];
		ends->at[0] = end;
	}
}

/* The verdict */

/* What the branches so far have shown, beside their verdicts. */
struct branch_facts {
	struct probe *probe;
	bool arrived; /* at the end of its way, or as far as it is followed */
	bool received, lost_some;
	bool differs; /* some hop did not do as predicted */
	bool is_open; /* more may come of some branch */
	bool any_split;
	uint32_t pieces; /* the frames, so far */
};

static void remark_on(struct probe *probe, enum remark remark, const struct device *dev)
{
	probe->remark = remark;
	probe->remarked = dev;
}

/* The branch that ends after @last.  It has been @split, or has lost segments at @loser. */
static struct branches end_branch(struct branch_facts *found, const struct hop *last, bool split,
				  struct device *loser)
{
	struct probe *probe = found->probe;
	const struct way *predicted = &probe->predicted.way;
	const struct sighting *seen = last->seen, *delivery = seen->delivery;
	const struct end end =
		loser ? end_at(END_REFUSED, loser) : probe_end_after(predicted, last);
	const bool arrived = end.ending <= END_CONTINUES, in_sight = seen_next_netns(seen->dev);
	/* A flooded copy that nobody was predicted to want. */
	const bool is_unwanted = end.ending == END_OPEN && !delivery && seen->forked &&
				 last->predicted &&
				 !way_next_child(predicted, last->predicted, NULL);

	if (!is_unwanted)
		add_end(&probe->seen.ends, end, split && !found->any_split);
	if (!arrived && !probe->remark)
		remark_on(probe,
			  delivery   ? REMARK_NOT_UNWRAPPED
			  : in_sight ? REMARK_VANISHED
				     : REMARK_OUT_OF_SIGHT,
			  delivery ? delivery->dev : seen->dev);
	found->any_split |= split;
	found->arrived |= arrived;
	found->received |= delivery && !delivery->wrapped;
	found->pieces += delivery ? delivery->pieces : 0;
	/* What has gone out of sight may come back, but only --follow waits for that. */
	found->is_open |= !arrived && !is_unwanted && !seen->encrypter &&
			  (in_sight || predicted->query.follow == FOLLOW_TO_END);
	return branches_of(&(struct xmit_check){
		end.dev, .ending = ending_is_drop(end.ending) ? end.ending : END_NONE });
}

static bool was_transmitted_by(const struct sightings *sightings, const struct device *dev,
			       bool in_fragments)
{
	vec_for_each(seen, sightings)
		if (seen->dev == dev && !seen->is_delivery && (seen->fragmented || !in_fragments))
			return true;
	return false;
}

static void compare_hop(struct branch_facts *found, const struct hop *hop)
{
	const struct probe *probe = found->probe;
	const enum verdict verdict = hop->predicted->verdict;

	/* A device that encrypts may split in its driver, behind the point of capture. */
	if (verdict == VERDICT_WHOLE)
		found->differs |= !hop->seen->whole;
	else if (verdict != VERDICT_MIXED && verdict != VERDICT_UNKNOWN)
		found->differs |= !hop->seen->pieces && !seen_is_hidden_by(hop->check.dev);
	way_for_each_child(child, &probe->predicted.way, hop->predicted)
		found->is_open |= child->reach.how == REACH_FLOODED_PORT &&
				  !was_transmitted_by(&probe->sightings, child->check.dev, false);
}

/* The branches from @hop on.  A split counts even if GRO has merged the pieces since. */
static struct branches sum_up(struct branch_facts *found, const struct hop *hop, bool split,
			      struct device *loser)
{
	struct probe *probe = found->probe;
	const struct sighting *seen = hop->seen;
	const bool is_short = seen->segments < probe->predicted.way.packet.segs;
	const uint32_t pieces_before = found->pieces;
	struct xmit_check check = { .dev = seen->dev };
	struct branches sum = { 0 };

	if (hop->predicted)
		compare_hop(found, hop);
	if (is_short && !loser && hop->predicted &&
	    (hop->predicted->check.obstacles & O(QDISC_DROPS)))
		loser = seen->dev;
	found->lost_some |= loser != NULL;
	found->is_open |= is_short;
	found->pieces += seen->pieces;
	split |= seen->pieces != 0;
	if (!seen->children || seen->delivery)
		sum = end_branch(found, hop, split, loser);
	way_for_each_child(child, &probe->seen.way, hop) {
		const struct branches other = sum_up(found, child, split, loser);

		branches_merge(&sum, &other);
	}
	if (seen->pieces) {
		check.obstacles = O(UNEXPLAINED);
	} else if (seen->encrypter) {
		/* Pieces that turn up after decryption were made for the encryption. */
		check.dev = seen->encrypter;
		check.obstacles =
			found->pieces > pieces_before ? O(ENCRYPTION) : O(OFFLOADED_IPSEC);
		remark_on(probe, REMARK_ENCRYPTED, seen->encrypter);
	}
	branches_precede(&sum, &check);
	if (hop->verdict == VERDICT_MIXED && !seen->children)
		sum.verdicts |= BIT(VERDICT_WHOLE);
	return sum;
}

/* For a packet that no device has transmitted. */
static void end_at_socket(struct branch_facts *found)
{
	struct probe *probe = found->probe;
	const struct end *drop = find_drop(&probe->predicted.way, NULL);
	const struct end open = { probe->send_errno ? END_REFUSED : END_OPEN,
				  .netns = probe->predicted.way.query.netns };

	vec_push(&probe->seen.ends, drop ? *drop : open);
	probe->seen.way.branches.verdicts = BIT(drop ? VERDICT_FAILS : VERDICT_UNKNOWN);
	probe->remark = REMARK_NOWHERE;
	found->is_open = true;
}

/* The sum of the branches, unless something casts doubt on it.  It settles the remark too. */
static enum verdict find_verdict(struct probe *probe, const struct branch_facts *found)
{
	const enum verdict verdict = branches_verdict(&probe->seen.way.branches);
	const int errnum = probe->send_errno;

	if (errnum) {
		probe->remark = REMARK_SEND_FAILED;
		/* Any other refusal is of the destination, and would meet an ordinary datagram too.
		 */
		return errnum == EMSGSIZE || errnum == EINVAL || errnum == EIO ? VERDICT_FAILS
									       : VERDICT_UNKNOWN;
	}
	if (probe->overflowed) {
		probe->remark = REMARK_OVERFLOWED;
		return VERDICT_UNKNOWN;
	}
	if (verdict == VERDICT_UNKNOWN || (verdict == VERDICT_WHOLE && !found->arrived))
		return VERDICT_UNKNOWN;
	if (verdict == VERDICT_WHOLE && !found->received &&
	    (probe->predicted.way.branches.trouble.obstacles & O_LOSS)) {
		probe->remark = REMARK_MAY_BE_LOST;
		return VERDICT_UNKNOWN;
	}
	probe->remark = verdict != VERDICT_FAILS ? REMARK_NONE
			: found->lost_some	 ? REMARK_SOME_DROPPED
						 : REMARK_DROPPED;
	return verdict;
}

static enum agreement find_agreement(struct probe *probe, const struct branch_facts *found)
{
	const struct path *predicted = &probe->predicted;
	const enum verdict verdict = probe->seen.verdict;
	bool may_fail = predicted->verdict == VERDICT_FAILS || predicted->way.branches.dropped;

	vec_for_each(hop, &predicted->way.hops) {
		if (hop->verdict != VERDICT_FAILS)
			continue;
		may_fail = true;
		/* A tunnel learns its underlay's MTU from the first packet that exceeds it. */
		if (!probe->remark && was_transmitted_by(&probe->sightings, hop->check.dev, true))
			remark_on(probe, REMARK_FRAGMENTED, hop->check.dev);
	}
	if (probe->departure.kind > DEPARTURE_BEYOND)
		return DISAGREES;
	if (verdict == VERDICT_UNKNOWN || predicted->verdict == VERDICT_UNKNOWN ||
	    probe->remark == REMARK_FRAGMENTED ||
	    (probe->departure.kind && !found->differs && !found->lost_some))
		return INCOMPARABLE;
	if (verdict == VERDICT_FAILS)
		return may_fail ? AGREES : DISAGREES;
	return found->differs || predicted->verdict == VERDICT_FAILS ? DISAGREES : AGREES;
}

void probe_judge(struct probe *probe)
{
	struct branch_facts found = { .probe = probe };
	struct path *seen = &probe->seen;

	path_free(seen);
	*seen = (struct path){ .way = way_of_sightings(&probe->sightings,
						       &probe->predicted.way.query) };
	seen->way.packet = probe->predicted.way.packet;
	probe->departure = way_compare(&seen->way, &probe->predicted.way);
	probe->remark = REMARK_NONE;
	way_for_each_child(hop, &seen->way, NULL) {
		const struct branches other = sum_up(&found, hop, false, NULL);

		branches_merge(&seen->way.branches, &other);
	}
	if (!seen->way.hops.len) {
		end_at_socket(&found);
	} else if (!seen->ends.len) {
		const struct sighting *last = vec_last(&seen->way.hops)->seen;

		vec_push(&seen->ends, end_at(END_OPEN, last->dev));
		found.is_open |= !last->encrypter;
	}
	probe->is_complete = !found.is_open;
	seen->verdict = find_verdict(probe, &found);
	seen->split_at = seen->verdict == VERDICT_SPLIT ? seen->way.branches.trouble.dev : NULL;
	probe->agreement = find_agreement(probe, &found);
	if (probe->agreement == AGREES && seen->verdict == VERDICT_FAILS)
		seen->cause = probe->predicted.cause;
}

/* The causes and the fix */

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
static bool had_pieces(const struct way *seen, const struct device *dev)
{
	vec_for_each(hop, &seen->hops)
		if (hop->seen->pieces && is_at_or_below(dev, hop->check.dev, 0))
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

/* Returns whether @offer had anything new for the devices that had pieces. */
static bool adopt_fix(struct path *seen, const struct path_fix *offer)
{
	const struct path_fix old = seen->fix;
	struct path_fix new = { 0 };

	if (offer->spares_from)
		return false;
	vec_for_each(step, &offer->steps)
		if (had_pieces(&seen->way, step->dev) && !has_fix_for(&old, step->dev))
			vec_push(&new.steps, *step);
	vec_for_each(qdisc, &offer->qdiscs)
		if (had_pieces(&seen->way, qdisc->dev) && !has_fix_for(&old, qdisc->dev))
			vec_push(&new.qdiscs, *qdisc);
	vec_for_each(step, &new.steps)
		vec_push(&seen->fix.steps, *step);
	vec_for_each(qdisc, &new.qdiscs)
		vec_push(&seen->fix.qdiscs, *qdisc);
	path_fix_free(&new);
	return seen->fix.steps.len > old.steps.len || seen->fix.qdiscs.len > old.qdiscs.len;
}

/* The tunnel's packet that @hop was given, if an earlier device had it as predicted. */
static const struct packet *predicted_packet(const struct way *seen, const struct hop *hop)
{
	const uint32_t headers = hop->seen->headers;

	while ((hop = way_hop(seen, hop->parent)) && hop->seen->headers == headers &&
	       !hop->seen->pieces) {
		const struct packet *packet = hop->predicted ? &hop->predicted->check.packet : NULL;

		if (packet)
			return packet->encapsulated && !packet_is_tagged(packet) ? packet : NULL;
	}
	return NULL;
}

/* Off the predicted way, the walk resumes at the top of the stack that @hop was seen in. */
static void resume_above(struct path *seen, struct hop *hop)
{
	struct path_query query = { .ipv6 = seen->way.query.ipv6,
				    .size = seen->way.packet.size,
				    .segs = seen->way.packet.segs };
	const struct hop *top = hop;
	AUTO_PATH(rest);

	while (top->reach.how == REACH_LOWER)
		top = way_hop(&seen->way, top->parent);
	query.dev = top->check.dev;
	/* No socket sends a tunnel's packet, so the model cannot build it by itself. */
	if (top->seen->wrapped && !(query.packet = predicted_packet(&seen->way, top)))
		return;
	rest = path_follow(&query);
	vec_for_each(each, &rest.way.hops) {
		if (each->check.dev != hop->check.dev || !would_split(each) ||
		    each->check.packet.encapsulated != hop->seen->wrapped)
			continue;
		hop->check = each->check;
		adopt_fix(seen, &rest.fix);
		break;
	}
}

static bool follows_encryption(const struct sighting *seen)
{
	while ((seen = seen->parent))
		if (seen->encrypter)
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

void probe_explain(struct probe *probe)
{
	struct path *seen = &probe->seen;
	bool explained = false;

	if (seen->verdict != VERDICT_SPLIT && seen->verdict != VERDICT_MIXED)
		return;
	vec_for_each(hop, &seen->way.hops) {
		if (!sighting_splits(hop->seen) || !hop->predicted || !would_split(hop->predicted))
			continue;
		hop->check = hop->predicted->check;
		explained = true;
	}
	explained &= probe->departure.kind <= DEPARTURE_BEYOND;
	/* A prediction that sees to the end has no fix if a later device would split it anyway. */
	if (explained && !adopt_fix(seen, &probe->predicted.fix))
		explained = !ends_blind(&probe->predicted);
	vec_for_each(hop, &seen->way.hops)
		if (sighting_splits(hop->seen) && !follows_encryption(hop->seen) &&
		    !(explained && hop->check.obstacles))
			resume_above(seen, hop);
	if (seen->split_at && (seen->way.branches.trouble.obstacles & O(ENCRYPTION))) {
		seen->cause = CAUSE_ENCRYPTION;
		return;
	}
	vec_for_each(hop, &seen->way.hops) {
		if (sighting_splits(hop->seen)) {
			seen->cause = xmit_check_cause(&hop->check);
			break;
		}
	}
}

void probe_free(struct probe *probe)
{
	path_free(&probe->seen);
	path_free(&probe->predicted);
	vec_free(&probe->sightings);
	vec_free(&probe->trail.hops);
}
