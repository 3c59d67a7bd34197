/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Putting devices back.  Only restore_departed() allocates: the rest works without memory. */
#pragma once

#include "change/backend.h"
#include "change/plan.h"

enum restore_scope {
	RESTORE_EVERYTHING, /* every request of each device that was written */
	RESTORE_ASKED,	    /* only the requests that the plan changes */
};

/* Fails with STATUS_NOT_RESTORED, and a list of what differs. */
int restore_all(struct plan *plan, struct backend *backend, enum restore_scope scope,
		struct error *err);
/* Finds the devices that have left their namespace after a write, and puts them back there. */
int restore_departed(struct plan *plan, struct backend *backend, struct error *err);
/* Fails with STATUS_NOT_RESTORED if any device is astray. */
int restore_check_astray(const struct plan *plan, struct error *err);
/* RESTORE_ASKED for one device, without judging the result. */
void restore_record(struct backend *backend, const struct record *record);
