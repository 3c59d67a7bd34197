/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Following a packet down every branch of a stack. */
#pragma once

#include "model/path/extent.h"
#include "model/path/ruling.h"

/* What becomes of a packet, on all the branches that it may take. */
struct fate {
	uint32_t verdicts;   /* BIT() of the verdict of each */
	struct ruling cause; /* the first trouble; no device if there is none */
};

struct step {
	struct ruling ruling;
	unsigned int depth;
	bool in_pieces;
};

struct steps VEC(struct step);

struct walk {
	struct extents *extents;
	struct steps *steps; /* if set, gets each device, those below a split too */
	bool raise_limits;   /* judge as though a fix had raised them */

	/* Stacks share masters, so the fate of each packet at each master is kept. */
	struct memo *memos;
	size_t memo_count, memo_slots;
};

struct fate walk_down(struct walk *walk, struct device *dev, const struct packet *packet);
void walk_free(struct walk *walk);

/* Adds the branches of @other. */
void fate_merge(struct fate *fate, const struct fate *other);
enum verdict fate_verdict(const struct fate *fate);
