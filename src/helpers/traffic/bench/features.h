/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The benchmarks' changes to features: in the current namespace, and as "gsoctl set" makes them. */
#pragma once

#include "change/plan.h"
#include "helpers/traffic/bench/scenarios.h"
#include "session/session.h"

/* For a lab's device, which needs no restoring. */
int setting_apply(const struct setting *setting, struct error *err);
int setting_apply_limit(const char *device, enum limit limit, uint32_t value, struct error *err);

/* A set command's three words. */
struct setting_words {
	const char *device, *name, *value;
};

/* Fills in an empty @plan, and changes nothing. */
int setting_plan(struct session *session, struct setting_words words, struct plan *plan,
		 struct error *err);
/* The same, but it refuses what "gsoctl set" would refuse as unsafe. */
int setting_plan_safely(struct session *session, struct setting_words words, struct plan *plan,
			struct error *err);
