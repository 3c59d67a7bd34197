// SPDX-License-Identifier: GPL-2.0-or-later
#include "change/plan.h"

#include "model/features/habits.h"
#include "model/features/stack_targets.h"

struct record *plan_record(const struct plan *plan, const struct device *dev)
{
	return dev->id < plan->by_id.len ? plan->by_id.at[dev->id] : NULL;
}

static void index_record(struct plan *plan, struct record *record)
{
	while (plan->by_id.len <= record->dev->id)
		vec_push(&plan->by_id, NULL);
	plan->by_id.at[record->dev->id] = record;
}

static struct record *add_record(struct plan *plan, struct device *dev)
{
	struct record *record = plan_record(plan, dev);

	if (record)
		return record;
	record = xcalloc(1, sizeof(*record));
	record->dev = dev;
	record->before = record->after = dev->features;
	memcpy(record->name, dev->name, sizeof(record->name));
	vec_push(&plan->records, record);
	index_record(plan, record);
	return record;
}

static struct record *add_target(struct plan *plan, struct device *dev)
{
	struct record *record = add_record(plan, dev);

	while (plan->touched.len < dev->netns->world->namespaces.len)
		vec_push(&plan->touched, false);
	plan->touched.at[dev->netns->id] = record->target = true;
	return record;
}

/* What we happen to know of other namespaces must not change the report. */
static bool is_in_scope(const struct plan *plan, const struct device *dev)
{
	return plan->everywhere ||
	       (dev->netns->id < plan->touched.len && plan->touched.at[dev->netns->id]);
}

static struct record *ask(struct plan *plan, struct device *dev, const struct goal *goal,
			  struct featset bits)
{
	struct record *record = add_target(plan, dev);
	struct goal paired = *goal;
	const struct featset twins = habits_pair_up(dev, &paired, bits);

	goal_merge(&record->goal, &paired, device_catalog(dev), featset_or(bits, twins));
	record->asked = record->goal.mask;
	return record;
}

static struct record *ask_limits(struct plan *plan, struct device *dev, const struct goal *goal)
{
	struct record *record = add_target(plan, dev);

	limit_goal_merge(&record->goal.limits, &goal->limits);
	record->limits.asked = record->goal.limits.mask;
	plan->has_limits |= goal->limits.mask != 0;
	return record;
}

static int check_way_down(const struct device *dev, struct error *err)
{
	if (device_way_down(dev) != WAY_LOWER_UNSEEN)
		return 0;
	return fail(err, STATUS_DENIED, "%s: %s", dev->name,
		    dev->kind->ops->has_ports
			    ? "we cannot find the ports of its datapath"
			    : "its lower device is in a namespace that we cannot find or enter");
}

static bool is_blind(const struct device *dev)
{
	return dev->kind->ops->has_underlay && !dev->lowers.len;
}

static int ask_stack(struct plan *plan, struct device *top, const struct goal *goal,
		     struct error *err)
{
	struct stack_targets targets = { 0 };
	int result = 0;

	stack_targets_find(top, goal->mask, goal->value, &targets);
	vec_for_each(target, &targets)
		result |= check_way_down(target->dev, err);
	for (size_t i = 0; !result && i < targets.len; i++) {
		const struct stack_target *target = &targets.at[i];

		ask(plan, target->dev, goal, target->bits)->blind |=
			is_blind(target->dev) &&
			featset_any(featset_without(target->bits, device_catalog(top)->receive));
	}
	vec_free(&targets);
	return result;
}

int plan_add(struct plan *plan, struct device *dev, const struct goal *goal, bool stack,
	     struct error *err)
{
	AUTO_DEVICES(all);

	if (!stack) {
		ask(plan, dev, goal, goal->mask);
		ask_limits(plan, dev, goal);
		return 0;
	}
	add_target(plan, dev);
	/* No device inherits a limit, so every one has a say. */
	if (goal->limits.mask)
		stack_targets_list(dev, NULL, &all);
	vec_for_each(each, &all)
		if (check_way_down(*each, err))
			return -1;
	if (ask_stack(plan, dev, goal, err))
		return -1;
	vec_for_each(each, &all)
		ask_limits(plan, *each, goal)->blind |= is_blind(*each);
	return 0;
}

int plan_section(struct plan *plan, const struct section *section, struct device *dev,
		 struct error *err)
{
	struct goal goal = section->goal;

	if (section->skip_unsupported)
		goal_allow_skipping(&goal);
	return plan_add(plan, dev, &goal, section->stack, err);
}

void plan_require(struct plan *plan, struct device *dev)
{
	add_record(plan, dev)->named = true;
}

/* Features are inherited upward.  Downward, LRO is taken away and a VF's requests are replaced. */
static void add_affected(struct plan *plan, const struct device *dev)
{
	const int lro = device_catalog(dev)->bit[K_LRO];

	vec_for_each(upper, &dev->uppers)
		if (!(*upper)->kind->ops->has_underlay && is_in_scope(plan, *upper))
			add_record(plan, *upper);
	if (!rules_lro_reaches(dev))
		return;
	vec_for_each(lower, &dev->lowers) {
		if (rules_overwriter(*lower) == dev)
			add_record(plan, *lower)->overwriter = plan_record(plan, dev);
		else if (featset_has((*lower)->features.active, lro))
			add_record(plan, *lower);
	}
}

static bool is_below_any(const struct plan *plan, const struct device *dev, const bool *placed)
{
	vec_for_each(upper, &dev->uppers)
		if (plan_record(plan, *upper) && !placed[(*upper)->id])
			return true;
	return false;
}

/* A lower device can get LRO only once its uppers request it, so they are written first. */
static void order_uppers_first(struct plan *plan)
{
	AUTO_FREE bool *placed = xcalloc(plan->by_id.len, sizeof(*placed));
	size_t count = 0;

	for (int round = 0; count < plan->devices.len; round++) {
		vec_for_each(dev, &plan->devices) {
			if (placed[(*dev)->id] ||
			    (round < STACK_DEPTH_MAX && is_below_any(plan, *dev, placed)))
				continue;
			placed[(*dev)->id] = true;
			plan->records.at[count++] = plan_record(plan, *dev);
		}
	}
}

void plan_close(struct plan *plan)
{
	struct devices devices = { 0 };

	for (size_t i = 0; i < plan->records.len; i++) {
		add_affected(plan, plan->records.at[i]->dev);
		vec_push(&devices, plan->records.at[i]->dev);
	}
	devices_sort(&devices);
	devices_free(&plan->devices);
	plan->devices = devices;
	order_uppers_first(plan);
}

void plan_move(struct plan *plan, struct record *record, struct device *dev)
{
	vec_for_each(listed, &plan->devices)
		if (*listed == record->dev)
			*listed = dev;
	plan->by_id.at[record->dev->id] = NULL;
	record->dev = dev;
	memcpy(record->name, dev->name, sizeof(record->name));
	index_record(plan, record);
}

void plan_free(struct plan *plan)
{
	vec_for_each(record, &plan->records) {
		findings_free(&(*record)->unmet);
		findings_free(&(*record)->skipped);
		vec_free(&(*record)->misses);
		free(*record);
	}
	vec_free(&plan->records);
	vec_free(&plan->by_id);
	vec_free(&plan->touched);
	devices_free(&plan->devices);
}

struct featset record_held(const struct record *record)
{
	const struct featset held = featset_and(record->asked, record->before.hw);

	if (record->pinned)
		return held;
	return featset_or(featset_and(held, featset_xor(record->before.wanted, record->goal.value)),
			  record->retried);
}

bool record_is_overwritten(const struct record *record)
{
	return record->overwriter && featset_any(record_held(record->overwriter));
}

limit_set record_held_limits(const struct record *record)
{
	const limit_set pinned = record->pinned ? record->limits.asked : 0;

	return record->limits.altered | (pinned & limits_present(&record->dev->link));
}

bool record_holds(const struct record *record)
{
	return featset_any(record_held(record)) || record_held_limits(record);
}

limit_set record_limit_changes(const struct record *record)
{
	if (record->dev->gone)
		return 0;
	return limits_diff(&record->limits.before, &record->limits.after) & LIMITS_SETTABLE;
}

bool record_has_changed(const struct record *record)
{
	const struct featset differ = feature_state_diff(&record->before, &record->after);

	return record_limit_changes(record) ||
	       (!record->dev->gone && featset_overlap(differ, device_catalog(record->dev)->named));
}

struct featset record_missed(const struct record *record)
{
	const struct feature_state *state = &record->dev->features;
	struct featset missed = { 0 };

	vec_for_each(miss, &record->misses) {
		featset_put(&missed, miss->bit, true);
		if (miss->group != NO_GROUP)
			missed = featset_or(
				missed,
				feature_group_members(device_catalog(record->dev), miss->group));
	}
	return featset_without(featset_and(missed, featset_and(state->hw, record->goal.mask)),
			       featset_xor(state->wanted, record->goal.value));
}

static struct featset requests_to_retry(struct record *record)
{
	struct featset missed;

	if (!featset_overlap(record->failed, record->goal.mask))
		return (struct featset){ 0 };
	record->misses.len = 0;
	goal_judge(&record->goal, record->dev, &record->misses);
	missed = record_missed(record);
	record->misses.len = 0;
	return featset_and(missed, record->failed);
}

void record_save(struct record *record, bool with_limits)
{
	record->before = record->dev->features;
	record->failed = rules_failed(record->dev);
	record->retried = requests_to_retry(record);
	record->saved = true;
	if (with_limits) {
		const struct limits before = limits_get(&record->dev->link);
		/* What is out of reach is never written, and so is not ours to take back. */
		const struct limits due =
			limit_goal_reach(&record->goal.limits, record->dev, before);
		struct limits inherited;

		record->limits.before = before;
		record->limits.altered = limits_diff(&before, &due);
		record->limits.exposed = limit_rules_inherit(record->dev, &inherited);
		record->limits.saved = true;
	}
	record_undo(record);
}

void record_conclude(struct record *record)
{
	record->after = record->dev->features;
	if (record->limits.saved)
		record->limits.after = limits_get(&record->dev->link);
}

void record_undo(struct record *record)
{
	record->after = record->before;
	record->limits.after = record->limits.before;
}

bool plan_changed(const struct plan *plan)
{
	vec_for_each(record, &plan->records)
		if (record_has_changed(*record))
			return true;
	return false;
}

enum record_caveat record_caveat(const struct record *record, bool predicted)
{
	const struct device *dev = record->dev;

	if (record->blind)
		return CAVEAT_BLIND;
	if (!predicted || !featset_any(record->asked))
		return CAVEAT_NONE;
	if (dev->kind->opaque)
		return CAVEAT_DRIVER;
	if (known_of(device_catalog(dev), record->asked) & dev->kind->owner_grants)
		return CAVEAT_OWNER;
	return CAVEAT_NONE;
}

bool plan_judge(struct plan *plan)
{
	bool any = false;

	vec_for_each(each, &plan->records) {
		struct record *record = *each;

		record->misses.len = 0;
		if (record->target && !record->dev->gone)
			goal_judge(&record->goal, record->dev, &record->misses);
		any |= record->misses.len;
	}
	return any;
}

bool plan_may_overwrite_limits(const struct plan *plan)
{
	vec_for_each(each, &plan->records) {
		const struct record *record = *each;
		const struct device *dev = record->dev;
		const struct featset unmet =
			featset_or(featset_xor(record->goal.value, dev->features.wanted),
				   featset_xor(record->goal.value, dev->features.active));

		if (limits_follow_features(&dev->link) &&
		    featset_overlap(unmet, featset_and(record->goal.mask, dev->features.hw)))
			return true;
	}
	return false;
}

bool plan_written(const struct plan *plan)
{
	vec_for_each(record, &plan->records)
		if ((*record)->written)
			return true;
	return false;
}
