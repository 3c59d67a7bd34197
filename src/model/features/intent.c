// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/features/intent.h"

static bool goes_against(const struct fix_step *step, const struct goal *goal)
{
	if (step->limit)
		return (goal->limits.mask & BIT(step->limit)) &&
		       limit_goal_value(&goal->limits, step->dev, step->limit) != step->value;
	return featset_has(goal->mask, step->bit) &&
	       featset_has(goal->value, step->bit) != step->on;
}

const struct fix_step *intent_find_breach(const struct intent *intent,
					  const struct fix_steps *steps)
{
	vec_for_each(step, steps) {
		const struct goal *goal = intent->goal_of(intent->context, step->dev);

		if (goal && goes_against(step, goal))
			return step;
	}
	return NULL;
}
