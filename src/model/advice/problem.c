// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/advice/problem.h"

#include <sys/param.h>

struct draft_fix draft_fix_of(const struct intent *intent, struct path_fix fix)
{
	if (intent_find_breach(intent, &fix.steps)) {
		path_fix_free(&fix);
		return (struct draft_fix){ .kind = FIX_UNWANTED };
	}
	return (struct draft_fix){ path_fix_is_empty(&fix) ? FIX_NONE : FIX_FOUND, .fix = fix };
}

void problem_add_fix(struct problem *problem, struct draft_fix draft)
{
	if (!path_fix_is_empty(&draft.fix))
		vec_push(&problem->drafts, draft);
}

uint32_t problem_senders(const struct problem *problem)
{
	uint32_t count = problem->sharers;

	for (size_t kind = 0; kind < SENDER_KIND_COUNT; kind++)
		count += problem->senders[kind].count;
	return count;
}

bool problems_are_alike(const struct problem *a, const struct problem *b)
{
	if (a->sign && b->sign)
		return a->sign->symptom == b->sign->symptom && a->severity == b->severity &&
		       a->hazard.fault == b->hazard.fault;
	return a->dev && b->dev && a->dev->kind == b->dev->kind && a->code == b->code &&
	       a->severity == b->severity && a->fix_kind == b->fix_kind &&
	       a->hazard.fault == b->hazard.fault && a->check.obstacles == b->check.obstacles &&
	       a->check.off == b->check.off && a->check.ending == b->check.ending &&
	       a->setting.detail == b->setting.detail && a->direction == b->direction;
}

static int compare_problems(const void *left, const void *right)
{
	const struct problem *a = left, *b = right;
	const int64_t differences[] = {
		(int64_t)a->severity - b->severity,
		(int64_t)a->code - b->code,
		a->sign && b->sign ? (int64_t)a->sign->symptom - b->sign->symptom : 0,
		(int64_t)problem_senders(b) - problem_senders(a),
		strcmp(a->netns->name ?: "", b->netns->name ?: ""),
		(int64_t)(a->dev ? a->dev->ifindex : 0) - (b->dev ? b->dev->ifindex : 0),
		(int64_t)a->cause - b->cause,
		(int64_t)a->fix_kind - b->fix_kind,
		strcmp(a->hazard.fault ? a->hazard.fault->harm : "",
		       b->hazard.fault ? b->hazard.fault->harm : ""),
		(int64_t)a->check.ending - b->check.ending,
		strcmp(a->setting.feature ?: "", b->setting.feature ?: ""),
	};

	for (size_t i = 0; i < ARRAY_SIZE(differences); i++)
		if (differences[i])
			return differences[i] < 0 ? -1 : 1;
	return 0;
}

void problems_sort(struct problems *problems)
{
	vec_sort(problems, compare_problems);
}

/* One change to a device, however many drafts have it. */
struct change {
	struct fix_step step;		 /* unless @qdisc.qdisc is set */
	struct qdisc_fix qdisc;		 /* each with the value that suits all of them */
	const struct problem *needed_by; /* the last one noted whose own device takes it */
	const struct problem *given_to;	 /* the last one whose fix has it */
};

struct changes VEC(struct change);

/* The first changes of a device are those of its qdiscs, in their order, used or not. */
static struct changes *changes_of(struct changes *by_device, const struct device *dev)
{
	struct changes *changes = &by_device[dev->id];

	while (changes->len < dev->qdiscs.len)
		vec_push(changes, (struct change){ 0 });
	return changes;
}

static struct change *change_of_step(struct changes *by_device, const struct fix_step *step)
{
	struct changes *changes = changes_of(by_device, step->dev);

	for (size_t i = step->dev->qdiscs.len; i < changes->len; i++)
		if (fix_steps_match(&changes->at[i].step, step))
			return &changes->at[i];
	vec_push(changes, (struct change){ .step = *step });
	return vec_last(changes);
}

static struct change *change_of_qdisc(struct changes *by_device, const struct qdisc_fix *qdisc)
{
	struct change *change =
		&changes_of(by_device, qdisc->dev)->at[qdisc->qdisc - qdisc->dev->qdiscs.at];

	if (!change->qdisc.qdisc)
		change->qdisc = *qdisc;
	return change;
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
	vec_for_each(draft, &problem->drafts) {
		const struct path_fix *needed =
			path_fix_is_empty(&draft->part) ? &draft->fix : &draft->part;

		vec_for_each(step, &needed->steps)
			change_of_step(by_device, step)->needed_by = problem;
		vec_for_each(qdisc, &needed->qdiscs)
			change_of_qdisc(by_device, qdisc)->needed_by = problem;
	}
}

/* Whether no fix would have some step of @problem's, if it kept only those that it needs. */
static bool has_unclaimed_step(struct changes *by_device, const struct problem *problem)
{
	vec_for_each(draft, &problem->drafts) {
		vec_for_each(step, &draft->fix.steps) {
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

/* A step may depend on those before it, so one that only this fix has cannot wait for a later fix.
 */
static void write_fix(struct changes *by_device, struct problem *problem)
{
	const bool early = has_unclaimed_step(by_device, problem);

	note_needs(by_device, problem);
	vec_for_each(draft, &problem->drafts) {
		vec_for_each(step, &draft->fix.steps) {
			struct change *change = change_of_step(by_device, step);

			if (!take(problem, change, early))
				continue;
			vec_push(&problem->fix.steps, *step);
			vec_last(&problem->fix.steps)->value = change->step.value;
		}
		vec_for_each(qdisc, &draft->fix.qdiscs) {
			struct change *change = change_of_qdisc(by_device, qdisc);

			if (take(problem, change, false))
				vec_push(&problem->fix.qdiscs, change->qdisc);
		}
	}
}

void problems_write_fixes(struct problems *problems, const struct world *world)
{
	struct changes *by_device = xcalloc(world->devices.len, sizeof(*by_device));

	vec_for_each(problem, problems) {
		vec_for_each(draft, &problem->drafts)
			note_values(by_device, &draft->fix);
		note_needs(by_device, problem);
	}
	vec_for_each(problem, problems)
		write_fix(by_device, problem);
	for (size_t i = 0; i < world->devices.len; i++)
		vec_free(&by_device[i]);
	free(by_device);
}

void problems_free(struct problems *problems)
{
	vec_for_each(problem, problems) {
		vec_for_each(draft, &problem->drafts) {
			path_fix_free(&draft->fix);
			path_fix_free(&draft->part);
		}
		vec_free(&problem->drafts);
		path_fix_free(&problem->fix);
	}
	vec_free(problems);
}

const char *problem_code_name(enum problem_code code)
{
	static const char *const names[] = {
		[PROBLEM_SYMPTOM] = "symptom",
		[PROBLEM_FAILS] = "fails",
		[PROBLEM_KERNEL_DEFECT] = "kernel-defect",
		[PROBLEM_KNOWN_FAULT] = "known-fault",
		[PROBLEM_SPLIT] = "split",
		[PROBLEM_UNMERGED] = "unmerged",
		[PROBLEM_STANDBY_DIFFERS] = "standby-differs",
		[PROBLEM_INEFFECTIVE] = "ineffective",
		[PROBLEM_UNKNOWN] = "unknown",
	};

	return names[code];
}

const char *severity_name(enum severity severity)
{
	static const char *const names[SEVERITY_COUNT] = {
		[SEVERITY_ERROR] = "error",
		[SEVERITY_WARNING] = "warning",
		[SEVERITY_INFO] = "info",
	};

	return names[severity];
}
