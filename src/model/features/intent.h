/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The settings that are intended: a policy asks for them, and so no fix may undo them. */
#pragma once

#include "model/features/fix_search.h"
#include "model/features/goal.h"

struct intent {
	const struct goal *(*goal_of)(void *context, const struct device *dev); /* or NULL */
	void *context;
};

/* The first of @steps that goes against a policy, or NULL. */
const struct fix_step *intent_find_breach(const struct intent *intent,
					  const struct fix_steps *steps);
