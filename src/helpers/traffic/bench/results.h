/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What bench measures, how the rounds are taken and summed up, and how that is shown. */
#pragma once

#include "helpers/traffic/bench/scenarios.h"
#include "output/result.h"

struct bench_options {
	int64_t ms; /* for each variant, over all its rounds */
	uint32_t rounds;
	int family;
	bool progress;
	struct sender_config sender; /* what the user chose, and stop_fd */
};

/* The packets that one device of a scenario has counted. */
struct hop_count {
	const char *device;
	bool received; /* not transmitted */
	uint64_t packets;
};

/* Bytes received, or runs of a command, per CPU second, relative to the baseline's. */
struct gain {
	double overall;
	double least, most; /* of the rounds, each against the baseline's same round */
	double share;	    /* @overall, as a part of the scenario's best */
	double published;   /* 0 if there is no such figure */
};

struct variant_result {
	const struct variant *variant;
	const struct published *published;
	uint32_t size; /* 0 for TCP */
	struct VEC(struct sample) rounds;
	struct VEC(struct hop_count) hops;
	/* Once all rounds are measured. */
	struct sample total;
	struct gain gain;
	bool is_baseline;
};

struct skipped_variant {
	const char *name;
	char *reason;
};

struct scenario_result {
	const struct scenario *scenario;
	char *title;
	enum traffic traffic;			    /* in a comparison */
	char *skipped;				    /* the reason, or NULL */
	struct VEC(struct variant_result) variants; /* the baseline first */
	struct VEC(struct skipped_variant) skipped_variants;
};

struct results VEC(struct scenario_result);

/* Measures variant number @index for @ms. */
typedef int measure_fn(void *context, size_t index, int64_t ms, struct sample *sample,
		       struct error *err);

/* Fills in every variant of @result.  They take turns, so that a drift in the machine hits all
 * alike. */
int results_measure(const struct bench_options *options, struct scenario_result *result,
		    measure_fn *measure, void *context, struct error *err);
/* Both are for use before anything is measured.  Skipping the last variant skips the scenario. */
void results_skip_scenario(struct scenario_result *result, const char *reason);
void results_skip_variant(struct scenario_result *result, size_t index, const char *reason);
void results_free(struct results *results);

/* People are shown each scenario as soon as it has run. */
void results_print_scenario(const struct scenario_result *result, const struct output *output);
/* For them, this then adds only the legend. */
void results_write(const struct results *results, const struct output *output);
/* Only the names of the scenarios and their variants. */
void results_write_list(const struct results *results, const struct output *output);
