/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Measures on the user's own path, against a sink. */
#pragma once

#include "helpers/traffic/bench/comparison.h"

/* A table of one scenario, whose variants are the ways of sending. */
extern const struct scenario remote_methods[];

int remote_run_methods(const struct bench_options *options, const struct choice *choice,
		       struct scenario_result *result, struct error *err);
/* For a prepared @comparison, with the traffic that @result names. */
int remote_run_comparison(struct comparison *comparison, const struct bench_options *options,
			  struct scenario_result *result, struct error *err);
