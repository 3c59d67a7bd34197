/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What set and apply tell of a transaction, and monitor of any change. */
#pragma once

#include "change/review.h"
#include "output/device.h"

/* How a device went from one state to another.  What was not asked for is a side effect. */
struct transition {
	const struct device *dev;
	const struct feature_state *before, *after;
	struct featset asked;
	const struct limits *limits_before, *limits_after;
	limit_set limits_asked;
};

/* For a row that is one: the device, "changes" and "limit_changes".  They do not allocate. */
extern const struct column transition_columns[];

struct transition transition_of(const struct record *record);
/* Appends "rx-gro: on -> off; gso_max_size: 65536 -> 196608". */
void transition_word(struct buf *out, const struct transition *transition);

struct outcome {
	const struct session *session;
	const struct plan *plan;
	const struct error *failure; /* NULL if it succeeded */
	const char *advice;	     /* a command that would have worked, or NULL */
	struct review *review;	     /* for the fixes of its warnings */
	bool dry_run;
};

/* Writes the result to @output, and the diagnostics to stderr. */
void outcome_write(const struct outcome *outcome, const struct output *output);
