// SPDX-License-Identifier: GPL-2.0-or-later
#include "change/bisection.h"

#include <stdio.h>
#include <sys/param.h>

#include "model/faults/harm.h"
#include "model/features/habits.h"

#define USUAL_LIMIT_MS 10000
#define LEAST_LIMIT_MS 3000
/* A run that takes this many times as long as the slowest good one has hung. */
#define SLOWDOWN 10
/* For a command that keeps to the limit by itself, to say what has failed. */
#define REPORTING_MS 1000

static struct blames find_unsafe(const struct bisection *bisection, const struct fix_steps *steps)
{
	CLEANUP(hazards_free) struct hazards hazards = { 0 };
	AUTO_SIMULATION(as_it_was);

	fix_steps_simulate(&as_it_was, &bisection->ways_back);
	hazards = harm_find(&bisection->hazards.suspects, steps);
	return hazards.len ? harm_blame(&hazards, steps, 0) : (struct blames){ 0 };
}

/* Leaves out of @steps what set would refuse, were it asked for them all before the search. */
static int drop_unsafe(struct bisection *bisection, struct fix_steps *steps, struct error *err)
{
	for (size_t before = 0; steps->len && steps->len != before && harm_is_conceivable(steps);) {
		struct blames blames;

		if (hazard_search_prepare(&bisection->hazards, err))
			return -1;
		before = steps->len;
		blames = find_unsafe(bisection, steps);
		vec_for_each(blame, &blames)
			steps->at[blame->step].dev = NULL;
		vec_free(&blames);
		vec_keep_if(step, steps, step->dev);
	}
	return facts_check(&bisection->session->world, err);
}

int bisection_prepare(struct bisection *bisection, struct error *err)
{
	bisection->hazards.session = bisection->session;
	vec_keep_if(suspect, &bisection->suspects,
		    suspect->limit || !habits_is_second_twin(suspect->dev, suspect->bit));
	if (drop_unsafe(bisection, &bisection->suspects, err))
		return -1;
	vec_for_each(suspect, &bisection->suspects) {
		struct fix_step back = *suspect;

		back.on = !back.limit;
		back.value = back.limit ? limit_get(&back.dev->link, back.limit) : 0;
		vec_push(&bisection->ways_back, back);
	}
	return 0;
}

/* What a driver will not turn off is let be.  What goes back on may have to wait for the rest. */
static void plan_step(struct plan *plan, const struct fix_step *step)
{
	struct goal goal = { 0 };
	struct error ignored;

	if (step->limit) {
		goal.limits.mask = goal.limits.skippable = BIT(step->limit);
		goal.limits.values.of[step->limit] = step->value;
	} else if (step->on) {
		goal.mask = goal.value = goal.stored = featset_of(step->bit);
	} else {
		goal.mask = goal.exact = goal.skippable = featset_of(step->bit);
	}
	if (!step->dev->gone)
		plan_add(plan, step->dev, &goal, false, &ignored);
}

/* A step of its master must not disturb a VF, so each state asks for all its requests anew. */
static void plan_overwritten(const struct bisection *bisection, struct plan *plan)
{
	struct error ignored;

	vec_for_each(step, &bisection->suspects) {
		struct device *dev = step->dev;
		const struct record *first = plan_record(&bisection->change.tx.plan, dev);
		const struct feature_state *was = first ? &first->before : &dev->features;

		if (!dev->gone && rules_overwriter(dev) && !plan_record(plan, dev))
			plan_add(plan, dev,
				 &(struct goal){ was->hw, featset_and(was->wanted, was->hw),
						 .stored = was->hw },
				 false, &ignored);
	}
}

/* The first change pins every suspect.  Later ones name only what differs. */
static int enter_state(struct bisection *bisection, const struct fix_steps *off, struct error *err)
{
	struct guarded *change = &bisection->change;
	CLEANUP(plan_free) struct plan state = { 0 };
	const struct fix_step *next = off->at;
	const bool is_first = !change->tx.plan.records.len;
	struct plan *plan = is_first ? &change->tx.plan : &state;

	if (is_first && !off->len)
		return 0;
	plan_overwritten(bisection, plan);
	for (size_t i = 0; i < bisection->suspects.len; i++) {
		const struct fix_step *step = &bisection->suspects.at[i];

		if (next && next < off->at + off->len && fix_steps_match(next, step))
			next++;
		else
			step = &bisection->ways_back.at[i];
		if (is_first || !fix_step_is_in_force(step) || rules_overwriter(step->dev))
			plan_step(plan, step);
	}
	if (!is_first)
		return trial_switch(change, &state, err);
	return guarded_commit(change, LIFETIME_PINNED, err) ? -1 : trial_await_links(change, err);
}

/* In the order of the suspects. */
static struct fix_steps list_off(const struct bisection *bisection,
				 const struct bisect_state *state)
{
	struct fix_steps off = { 0 };

	for (size_t i = 0; i < state->first; i++)
		vec_push(&off, bisection->suspects.at[i]);
	for (size_t i = state->cure.len; i--;)
		vec_push(&off, bisection->suspects.at[state->cure.at[i]]);
	return off;
}

static int64_t time_limit(const struct bisection *bisection)
{
	const int64_t by_good_runs = MAX(SLOWDOWN * bisection->slowest_good_ms, LEAST_LIMIT_MS);

	/* A search has a third step only if the second has worked. */
	return bisection->limit_ms
		       ?: bisection->steps.len > 2 ? MIN(by_good_runs, USUAL_LIMIT_MS)
						   : USUAL_LIMIT_MS;
}

/* A firewall that stops UDP, for one, must not hide the cure for TCP. */
static bool has_worked(struct bisection *bisection, const struct trial_result *run)
{
	const uint32_t failed = bisection->failed_checks ? bisection->failed_checks(run) : 0;

	if (failed && bisection->steps.len == 2) {
		const uint32_t at_first =
			bisection->failed_checks(vec_last(&bisection->steps.at[0].runs));

		if (failed != at_first && !(failed & ~at_first) && !bisection->excused)
			bisection->excused = failed;
	}
	return failed ? !(failed & ~bisection->excused) : !run->timed_out && !run->status;
}

static int run_once(struct bisection *bisection, struct bisection_step *step, struct error *err)
{
	const bool is_first = bisection->steps.len == 1 && !step->runs.len;
	struct trial_command command = { bisection->argv, bisection->netns_fd,
					 is_first ? TRIAL_TO_STDERR : TRIAL_SILENT,
					 time_limit(bisection) };
	struct trial_result result;

	if (bisection->seconds) {
		snprintf(bisection->seconds, BISECTION_SECONDS_SIZE, "%.3f",
			 (double)command.limit_ms / 1000);
		command.limit_ms += REPORTING_MS;
	}
	if (trial_run(&bisection->change, &command, &result, err))
		return -1;
	/* Behind a broken card, a test may only later find that nobody is there to answer. */
	if (!result.timed_out && bisection->cannot_test(result.status))
		return fail(err, is_first ? STATUS_USAGE : STATUS_REFUSED,
			    "the test could not be run (status %d)", result.status);
	vec_push(&step->runs, result);
	step->works = has_worked(bisection, &result);
	if (step->works)
		bisection->slowest_good_ms = MAX(bisection->slowest_good_ms, result.ms);
	return 0;
}

/* While what may be the cure is in force, the kernel shows what else it turns off. */
static void note_cure(struct bisection *bisection)
{
	bisection->cure.len = bisection->side_effects.len = 0;
	vec_for_each(step, &vec_last(&bisection->steps)->off)
		vec_push(&bisection->cure, *step);
	vec_for_each(dev, &bisection->change.tx.plan.devices) {
		const struct record *record = plan_record(&bisection->change.tx.plan, *dev);
		const struct feature_state *now = &(*dev)->features;
		struct featset off = featset_without(record->before.active, now->active);

		off = featset_and(featset_and(off, device_catalog(*dev)->named),
				  featset_or(now->wanted, featset_without(off, now->hw)));
		if (featset_any(off) && !(*dev)->gone)
			vec_push(&bisection->side_effects, (struct side_effect){ *dev, off });
	}
}

static int test(void *context, const struct bisect_state *state, uint32_t left, bool *works)
{
	struct bisection *bisection = context;
	struct error *err = bisection->err;
	struct bisection_step *step;

	vec_push(&bisection->steps, (struct bisection_step){ list_off(bisection, state),
							     .works = true, .left = left });
	step = vec_last(&bisection->steps);
	if (drop_unsafe(bisection, &step->off, err) || enter_state(bisection, &step->off, err))
		return -1;
	vec_keep_if(off, &step->off, !off->dev->gone && fix_step_is_in_force(off));
	while (step->works && step->runs.len < bisection->repeat)
		if (run_once(bisection, step, err))
			return -1;
	*works = step->works;
	if (step->works && !state->first)
		note_cure(bisection);
	return bisection->listener(bisection, err);
}

int bisection_run(struct bisection *bisection, struct error *err)
{
	struct guarded *change = &bisection->change;
	struct indexes cure = { 0 };
	struct error failure;
	int outcome;

	guarded_init(change, &bisection->session->host);
	bisection->err = err;
	outcome = bisect_search(bisection->suspects.len, test, bisection, &cure);
	vec_free(&cure);
	if (outcome != BISECT_CURED)
		bisection->cure.len = bisection->side_effects.len = 0;
	if (change->guardian.pid && trial_end(change, &failure)) {
		*err = failure;
		return -1;
	}
	if (outcome < 0)
		return -1;
	bisection->outcome = outcome;
	/* Whoever goes on from here should find the links as they were too. */
	trial_await_links(change, &failure);
	return 0;
}

void bisection_free(struct bisection *bisection)
{
	vec_for_each(step, &bisection->steps) {
		fix_steps_free(&step->off);
		vec_free(&step->runs);
	}
	vec_free(&bisection->steps);
	fix_steps_free(&bisection->suspects);
	fix_steps_free(&bisection->ways_back);
	fix_steps_free(&bisection->cure);
	vec_free(&bisection->side_effects);
	hazard_search_free(&bisection->hazards);
	guarded_free(&bisection->change);
}
