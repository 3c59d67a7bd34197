// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/features/fix.h"

#include "model/features/rules.h"

/* What one search may try.  A bridge with the most ports takes a few thousand attempts. */
#define ATTEMPTS_MAX 8192
#define OBSTACLES_MAX 6

const char *fix_step_setting(const struct fix_step *step)
{
	return step->limit ? limit_name(step->limit) : device_catalog(step->dev)->name[step->bit];
}

bool fix_steps_match(const struct fix_step *a, const struct fix_step *b)
{
	return a->dev == b->dev && a->limit == b->limit &&
	       (a->limit || (a->bit == b->bit && a->on == b->on));
}

void fix_step_simulate(struct simulation *simulation, const struct fix_step *step)
{
	struct limits values = { 0 };

	values.of[step->limit] = step->value;
	if (step->limit)
		simulation_set_limits(simulation, step->dev, &values, BIT(step->limit));
	else
		simulation_request(simulation, step->dev,
				   featset_of(step->on ? step->bit : NO_FEATURE),
				   featset_of(step->bit));
}

void fix_steps_simulate(struct simulation *simulation, const struct fix_steps *steps)
{
	vec_for_each(step, steps)
		fix_step_simulate(simulation, step);
}

bool fix_step_is_in_force(const struct fix_step *step)
{
	if (step->limit)
		return limit_get(&step->dev->link, step->limit) == step->value;
	return featset_has(step->dev->features.wanted, step->bit) == step->on;
}

bool fix_steps_equal(const struct fix_steps *a, const struct fix_steps *b)
{
	if (a->len != b->len)
		return false;
	for (size_t i = 0; i < a->len; i++)
		if (!fix_steps_match(&a->at[i], &b->at[i]) || a->at[i].value != b->at[i].value ||
		    a->at[i].request_only != b->at[i].request_only)
			return false;
	return true;
}

void fix_steps_assign(struct fix_steps *steps, const struct fix_steps *others)
{
	steps->len = 0;
	vec_for_each(step, others)
		vec_push(steps, *step);
}

void fix_steps_free(struct fix_steps *steps)
{
	vec_free(steps);
}

static void add_step(struct fix_search *fix, struct fix_step step)
{
	fix_step_simulate(&fix->simulation, &step);
	vec_push(&fix->steps, step);
}

static bool turn(struct fix_search *fix, struct device *dev, int bit, bool on);

static bool turn_any(struct fix_search *fix, struct device *dev, known_set candidates, bool on)
{
	const struct featset bits = known_bits(device_catalog(dev), candidates);

	featset_for_each(bit, featset_and(bits, dev->features.hw))
		if (featset_has(dev->features.active, bit) != on && turn(fix, dev, bit, on))
			return true;
	featset_for_each(bit, featset_without(bits, dev->features.hw))
		if (featset_has(dev->features.active, bit) != on && turn(fix, dev, bit, on))
			return true;
	return false;
}

/* Whether any device below moved.  A master gets all its ports, so that none is left to split. */
static bool turn_below(struct fix_search *fix, struct device *dev, int bit, bool on)
{
	const size_t before = fix->steps.len;

	vec_for_each(lower, &dev->lowers)
		if (!turn(fix, *lower, bit, on) && on && bit == device_catalog(dev)->bit[K_CSUM])
			turn_any(fix, *lower, F_IP_CSUMS, true);
	return fix->steps.len > before;
}

static bool remove_obstacle(struct fix_search *fix, struct device *dev, int bit, bool on)
{
	const struct cause cause = rules_why(dev, bit);

	switch (cause.reason) {
	case REASON_NEEDS_FEATURE:
		return turn_any(fix, dev, cause.features, true);
	case REASON_CONFLICTS:
		return turn_any(fix, dev, cause.features, false);
	case REASON_FIXED:
		return featset_has(rules_delegated(dev), bit) && turn_below(fix, dev, bit, on);
	case REASON_LOWER:
	case REASON_PORTS:
		return turn_below(fix, dev, bit, on);
	case REASON_UPPER:
		add_step(fix, (struct fix_step){ cause.device, bit, true, .request_only = true });
		simulation_update(&fix->simulation, dev);
		return true;
	default:
		return false;
	}
}

static bool turn(struct fix_search *fix, struct device *dev, int bit, bool on)
{
	const struct fix_step step = { dev, bit, .on = on };
	const size_t steps = fix->steps.len, simulated = fix->simulation.len;
	const bool must_ask = featset_has(dev->features.hw, bit) && !fix_step_is_in_force(&step);

	if (featset_has(dev->features.active, bit) == on)
		return true;
	if (++fix->attempts > ATTEMPTS_MAX)
		return false;

	/* Ask first, to see what stands in the way; in the commands, the request comes last. */
	fix_step_simulate(&fix->simulation, &step);
	for (int i = 0; i < OBSTACLES_MAX && featset_has(dev->features.active, bit) != on; i++)
		if (!remove_obstacle(fix, dev, bit, on))
			break;

	if (featset_has(dev->features.active, bit) != on) {
		fix->steps.len = steps;
		simulation_rewind(&fix->simulation, simulated);
		return false;
	}
	if (must_ask)
		vec_push(&fix->steps, step);
	return true;
}

struct fix_search fix_search_for(struct device *dev, struct featset turned_on)
{
	/* LRO needs the consent of every upper device, and no other feature depends on LRO. */
	const bool guards_lro = featset_has(turned_on, device_catalog(dev)->bit[K_LRO]);

	return (struct fix_search){ .simulation = { .focus = dev, .guards_lro = guards_lro } };
}

bool fix_search_turn(struct fix_search *fix, struct device *dev, int bit, bool on)
{
	fix->attempts = 0;
	return turn(fix, dev, bit, on);
}

bool fix_search_set_limit(struct fix_search *fix, struct device *dev, enum limit limit,
			  uint32_t value)
{
	if (limit_rules_judge(dev, limit, value) != LIMIT_REACHABLE ||
	    value > limit_rules_most(dev, limit))
		return false;
	if (limit_get(&dev->link, limit) != value)
		add_step(fix, (struct fix_step){ dev, NO_FEATURE, .limit = limit, .value = value });
	return true;
}

struct fix_steps fix_search_take_steps(struct fix_search *fix)
{
	const struct fix_steps steps = fix->steps;

	fix->steps = (struct fix_steps){ 0 };
	return steps;
}

void fix_search_free(struct fix_search *fix)
{
	simulation_undo(&fix->simulation);
	vec_free(&fix->steps);
}

/* All that the rules go by, for a device that has one below it and none above. */
struct likeness {
	const struct device *lower;
	const struct kind *kind;
	struct feature_state features;
	struct featset withheld, forced;
};

static bool find_likeness(const struct device *dev, struct likeness *likeness)
{
	if (!dev->kind->ops->has_lower || dev->lowers.len != 1 || dev->uppers.len)
		return false;
	memset(likeness, 0, sizeof(*likeness));
	likeness->lower = dev->lowers.at[0];
	likeness->kind = dev->kind;
	likeness->features = dev->features;
	likeness->withheld = dev->withheld;
	likeness->forced = dev->forced;
	return true;
}

bool fix_memo_recall(const struct fix_memo *memo, struct device *dev, struct fix_steps *steps)
{
	struct likeness likeness;
	const struct fix_steps *kept =
		find_likeness(dev, &likeness) ? hash_find(&memo->fixes, &likeness) : NULL;

	if (!kept)
		return false;
	fix_steps_assign(steps, kept);
	vec_for_each(step, steps)
		step->dev = step->dev ?: dev;
	return true;
}

void fix_memo_keep(struct fix_memo *memo, const struct device *dev, const struct fix_steps *steps)
{
	struct likeness likeness, other;
	struct fix_steps *kept;

	if (!find_likeness(dev, &likeness))
		return;
	/* A fix that changes one of its likes does not serve for that one. */
	vec_for_each(step, steps)
		if (step->dev != dev && find_likeness(step->dev, &other) &&
		    !memcmp((const char *)&likeness, (const char *)&other, sizeof(other)))
			return;
	memo->fixes.key_size = sizeof(likeness);
	memo->fixes.value_size = sizeof(*kept);
	kept = hash_add(&memo->fixes, &likeness);
	fix_steps_assign(kept, steps);
	vec_for_each(step, kept)
		step->dev = step->dev == dev ? NULL : step->dev;
}

void fix_memo_free(struct fix_memo *memo)
{
	for (size_t i = 0; i < memo->fixes.count; i++)
		fix_steps_free(hash_value(&memo->fixes, i));
	hash_free(&memo->fixes);
}

static bool goes_against(const struct fix_step *step, const struct goal *goal)
{
	if (step->limit)
		return (goal->limits.mask & BIT(step->limit)) &&
		       limit_goal_value(&goal->limits, step->dev, step->limit) != step->value;
	return featset_has(goal->mask, step->bit) &&
	       featset_has(goal->value, step->bit) != step->on;
}

const struct fix_step *intent_find_breach(const struct intent *intent,
					  const struct fix_steps *steps)
{
	vec_for_each(step, steps) {
		const struct goal *goal = intent->goal_of(intent->context, step->dev);

		if (goal && goes_against(step, goal))
			return step;
	}
	return NULL;
}
