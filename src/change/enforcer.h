/* SPDX-License-Identifier: GPL-2.0-or-later */
/* monitor --enforce: applying the policy again whenever something may have undone it. */
#pragma once

#include "change/backoff.h"
#include "change/resolve.h"

/* Fill in the first part; the rest starts zeroed, which makes a pass due at once. */
struct enforcer {
	struct session_options where;
	const struct policy *policy;
	const struct selector *selector; /* only what it matches is enforced */
	/* It hears of each device that was corrected, or that refused and must now wait @wait_ms.
	 */
	void (*listener)(const struct record *record, int64_t wait_ms, void *context);
	void *context;

	struct backoff backoff;
	struct backoff unsafe; /* the devices with a setting that is left out as unsafe */
	int64_t due;	       /* by now_ms() */
	int64_t rested;	       /* no pass starts before this, however much happens */
};

/* Something happened that may call for a pass. */
void enforcer_nudge(struct enforcer *enforcer);
/* Runs a pass if one is due.  Only a failure that waiting cannot mend is returned. */
int enforcer_run(struct enforcer *enforcer, struct error *err);
