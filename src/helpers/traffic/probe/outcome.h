/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a trail amounts to, and whether the prediction held.  No I/O.
 *
 * No capture shows a drop.  So a packet that is not seen again counts as dropped only where the
 * prediction says that it would be, and otherwise its end is unknown.
 */
#pragma once

#include "helpers/traffic/probe/departure.h"

enum agreement {
	AGREES,
	DISAGREES,
	INCOMPARABLE, /* one of the two verdicts is unknown, or is for later sends */
};

/* What there is to add to the verdict. */
enum remark {
	REMARK_NONE,
	REMARK_SEND_FAILED,
	REMARK_OVERFLOWED,
	REMARK_MAY_BE_LOST,
	REMARK_DROPPED,	     /* as predicted */
	REMARK_SOME_DROPPED, /* the same, but only some of its segments */
	REMARK_NOWHERE,
	/* These are about a device. */
	REMARK_VANISHED,
	REMARK_OUT_OF_SIGHT,
	REMARK_NOT_UNWRAPPED,
	REMARK_FRAGMENTED,
	REMARK_ENCRYPTED,
};

struct comparison {
	enum verdict verdict;
	const struct device *split_at; /* NULL unless the verdict is split */
	enum verdict_cause cause;      /* the model's, if it accounts for what was seen */
	enum agreement agreement;
	enum remark remark;
	const struct device *remarked;
};

struct probe_outcome {
	struct trail trail;
	struct departure departure;
	struct comparison comparison;
	struct VEC(struct end) ends; /* at least one */
	bool is_complete;	     /* waiting would show no more */
	struct path_fix fix;	     /* see blame.h */
};

/* Replaces @outcome.  For what it takes, see trail_build(). */
void probe_outcome_find(struct probe_outcome *outcome, const struct observation *observation);
void probe_outcome_free(struct probe_outcome *outcome);
