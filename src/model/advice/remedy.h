/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What can be done about one device that stops a packet, short of going against a policy. */
#pragma once

#include "model/faults/table.h"
#include "model/features/intent.h"
#include "model/path/fix.h"

enum remedy_kind {
	REMEDY_NONE,
	REMEDY_UNWANTED, /* a policy asks for what a fix would undo */
	REMEDY_FIX,
	REMEDY_SMALLER_PACKETS, /* the way cannot be widened, so each sender lowers its limit */
	REMEDY_OTHER_PORT,	/* see standby_able_port() */
};

struct remedy {
	enum remedy_kind kind;
	struct path_fix fix;
	struct path_fix part; /* see remedy_needed() */
};

/* A sample's packet, and what became of it. */
struct walked {
	const struct path_query *query;
	const struct sizes *sizes;
	const struct walk *walk;
};

/* For a @check on the packet's way.  Where it can, the fix clears the rest of that way too. */
struct remedy remedy_on_way(const struct walked *record, const struct xmit_check *check,
			    const struct intent *intent);
/* For one that is beside the way. */
struct remedy remedy_at_device(const struct xmit_check *check, const struct intent *intent);
struct remedy remedy_of_hazard(const struct hazard *hazard, const struct intent *intent);
/* For a sender whose packets are over a limit at @check. */
struct remedy remedy_at_sender(const struct walked *record, const struct xmit_check *check,
			       const struct intent *intent);
/* It takes over @fix. */
struct remedy remedy_of_fix(struct path_fix fix, const struct intent *intent);
void remedy_free(struct remedy *remedy);

/* The part of its fix that the device in question takes.  The rest is for others on the way. */
const struct path_fix *remedy_needed(const struct remedy *remedy);
