/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A feature off against on, as one temporary change: no other run can alter it meanwhile. */
#pragma once

#include "change/guarded.h"
#include "helpers/traffic/bench/rounds.h"
#include "session/session.h"

/* A table of one scenario, whose variants are the two states. */
extern const struct scenario comparison_scenario[];

struct comparison {
	const char *device, *feature; /* as the user named them */
	const struct variants *states;
	struct session session;
	struct guarded change;
};

/* Finds the device and the feature, and refuses a state that is unsafe.  It changes nothing. */
int comparison_prepare(struct comparison *comparison, struct error *err);
/* rounds_run(), with the feature following the variant.  It is restored however that ends. */
int comparison_run(struct comparison *comparison, const struct bench_options *options,
		   struct scenario_result *result, measure_fn *measure, void *context,
		   struct error *err);
/* The same for runs of a command, each of which must succeed. */
int comparison_run_command(struct comparison *comparison, const struct bench_options *options,
			   char **argv, struct scenario_result *result, struct error *err);
/* Also for one that was never prepared. */
void comparison_free(struct comparison *comparison);
