/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A fix is simulated on the model, and offered only if the packet then arrives whole.  A packet
 * that a fault loses is spared instead: its fix has it split in time, or built smaller.
 */
#pragma once

#include "model/faults/fault.h"
#include "model/packet/qdisc.h"

/* A qdisc that is to let packets of @length through whole. */
struct qdisc_fix {
	const struct device *dev;
	const struct qdisc *qdisc;
	uint32_t length;
};

struct path_fix {
	struct fix_steps steps;
	struct VEC(struct qdisc_fix) qdiscs;
	const struct fault *spares_from; /* NULL for one that keeps the packet whole */
	const struct device *hindrance;	 /* where an empty one would have left the packet split */
	bool is_withheld;		 /* it has been emptied; see change/review.h */
	bool is_unwanted;		 /* for the sake of a policy or a workaround */
};

/* For a @way that did not end whole.  Each of these is empty if there is no fix. */
struct path_fix path_fix_find(const struct way *way);
/* For the device of @check alone, whatever becomes of the packet beyond it. */
struct path_fix path_fix_device(const struct xmit_check *check);
/* It has the sender build packets that are small enough for @check, which is on @way. */
struct path_fix path_fix_sender(const struct way *way, const struct xmit_check *check);
/* Whether @fix is not empty, and all that it changes is as its driver or its qdisc starts out. */
bool path_fix_is_of_defaults(const struct path_fix *fix);
void path_fix_free(struct path_fix *fix);

static inline bool path_fix_is_empty(const struct path_fix *fix)
{
	return !fix->steps.len && !fix->qdiscs.len;
}

/* The bond or team that chooses freely between @port and its others, or NULL. */
const struct device *standby_master(const struct device *port);
/* The features that @check lacks, and that its device can never have. */
known_set standby_fixed_off(const struct xmit_check *check);
/* If there are any such: another port of the same master that offers all that it lacks, or NULL. */
const struct device *standby_able_port(const struct xmit_check *check);
