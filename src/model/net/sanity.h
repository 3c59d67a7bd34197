/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The kernel never lets masters and stacked devices form a loop, or nest deeply, but a snapshot can
 * say anything.  This is the one check of that, and what follows lowers by a kind's rules relies on
 * it.
 */
#pragma once

#include "model/net/world.h"

/* Takes its kind's rules from each device that closes a loop, or stands too high. */
void sanity_check_stacks(struct world *world);
