/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The harm of a change: the hazards that there are after its steps, and not before.  Each function
 * leaves the model as it was, and needs what hazards_find() does.
 */
#pragma once

#include "model/faults/fault.h"

/* A step of the change without which there would be no such hazard. */
struct blame {
	size_t step;
	struct hazard hazard;
};

struct blames VEC(struct blame);

/* Whether a fault names any of @steps.  If not, they do no harm, and nothing need be collected. */
bool harm_is_conceivable(const struct fix_steps *steps);
struct hazards harm_find(const struct devices *suspects, const struct fix_steps *steps);
/*
 * As few of @steps as must be left out to avoid @hazards.  A hazard that takes any of the first
 * @forced steps is accepted.
 */
struct blames harm_blame(const struct hazards *hazards, const struct fix_steps *steps,
			 size_t forced);
/*
 * The steps to take first, so that @steps bring about none of @hazards.  They change nothing that
 * @steps do.  There are none unless they serve for all of @hazards.
 */
struct fix_steps harm_avert(const struct hazards *hazards, const struct fix_steps *steps);
