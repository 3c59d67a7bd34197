// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/advice/prescription.h"

#include <sys/param.h>

/* One change to a device, however many remedies have it. */
struct change {
	struct fix_step step;		 /* unless @qdisc.qdisc is set */
	struct qdisc_fix qdisc;		 /* each with the value that suits all of them */
	const struct problem *needed_by; /* the last one noted whose own device takes it */
	const struct problem *given_to;	 /* the last one whose fix has it */
};

struct changes VEC(struct change);

static struct change *change_of_step(struct changes *by_device, const struct fix_step *step)
{
	struct changes *changes = &by_device[step->dev->id];

	vec_for_each(change, changes)
		if (!change->qdisc.qdisc && fix_steps_match(&change->step, step))
			return change;
	vec_push(changes, (struct change){ .step = *step });
	return vec_last(changes);
}

static struct change *change_of_qdisc(struct changes *by_device, const struct qdisc_fix *qdisc)
{
	struct changes *changes = &by_device[qdisc->dev->id];

	vec_for_each(change, changes)
		if (change->qdisc.qdisc == qdisc->qdisc)
			return change;
	vec_push(changes, (struct change){ .qdisc = *qdisc });
	return vec_last(changes);
}

/* A limit is lowered only where nothing else helps, so that prevails over raising it. */
static uint32_t reconcile(const struct fix_step *step, uint32_t other)
{
	const uint32_t least = MIN(step->value, other);

	return least < limit_get(&step->dev->link, step->limit) ? least : MAX(step->value, other);
}

static void note_values(struct changes *by_device, const struct path_fix *fix)
{
	vec_for_each(step, &fix->steps) {
		struct change *change = change_of_step(by_device, step);

		if (step->limit)
			change->step.value = reconcile(step, change->step.value);
	}
	vec_for_each(qdisc, &fix->qdiscs) {
		struct change *change = change_of_qdisc(by_device, qdisc);

		change->qdisc.length = MAX(change->qdisc.length, qdisc->length);
	}
}

static void note_needs(struct changes *by_device, const struct problem *problem)
{
	vec_for_each(remedy, &problem->remedies) {
		const struct path_fix *needed = remedy_needed(remedy);

		vec_for_each(step, &needed->steps)
			change_of_step(by_device, step)->needed_by = problem;
		vec_for_each(qdisc, &needed->qdiscs)
			change_of_qdisc(by_device, qdisc)->needed_by = problem;
	}
}

/* Whether no fix would have some step of @problem's, if it kept only those that it needs. */
static bool has_orphan(struct changes *by_device, const struct problem *problem)
{
	vec_for_each(remedy, &problem->remedies) {
		vec_for_each(step, &remedy->fix.steps) {
			const struct change *change = change_of_step(by_device, step);

			if (!change->needed_by && !change->given_to)
				return true;
		}
	}
	return false;
}

/* With @early, it also takes what a later problem needs. */
static bool take(struct problem *problem, struct change *change, bool early)
{
	const struct device *dev = change->qdisc.dev ?: change->step.dev;
	const bool is_needed = change->needed_by == problem;

	if (change->given_to == problem)
		return false;
	if (!is_needed && (change->given_to || (change->needed_by && !early)))
		return false;
	if (!is_needed && dev != problem->dev && !problem->also_at)
		problem->also_at = dev;
	change->given_to = problem;
	return true;
}

/* A step may depend on those before it, so an orphan cannot wait for a later fix to make them. */
static void write_fix(struct changes *by_device, struct problem *problem)
{
	const bool early = has_orphan(by_device, problem);

	note_needs(by_device, problem);
	vec_for_each(remedy, &problem->remedies) {
		vec_for_each(step, &remedy->fix.steps) {
			struct change *change = change_of_step(by_device, step);

			if (!take(problem, change, early))
				continue;
			vec_push(&problem->fix.steps, *step);
			vec_last(&problem->fix.steps)->value = change->step.value;
		}
		vec_for_each(qdisc, &remedy->fix.qdiscs) {
			struct change *change = change_of_qdisc(by_device, qdisc);

			if (take(problem, change, false))
				vec_push(&problem->fix.qdiscs, change->qdisc);
		}
	}
}

void prescription_write(struct problems *problems, const struct world *world)
{
	struct changes *by_device = xcalloc(world->devices.len, sizeof(*by_device));

	vec_for_each(problem, problems) {
		vec_for_each(remedy, &problem->remedies)
			note_values(by_device, &remedy->fix);
		note_needs(by_device, problem);
	}
	vec_for_each(problem, problems)
		write_fix(by_device, problem);
	for (size_t i = 0; i < world->devices.len; i++)
		vec_free(&by_device[i]);
	free(by_device);
}
