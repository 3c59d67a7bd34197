/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Each remedy is found as though it were the only one.  This makes them into one fix a problem,
 * so that all can be run in order and none undoes another.  A problem keeps what its own device
 * needs, and of the rest only what no other problem offers.
 */
#pragma once

#include "model/advice/problem.h"

/* Sets @fix and @also_at of each problem.  They must be in their final order. */
void prescription_write(struct problems *problems, const struct world *world);
