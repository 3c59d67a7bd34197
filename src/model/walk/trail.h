/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A walk can be held to the devices that another packet of the same flow was seen to pass.  The
 * stages still run, and say what the packet is like when it gets to each.  Only where they would
 * lead elsewhere, as behind a mark or a program, is it put on the next device without them.
 */
#pragma once

#include "model/walk/walk.h"

struct trail_hop {
	struct device *dev;
	struct address to;	  /* the innermost destination, as translated by now */
	struct route_encap outer; /* present if the packet is in a tunnel's headers */
	bool crossed;		  /* it has been received since the hop before */
	bool routed;		  /* and has passed an IP layer */
};

struct trail {
	struct VEC(struct trail_hop) hops;
	struct end end;
};

/*
 * Leaves one of the positions ahead from @first on, or makes one: the next on the query's trail.
 * @sent is the first that the last device, or the socket, has led to.
 */
void trail_keep_to(struct walker *w, size_t first, const struct position *sent);
