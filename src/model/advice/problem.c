// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/advice/problem.h"

uint32_t problem_senders(const struct problem *problem)
{
	uint32_t count = problem->sharers;

	for (size_t kind = 0; kind < SENDER_KIND_COUNT; kind++)
		count += problem->senders[kind].count;
	return count;
}

bool problems_are_alike(const struct problem *a, const struct problem *b)
{
	return a->dev && b->dev && a->dev->kind == b->dev->kind && a->code == b->code &&
	       a->severity == b->severity && a->remedy == b->remedy &&
	       a->hazard.fault == b->hazard.fault && a->check.obstacles == b->check.obstacles &&
	       a->check.off == b->check.off && a->check.ending == b->check.ending &&
	       a->setting.detail == b->setting.detail;
}

static int compare_problems(const void *left, const void *right)
{
	const struct problem *a = left, *b = right;
	const int64_t differences[] = {
		(int64_t)a->severity - b->severity,
		(int64_t)a->code - b->code,
		(int64_t)problem_senders(b) - problem_senders(a),
		strcmp(a->netns->name ?: "", b->netns->name ?: ""),
		(int64_t)(a->dev ? a->dev->ifindex : 0) - (b->dev ? b->dev->ifindex : 0),
		(int64_t)a->cause - b->cause,
		(int64_t)a->remedy - b->remedy,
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

void problems_free(struct problems *problems)
{
	vec_for_each(problem, problems) {
		vec_for_each(remedy, &problem->remedies)
			remedy_free(remedy);
		vec_free(&problem->remedies);
		path_fix_free(&problem->fix);
	}
	vec_free(problems);
}

const char *problem_code_name(enum problem_code code)
{
	static const char *const names[] = {
		[PROBLEM_FAILS] = "fails",
		[PROBLEM_KERNEL_DEFECT] = "kernel-defect",
		[PROBLEM_SPLIT] = "split",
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
