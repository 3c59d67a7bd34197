/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From a policy to a plan: finding each section's devices, for set, apply, check and monitor. */
#pragma once

#include "change/plan.h"
#include "model/policy/policy.h"
#include "session/session.h"

struct resolve_options {
	const char *device; /* if set, this device alone, and only the sections that match it */
	const struct selector *within; /* if set, only the picked devices that it matches too */
	const struct devices *among;   /* if set, only a section with "stack" looks beyond these */
	bool all_optional;	       /* what is missing may yet appear */
	bool neighbours;	       /* collect every device, as predicting side effects takes */
};

int resolve_policy(struct session *session, const struct policy *policy, struct resolve_options how,
		   struct plan *plan, struct error *err);
/* The same without any warning, for a policy that the command only consults. */
int resolve_quietly(struct session *session, const struct policy *policy,
		    struct resolve_options how, struct plan *plan, struct error *err);
