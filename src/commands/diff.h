/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The result of diff. */
#pragma once

#include "model/advice/diff.h"
#include "output/result.h"

struct diff_answer {
	const struct world *a, *b;
	struct differences differences;
};

extern const struct column diff_columns[];

void diff_print(const void *row, const struct output *output);
