/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The way that the packet really took.  No I/O.
 *
 * Captures tell which devices transmitted it, and when.  Copies of it may take several branches,
 * so each transmission is hung from the earlier one that is best placed to have led to it.  That
 * rests on how devices are stacked and paired, and not on the prediction.
 */
#pragma once

#include "helpers/traffic/probe/sighting.h"

struct trail_hop {
	struct sighting seen;
	struct device *dev;
	const struct trail_hop *parent; /* NULL if it came from the socket */
	uint32_t children, depth;
	bool crossed;	/* it was received since @parent */
	bool in_pieces; /* @parent transmitted no whole packet */
	bool forked;	/* other copies took other branches */
	/* If the packet was then delivered locally, the device that it came in by. */
	struct device *arrival;
	struct sighting delivery;

	/* Filled in by departure.h and blame.h. */
	const struct hop *predicted;
	const struct device *sealer; /* encrypts the packet next, so that we lose sight of it */
	struct xmit_check culprit;   /* no obstacles, unless it split the packet and we know why */
};

/* In the order of transmission, each followed by those that it leads to. */
struct trail VEC(struct trail_hop);

/* Replaces @trail.  The devices that were seen must have been collected, with their peers. */
void trail_build(struct trail *trail, const struct observation *observation);

/* END_NIC or END_OWNER if what @dev transmits has left the kernel, and otherwise END_OPEN. */
enum ending trail_exit_of(const struct device *dev);
/* Whether nothing that lies below @dev can recognise what it is given. */
bool trail_is_sealed_by(const struct device *dev);
/* Where what @dev transmits turns up next; NULL if we cannot see that namespace. */
const struct netns *trail_next_netns(const struct device *dev);
/* Whether the way ends at @dev, if the packet is not seen beyond it. */
bool trail_stops_at(const struct observation *observation, const struct device *dev);
/* Whether it was here that a whole packet became pieces. */
bool trail_hop_splits(const struct trail_hop *hop);
