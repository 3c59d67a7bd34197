/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Theory of operation
 *
 * The kernel decides anew at every device, in validate_xmit_skb(), whether that device can take a
 * super-packet as it is.  The first that cannot gets pieces, and so does everything after it.  A
 * walk replays those decisions on the model, for one query and the devices as they now stand, and
 * its result is the packet's way (way/way.h).
 *
 * It goes from position to position (kinds/step.h), carrying the packet, its flow, its frame and
 * its doubts.  Each position is at one stage, and each stage has a function that says which
 * positions follow.  A pod's packet to another node passes these:
 *
 *   start, route, lookup, transmit (eth0), ingress (its peer), receive, switch (cni0),
 *   ingress (cni0), receive, route, lookup, transmit (flannel.1), route, lookup,
 *   transmit (the card), end
 *
 * What depends on the kind of a device is left to that kind's operations.  A stage may lead to
 * several positions, and engine.c takes each.  It asks for facts as it needs them (net/facts.h),
 * and so touches nothing beside the way, however large the machine is.
 *
 * A walk only reads, so others repeat it under altered conditions: sizes.c first, to find the
 * largest packet that fits, and advice/ with features turned, limits raised or a quirk reversed.
 *
 * Besides the limits in docs/path.md, it does not model bc_forwarding, the subnet test of
 * arp_ignore=2, or that tx-checksum-ipv6 may not cover a packet with an extension header, such as
 * that of encaplimit.  Only the real masks show that a macvlan takes no encapsulated chain of
 * buffers if it was made while its lower device had tx-scatter-gather-fraglist off.
 */
#pragma once

#include "base/hash.h"
#include "model/way/way.h"

enum walk_mode {
	WALK_AS_IS,
	WALK_MENDED,	/* see xmit_check_run(); and no device is handed pieces */
	WALK_MEASURING, /* for the extent alone */
};

/* A zeroed one is ready, once the first three members are set. */
struct walker {
	enum walk_mode mode;
	/* Adds what a fault does to a whole packet; see faults/fault.h.  It is optional. */
	void (*strike)(struct xmit_check *check);
	bool takes_notes;

	struct way *way; /* NULL while nothing is recorded */
	struct stepper stepper;
	struct positions ahead;
	struct hash memos[2]; /* of the branches from each junction on; the second, if recorded */
	size_t visits;
	unsigned int loops;  /* that it has met */
	bool floods_in_loop; /* one of them is among bridges that flood */
};

/* The way of the packet of @sizes.  It uses @walker up. */
struct way walk_way(struct walker walker, const struct path_query *query,
		    const struct sizes *sizes);
/* Only the sum of it.  Many such walks can share @walker, so long as the world does not change. */
struct branches walk_branches(struct walker *walker, const struct path_query *query,
			      const struct packet *packet);
void walker_free(struct walker *walker);

/* The packet of @query, with the least of sizes. */
struct packet sizes_least(const struct path_query *query);
/* The largest that its sender builds and its way has room for, where the query leaves that open. */
struct sizes sizes_choose(const struct path_query *query);
/* The same, given the @extent of the query's way for a packet with @headers. */
struct sizes sizes_fit(const struct path_query *query, struct extent extent, uint32_t headers);
/* The gso_max_size under which nothing that @tunnel takes whole is too long further down. */
uint32_t sizes_safe_tunnel_limit(struct device *tunnel);
