/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Theory of operation
 *
 * A fault is a set-up that the kernel accepts, and in which it then loses packets without a word,
 * or crashes.  table.c has a row for each one that has been measured, and nothing else counts as
 * unsafe.  A hazard is a fault that is set up on this machine, at one device.
 *
 * doctor and explain list the hazards that there are.  set and apply try their change on the
 * model, and refuse it if there is a hazard afterwards that was not there before (harm.h).  Every
 * fix is held to the same test.
 *
 * Looking for hazards takes every device of the machine.  So each row also names the changes that
 * can lead to its fault, and any other change is made without a look.
 */
#pragma once

#include "model/features/fix_search.h"
#include "model/path/verdict.h"

#define FAULT_SERIES_MAX 2
#define FAULT_CURES_MAX 2

enum risk {
	RISK_CERTAIN,
	RISK_POSSIBLE, /* it depends on what we cannot see, such as a card's firmware */
	RISK_SHAPED,   /* a qdisc splits the packets in time, but no change to that is checked */
};

struct hazard {
	const struct fault *fault;
	struct device *dev; /* see faults_suspect() */
	struct device *at;  /* the other device that it takes, or else @dev */
	enum risk risk;
};

struct hazards VEC(struct hazard);

/* What a change asks of one device that is not so already. */
struct setting_change {
	known_set on, off;
	limit_set lowered, raised, raised_big; /* the last, beyond 64 KiB */
};

/* What one search for hazards has learnt of the namespace that it is in; see forwarding.c. */
struct route_cache;

struct fault {
	/* A sentence.  %D is the hazard's @dev, %A its @at, and %R "are" or "can be", by its risk.
	 */
	const char *harm;
	enum verdict_cause cause; /* if it has one of those */
	bool is_shared;		  /* many senders can meet it at one @at, which makes one finding */
	/* The kernel series on which it was seen.  Without any, @match goes by the quirks. */
	uint64_t series[FAULT_SERIES_MAX];
	/* Whether it can come of that change to @dev, for all that @dev alone shows. */
	bool (*names)(const struct device *dev, struct setting_change change);
	/* Whether it is set up at hazard->dev.  If so, it fills in the rest. */
	bool (*match)(struct hazard *hazard, struct route_cache *cache);
	/* The ways out, the best first. */
	void (*cures[FAULT_CURES_MAX])(struct fix_search *fix, const struct hazard *hazard);
};
