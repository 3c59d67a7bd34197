/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The search of model/advice/bisect.h, carried out on the kernel as one temporary change. */
#pragma once

#include "change/trial.h"
#include "model/advice/bisect.h"
#include "session/survey.h"

/* One state, and the runs of the command in it. */
struct bisection_step {
	struct fix_steps off;
	struct VEC(struct trial_result) runs; /* all but the last have worked */
	bool works;
	uint32_t left; /* see bisect_test */
};

struct side_effect {
	const struct device *dev;
	struct featset off;
};

struct bisection {
	/* The caller fills these in. */
	struct session *session;
	struct fix_steps suspects;
	char **argv;
	char *seconds;	  /* if set, this word of @argv is rewritten to tell it its time limit */
	int netns_fd;	  /* as for trial_run() */
	int64_t limit_ms; /* 0 to have it follow the runs that work */
	uint32_t repeat;
	bool (*cannot_test)(int status);
	/* For a test of several checks: a bit for each that has failed, or 0 if it does not say. */
	uint32_t (*failed_checks)(const struct trial_result *run);
	/* It hears of each step, and may end the search by failing. */
	int (*listener)(const struct bisection *bisection, struct error *err);
	const void *context;

	enum bisect_outcome outcome;
	struct VEC(struct bisection_step) steps;
	struct fix_steps cure;
	struct VEC(struct side_effect) side_effects;
	uint32_t excused; /* the checks that fail with every suspect off, while others are cured */

	struct guarded change;
	struct hazard_search hazards;
	struct fix_steps ways_back; /* one for each of @suspects */
	int64_t slowest_good_ms;
	struct error *err;
};

#define BISECTION_SECONDS_SIZE 24

/* Takes out of @suspects those that it would never be safe to turn off. */
int bisection_prepare(struct bisection *bisection, struct error *err);
/* Whether or not it fails, all is as it was afterwards, unless the status says otherwise. */
int bisection_run(struct bisection *bisection, struct error *err);
void bisection_free(struct bisection *bisection);
