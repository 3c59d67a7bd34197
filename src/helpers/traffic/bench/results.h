/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What was measured, and the arithmetic on it.  No I/O. */
#pragma once

#include "helpers/traffic/bench/choice.h"

struct hop_count {
	const char *device;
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
	const char *name;
	const struct published *published;
	uint32_t size; /* 0 for TCP */
	bool zerocopy;
	struct VEC(struct sample) rounds;
	struct VEC(struct hop_count) hops;
	/* From results_sum_up(). */
	struct sample total;
	struct gain gain;
	bool is_baseline;
};

struct skipped_variant {
	const char *name;
	char *reason;
};

struct scenario_result {
	const char *name;
	char *title;
	bool compares;
	enum traffic traffic;			    /* if it does */
	char *skipped;				    /* the reason, or NULL */
	struct VEC(struct variant_result) variants; /* the baseline first */
	struct VEC(struct skipped_variant) skipped_variants;
};

struct results VEC(struct scenario_result);

/* Names the scenario and its variants. */
void results_start(struct scenario_result *result, const struct choice *choice);
/* Once all rounds are measured. */
void results_sum_up(struct scenario_result *result);
/* Both are for use before anything is measured.  Skipping the last variant skips the scenario. */
void results_skip_scenario(struct scenario_result *result, const char *reason);
void results_skip_variant(struct scenario_result *result, size_t index, const char *reason);
void results_free(struct results *results);
