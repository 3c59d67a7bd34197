/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What set and apply tell of a transaction. */
#pragma once

#include "change/review.h"
#include "output/format.h"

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
