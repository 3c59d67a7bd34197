/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The benchmarks' changes to features: in the current namespace, and as "gsoctl set" makes them. */
#pragma once

#include "traffic/bench/scenarios.h"

/* Whether the device and the feature exist.  It changes nothing. */
int setting_check(const struct setting *setting, struct error *err);
/* For a lab's device, which needs no restoring. */
int setting_apply(const struct setting *setting, struct error *err);
/* Calls @work with @setting in force, and restores what was there, even if we are killed. */
int setting_during(const struct setting *setting, int (*work)(void *context, struct error *err),
		   void *context, struct error *err);
