/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * monitor --enforce: applying the policy again whenever something may have undone it.
 *
 * A pass plans the whole policy from a fresh look at the kernel, as apply does.  That is
 * simpler than tracking what each event implies, and cannot fall out of step.
 *
 * So that it does not fight another program for ever, it backs off from each device.  A few
 * corrections in a row are free; after that, and after any refusal, each doubles the wait.  A quiet
 * spell clears the slate.
 */
#pragma once

#include "change/resolve.h"

struct backoff_key {
	uint64_t netns;
	uint32_t ifindex;
};

struct strike {
	struct backoff_key key;
	uint32_t count;
	int64_t not_before;
};

/* A zeroed one is empty.  Times are in milliseconds. */
struct backoff {
	struct VEC(struct strike) strikes;
	size_t sorted;
};

/* Before each pass: forgets the devices that have been quiet. */
void backoff_review(struct backoff *backoff, int64_t now);
/* When the device may next be written; 0 if it has no strikes. */
int64_t backoff_until(const struct backoff *backoff, struct backoff_key key);
/* At most once per device between reviews.  Returns how long the device must now wait. */
int64_t backoff_strike(struct backoff *backoff, struct backoff_key key, bool refused, int64_t now);
/* Clears the slate of one device. */
void backoff_pardon(struct backoff *backoff, struct backoff_key key);
void backoff_free(struct backoff *backoff);

/* Fill in the first part; the rest starts zeroed, which makes a pass due at once. */
struct enforcer {
	struct session_options where;
	const struct policy *policy;
	const struct selector *selector; /* only what it matches is enforced */
	/* It hears of each device that was corrected, or refused and must now wait @wait_ms. */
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
