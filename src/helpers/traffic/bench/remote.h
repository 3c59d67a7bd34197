/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Measures on the user's own devices: against a sink, or with a command that makes the traffic. */
#pragma once

#include "helpers/traffic/bench/results.h"

/* The ways of sending to a sink. */
int bench_methods(const struct bench_options *options, struct scenario_result *result,
		  struct error *err);

struct comparison_request {
	const char *device, *feature; /* as the user named them */
	const char *sink;	      /* its address, unless there is a command */
	char **argv;
	bool quiet;
};

/*
 * A feature off against on, as one temporary change: no other run can alter it meanwhile, and it
 * is restored however this ends.  Each run of a command must succeed.
 */
int bench_comparison(const struct bench_options *options, const struct comparison_request *request,
		     struct scenario_result *result, struct error *err);
