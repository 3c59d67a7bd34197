/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Getting past requests that a driver has refused.
 *
 * The kernel hands a driver all of a device's requests at once, and only when they change.  If the
 * driver objects to one, it usually takes none, and they all stay stored.  So a refused request
 * holds up every later one, and repeating it does nothing.  The way past both is to withdraw the
 * pending requests, which asks nothing of the driver, and to make them again in parts.
 */
#pragma once

#include "change/backend.h"
#include "change/plan.h"

struct insistence {
	struct featset needed; /* the stored requests that are to take effect */
	struct featset aside;  /* others, which may be what holds them up */
	bool singly;	       /* get what can be had of @needed, if not all of it */
};

/* What is worth trying about the misses of @record; nothing is needed unless its driver balks. */
struct insistence insistence_for(const struct record *record);
/*
 * The requests end as they began, and reading back is left to the caller.  After a failure, some
 * that had no effect may be left withdrawn.  It does not allocate.
 */
int insist(struct backend *backend, const struct record *record, struct insistence how,
	   struct error *err);
