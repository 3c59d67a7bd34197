/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Puts the counts of one flow in the order in which its packets pass the devices. */
#pragma once

#include "model/advice/tally.h"

/* Keeps in @tally the journey that shows the most of the way. */
void way_offer(struct tally *tally, const struct journey *journey);
/* Sets the step of each count, after tally_sum(). */
void way_number_steps(struct tally *tally);
