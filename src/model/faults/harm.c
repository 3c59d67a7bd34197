// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/faults/harm.h"

/* Of the steps from @first up to @end, which are all about one device. */
static struct setting_change change_of(const struct fix_step *first, const struct fix_step *end)
{
	const struct device *dev = first->dev;
	struct setting_change change = { 0 };
	struct featset on = { 0 }, off = { 0 };

	for (const struct fix_step *step = first; step < end; step++) {
		if (!step->limit)
			featset_put(step->on ? &on : &off, step->bit, true);
		else if (step->value > limit_get(&dev->link, step->limit))
			change.raised |= BIT(step->limit);
		else
			change.lowered |= BIT(step->limit);
		if (step->limit && step->value > LEGACY_MAX_SIZE)
			change.raised_big |= change.raised & BIT(step->limit);
	}
	change.on = known_of(device_catalog(dev), on);
	change.off = known_of(device_catalog(dev), off);
	return change;
}

bool harm_is_conceivable(const struct fix_steps *steps)
{
	const struct fix_step *first = steps->at;

	vec_for_each(step, steps) {
		if (step < vec_last(steps) && step[1].dev == step->dev)
			continue;
		if (faults_name(step->dev, change_of(first, step + 1)))
			return true;
		first = step + 1;
	}
	return false;
}

struct hazards harm_find(const struct devices *suspects, const struct fix_steps *steps)
{
	AUTO_SIMULATION(simulation);
	AUTO_DEVICES(involved);
	struct hazards hazards;
	size_t kept = 0;

	vec_for_each(dev, suspects)
		vec_push(&involved, *dev);
	vec_for_each(step, steps) {
		const bool was_suspect = faults_suspect(step->dev);

		fix_step_simulate(&simulation, step);
		if (!was_suspect && faults_suspect(step->dev))
			vec_push(&involved, step->dev);
	}
	hazards = hazards_find(&involved);
	simulation_rewind(&simulation, 0);
	vec_for_each(hazard, &hazards)
		if (!hazard_holds(hazard, NULL))
			hazards.at[kept++] = *hazard;
	hazards.len = kept;
	return hazards;
}

/* A step, while the model shows the state after all those that are not left out. */
struct trial {
	struct fix_step step, back;
	struct setting_change change;
	bool left_out;
};

struct inquiry {
	struct VEC(struct trial) trials;
	size_t forced;
	struct simulation simulation;
	struct route_cache cache;
	struct blames blames;
};

static struct trial trial_of(const struct fix_step *step)
{
	struct trial trial = { *step, *step, .change = change_of(step, step + 1) };

	if (step->limit)
		trial.back.value = limit_get(&step->dev->link, step->limit);
	else
		trial.back.on = featset_has(step->dev->features.wanted, step->bit);
	return trial;
}

static bool is_named(const struct trial *trial, const struct hazard *hazard)
{
	return !trial->left_out && hazard->fault->names(trial->step.dev, trial->change);
}

/* What becomes of a packet on a route does not depend on how any device receives. */
static void take(struct inquiry *inquiry, const struct fix_step *step)
{
	fix_step_simulate(&inquiry->simulation, step);
	if (!featset_has(device_catalog(step->dev)->receive, step->bit))
		inquiry->cache.netns = NULL;
}

static bool is_forced(struct inquiry *inquiry, const struct hazard *hazard)
{
	bool holds;

	for (size_t i = 0; i < inquiry->forced; i++)
		take(inquiry, &inquiry->trials.at[i].back);
	holds = hazard_holds(hazard, &inquiry->cache);
	for (size_t i = 0; i < inquiry->forced; i++)
		take(inquiry, &inquiry->trials.at[i].step);
	return !holds;
}

/* The hazard's own devices are the likeliest to be the cause. */
static int rank_of(const struct device *dev, const struct hazard *hazard)
{
	return dev == hazard->dev ? 0 : dev == hazard->at ? 1 : 2;
}

/* It takes steps back until the hazard has gone, and then takes again those that it can. */
static void blame_one(struct inquiry *inquiry, const struct hazard *hazard)
{
	struct VEC(size_t) undone = { 0 };
	bool holds = true;

	for (int rank = 0; holds && rank <= rank_of(NULL, hazard); rank++) {
		for (size_t i = inquiry->forced; holds && i < inquiry->trials.len; i++) {
			const struct trial *trial = &inquiry->trials.at[i];

			if (rank_of(trial->step.dev, hazard) != rank || !is_named(trial, hazard))
				continue;
			vec_push(&undone, i);
			take(inquiry, &trial->back);
			holds = hazard_holds(hazard, &inquiry->cache);
		}
	}
	vec_for_each(index, &undone) {
		struct trial *trial = &inquiry->trials.at[*index];

		take(inquiry, &trial->step);
		if (holds || !hazard_holds(hazard, &inquiry->cache))
			continue;
		take(inquiry, &trial->back);
		trial->left_out = true;
		vec_push(&inquiry->blames, (struct blame){ *index, *hazard });
	}
	vec_free(&undone);
}

struct blames harm_blame(const struct hazards *hazards, const struct fix_steps *steps,
			 size_t forced)
{
	struct inquiry inquiry = { .forced = forced };

	vec_for_each(step, steps)
		vec_push(&inquiry.trials, trial_of(step));
	fix_steps_simulate(&inquiry.simulation, steps);
	vec_for_each(hazard, hazards) {
		if (hazard > hazards->at && hazard[-1].fault != hazard->fault)
			inquiry.cache.netns = NULL;
		if (!is_forced(&inquiry, hazard))
			blame_one(&inquiry, hazard);
	}
	simulation_undo(&inquiry.simulation);
	vec_free(&inquiry.trials);
	return inquiry.blames;
}

static bool overlap(const struct fix_steps *some, const struct fix_steps *others)
{
	vec_for_each(step, some)
		vec_for_each(other, others)
			if (step->dev == other->dev && step->limit == other->limit &&
			    step->bit == other->bit)
				return true;
	return false;
}

struct fix_steps harm_avert(const struct hazards *hazards, const struct fix_steps *steps)
{
	AUTO_SIMULATION(simulation);
	struct fix_steps precautions = { 0 };

	fix_steps_simulate(&simulation, steps);
	vec_for_each(hazard, hazards) {
		for (size_t i = 0; i < FAULT_CURES_MAX && hazard_holds(hazard, NULL); i++) {
			CLEANUP(fix_steps_free) struct fix_steps cure = hazard_cure(hazard, i);

			if (overlap(&cure, steps))
				continue;
			fix_steps_simulate(&simulation, &cure);
			vec_for_each(step, &cure)
				vec_push(&precautions, *step);
		}
		if (hazard_holds(hazard, NULL)) {
			vec_free(&precautions);
			break;
		}
	}
	return precautions;
}
