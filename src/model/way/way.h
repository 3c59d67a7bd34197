/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The way of a packet: a tree of hops, each a device that transmits it, with an end at each leaf.
 * Its verdict is the sum of its branches: mixed if they differ, and unknown if a doubt could change
 * the answer.  A way is either predicted, by a walk, or seen, by captures.
 */
#pragma once

#include "model/kinds/step.h"

/* In place of a hop's index: where the packet starts. */
#define NO_HOP (-1)

struct hop {
	struct xmit_check check;
	enum verdict verdict; /* of what it transmits, which an earlier hop may have split */
	bool in_pieces;	      /* an earlier device has split the packet */
	struct reach reach;
	int32_t parent;
	uint32_t depth; /* it starts again in each stack, unless the way has forked */
	/* In a way that was seen; see sighting.h. */
	struct sighting *seen;
	const struct hop *predicted; /* NULL off the predicted way */
};

struct end {
	enum ending ending;
	struct device *dev; /* NULL if no route names one */
	const struct netns *netns;
	int32_t hop;	    /* the last before it */
	bool was_unwrapped; /* the packet has come out of a tunnel on this machine */
};

struct hops VEC(struct hop);
struct ends VEC(struct end);

/* The largest packet that a way has room for. */
struct extent {
	int32_t room; /* for the payload of a segment */
	const struct device *narrowest;
	int32_t own_room;	       /* the same, as far as its sender can see */
	uint32_t headers;	       /* the most that a frame has before the payload */
	struct xmit_limits own_limits; /* of the device that its sender is routed to */
};

#define EXTENT_UNLIMITED                                                                          \
	{                                                                                         \
		INT32_MAX, .own_room = INT32_MAX, .own_limits = { UINT32_MAX, UINT32_MAX, false } \
	}

/* What becomes of a packet, on all the branches that it may take from some position on. */
struct branches {
	uint32_t verdicts;	   /* BIT() of the verdict of each */
	struct xmit_check trouble; /* the first that accounts for their sum, if that is not whole */
	struct xmit_check outweighed; /* the first doubt if @trouble is certain, and vice versa */
	bool scattered;	 /* some have a trouble at another device than that of @trouble */
	bool dropped;	 /* one of them is, whatever happened to it before */
	bool endless;	 /* there is a loop below, or no end to the devices */
	bool advertised; /* a card's mask or port table applies on one, and was not read */
	bool answered;	 /* the frame has found its owner */
	/* If nobody wants the frame on any of them, how and where the first came to its end. */
	enum ending unwanted;
	struct device *unwanted_at;
	struct extent extent;
};

/* The packet of a query, with the size and the number of its segments filled in. */
struct sizes {
	struct packet packet;
	uint32_t most_segs; /* of that size, that its sender would put into one packet */
	/* If the size is less than its sender's own MTU allows: */
	uint32_t own_size;
	const struct device *narrowest; /* NULL if it is 64 KiB that leaves no more */
};

struct way {
	/* Each is followed by those that it leads to.  What lies beyond a junction is here once. */
	struct hops hops;
	struct ends ends;
	struct path_query query;
	struct sizes sizes;
	struct packet packet;	  /* as it starts, or as GRO has built it */
	struct gro_points merges; /* where that happens, or would, if it arrives in pieces */
	struct notes notes;
	struct branches branches;
};

/* The one branch that ends with @check. */
struct branches branches_of(const struct xmit_check *check);
/* Makes them the branches of a packet that first meets @check. */
void branches_precede(struct branches *branches, const struct xmit_check *check);
/* Adds the branches of @other. */
void branches_merge(struct branches *branches, const struct branches *other);
void branches_narrow(struct extent *extent, const struct extent *other);
/* Whether a user would be told something else. */
bool branches_differ(const struct branches *a, const struct branches *b);
enum verdict branches_verdict(const struct branches *branches);
enum verdict_cause branches_cause(const struct branches *branches);

static inline const struct hop *way_hop(const struct way *way, int32_t index)
{
	return index == NO_HOP ? NULL : &way->hops.at[index];
}

/* The hop after @child, or the first, among those that @parent leads to.  NULL is the start. */
const struct hop *way_next_child(const struct way *way, const struct hop *parent,
				 const struct hop *child);

#define way_for_each_child(child, way, parent)                                       \
	for (const struct hop *(child) = way_next_child(way, parent, NULL); (child); \
	     (child) = way_next_child(way, parent, child))

/* Each of its ends once.  The first is that of the trouble, if that has one. */
struct ends way_list_ends(const struct way *way);
void way_free(struct way *way);
