// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/advice/receiving.h"

#include "base/hash.h"
#include "model/advice/inbound.h"

struct examiner {
	const struct intent *intent;
	struct problems *problems;
	struct hash unmerged; /* the enum ending of each device that has such a problem */
};

static bool is_lowered(const struct device *dev, enum limit limit)
{
	return dev->link.limits_gro && (limits_present(&dev->link) & BIT(limit)) &&
	       limit_get(&dev->link, limit) < LEGACY_MAX_SIZE;
}

/* Every device starts with GRO on and its limits at 64 KiB, but for a veth's GRO. */
static enum ending why_unmerged(const struct gro_point *point)
{
	const struct device *dev = point->dev;

	if (point->role != GRO_DECIDES || device_gro_site(dev) != GRO_SITE_HERE)
		return END_NONE;
	if (point->ending == END_GRO_OFF || point->ending == END_GRO_GENERIC_XDP)
		return dev->kind->ops->has_peer || (device_active(dev) & (F(LRO) | F(GRO_HW)))
			       ? END_NONE
			       : point->ending;
	return (point->mode || point->ending == END_GRO_OVER_LIMIT) && is_lowered(dev, point->limit)
		       ? END_GRO_OVER_LIMIT
		       : END_NONE;
}

static struct path_fix restore_gro(struct device *dev)
{
	CLEANUP(fix_search_free) struct fix_search search = { 0 };

	if (dev->link.generic_xdp ||
	    !fix_search_turn(&search, dev, device_catalog(dev)->bit[K_GRO], true))
		return (struct path_fix){ 0 };
	limit_for_each(limit, LIMITS_GRO)
		if (is_lowered(dev, limit))
			fix_search_set_limit(&search, dev, limit, LEGACY_MAX_SIZE);
	return (struct path_fix){ .steps = fix_search_take_steps(&search) };
}

/* Whether a policy turns GRO off on a device that leaves it to @dev, and so means @dev. */
static bool is_meant_off(const struct examiner *ex, const struct device *dev, unsigned int depth)
{
	const int gro = device_catalog(dev)->bit[K_GRO];

	vec_for_each(upper, &dev->uppers) {
		const struct goal *goal = ex->intent->goal_of(ex->intent->context, *upper);

		if (device_leaves_gro_below(*upper) &&
		    ((goal && featset_has(featset_without(goal->exact, goal->value), gro)) ||
		     (depth < STACK_DEPTH_MAX && is_meant_off(ex, *upper, depth + 1))))
			return true;
	}
	return false;
}

static void examine_point(struct examiner *ex, const struct gro_point *point)
{
	const enum ending why = why_unmerged(point);
	struct device *dev = point->dev;
	struct problem problem = { PROBLEM_UNMERGED,
				   .cause = verdict_cause_of(0, why),
				   .netns = dev->netns,
				   .dev = dev,
				   .check = { dev, .ending = why },
				   .direction = TRAFFIC_IN,
				   .lowered =
					   why == END_GRO_OVER_LIMIT ? point->limit : LIMIT_NONE };
	struct draft_fix draft;

	if (!why || hash_find(&ex->unmerged, &dev))
		return;
	*(enum ending *)hash_add(&ex->unmerged, &dev) = why;
	if (why == END_GRO_OFF && is_meant_off(ex, dev, 0))
		draft = (struct draft_fix){ .kind = FIX_UNWANTED };
	else
		draft = draft_fix_of(ex->intent, restore_gro(dev));
	problem.fix_kind = draft.kind;
	problem.severity = draft.kind == FIX_FOUND ? SEVERITY_WARNING : SEVERITY_INFO;
	problem_add_fix(&problem, draft);
	vec_push(ex->problems, problem);
}

static void examine_inlet(struct examiner *ex, struct device *inlet, bool ipv6)
{
	struct gro_points points = inbound_find_points(inlet, ipv6);
	bool may_arrive_large = false;

	/* A tunnel over a veth gets packets as the peer has them. */
	vec_for_each(point, &points) {
		const struct device *dev = point->dev;

		may_arrive_large |= point->role == GRO_PASSES && dev->kind->ops->has_peer &&
				    (!dev->peer || (device_active(dev->peer) & F_TSO_FAMILY));
		if (!may_arrive_large)
			examine_point(ex, point);
	}
	vec_free(&points);
}

/* Whether a problem says already that GRO is off, which is also why its modes do nothing. */
static bool is_told_off(const struct examiner *ex, const struct device *dev)
{
	const enum ending *why = hash_find(&ex->unmerged, &dev);

	return why && *why == END_GRO_OFF;
}

/*
 * The owner of a tap overwrites the requests for all of these at once, and as a rule asks for all
 * or none.  So if only some are requested, somebody has turned the others off.
 */
known_set receiving_turned_off_on_tap(const struct device *dev)
{
	const known_set together = dev->kind->owner_grants & (F(CSUM) | F(TSO) | F(TSO6));
	const known_set wanted = together ? known_of(device_catalog(dev), dev->features.wanted) : 0;

	/* Before any owner has asked, all are requested and none is active. */
	if (!(wanted & together) || ((wanted & F(CSUM)) && !(device_active(dev) & F(CSUM))))
		return 0;
	return together & ~wanted;
}

/* Whoever sends to the guest, its tap has to split the packet. */
static void examine_tap(struct examiner *ex, struct device *dev)
{
	const known_set off = receiving_turned_off_on_tap(dev);
	struct problem problem = { PROBLEM_SPLIT,
				   .cause = CAUSE_FEATURE_OFF,
				   .netns = dev->netns,
				   .dev = dev,
				   .check = { dev, .obstacles = O(FEATURES_OFF), .off = off },
				   .direction = TRAFFIC_IN,
				   .tcp = true };
	struct fix_steps steps = { 0 };
	struct draft_fix draft;

	if (!off || !link_is_live(&dev->link))
		return;
	featset_for_each(bit, known_bits(device_catalog(dev), off))
		vec_push(&steps, (struct fix_step){ dev, bit, .on = true });
	draft = draft_fix_of(ex->intent, (struct path_fix){ .steps = steps });
	problem.fix_kind = draft.kind;
	problem.severity = draft.kind == FIX_FOUND ? SEVERITY_WARNING : SEVERITY_INFO;
	problem_add_fix(&problem, draft);
	vec_push(ex->problems, problem);
}

static bool is_asked_for(const struct examiner *ex, const struct finding *finding, int bit)
{
	const struct goal *goal = ex->intent->goal_of(ex->intent->context, finding->dev);

	if (!goal || finding->detail == DETAIL_POLICY_STOPS_ABOVE)
		return false;
	if (finding->limit)
		return goal->limits.mask & BIT(finding->limit);
	return featset_has(goal->mask, bit) && featset_has(goal->value, bit);
}

/* It takes the fix out of @finding. */
static void report_setting(struct examiner *ex, struct finding *finding, int bit)
{
	struct draft_fix draft =
		draft_fix_of(ex->intent, (struct path_fix){ .steps = finding->fix });
	struct problem problem = { PROBLEM_INEFFECTIVE, SEVERITY_WARNING,
				   .netns = finding->dev->netns, .dev = finding->dev,
				   .direction = TRAFFIC_IN };

	finding->fix = (struct fix_steps){ 0 };
	problem.setting = *finding;
	problem.fix_kind = is_asked_for(ex, finding, bit) ? FIX_UNWANTED : draft.kind;
	if (problem.fix_kind == FIX_UNWANTED)
		problem.severity = SEVERITY_INFO;
	problem_add_fix(&problem, draft);
	vec_push(ex->problems, problem);
}

/* Returns the features that it has reported.  Mere requests, as save writes them, mean nothing. */
static struct featset examine_policy(struct examiner *ex, struct device *dev)
{
	const struct goal *goal = ex->intent->goal_of(ex->intent->context, dev);
	const struct featset gro = known_bits(device_catalog(dev), F(GRO) | F_GRO_MODES);
	struct featset told = { 0 };
	struct finding finding;

	if (!goal)
		return told;
	featset_for_each(bit, featset_and(goal->exact, gro)) {
		if (!finding_of_futile_policy(&finding, dev, bit, featset_has(goal->value, bit),
					      ex->intent))
			continue;
		report_setting(ex, &finding, bit);
		featset_put(&told, bit, true);
	}
	return told;
}

/* Beside the policy, only settings that are off by default: somebody has chosen those. */
static void examine_settings(struct examiner *ex, struct device *dev)
{
	const struct featset modes = featset_without(known_bits(device_catalog(dev), F_GRO_MODES),
						     examine_policy(ex, dev));
	CLEANUP(findings_free) struct findings findings = { 0 };

	featset_for_each(bit, featset_and(modes, dev->features.active)) {
		vec_push(&findings, finding_of_feature(dev, bit, NULL));
		if (vec_last(&findings)->reason != REASON_INEFFECTIVE || is_told_off(ex, dev))
			continue;
		report_setting(ex, vec_last(&findings), bit);
		/* The other mode would have the same cause, and the same fix. */
		if (vec_last(&findings)->detail == DETAIL_GRO_OFF &&
		    vec_last(ex->problems)->severity == SEVERITY_WARNING)
			break;
	}
	limit_findings_add_surprises(&findings, dev, limits_big(&dev->link) & LIMITS_GRO);
	vec_for_each(finding, &findings)
		if (finding->limit)
			report_setting(ex, finding, NO_FEATURE);
}

void receiving_examine(const struct world *world, const struct doors *inlets,
		       const struct intent *intent, struct problems *problems)
{
	const size_t devices = world->devices.len;
	struct examiner ex = { intent, problems,
			       .unmerged = { .key_size = sizeof(void *),
					     .value_size = sizeof(enum ending) } };

	vec_for_each(inlet, inlets) {
		if (inlet->families & HAS_IPV4)
			examine_inlet(&ex, inlet->dev, false);
		if (inlet->families & HAS_IPV6)
			examine_inlet(&ex, inlet->dev, true);
	}
	for (size_t id = 0; id < devices; id++) {
		struct device *dev = world->devices.at[id];

		if (!dev->netns->covered || dev->gone)
			continue;
		examine_settings(&ex, dev);
		examine_tap(&ex, dev);
	}
	hash_free(&ex.unmerged);
}
