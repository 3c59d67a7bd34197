// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/features/finding.h"

#include "base/hash.h"
#include "base/log.h"
#include "model/features/stack_targets.h"

static bool is_gro_mode(const struct device *dev, int bit)
{
	return known_of(device_catalog(dev), featset_of(bit)) & F_GRO_MODES;
}

/* The devices that do the GRO for @dev.  The caller frees them. */
static struct devices gro_devices(struct device *dev)
{
	const struct featset gro = known_bits(device_catalog(dev), F(GRO));
	struct stack_targets targets = { 0 };
	struct devices found = { 0 };

	stack_targets_find(dev, gro, gro, &targets);
	vec_for_each(target, &targets)
		if (!device_leaves_gro_below(target->dev))
			vec_push(&found, target->dev);
	vec_free(&targets);
	return found;
}

/* Whether @bit is about GRO, which @dev leaves to the devices below it. */
static bool is_left_below(const struct device *dev, int bit)
{
	return (is_gro_mode(dev, bit) || bit == device_catalog(dev)->bit[K_GRO]) &&
	       device_leaves_gro_below(dev);
}

/* Whether a GRO feature is off here, where that does nothing, and on where the GRO is done. */
static bool is_on_below(struct device *dev, int bit)
{
	AUTO_DEVICES(below);

	if (is_left_below(dev, bit) && !featset_has(dev->features.active, bit))
		below = gro_devices(dev);
	vec_for_each(each, &below)
		if (featset_has((*each)->features.active, bit))
			return true;
	return false;
}

static void blame_gro_below(struct finding *finding, struct device *dev, int bit,
			    enum finding_detail detail)
{
	CLEANUP(devices_free) struct devices below = gro_devices(dev);

	finding->detail = detail;
	finding->gro.count = below.len;
	vec_for_each(each, &below)
		finding->having += featset_has((*each)->features.active, bit);
	for (size_t i = 0; i < below.len && i < FINDING_GRO_NAMED; i++)
		finding->gro.first[i] = below.at[i];
}

static void blame_features(struct finding *finding, known_set known, enum finding_detail detail)
{
	const struct device *dev = finding->dev;
	const struct featset all = known_bits(device_catalog(dev), known);
	const struct featset offered =
		featset_and(all, featset_or(dev->features.hw, dev->features.active));

	finding->detail = detail;
	finding->features = featset_any(offered) ? offered : all;
}

static void blame_lower(struct finding *finding, struct device *dev, int bit)
{
	if (is_gro_mode(dev, bit))
		blame_gro_below(finding, dev, bit, DETAIL_GRO_IS_BELOW);
	else if (!finding->other)
		finding->detail = DETAIL_LOWER_UNSEEN;
	else if (featset_has(finding->other->features.active, bit) == finding->active)
		finding->detail = DETAIL_FOLLOWS_LOWER;
	else
		finding->detail = DETAIL_NOT_INHERITED;
}

static const struct device *decider_of_fixed(const struct device *dev, int bit)
{
	const struct device *lower = dev->lowers.len ? dev->lowers.at[0] : NULL;

	if (lower && featset_has(rules_delegated(dev), bit) && featset_has(lower->features.hw, bit))
		return lower;
	return NULL;
}

static void add_facts(struct finding *finding, struct device *dev, int bit,
		      const struct cause *cause)
{
	finding->other = cause->device;
	switch (cause->reason) {
	case REASON_AS_REQUESTED:
		if (is_on_below(dev, bit))
			blame_gro_below(finding, dev, bit, DETAIL_AS_REQUESTED_YET_BELOW);
		break;
	case REASON_FIXED:
		finding->detail = DETAIL_FIXED;
		finding->other = decider_of_fixed(dev, bit);
		break;
	case REASON_NEEDS_FEATURE:
		blame_features(finding, cause->features,
			       cause->inferred ? DETAIL_APPEARS_TO_NEED : DETAIL_NEEDS);
		break;
	case REASON_CONFLICTS:
		blame_features(finding, cause->features, DETAIL_CONFLICTS);
		break;
	case REASON_LOWER:
		blame_lower(finding, dev, bit);
		break;
	case REASON_PORTS:
		finding->detail = DETAIL_PORTS;
		finding->ports = dev->lowers.len;
		vec_for_each(port, &dev->lowers)
			finding->having += featset_has((*port)->features.active, bit);
		break;
	case REASON_UPPER:
		finding->detail = DETAIL_UPPER;
		break;
	case REASON_OWNER:
		finding->detail = DETAIL_OWNER;
		break;
	default:
		finding->detail = DETAIL_DRIVER;
		break;
	}
}

static void add_fix(struct finding *finding, struct device *dev, int bit, bool on)
{
	const struct featset value = featset_of(on ? bit : NO_FEATURE);
	CLEANUP(fix_search_free) struct fix_search fix = fix_search_for(dev, value);
	struct stack_targets targets = { 0 };

	/* If the device's own bit cannot move, the bits that decide in its place may. */
	if (!fix_search_turn(&fix, dev, bit, on) && featset_has(rules_delegated(dev), bit))
		stack_targets_find(dev, featset_of(bit), value, &targets);
	vec_for_each(target, &targets) {
		fix_search_turn(&fix, target->dev, bit, on);
		if (on && is_gro_mode(dev, bit) && featset_has(target->dev->features.active, bit))
			fix_search_turn(&fix, target->dev, device_catalog(dev)->bit[K_GRO], true);
	}
	finding->fix = fix_search_take_steps(&fix);
	vec_free(&targets);
}

static struct finding start(const struct device *dev, int bit, enum reason reason,
			    enum finding_detail detail)
{
	return (struct finding){ dev, device_catalog(dev)->name[bit],
				 featset_has(dev->features.active, bit), reason, .detail = detail };
}

static struct finding explain_state(struct device *dev, int bit, bool towards,
				    struct fix_memo *memo)
{
	const bool seeks_lro = memo && towards && bit == device_catalog(dev)->bit[K_LRO];
	const struct cause cause = rules_why(dev, bit);
	struct finding finding = start(dev, bit, cause.reason, DETAIL_AS_REQUESTED);

	log_debug(DEBUG_MODEL, "%s: %s is %s: %s", dev->name, finding.feature,
		  on_off(finding.active), reason_name(cause.reason));
	add_facts(&finding, dev, bit, &cause);
	if (seeks_lro && fix_memo_recall(memo, dev, &finding.fix))
		return finding;
	add_fix(&finding, dev, bit, towards);
	if (seeks_lro)
		fix_memo_keep(memo, dev, &finding.fix);
	return finding;
}

static bool works_below(struct device *dev, int bit)
{
	CLEANUP(devices_free) struct devices below = gro_devices(dev);

	vec_for_each(each, &below)
		if (!(device_active(*each) & F(GRO)) || !featset_has((*each)->features.active, bit))
			return false;
	return below.len;
}

/* Why @bit is active but does nothing; DETAIL_AS_REQUESTED if that is not so. */
static enum finding_detail why_ineffective(struct device *dev, int bit)
{
	const known_set active = device_active(dev);
	const known_set feature = known_of(device_catalog(dev), featset_of(bit)) & active;

	if ((feature & F_GRO_MODES) && device_leaves_gro_below(dev))
		return works_below(dev, bit) ? DETAIL_AS_REQUESTED : DETAIL_GRO_IS_BELOW;
	if ((feature & F_GRO_MODES) && !(active & F(GRO)))
		return DETAIL_GRO_OFF;
	if ((feature & F(GRO_FORWARDING)) && (active & F(GRO_LIST)))
		return DETAIL_LIST_TAKES_ALL;
	if ((feature & F(USO)) && !(active & F_CSUMS))
		return DETAIL_NO_CHECKSUM;
	return DETAIL_AS_REQUESTED;
}

/* A mode of GRO does nothing without GRO. */
static void turn_each(struct fix_search *fix, const struct devices *devices, int bit, bool on)
{
	vec_for_each(each, devices)
		if (!on || fix_search_turn(fix, *each, device_catalog(*each)->bit[K_GRO], true))
			fix_search_turn(fix, *each, bit, on);
}

static void turn_below(struct fix_search *fix, struct device *dev, int bit, bool on)
{
	CLEANUP(devices_free) struct devices below = gro_devices(dev);

	turn_each(fix, &below, bit, on);
}

static struct finding explain_ineffective(struct device *dev, int bit, enum finding_detail detail)
{
	const struct catalog *catalog = device_catalog(dev);
	const bool on = detail != DETAIL_ON_BELOW;
	struct finding finding = start(dev, bit, REASON_INEFFECTIVE, detail);
	CLEANUP(fix_search_free)
	struct fix_search fix =
		fix_search_for(dev, known_bits(catalog, on ? F(GRO) | F_GRO_MODES | F_CSUMS : 0));

	if (detail == DETAIL_GRO_OFF) {
		fix_search_turn(&fix, dev, catalog->bit[K_GRO], true);
	} else if (detail == DETAIL_LIST_TAKES_ALL) {
		fix_search_turn(&fix, dev, catalog->bit[K_GRO_LIST], false);
	} else if (detail == DETAIL_NO_CHECKSUM) {
		const bool by_family = featset_has(dev->features.hw, catalog->bit[K_CSUM_IPV4]);

		fix_search_turn(&fix, dev, catalog->bit[by_family ? K_CSUM_IPV4 : K_CSUM], true);
	} else {
		blame_gro_below(&finding, dev, bit, detail);
		turn_below(&fix, dev, bit, on);
	}
	finding.fix = fix_search_take_steps(&fix);
	return finding;
}

/* The flag of @dev does nothing either way, so the way to change things is at those below it. */
static struct finding explain_idle(struct device *dev, int bit)
{
	const bool on = !works_below(dev, bit);
	struct finding finding = start(dev, bit, REASON_AS_REQUESTED, DETAIL_AS_REQUESTED);
	CLEANUP(fix_search_free)
	struct fix_search fix =
		fix_search_for(dev, known_bits(device_catalog(dev), on ? F(GRO) | F_GRO_MODES : 0));

	blame_gro_below(&finding, dev, bit, DETAIL_AS_REQUESTED_YET_BELOW);
	turn_below(&fix, dev, bit, on);
	finding.fix = fix_search_take_steps(&fix);
	return finding;
}

struct finding finding_of_feature(struct device *dev, int bit, struct fix_memo *memo)
{
	const enum finding_detail detail = why_ineffective(dev, bit);

	if (detail)
		return explain_ineffective(dev, bit, detail);
	if (is_left_below(dev, bit) && !rules_merges_here(dev) &&
	    rules_why(dev, bit).reason == REASON_AS_REQUESTED)
		return explain_idle(dev, bit);
	return explain_state(dev, bit, !featset_has(dev->features.active, bit), memo);
}

bool finding_may_be_futile(const struct device *dev, struct featset bits)
{
	const known_set fixed_on = known_of(
		device_catalog(dev), featset_without(dev->features.active, dev->features.hw));

	return known_of(device_catalog(dev), bits) &
	       (F(GRO) | F_GRO_MODES | F(GSO_PARTIAL) |
		(fixed_on & (F_SOFTWARE_TYPES | F_TUNNEL_TYPES)));
}

/* The fix gives the devices that decide the state that @dev shows. */
static void add_overruled(struct findings *findings, struct device *dev, int bit)
{
	struct finding finding = start(dev, bit, REASON_INEFFECTIVE, DETAIL_DECIDED_BELOW);
	const struct featset value = featset_of(finding.active ? bit : NO_FEATURE);
	struct stack_targets targets = { 0 };

	if (!device_leaves_gro_below(dev) || !finding_may_be_futile(dev, featset_of(bit)) ||
	    !(finding.other = stack_targets_overruling(dev, featset_of(bit))))
		return;

	CLEANUP(fix_search_free) struct fix_search fix = fix_search_for(dev, value);

	stack_targets_find(dev, featset_of(bit), value, &targets);
	vec_for_each(target, &targets)
		fix_search_turn(&fix, target->dev, bit, finding.active);
	finding.fix = fix_search_take_steps(&fix);
	vec_push(findings, finding);
	vec_free(&targets);
}

void findings_add_futile(struct findings *findings, struct device *dev, struct featset bits)
{
	featset_for_each(bit, bits) {
		if (is_on_below(dev, bit))
			vec_push(findings, explain_ineffective(dev, bit, DETAIL_ON_BELOW));
		else if (why_ineffective(dev, bit))
			vec_push(findings, finding_of_feature(dev, bit, NULL));
		else
			add_overruled(findings, dev, bit);
	}
}

static bool intent_covers(const struct intent *intent, const struct device *dev, int bit)
{
	const struct goal *goal = intent->goal_of(intent->context, dev);

	return goal && featset_has(goal->mask, bit);
}

bool finding_of_futile_policy(struct finding *finding, struct device *dev, int bit, bool on,
			      const struct intent *intent)
{
	const struct catalog *catalog = device_catalog(dev);
	CLEANUP(fix_search_free)
	struct fix_search fix =
		fix_search_for(dev, known_bits(catalog, on ? F(GRO) | F_GRO_MODES : 0));
	AUTO_DEVICES(below);

	if (is_left_below(dev, bit) && !rules_merges_here(dev))
		below = gro_devices(dev);
	vec_keep_if(each, &below,
		    featset_has((*each)->features.active, bit) != on &&
			    !intent_covers(intent, *each, bit));
	if (!below.len)
		return false;
	*finding = start(dev, bit, REASON_INEFFECTIVE, DETAIL_POLICY_STOPS_ABOVE);
	finding->active = on;
	blame_gro_below(finding, dev, bit, finding->detail);
	turn_each(&fix, &below, bit, on);
	finding->fix = fix_search_take_steps(&fix);
	return true;
}

/* udp_send_skb() */
void findings_add_refused_sends(struct findings *findings, const struct device *dev,
				const struct feature_state *before)
{
	const struct featset checksums = known_bits(device_catalog(dev), F_CSUMS);
	const struct featset had = featset_and(before->active, checksums);

	if (featset_any(had) && !featset_overlap(dev->features.active, checksums) &&
	    device_has_quirk(dev, QUIRK_SEND_NEEDS_CHECKSUM))
		vec_push(findings, start(dev, featset_next(had, 0), REASON_AS_REQUESTED,
					 DETAIL_SENDS_REFUSED));
}

struct featset finding_surprises(struct device *dev)
{
	const struct catalog *catalog = device_catalog(dev);
	const struct feature_state *state = &dev->features;
	const struct featset suspects = known_bits(catalog, F_GRO_MODES | F(USO));
	struct featset surprises =
		featset_without(featset_and(state->wanted, state->hw), state->active);

	featset_for_each(bit, featset_and(rules_pending(state), state->active))
		featset_put(&surprises, bit, rules_why(dev, bit).reason == REASON_DRIVER);
	featset_for_each(bit, featset_and(suspects, state->active))
		if (why_ineffective(dev, bit))
			featset_put(&surprises, bit, true);
	return featset_and(surprises, catalog->named);
}

void finding_seek_able_port(struct finding *finding, const struct device *master)
{
	const int bit = catalog_find(device_catalog(master), finding->feature);

	if (finding->detail != DETAIL_FIXED || finding->active || finding->other)
		return;
	vec_for_each(port, &master->lowers)
		if (!finding->able &&
		    featset_has(featset_or((*port)->features.hw, (*port)->features.active), bit))
			finding->able = *port;
}

void findings_free(struct findings *findings)
{
	vec_for_each(finding, findings) {
		vec_free(&finding->fix);
		vec_free(&finding->also);
	}
	vec_free(findings);
}

/* While @off is off, any of @others goes on with its work. */
static const struct leftover {
	enum known off;
	known_set others;
	enum finding_detail detail;
} leftovers[] = {
	{ K_TSO, F(TSO6), DETAIL_ONLY_IPV6 },
	{ K_TSO6, F(TSO), DETAIL_ONLY_IPV4 },
	{ K_GRO, F(GRO_HW) | F(LRO), DETAIL_NIC_MERGES },
	/* can_checksum_protocol() */
	{ K_CSUM_IPV4, F(CSUM), DETAIL_GENERIC_COVERS },
	{ K_CSUM_IPV6, F(CSUM), DETAIL_GENERIC_COVERS },
};

static struct featset carrying_on(const struct device *dev, const struct leftover *rule)
{
	const known_set active = device_active(dev);

	if ((active & ((known_set)1 << rule->off)) ||
	    (rule->off == K_GRO && device_leaves_gro_below(dev)))
		return (struct featset){ 0 };
	return known_bits(device_catalog(dev), active & rule->others);
}

struct featset leftovers_among(const struct device *dev, struct featset asked,
			       struct featset obvious)
{
	struct featset found = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(leftovers); i++) {
		const int bit = device_catalog(dev)->bit[leftovers[i].off];

		if (featset_has(asked, bit))
			featset_put(&found, bit,
				    featset_any(featset_without(carrying_on(dev, &leftovers[i]),
								obvious)));
	}
	return found;
}

/* The checksums by family are off on every device that has the generic one. */
struct featset leftovers_unasked(const struct device *dev)
{
	const struct featset suspects = known_bits(device_catalog(dev), F(TSO) | F(TSO6) | F(GRO));

	return leftovers_among(dev, featset_and(suspects, dev->features.hw), (struct featset){ 0 });
}

struct finding leftover_describe(const struct device *dev, int bit)
{
	const struct catalog *catalog = device_catalog(dev);
	struct finding finding = { dev, catalog->name[bit], .reason = REASON_INEFFECTIVE };

	for (size_t i = 0; i < ARRAY_SIZE(leftovers); i++) {
		if (catalog->bit[leftovers[i].off] != bit)
			continue;
		finding.detail = leftovers[i].detail;
		finding.features = carrying_on(dev, &leftovers[i]);
	}
	return finding;
}

/* Its fix finishes what was begun if @bit was @meant_off, and otherwise turns @bit on. */
static struct finding leftover_finding(struct device *dev, int bit, bool meant_off)
{
	struct finding finding = leftover_describe(dev, bit);
	CLEANUP(fix_search_free)
	struct fix_search fix = fix_search_for(dev, featset_of(meant_off ? NO_FEATURE : bit));

	if (meant_off)
		featset_for_each(other, finding.features)
			fix_search_turn(&fix, dev, other, false);
	else
		fix_search_turn(&fix, dev, bit, true);
	finding.fix = fix_search_take_steps(&fix);
	return finding;
}

void leftovers_add_of_goal(struct findings *findings, struct device *dev, const struct goal *goal)
{
	struct featset asked = goal->exact, found;

	if (goal->group[GROUP_TSO].demand == DEMAND_ON)
		asked = featset_or(asked, feature_group_main(device_catalog(dev), GROUP_TSO));
	found = leftovers_among(dev, asked, goal->exact);
	featset_for_each(bit, found)
		vec_push(findings, leftover_finding(dev, bit, !featset_has(goal->value, bit)));
}

static struct finding start_limit(const struct device *dev, enum limit limit, enum reason reason,
				  enum finding_detail detail)
{
	return (struct finding){
		.dev = dev,
		.feature = limit_name(limit),
		.active = limits_present(&dev->link) & BIT(limit),
		.reason = reason,
		.detail = detail,
		.limit = limit,
		.value = limit_get(&dev->link, limit),
	};
}

static struct finding blame_ceiling(const struct device *dev, enum limit limit)
{
	struct finding finding = start_limit(dev, limit, REASON_FIXED, DETAIL_KERNEL_CEILING);

	finding.bound = limit_ceiling(&dev->link, limit);
	if (!(limits_present(&dev->link) & BIT(limit_bounded_by(limit))))
		return finding;
	finding.detail = DETAIL_CEILING;
	finding.other = limit_rules_ceiling_source(dev, limit);
	if (finding.other != dev)
		finding.reason = device_has_ports(dev) ? REASON_PORTS : REASON_LOWER;
	return finding;
}

/* Why @limit of @dev cannot have @value. */
static struct finding blame_limit(const struct device *dev, enum limit limit, uint32_t value)
{
	switch (limit_rules_judge(dev, limit, value)) {
	case LIMIT_NOT_IN_KERNEL:
		return start_limit(dev, limit, REASON_FIXED, DETAIL_NOT_IN_KERNEL);
	case LIMIT_OVER_CEILING:
		return blame_ceiling(dev, limit);
	case LIMIT_UNDER_FLOOR:
		return start_limit(dev, limit, REASON_UNSAFE, DETAIL_UNDER_FLOOR);
	case LIMIT_REACHABLE:
		break;
	}
	return start_limit(dev, limit, REASON_DRIVER, DETAIL_REQUEST_NOT_KEPT);
}

static struct fix_steps steps_to_limit(struct device *dev, enum limit limit, uint32_t value)
{
	CLEANUP(fix_search_free) struct fix_search fix = { 0 };

	if (dev)
		fix_search_set_limit(&fix, dev, limit, value);
	return fix_search_take_steps(&fix);
}

struct fix_steps limit_finding_lowering(const struct finding *finding)
{
	return steps_to_limit(netns_find_ifindex(finding->dev->netns, finding->dev->ifindex),
			      finding->limit, finding->bound);
}

/* A device, and which of its limits a packet meets. */
struct limit_met {
	struct device *dev;
	enum limit limit;
};

/* Fills @met, which is keyed by device, for @top and all below it. */
static void list_limits_met(struct device *top, enum limit limit, struct hash *met)
{
	*(struct limit_met *)hash_add(met, &top) = (struct limit_met){ top, limit };
	for (size_t i = 0; i < met->count; i++) {
		const struct limit_met at = *(struct limit_met *)hash_value(met, i);

		if ((BIT(limit) & LIMITS_GRO) && !device_leaves_gro_below(at.dev))
			continue;
		vec_for_each(lower, &at.dev->lowers)
			if (!hash_find(met, lower))
				*(struct limit_met *)hash_add(met, lower) =
					(struct limit_met){ *lower, limit_below(at.dev, at.limit) };
	}
}

/*
 * Whether a packet of @dev's meets a lower limit on a device below.  The fix raises what is lower,
 * if all of that can be raised, and otherwise lowers @limit.
 */
static bool find_lower_limit(struct device *dev, enum limit limit, struct finding *finding)
{
	CLEANUP(hash_free)
	struct hash met = { .key_size = sizeof(void *), .value_size = sizeof(struct limit_met) };
	CLEANUP(fix_search_free) struct fix_search fix = { 0 };
	bool raised = true;

	if (!dev->lowers.len || !(BIT(limit) & LIMITS_SETTABLE & limits_present(&dev->link)))
		return false;
	*finding = start_limit(dev, limit, REASON_INEFFECTIVE, DETAIL_LOWER_LIMIT);
	finding->bound = finding->value;
	list_limits_met(dev, limit, &met);
	for (size_t i = 0; i < met.count; i++) {
		const struct limit_met *at = hash_value(&met, i);
		const uint32_t value = limit_get(&at->dev->link, at->limit);

		if (value < finding->value)
			raised &= fix_search_set_limit(&fix, at->dev, at->limit, finding->value);
		if (value < finding->bound) {
			finding->other = at->dev;
			finding->other_limit = at->limit;
			finding->bound = value;
		}
	}
	if (!finding->other)
		return false;
	if (raised) {
		finding->fix = fix_search_take_steps(&fix);
		return true;
	}
	fix_search_free(&fix);
	finding->fix = limit_finding_lowering(finding);
	return true;
}

struct finding limit_finding_of(struct device *dev, enum limit limit)
{
	struct finding finding;

	if (find_lower_limit(dev, limit, &finding))
		return finding;
	if ((BIT(limit) & LIMITS_CEILINGS & limits_present(&dev->link)))
		return start_limit(dev, limit, REASON_FIXED, DETAIL_READ_ONLY);
	finding = blame_limit(dev, limit, UINT32_MAX);
	if (finding.active && finding.bound > limit_rules_most(dev, limit)) {
		finding.detail = DETAIL_KERNEL_CEILING;
		finding.bound = limit_rules_most(dev, limit);
	}
	if (finding.active)
		finding.reason = REASON_AS_REQUESTED;
	return finding;
}

void limit_findings_add_surprises(struct findings *findings, struct device *dev, limit_set limits)
{
	struct finding finding;

	limit_for_each(limit, limits)
		if (find_lower_limit(dev, limit, &finding))
			vec_push(findings, finding);
}

static void add_higher_upper(struct findings *findings, struct device *dev, enum limit limit)
{
	struct finding finding = start_limit(dev, limit, REASON_INEFFECTIVE, DETAIL_UPPER_LIMIT);
	CLEANUP(fix_search_free) struct fix_search fix = { 0 };

	vec_for_each(upper, &dev->uppers) {
		limit_for_each(above, LIMITS_SETTABLE & limits_present(&(*upper)->link)) {
			const uint32_t value = limit_get(&(*upper)->link, above);

			if (limit_below(*upper, above) != limit || value <= finding.value)
				continue;
			if (value > finding.bound) {
				finding.other = *upper;
				finding.other_limit = above;
				finding.bound = value;
			}
			fix_search_set_limit(&fix, *upper, above, finding.value);
		}
	}
	if (!finding.other)
		return;
	finding.fix = fix_search_take_steps(&fix);
	vec_push(findings, finding);
}

void limit_findings_add_of_change(struct findings *findings, struct device *dev,
				  const struct limits *before, limit_set asked)
{
	const struct limits now = limits_get(&dev->link);
	const limit_set changed = limits_diff(before, &now) & LIMITS_SETTABLE;

	limit_findings_add_surprises(findings, dev, changed);
	limit_for_each(limit, changed & asked) {
		const enum limit twin = limit_for_ipv4(&dev->link, limit);
		struct finding apart =
			start_limit(dev, limit, REASON_INEFFECTIVE, DETAIL_IPV4_APART);

		if (limit_tightens(limit, before->of[limit], now.of[limit]))
			add_higher_upper(findings, dev, limit);
		if ((asked & BIT(twin)) || now.of[twin] == now.of[limit])
			continue;
		apart.bound = now.of[twin];
		apart.fix = steps_to_limit(dev, twin, now.of[limit]);
		vec_push(findings, apart);
	}
}

struct finding finding_of_miss(struct device *dev, const struct miss *miss, struct fix_memo *memo)
{
	const struct catalog *catalog = device_catalog(dev);
	const bool changeable = featset_has(dev->features.hw, miss->bit);

	if (miss->limit)
		return blame_limit(dev, miss->limit, miss->value);
	if (miss->bit == NO_FEATURE || catalog_lacks(catalog, miss->bit))
		return (struct finding){
			dev,
			miss_feature(catalog, miss),
			.reason = REASON_FIXED,
			.detail = miss->bit == NO_FEATURE ? DETAIL_REMOVED_FROM_KERNEL
							  : DETAIL_NOT_IN_KERNEL,
		};
	if (!changeable && miss->wish_only)
		return start(dev, miss->bit, REASON_FIXED, DETAIL_STORES_NO_REQUEST);
	if (changeable && featset_has(dev->features.wanted, miss->bit) != miss->on)
		return start(dev, miss->bit, REASON_DRIVER, DETAIL_REQUEST_NOT_KEPT);
	return explain_state(dev, miss->bit, miss->on, memo);
}

/*
 * A virtual device is born requesting all that its kind could ever have, whatever lies below it.
 * A feature that waits for another says nothing that the other's own finding does not.
 */
static bool is_idle_default(const struct finding *finding)
{
	if (finding->fix.len)
		return false;
	if (finding->reason == REASON_DRIVER)
		return !finding->dev->kind->is_nic && finding->dev->kind != &kind_unknown;
	return finding->reason == REASON_LOWER || finding->reason == REASON_PORTS ||
	       finding->reason == REASON_NEEDS_FEATURE;
}

static bool share_cause(const struct finding *a, const struct finding *b)
{
	if (a->fix.len != b->fix.len)
		return false;
	for (size_t i = 0; i < a->fix.len; i++) {
		const struct fix_step *left = &a->fix.at[i], *right = &b->fix.at[i];

		if (left->dev != right->dev || left->bit != right->bit || left->on != right->on)
			return false;
	}
	return true;
}

/* Those of @told whose fix begins at the same device as that of @finding; NULL if it has none. */
static struct finding_list *told_alike(const struct finding *finding, struct surprises_told *told)
{
	if (!finding->fix.len)
		return NULL;
	while (told->len <= finding->fix.at[0].dev->id)
		vec_push(told, (struct finding_list){ 0 });
	return &told->at[finding->fix.at[0].dev->id];
}

static struct finding *find_same_cause(const struct finding *finding, const struct findings *own,
				       struct surprises_told *told)
{
	const struct finding_list *alike = told_alike(finding, told);

	if (!alike)
		return NULL;
	vec_for_each(earlier, own)
		if (share_cause(earlier, finding))
			return earlier;
	vec_for_each(earlier, alike)
		if (share_cause(*earlier, finding))
			return *earlier;
	return NULL;
}

struct findings surprises_find(struct device *dev, struct surprises_told *told,
			       struct fix_memo *memo)
{
	const struct featset plain = finding_surprises(dev);
	const struct featset bits = featset_or(plain, leftovers_unasked(dev));
	struct findings findings = { 0 };

	featset_for_each(bit, bits) {
		const bool is_gro = bit == device_catalog(dev)->bit[K_GRO];
		struct finding finding = featset_has(plain, bit)
						 ? finding_of_feature(dev, bit, memo)
						 : leftover_finding(dev, bit, is_gro);
		struct finding *first = find_same_cause(&finding, &findings, told);

		if (first)
			vec_push(&first->also, (struct finding_echo){ dev, finding.feature });
		if (first || is_idle_default(&finding))
			vec_free(&finding.fix);
		else
			vec_push(&findings, finding);
	}
	limit_findings_add_surprises(&findings, dev, LIMITS_SETTABLE);
	vec_for_each(finding, &findings) {
		struct finding_list *alike = finding->limit ? NULL : told_alike(finding, told);

		if (alike)
			vec_push(alike, finding);
	}
	return findings;
}

void surprises_forget(struct surprises_told *told)
{
	vec_for_each(list, told)
		vec_free(list);
	vec_free(told);
}
