// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/path/fix.h"

#include <sys/param.h>

#include "base/log.h"
#include "model/path/jumbo.h"

/* On the wire, 64 KiB in segments of 512 bytes take no more. */
#define FULL_BURST 73728

static bool turn(struct fix_search *fix, struct device *dev, enum known feature, bool on)
{
	const int bit = device_catalog(dev)->bit[feature];

	return bit == NO_FEATURE ? !on : fix_search_turn(fix, dev, bit, on);
}

/*
 * The owner of a tap overwrites its requests.  One that is off may have been turned off, or may
 * be more than the owner accepts; nothing tells the two apart.
 */
static bool relies_on_owner(const struct fix_search *fix)
{
	vec_for_each(step, &fix->steps)
		if (known_of(device_catalog(step->dev), featset_of(step->bit)) &
		    step->dev->kind->owner_grants)
			return true;
	return false;
}

static void mend_gro(struct fix_search *fix, const struct walk *walk, bool avoid_lists)
{
	vec_for_each(point, &walk->points) {
		turn(fix, point->dev, K_GRO, true);
		if (avoid_lists)
			turn(fix, point->dev, K_GRO_LIST, false);
		if (!packet_is_tcp(&walk->packet) && !(device_active(point->dev) & F_GRO_MODES))
			turn(fix, point->dev, K_GRO_FORWARDING, true);
	}
}

static void mend_gro_limits(struct fix_search *fix, const struct walk *walk)
{
	vec_for_each(point, &walk->points) {
		const enum limit limit =
			walk->packet.ipv6 ? LIMIT_GRO_MAX_SIZE
					  : limit_for_ipv4(&point->dev->link, LIMIT_GRO_MAX_SIZE);

		if (point->obstacle == GRO_OVER_LIMIT)
			fix_search_set_limit(fix, point->dev, limit, LEGACY_MAX_SIZE);
	}
}

/* Bottom up, because what is missing above often follows from what is missing below. */
static void mend_features(struct fix_search *fix, const struct itinerary *way)
{
	for (size_t i = way->steps.len; i--;) {
		const struct xmit_check *check = &way->steps.at[i].check;

		for (known_set off = check->off; off; off &= off - 1)
			if (!turn(fix, check->dev, __builtin_ctzll(off), true))
				return;
	}
}

/* gso_max_size stands for its twin too, as long as it is within 64 KiB. */
static void set_size(struct fix_search *fix, struct device *dev, enum limit limit, uint32_t size)
{
	fix_search_set_limit(fix, dev, limit, size);
	if (size <= LEGACY_MAX_SIZE)
		fix_search_set_limit(fix, dev, limit_for_ipv4(&dev->link, limit), size);
}

static void mend_limits(struct fix_search *fix, const struct itinerary *way)
{
	vec_for_each(step, &way->steps) {
		const struct xmit_check *check = &step->check;
		struct device *dev = check->dev;
		struct xmit_limits raised;

		if (!(check->obstacles & (OBSTACLE_OVER_SEGS | OBSTACLES_SIZE)))
			continue;
		raised = xmit_limits_raised(dev, &check->packet);
		if (check->obstacles & OBSTACLE_OVER_SEGS)
			fix_search_set_limit(fix, dev, LIMIT_GSO_MAX_SEGS, raised.segs);
		if (!(check->obstacles & OBSTACLES_SIZE))
			continue;
		if (dev->link.gso_max_size == dev->link.gso_ipv4_max_size)
			set_size(fix, dev, xmit_size_limit(dev, &check->packet), raised.size);
		else
			fix_search_set_limit(fix, dev, xmit_size_limit(dev, &check->packet),
					     raised.size);
	}
}

static void change_qdiscs(const struct xmit_check *mended, struct path_fix *fix)
{
	const uint64_t length = qdisc_wire_length(mended->dev, &mended->packet).most;
	struct qdisc_list culprits = { 0 };

	qdisc_rule_on(mended->dev, &mended->packet, true, &culprits);
	vec_for_each(qdisc, &culprits) {
		bool listed = false;

		vec_for_each(earlier, &fix->qdiscs)
			listed |= earlier->qdisc == *qdisc;
		if (!listed)
			vec_push(&fix->qdiscs,
				 (struct qdisc_fix){
					 mended->dev, *qdisc,
					 (uint32_t)MAX(length + length / 8, FULL_BURST) });
	}
	vec_free(&culprits);
}

/* If the sender's longest packets would now be dropped, the review has it build shorter ones. */
static bool is_mended(const struct path_query *query, const struct walk *walk)
{
	return branches_verdict(&walk->branches) == VERDICT_WHOLE ||
	       (query->segs == SEGS_MOST &&
		walk->branches.trouble.obstacles == OBSTACLE_JUMBO_DROPPED);
}

static bool try_fix(const struct path_query *query, const struct sizes *sizes, bool avoid_lists,
		    struct path_fix *fix)
{
	CLEANUP(fix_search_free) struct fix_search search = { 0 };

	log_debug(DEBUG_MODEL, "trying a fix");
	if (query->ingress) {
		AUTO_WALK(unmended, query, sizes, DESCENT_MENDED);

		mend_gro(&search, &unmended, avoid_lists);
	}
	/* Whether a limit hinders GRO depends on the mode that it is in by now. */
	if (query->ingress && !query->arrives_large) {
		AUTO_WALK(merging, query, sizes, DESCENT_MENDED);

		mend_gro_limits(&search, &merging);
	}
	/* A send that is refused shows nothing of the way beyond, so that takes a second look. */
	for (int look = 0; look < 2; look++) {
		AUTO_WALK(merged, query, sizes, DESCENT_MENDED);

		mend_features(&search, &merged.way);
		mend_limits(&search, &merged.way);
	}

	AUTO_WALK(mended, query, sizes, DESCENT_MENDED);
	if (!is_mended(query, &mended) || relies_on_owner(&search))
		return false;
	vec_for_each(step, &mended.way.steps)
		change_qdiscs(&step->check, fix);
	fix->steps = fix_search_take_steps(&search);
	return true;
}

/* The device by whose limits TCP sizes the packet of @check, if it can be seen. */
static struct device *sizing_device(const struct path_query *query, const struct walk *walk,
				    const struct xmit_check *check)
{
	struct device *first = NULL;

	if (query->ingress)
		return query->arrives_large ? query->ingress->peer : NULL;
	vec_for_each(step, &walk->way.steps) {
		if (step->check.packet.local)
			first = step->check.dev;
		if (&step->check == check)
			break;
	}
	return first;
}

static void adopt_limits(struct fix_search *fix, struct device *sender,
			 const struct xmit_check *check, bool ipv6)
{
	const struct xmit_limits limits = xmit_limits_in_force(check->dev, &check->packet);

	if (check->obstacles & OBSTACLE_OVER_SEGS)
		fix_search_set_limit(fix, sender, LIMIT_GSO_MAX_SEGS, limits.segs);
	if (check->obstacles & OBSTACLE_OVER_SIZE)
		fix_search_set_limit(fix, sender,
				     ipv6 ? LIMIT_GSO_MAX_SIZE
					  : limit_for_ipv4(&sender->link, LIMIT_GSO_MAX_SIZE),
				     limits.size);
}

struct path_fix path_fix_sender(const struct path_query *query, const struct walk *walk,
				const struct xmit_check *check)
{
	CLEANUP(fix_search_free) struct fix_search search = { 0 };
	struct device *sender = sizing_device(query, walk, check);

	if (sender && packet_is_tcp(&check->packet) &&
	    !(check->obstacles & ~(uint32_t)(OBSTACLE_OVER_SIZE | OBSTACLE_OVER_SEGS)))
		adopt_limits(&search, sender, check, query->ipv6);
	return (struct path_fix){ .steps = fix_search_take_steps(&search) };
}

/* The underlay keeps its limits, which serve the traffic outside the tunnel too. */
static void find_rescue(const struct path_query *query, const struct walk *walk,
			struct path_fix *fix)
{
	CLEANUP(fix_search_free) struct fix_search search = { 0 };

	vec_for_each(step, &walk->way.steps) {
		struct device *dev = step->check.dev;
		struct device *tunnel = dev->kind->ops->has_underlay ? dev : step->tunnel;

		if (tunnel && (step->check.obstacles & OBSTACLES_MAY_LOSE))
			set_size(&search, tunnel, LIMIT_GSO_MAX_SIZE,
				 sizes_safe_tunnel_limit(tunnel));
		fix->forgoes_jumbo |= step->check.obstacles & OBSTACLE_JUMBO_DROPPED;
	}
	if (fix->forgoes_jumbo)
		jumbo_forgo(&search, query, walk);
	fix->steps = fix_search_take_steps(&search);
}

struct path_fix path_fix_find(const struct path_query *query, const struct sizes *sizes,
			      const struct walk *walk)
{
	struct path_fix fix = { 0 };

	find_rescue(query, walk, &fix);
	fix.is_rescue = fix.steps.len;
	fix.forgoes_jumbo &= fix.is_rescue;
	if (fix.is_rescue || try_fix(query, sizes, false, &fix))
		return fix;
	/* Few devices take a fraglist, so the other mode of GRO may get through. */
	if (walk->points.len)
		try_fix(query, sizes, true, &fix);
	return fix;
}

struct path_fix path_fix_device(const struct xmit_check *check)
{
	CLEANUP(fix_search_free) struct fix_search search = { 0 };
	struct step step = { .check = *check };
	const struct itinerary way = { .steps = { &step, .len = 1 } };
	struct path_fix fix = { 0 };

	mend_features(&search, &way);
	mend_limits(&search, &way);
	step.check = xmit_check_run(check->dev, &check->packet, true);
	if ((step.check.obstacles & ~(uint32_t)OBSTACLE_UNKNOWN_KIND) || relies_on_owner(&search))
		return fix;
	fix.steps = fix_search_take_steps(&search);
	change_qdiscs(&step.check, &fix);
	return fix;
}

void path_fix_free(struct path_fix *fix)
{
	vec_free(&fix->steps);
	vec_free(&fix->qdiscs);
}
