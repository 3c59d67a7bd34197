/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What bisect tells: each step as it is made, and then the report. */
#pragma once

#include "change/bisection.h"
#include "output/result.h"

struct bisect_report {
	struct bisection bisection;
	bool is_narrowed; /* by a selector or a destination */
	bool dry_run;
	const char *to;	   /* the address of --to, or NULL */
	const char *saved; /* the file of --save, or NULL */
	char *policy;	   /* NULL without a cure */
};

extern const struct column bisect_columns[];

void bisect_print(const void *row, const struct output *output);
/* The last step so far.  Beside a JSON document, it goes to stderr. */
void bisect_print_step(const struct bisect_report *report, const struct output *output);
/* The cure as a policy, with a comment on how it was found.  The caller frees it. */
char *bisect_word_policy(const struct bisect_report *report);
