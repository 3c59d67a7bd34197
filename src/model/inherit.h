/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The part of the rules that each kind of device adds: its ndo_fix_features.  For rules.c. */
#pragma once

#include "model/rules.h"

/* A computation in progress. */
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

void apply_inheritance(struct settling *s);
known_set inherit_ignores_requests(const struct kind *kind);
