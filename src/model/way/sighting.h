/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The way that a packet was seen to take, and where that parts from the predicted one.
 *
 * Captures tell which devices transmitted the packet, and when.  Copies of it may take several
 * branches, so each transmission is hung from the earlier one that is best placed to have led to
 * it.  That rests on how devices are stacked and paired, and not on the prediction.
 */
#pragma once

#include "model/way/way.h"

/* One passage of a device.  A packet that comes back inside a tunnel makes another. */
struct sighting {
	struct netns *netns;
	uint32_t ifindex;
	bool is_delivery; /* it came in by the device, and the IP layer passed it up */
	bool wrapped;	  /* in a tunnel's headers */
	bool fragmented;  /* some of the pieces were IP fragments */
	uint32_t headers;
	uint32_t whole, pieces; /* frames */
	uint32_t segments;	/* in them all; without any, the frames may be anybody's */
	int64_t first_ns;
	/* Only of a SYN, whose @headers are those before its own IP header. */
	struct address to;
	uint16_t port;
	uint8_t ttl; /* of the outermost header */
	struct route_encap outer;

	/* Set by way_of_sightings(). */
	struct device *dev;
	const struct sighting *parent;	 /* NULL if it came from the socket */
	const struct sighting *delivery; /* if the packet was delivered locally next */
	uint32_t children;
	bool forked; /* other copies took other branches */
	/* Set by way_compare(): it encrypts the packet next, so that we lose sight of it. */
	struct device *encrypter;
};

struct sightings VEC(struct sighting);

/* The first place where two ways part. */
struct departure {
	enum {
		DEPARTURE_NONE,
		DEPARTURE_BEYOND,    /* the prediction makes no claim from here on */
		DEPARTURE_ELSEWHERE, /* @seen transmitted the packet */
		DEPARTURE_DELIVERED, /* it was delivered locally, having come in by @seen */
	} kind;
	const struct device *after;    /* NULL at the socket */
	const struct device *expected; /* NULL if no further device was predicted */
	const struct device *seen;
};

/* Counts one @frame, which is either whole or a piece. */
void sightings_add(struct sightings *sightings, const struct sighting *frame);
/* The hops point into @sightings, which it sorts.  They have no obstacles, and there are no ends.
 */
struct way way_of_sightings(struct sightings *sightings, const struct path_query *query);
/* Gives each hop of @seen that is on the @predicted way its counterpart there. */
struct departure way_compare(struct way *seen, const struct way *predicted);

/* END_NIC or END_OWNER if what @dev transmits has left the kernel, and otherwise END_OPEN. */
enum ending seen_exit_of(const struct device *dev);
/* Whether nothing that lies below @dev can recognise what it is given. */
bool seen_is_hidden_by(const struct device *dev);
/* Where what @dev transmits turns up next; NULL if we cannot see that namespace. */
const struct netns *seen_next_netns(const struct device *dev);

/* Whether it was here that a whole packet became pieces. */
static inline bool sighting_splits(const struct sighting *seen)
{
	return seen->pieces && !(seen->parent && seen->parent->pieces);
}
