/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One run of __netdev_update_features(), as the core's rules and each kind's take part in it. */
#pragma once

#include "model/net/world.h"

/* Scripts see these, under the names that reason_name() gives. */
enum reason {
	REASON_AS_REQUESTED,
	REASON_FIXED,
	REASON_NEEDS_FEATURE,
	REASON_CONFLICTS,
	REASON_LOWER,
	REASON_PORTS,
	REASON_UPPER,
	REASON_OWNER,
	REASON_UNSAFE, /* of a limit: the kernel might take it, and then go wrong */
	REASON_INEFFECTIVE,
	REASON_DRIVER,
};

struct cause {
	enum reason reason;
	known_set features;    /* needed (any one will do), or in the way */
	struct device *device; /* the lower or upper device that decides */
	bool inferred;	       /* the rule rests on a list that the kernel hides */
};

struct settling {
	const struct device *dev;
	known_set features;
	known_set watched;  /* the feature being explained */
	struct cause cause; /* the last step that moved it */
};

static inline void settle_to(struct settling *s, known_set features, struct cause cause)
{
	if ((s->features ^ features) & s->watched)
		s->cause = cause;
	s->features = features;
}

static inline void settle_drop(struct settling *s, known_set dropped, struct cause cause)
{
	settle_to(s, s->features & ~dropped, cause);
}
