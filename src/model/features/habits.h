/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What some drivers do when a feature changes, which no flag tells beforehand.  A card is asked for
 * its driver only if the features in question set off a habit of some driver's.
 */
#pragma once

#include "model/features/goal.h"

enum habit {
	HABIT_RESETS,	       /* the card, so that the link drops */
	HABIT_DELETES_FILTERS, /* when the feature goes off */
	/* Two go on and off together.  While their requests differ, any change flips both. */
	HABIT_TWINS,
};

/* Those of @features that set off @habit on @dev. */
struct featset habits_among(const struct device *dev, enum habit habit, struct featset features);
/* Where @goal asks for one of two twins among @bits, it now asks the same of both.  Returns them.
 */
struct featset habits_pair_up(const struct device *dev, struct goal *goal, struct featset bits);
/* Whether feature @bit has a twin that stands for both. */
bool habits_is_second_twin(const struct device *dev, int bit);
