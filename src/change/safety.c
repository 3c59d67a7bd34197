// SPDX-License-Identifier: GPL-2.0-or-later
#include "change/safety.h"

#include "model/faults/fault.h"
#include "model/faults/harm.h"
#include "model/features/fix.h"
#include "session/survey.h"

struct fix_steps safety_list_changes(const struct plan *plan)
{
	struct fix_steps steps = { 0 };

	vec_for_each(record, &plan->records) {
		const struct goal *goal = &(*record)->goal;
		struct device *dev = (*record)->dev;
		const struct featset differs = featset_xor(goal->value, dev->features.wanted);
		const struct featset turned =
			featset_and(featset_and(goal->mask, dev->features.hw), differs);

		featset_for_each(bit, turned)
			vec_push(&steps, (struct fix_step){ dev, bit,
							    .on = featset_has(goal->value, bit) });
		limit_for_each(limit, goal->limits.mask) {
			const uint32_t value = limit_goal_value(&goal->limits, dev, limit);

			if (value != limit_get(&dev->link, limit) &&
			    limit_rules_judge(dev, limit, value) == LIMIT_REACHABLE)
				vec_push(&steps, (struct fix_step){ dev, NO_FEATURE, .limit = limit,
								    .value = value });
		}
	}
	return steps;
}

/* The steps back from what @plan asks, is so already, and no device has by default. */
static struct fix_steps list_ways_back(const struct plan *plan)
{
	struct fix_steps steps = { 0 };

	vec_for_each(record, &plan->records) {
		const struct goal *goal = &(*record)->goal;
		struct device *dev = (*record)->dev;
		const struct catalog *catalog = device_catalog(dev);
		const struct featset agrees =
			featset_without(featset_and(goal->mask, dev->features.hw),
					featset_xor(goal->value, dev->features.wanted));
		const struct featset unusual =
			featset_or(featset_and(goal->value, known_bits(catalog, F(GRO_LIST))),
				   featset_without(known_bits(catalog, F(GRO)), goal->value));

		featset_for_each(bit, featset_and(agrees, unusual))
			vec_push(&steps, (struct fix_step){ dev, bit,
							    .on = !featset_has(goal->value, bit) });
		limit_for_each(limit, goal->limits.mask & limits_big(&dev->link))
			if (limit_goal_value(&goal->limits, dev, limit) ==
			    limit_get(&dev->link, limit))
				vec_push(&steps, (struct fix_step){ dev, NO_FEATURE, .limit = limit,
								    .value = LEGACY_MAX_SIZE });
	}
	return steps;
}

struct check {
	struct fix_steps back;	/* to the state that @steps start from */
	struct fix_steps steps; /* the forced ones first */
	size_t forced;
	struct blames blames;
	struct fix_steps precautions;
};

static void check_free(struct check *check)
{
	fix_steps_free(&check->back);
	fix_steps_free(&check->steps);
	vec_free(&check->blames);
	fix_steps_free(&check->precautions);
}

static bool asks_for(const struct record *record, const struct fix_step *step)
{
	return record && (step->limit ? record->goal.limits.mask & BIT(step->limit)
				      : featset_has(record->goal.mask, step->bit));
}

static void put_forced_first(struct check *check, const struct plan *forced)
{
	vec_for_each(step, &check->steps) {
		const struct fix_step this = *step;

		if (!asks_for(plan_record(forced, step->dev), step))
			continue;
		*step = check->steps.at[check->forced];
		check->steps.at[check->forced++] = this;
	}
}

static void examine(const struct devices *suspects, struct check *check)
{
	CLEANUP(hazards_free) struct hazards hazards = { 0 };
	AUTO_SIMULATION(start);

	fix_steps_simulate(&start, &check->back);
	hazards = harm_find(suspects, &check->steps);
	if (!hazards.len)
		return;
	check->blames = harm_blame(&hazards, &check->steps, check->forced);
	check->precautions = harm_avert(&hazards, &check->steps);
}

/* Whether a fault names any of them. */
static bool list_steps(struct check *check, const struct plan *plan, enum on_unsafe action)
{
	AUTO_SIMULATION(start);

	if (action == UNSAFE_TAKE_BACK)
		check->back = list_ways_back(plan);
	fix_steps_simulate(&start, &check->back);
	check->steps = safety_list_changes(plan);
	return harm_is_conceivable(&check->steps);
}

/* If @step is in force, @goal asks for the default instead. */
static void withdraw(struct goal *goal, const struct fix_step *step)
{
	const struct device *dev = step->dev;
	const struct miss miss = { step->bit, NO_GROUP, .limit = step->limit };
	const char *usual = step->limit ? "64k" : step->on ? "request-off" : "request-on";
	struct error ignored;

	goal_give_up(goal, device_catalog(dev), &miss);
	if (fix_step_is_in_force(step))
		goal_add(goal, device_catalog(dev), fix_step_setting(step), usual, &ignored);
}

static const struct goal *goal_in(void *plan, const struct device *dev)
{
	const struct record *record = plan_record(plan, dev);

	return record ? &record->goal : NULL;
}

static void note_blame(struct plan *plan, const struct check *check, const struct blame *blame,
		       enum on_unsafe action)
{
	const struct fix_step *step = &check->steps.at[blame->step];
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a blame is of some step */
	struct record *record = plan_record(plan, step->dev);
	struct finding finding = hazard_finding_of_step(&blame->hazard, step);

	/* They serve for all, and once is enough to say them. */
	if (blame == check->blames.at &&
	    !intent_find_breach(&(struct intent){ goal_in, plan }, &check->precautions))
		vec_for_each(precaution, &check->precautions)
			vec_push(&finding.fix, *precaution);
	vec_push(action == UNSAFE_REFUSE ? &record->unmet : &record->skipped, finding);
	if (action != UNSAFE_REFUSE)
		withdraw(&record->goal, step);
}

/* The plan of the sections that have "force". */
static int resolve_forced(struct session *session, const struct policy *policy,
			  struct resolve_options how, struct plan *plan, struct error *err)
{
	struct policy forced = { 0 };
	int result = 0;

	vec_for_each(section, &policy->sections)
		if (section->force)
			vec_push(&forced.sections, *section);
	if (forced.sections.len)
		result = resolve_quietly(session, &forced, how, plan, err);
	vec_free(&forced.sections);
	return result;
}

static bool is_all_forced(const struct policy *policy)
{
	vec_for_each(section, &policy->sections)
		if (!section->force)
			return false;
	return true;
}

/* A setting that is left out may have been what kept another safe, so that takes a new round. */
int safety_check(struct session *session, const struct policy *policy, struct resolve_options how,
		 struct plan *plan, enum on_unsafe action, struct error *err)
{
	CLEANUP(hazard_search_free) struct hazard_search search = { .session = session };
	CLEANUP(plan_free) struct plan forced = { 0 };

	while (!is_all_forced(policy)) {
		CLEANUP(check_free) struct check check = { 0 };

		if (!list_steps(&check, plan, action))
			return 0;
		if (!search.collected && resolve_forced(session, policy, how, &forced, err))
			return -1;
		put_forced_first(&check, &forced);
		if (hazard_search_prepare(&search, err))
			return -1;
		examine(&search.suspects, &check);
		if (facts_check(&session->world, err))
			return -1;
		if (!check.blames.len)
			return 0;
		vec_for_each(blame, &check.blames)
			note_blame(plan, &check, blame, action);
		plan_close(plan);
		if (action == UNSAFE_REFUSE)
			return fail(err, STATUS_REFUSED, "the change is unsafe");
	}
	return 0;
}

bool safety_left_out(const struct plan *plan)
{
	vec_for_each(record, &plan->records)
		vec_for_each(finding, &(*record)->skipped)
			if (finding->hazard.fault)
				return true;
	return false;
}
