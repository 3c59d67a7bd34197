/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which of the logged lines and the counters show trouble here, and which known fault they fit. */
#pragma once

#include "model/faults/fault.h"
#include "model/faults/symptom.h"

#define SYMPTOMS_OF_STALL (BIT(SYMPTOM_TX_HANG) | BIT(SYMPTOM_WATCHDOG) | BIT(SYMPTOM_TX_TIMEOUTS))

/* All that shows one trouble at one device, or in one namespace. */
struct sign {
	enum symptom symptom; /* the first of @symptoms to be found */
	symptom_set symptoms;
	const struct netns *netns;
	struct device *dev;		     /* NULL if nothing names one */
	const struct logged_symptom *logged; /* NULL if only a counter shows it */
	struct hazard hazard;		     /* the known fault that it fits, if any */
	/* An offload that causes it has been turned off.  Nothing tells whether that came first. */
	bool is_treated;
};

struct signs VEC(struct sign);

/* Whether other hosts cause it.  Being built alike, they may share a fault of this one. */
static inline bool sign_is_of_senders(const struct sign *sign)
{
	return sign->symptom == SYMPTOM_CHECKSUM_ERRORS;
}

/* Drops the lines of the world's log that are about nothing in it.  @strays, if given, gets them.
 */
void signs_sift_log(struct world *world, struct logged_symptoms *strays);
/* Those in the covered namespaces. */
struct signs signs_find(const struct world *world, const struct intent *intent);
/* None, if it is treated or if only an experiment can tell. */
struct fix_steps sign_workaround(const struct sign *sign);
/* Whether it is not treated, and has no certain cause. */
bool sign_is_unexplained(const struct sign *sign);
bool sign_calls_for_bisect(const struct sign *sign);
/* The offloads that may be behind it, and are still on. */
known_set sign_untried(const struct sign *sign);
/* Whether one of @steps turns on an offload that may be behind one of @signs. */
bool signs_warn_against(const struct signs *signs, const struct fix_steps *steps);
bool checksums_are_many(const struct checksums *checksums);
