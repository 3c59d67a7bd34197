/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Following a packet along every branch of its way. */
#pragma once

#include "model/path/memo.h"
#include "model/path/step.h"

/* One device that transmits the packet. */
struct step {
	struct xmit_check check;
	unsigned int depth;
	bool in_pieces;
	struct reach reach;
	struct device *tunnel; /* as in struct position */
	uint8_t nesting;
	bool may_be_split;   /* as in struct position */
	bool may_be_merged;  /* GRO may have made one packet of the pieces, which would pass here */
	size_t notes_before; /* the notes on where it leads follow these */
};

struct end {
	enum ending ending;
	struct device *dev; /* NULL if no route names one */
	const struct netns *netns;
};

/* All that a descent has met, in order. */
struct itinerary {
	struct VEC(struct step) steps; /* those beyond a split too */
	struct VEC(struct end) ends;
	struct notes notes;
};

enum descent_mode {
	DESCENT_AS_IS,
	DESCENT_MENDED,	   /* see xmit_check_run(); and no device is handed pieces */
	DESCENT_MEASURING, /* for the extent alone */
};

/* It can be run many times, so long as the world does not change. */
struct descent {
	enum descent_mode mode;
	struct itinerary *record; /* optional */
	struct stepper stepper;
	struct positions ahead;
	struct memos memos;
	size_t budget;
	unsigned int loops; /* that it has met */
	bool storm;	    /* one of them is among bridges that flood */
};

/* Of the packet of @query, which need not outlive this call. */
struct branches descent_run(struct descent *descent, const struct path_query *query,
			    const struct packet *packet);
void descent_free(struct descent *descent);
void descent_free_itinerary(struct itinerary *record);
