// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/features/finding.h"

#include "base/log.h"
#include "model/features/gro_flags.h"
#include "model/features/stack_targets.h"

static bool is_gro_mode(const struct device *dev, int bit)
{
	return known_of(device_catalog(dev), featset_of(bit)) & F_GRO_MODES;
}

/* The devices that do the GRO for @dev.  The caller frees them. */
static struct stack_targets gro_devices(struct device *dev)
{
	const struct featset gro = known_bits(device_catalog(dev), F(GRO));
	struct stack_targets found = { 0 };
	size_t kept = 0;

	stack_targets_find(dev, gro, gro, &found);
	vec_for_each(target, &found)
		if (!device_leaves_gro_below(target->dev))
			found.at[kept++] = *target;
	found.len = kept;
	return found;
}

/* Whether a GRO feature is off here, where that does nothing, and on where the GRO is done. */
static bool is_on_below(struct device *dev, int bit)
{
	struct stack_targets below = { 0 };
	bool on = false;

	if (device_leaves_gro_below(dev) && !featset_has(dev->features.active, bit) &&
	    (is_gro_mode(dev, bit) || bit == device_catalog(dev)->bit[K_GRO]))
		below = gro_devices(dev);
	vec_for_each(each, &below)
		on |= featset_has(each->dev->features.active, bit);
	vec_free(&below);
	return on;
}

static void blame_gro_below(struct finding *finding, struct device *dev, enum finding_detail detail)
{
	struct stack_targets below = gro_devices(dev);

	finding->detail = detail;
	finding->gro.count = below.len;
	for (size_t i = 0; i < below.len && i < FINDING_GRO_NAMED; i++)
		finding->gro.first[i] = below.at[i].dev;
	vec_free(&below);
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
		blame_gro_below(finding, dev, DETAIL_GRO_IS_BELOW);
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
			blame_gro_below(finding, dev, DETAIL_AS_REQUESTED_YET_ON_BELOW);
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

static struct finding explain_state(struct device *dev, int bit, bool towards)
{
	const struct cause cause = rules_why(dev, bit);
	struct finding finding = start(dev, bit, cause.reason, DETAIL_AS_REQUESTED);

	log_debug(DEBUG_MODEL, "%s: %s is %s: %s", dev->name, finding.feature,
		  on_off(finding.active), reason_name(cause.reason));
	add_facts(&finding, dev, bit, &cause);
	add_fix(&finding, dev, bit, towards);
	return finding;
}

struct finding finding_of_miss(struct device *dev, const struct miss *miss)
{
	const struct catalog *catalog = device_catalog(dev);
	const bool changeable = featset_has(dev->features.hw, miss->bit);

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
	return explain_state(dev, miss->bit, miss->on);
}

static bool works_below(struct device *dev, int bit)
{
	struct stack_targets below = gro_devices(dev);
	bool works = below.len;

	vec_for_each(each, &below)
		works &= (device_active(each->dev) & F(GRO)) &&
			 featset_has(each->dev->features.active, bit);
	vec_free(&below);
	return works;
}

/* Why @bit is active but does nothing; DETAIL_AS_REQUESTED if that is not so. */
static enum finding_detail why_ineffective(struct device *dev, int bit)
{
	const known_set active = device_active(dev);
	const known_set feature = known_of(device_catalog(dev), featset_of(bit)) & active;
	const enum gro_flags flags = gro_flags_of_features(active);

	if ((feature & F_GRO_MODES) && device_leaves_gro_below(dev))
		return works_below(dev, bit) ? DETAIL_AS_REQUESTED : DETAIL_GRO_IS_BELOW;
	if ((feature & F_GRO_MODES) && flags == GRO_FLAGS_OFF)
		return DETAIL_GRO_OFF;
	if ((feature & F(GRO_FORWARDING)) && flags == GRO_FLAGS_LIST)
		return DETAIL_LIST_TAKES_ALL;
	if ((feature & F(USO)) && !(active & F_CSUMS))
		return DETAIL_NO_CHECKSUM;
	return DETAIL_AS_REQUESTED;
}

static void turn_below(struct fix_search *fix, struct device *dev, int bit, bool on)
{
	const int gro = device_catalog(dev)->bit[K_GRO];
	struct stack_targets below = gro_devices(dev);

	vec_for_each(each, &below)
		if (!on || fix_search_turn(fix, each->dev, gro, true))
			fix_search_turn(fix, each->dev, bit, on);
	vec_free(&below);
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
		blame_gro_below(&finding, dev, detail);
		turn_below(&fix, dev, bit, on);
	}
	finding.fix = fix_search_take_steps(&fix);
	return finding;
}

struct finding finding_of_feature(struct device *dev, int bit)
{
	const enum finding_detail detail = why_ineffective(dev, bit);

	if (detail)
		return explain_ineffective(dev, bit, detail);
	return explain_state(dev, bit, !featset_has(dev->features.active, bit));
}

void findings_add_futile(struct findings *findings, struct device *dev, const struct goal *goal)
{
	featset_for_each(bit, goal->exact) {
		if (is_on_below(dev, bit))
			vec_push(findings, explain_ineffective(dev, bit, DETAIL_ON_BELOW));
		else if (featset_has(goal->value, bit) && why_ineffective(dev, bit))
			vec_push(findings, finding_of_feature(dev, bit));
	}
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
