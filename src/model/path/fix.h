/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A fix is simulated on the model, and offered only if the packet then arrives whole.
 * A packet that is lost gets a rescue instead, which has it split in time, or built smaller.
 */
#pragma once

#include "model/features/fix_search.h"
#include "model/kinds/qdisc.h"
#include "model/path/walk.h"

/* A qdisc that is to let packets of @length through whole. */
struct qdisc_fix {
	const struct device *dev;
	const struct qdisc *qdisc;
	uint32_t length;
};

struct path_fix {
	struct fix_steps steps;
	struct VEC(struct qdisc_fix) qdiscs;
	bool is_rescue;
	bool forgoes_jumbo; /* a rescue that keeps IPv6 within 64 KiB, for a router's sake */
	bool is_withheld;   /* it has been emptied; see change/review.h */
	bool is_unwanted;   /* and that was for a policy's sake */
};

/* For a @walk of @query that did not end whole.  It is empty if there is no fix. */
struct path_fix path_fix_find(const struct path_query *query, const struct sizes *sizes,
			      const struct walk *walk);
/* For the device of @check alone, whatever becomes of the packet beyond it. */
struct path_fix path_fix_device(const struct xmit_check *check);
/* It has the sender build packets that are small enough for @check, which is on @walk. */
struct path_fix path_fix_sender(const struct path_query *query, const struct walk *walk,
				const struct xmit_check *check);
void path_fix_free(struct path_fix *fix);
