// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/features/goal.h"

#include "base/text.h"

#define KIB 1024

static bool parse_number(const char *word, uint32_t *value)
{
	const size_t digits = strcspn(word, "kK");
	const uint32_t unit = word[digits] ? KIB : 1;
	AUTO_FREE char *bare = xstrndup(word, digits);
	uint64_t number;

	if (strlen(word + digits) > 1 || !word_parse_number(bare, &number) ||
	    number > UINT32_MAX / unit)
		return false;
	*value = (uint32_t)number * unit;
	return true;
}

int limit_goal_add(struct limit_goal *goal, enum limit limit, const char *word, struct error *err)
{
	const char *name = limit_name(limit);

	if (!word || !*word)
		return fail(err, STATUS_USAGE, "%s needs a value: a number, or max", name);
	if (word_eq(word, LIMIT_WORD_MOST) && (BIT(limit) & LIMITS_CEILINGS))
		return fail(err, STATUS_USAGE, "%s is a ceiling itself, and has no max", name);
	if (word_eq(word, LIMIT_WORD_MOST))
		goal->most |= BIT(limit);
	else if (parse_number(word, &goal->values.of[limit]))
		goal->most &= ~BIT(limit);
	else
		return fail(
			err, STATUS_USAGE,
			"%s cannot be '%.80s'; it takes a whole number of up to 32 bits, such as %s, or max",
			name, word, limit == LIMIT_GSO_MAX_SEGS ? "64" : "196608 or 192k");
	goal->mask |= BIT(limit);
	return 0;
}

void limit_goal_merge(struct limit_goal *goal, const struct limit_goal *later)
{
	goal->mask |= later->mask;
	goal->most = (goal->most & ~later->mask) | (later->most & later->mask);
	goal->skippable = (goal->skippable & ~later->mask) | (later->skippable & later->mask);
	limit_for_each(limit, later->mask)
		goal->values.of[limit] = later->values.of[limit];
}

uint32_t limit_goal_value(const struct limit_goal *goal, const struct device *dev, enum limit limit)
{
	return goal->most & BIT(limit) ? limit_rules_most(dev, limit) : goal->values.of[limit];
}

struct limits limit_goal_reach(const struct limit_goal *goal, const struct device *dev,
			       struct limits values)
{
	limit_for_each(limit, goal->mask) {
		const uint32_t value = limit_goal_value(goal, dev, limit);

		if (limit_rules_judge(dev, limit, value) == LIMIT_REACHABLE)
			values.of[limit] = value;
	}
	return values;
}

static bool demand_parse(const char *word, enum demand *demand)
{
	bool on;

	if (word_parse_bool(word, &on))
		*demand = on ? DEMAND_ON : DEMAND_OFF;
	else if (word_eq(word, "request-on"))
		*demand = DEMAND_REQUEST_ON;
	else if (word_eq(word, "request-off"))
		*demand = DEMAND_REQUEST_OFF;
	else
		return false;
	return true;
}

static bool is_on(enum demand demand)
{
	return demand == DEMAND_ON || demand == DEMAND_REQUEST_ON;
}

static bool is_wish(enum demand demand)
{
	return demand == DEMAND_REQUEST_OFF || demand == DEMAND_REQUEST_ON;
}

static void put_all(struct featset *set, struct featset bits, bool on)
{
	*set = on ? featset_or(*set, bits) : featset_without(*set, bits);
}

int goal_add(struct goal *goal, const struct catalog *catalog, const char *name, const char *value,
	     struct error *err)
{
	const enum limit limit = limit_find(name);
	struct feature feature;
	enum demand demand;
	bool single;

	if (BIT(limit) & LIMITS_CEILINGS)
		return fail(err, STATUS_USAGE, "%s is read-only: it is the driver's ceiling",
			    limit_name(limit));
	if (limit)
		return limit_goal_add(&goal->limits, limit, value, err);
	if (feature_resolve_portably(catalog, name, &feature, err))
		return -1;
	if (!value || !*value)
		return fail(err, STATUS_USAGE, "%s needs a value: on or off", name);
	if (!demand_parse(value, &demand))
		return fail(err, STATUS_USAGE,
			    "%s cannot be '%.80s'; it takes on, off, request-on or request-off",
			    name, value);

	/* A feature that the kernel lacks stores no request, and is off for certain. */
	if (demand == DEMAND_REQUEST_OFF &&
	    catalog_lacks(catalog, featset_next(feature.members, 0)))
		demand = DEMAND_OFF;

	/* A group is off when every member is; it is on, or requested, as a whole. */
	single = feature.group == NO_GROUP;
	put_all(&goal->mask, feature.members, true);
	put_all(&goal->value, feature.members, is_on(demand));
	put_all(&goal->exact, feature.members,
		demand == DEMAND_OFF || (single && demand == DEMAND_ON));
	put_all(&goal->stored, feature.members, single && is_wish(demand));
	if (!single)
		goal->group[feature.group].demand = (uint8_t)demand;
	return 0;
}

bool goal_is_empty(const struct goal *goal)
{
	for (int group = 0; group < GROUP_COUNT; group++)
		if (goal->group[group].demand != DEMAND_NONE)
			return false;
	return !featset_any(goal->mask) && !goal->limits.mask;
}

void goal_allow_skipping(struct goal *goal)
{
	goal->skippable = goal->mask;
	goal->limits.skippable = goal->limits.mask;
	for (int group = 0; group < GROUP_COUNT; group++)
		goal->group[group].skippable = true;
}

void goal_merge(struct goal *goal, const struct goal *later, const struct catalog *catalog,
		struct featset bits)
{
	bits = featset_and(bits, later->mask);
	goal->mask = featset_or(goal->mask, bits);
	goal->value = featset_blend(goal->value, later->value, bits);
	goal->exact = featset_blend(goal->exact, later->exact, bits);
	goal->stored = featset_blend(goal->stored, later->stored, bits);
	goal->skippable = featset_blend(goal->skippable, later->skippable, bits);
	for (int group = 0; group < GROUP_COUNT; group++) {
		struct featset main;

		if (later->group[group].demand == DEMAND_NONE)
			continue;
		main = feature_group_main(catalog, group);
		if (!featset_any(main) || featset_overlap(main, bits))
			goal->group[group] = later->group[group];
	}
}

/* The bits that were asked for only as members of a group. */
static struct featset loose_bits(const struct goal *goal)
{
	return featset_without(goal->mask, featset_or(goal->exact, goal->stored));
}

static void judge_group(const struct goal *goal, const struct device *dev, enum group group,
			struct misses *misses)
{
	const enum demand demand = goal->group[group].demand;
	const struct featset main = feature_group_main(device_catalog(dev), group);
	const struct featset left = featset_and(main, loose_bits(goal));
	const struct featset changeable = featset_and(left, dev->features.hw);

	if (is_wish(demand) ? featset_any(changeable) : featset_overlap(main, dev->features.active))
		return;
	/* Later words took over the members that could have met it, and later words win. */
	if (!featset_any(changeable) && !featset_equal(left, main))
		return;
	vec_push(misses,
		 (struct miss){
			 .bit = featset_next(featset_any(changeable) ? changeable : main, 0),
			 .group = group,
			 .on = is_on(demand),
			 .wish_only = is_wish(demand),
			 .skippable = goal->group[group].skippable,
		 });
}

static void judge_limits(const struct limit_goal *goal, const struct device *dev,
			 struct misses *misses)
{
	limit_for_each(limit, goal->mask) {
		const uint32_t value = limit_goal_value(goal, dev, limit);

		if (!(limits_present(&dev->link) & BIT(limit)) ||
		    limit_get(&dev->link, limit) != value)
			vec_push(misses, (struct miss){
						 .bit = NO_FEATURE,
						 .group = NO_GROUP,
						 .skippable = goal->skippable & BIT(limit),
						 .limit = limit,
						 .value = value,
					 });
	}
}

void goal_judge(const struct goal *goal, const struct device *dev, struct misses *misses)
{
	const struct feature_state *state = &dev->features;
	const struct featset inactive =
		featset_and(featset_xor(state->active, goal->value), goal->exact);
	const struct featset unstorable = featset_without(goal->stored, state->hw);
	const struct featset unstored = featset_and(featset_xor(state->wanted, goal->value),
						    featset_and(goal->mask, state->hw));
	const struct featset missed = featset_or(inactive, featset_or(unstorable, unstored));

	featset_for_each(bit, missed)
		vec_push(misses, (struct miss){
					 .bit = bit,
					 .group = NO_GROUP,
					 .on = featset_has(goal->value, bit),
					 .wish_only = !featset_has(inactive, bit),
					 .skippable = featset_has(goal->skippable, bit),
				 });
	for (int group = 0; group < GROUP_COUNT; group++)
		if (goal->group[group].demand != DEMAND_NONE &&
		    goal->group[group].demand != DEMAND_OFF)
			judge_group(goal, dev, group, misses);
	judge_limits(&goal->limits, dev, misses);
}

/* Of a group's @main members, one that @dev could have on, and that some IP family goes without. */
static int unserved_member(const struct device *dev, struct featset main)
{
	static const known_set serving[] = {
		F(TSO),
		F(TSO6),
		F(CSUM) | F(CSUM_IPV4),
		F(CSUM) | F(CSUM_IPV6),
	};

	for (size_t i = 0; i < ARRAY_SIZE(serving); i++) {
		const struct featset any = known_bits(device_catalog(dev), serving[i]);
		const struct featset offered =
			featset_and(featset_and(any, main), dev->features.hw);

		if (featset_any(offered) && !featset_overlap(any, dev->features.active))
			return featset_next(offered, 0);
	}
	return NO_FEATURE;
}

bool goal_holds(const struct goal *goal, const struct device *dev, struct featset main,
		struct miss *miss)
{
	const struct feature_state *state = &dev->features;
	const struct featset changeable = featset_and(main, state->hw);
	enum demand demand = DEMAND_NONE;
	struct featset wrong;

	*miss = (struct miss){ featset_next(featset_any(changeable) ? changeable : main, 0),
			       NO_GROUP, .limit = limit_next(goal->limits.mask, LIMIT_NONE) };
	if (miss->limit) {
		miss->value = limit_goal_value(&goal->limits, dev, miss->limit);
		return limit_get(&dev->link, miss->limit) == miss->value;
	}
	for (int group = 0; !demand && group < GROUP_COUNT; group++)
		if ((demand = goal->group[group].demand))
			miss->group = group;
	miss->on = is_on(demand) || featset_any(goal->value);
	miss->wish_only = is_wish(demand) || featset_any(goal->stored);

	if (miss->wish_only ? !featset_any(changeable)
			    : miss->on && !featset_overlap(state->active, main))
		return false;
	if (miss->wish_only)
		wrong = featset_and(changeable, featset_xor(state->wanted, goal->value));
	else if (miss->on)
		wrong = featset_of(demand ? unserved_member(dev, main) : NO_FEATURE);
	else
		wrong = featset_and(state->active, main);
	miss->bit = featset_next(wrong, 0);
	return !featset_any(wrong);
}

void goal_give_up(struct goal *goal, const struct catalog *catalog, const struct miss *miss)
{
	struct featset bits = featset_of(miss->bit);

	if (miss->group != NO_GROUP) {
		bits = featset_and(feature_group_members(catalog, miss->group), loose_bits(goal));
		goal->group[miss->group].demand = DEMAND_NONE;
	}
	put_all(&goal->mask, bits, false);
	put_all(&goal->exact, bits, false);
	put_all(&goal->stored, bits, false);
	goal->limits.mask &= ~BIT(miss->limit);
}

const char *miss_feature(const struct catalog *catalog, const struct miss *miss)
{
	return miss->bit == NO_FEATURE ? feature_group_name(miss->group) : catalog->name[miss->bit];
}
