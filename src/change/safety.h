/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeping unsafe settings out of a plan, before its transaction; see model/faults/fault.h. */
#pragma once

#include "change/resolve.h"

enum on_unsafe {
	UNSAFE_REFUSE,	  /* it fails with STATUS_REFUSED, and the records' @unmet say why */
	UNSAFE_LEAVE_OUT, /* the plan goes on without them, and the records' @skipped list them */
	/*
	 * The same, and a setting that is in force already goes back to its default.  A tunnel or a
	 * bridge that has come since may have made it unsafe.
	 */
	UNSAFE_TAKE_BACK,
};

/* What @plan would change, a setting at a time. */
struct fix_steps safety_list_changes(const struct plan *plan);
/*
 * For a @plan that resolve_policy() has made of the same arguments.  The fix of each finding holds
 * the steps after which the whole plan would be safe, if there are any.
 */
int safety_check(struct session *session, const struct policy *policy, struct resolve_options how,
		 struct plan *plan, enum on_unsafe action, struct error *err);
/* Whether safety_check() has left anything out of @plan. */
bool safety_left_out(const struct plan *plan);
