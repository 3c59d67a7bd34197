/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What is wrong with a machine.  Each sample of its traffic is walked (walk/walk.h), and each
 * device that first splits, refuses or loses it is a trouble.  Troubles with one device, cause and
 * kind of fix make one problem, however many senders have them.
 */
#pragma once

#include "model/advice/problem.h"

struct diagnosis {
	struct problems problems; /* the gravest first */
	struct signs signs;
	uint32_t counts[SEVERITY_COUNT];
	uint32_t senders;
	bool is_pasted;	   /* so that no traffic was judged */
	bool lists_all;	   /* in text, and not only those that call for action */
	uint32_t left_out; /* the namespaces that could not be checked */
};

/* The result points into @traffic. */
struct diagnosis diagnosis_make(const struct world *world, const struct traffic *traffic,
				const struct intent *intent);
/* Counts the problems, once their fixes have been reviewed. */
void diagnosis_conclude(struct diagnosis *diagnosis);
void diagnosis_free(struct diagnosis *diagnosis);
