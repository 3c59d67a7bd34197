/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Theory of operation
 *
 * The kernel decides anew at every device, in validate_xmit_skb(), whether that device can take a
 * super-packet as it is.  The first that cannot gets pieces, and so does everything after it.  A
 * walk replays those decisions on the model, for one query and the devices as they now stand.
 *
 * It steps from position to position (step.h), carrying the packet, its flow and its frame:
 *
 *   transmit   xmit_check.c names the obstacles at a device, and its kind says where it sends
 *   receive    receive.c finds who takes the frame: a vlan, a master, a macvlan or the IP layer
 *   switch     a bridge or a datapath chooses ports (kinds/bridging.c, kinds/ovs.c)
 *   route      routing.c applies rules, routes and IPsec policies
 *
 * A step may lead to several positions, and descent.c takes each.  So a verdict is the sum of its
 * branches: mixed if they differ, and unknown if a doubt could change the answer.  A packet without
 * a destination consults no table, and takes every port and every remote of a stack that counts as
 * up.
 *
 * The model does no I/O.  A step that lacks a fact says so (facts.h) and ends its branch; the
 * session fetches all that was asked for, and starts again.  That takes a round or two for each
 * device on the way, and touches nothing beside the way, however large the machine is.
 *
 * A walk only reads, so others repeat it under altered conditions: sizes.c first, to find the
 * largest packet that fits; fix.c with features turned and limits raised; jumbo.c with a packet
 * over 64 KiB; and guess.c with a quirk reversed.  With an ingress device, GRO builds the packet
 * (gro.c), and ports that merge differently yield one each.
 */
#pragma once

#include "model/path/gro.h"
#include "model/path/sizes.h"

struct walk {
	struct branches branches;
	struct packet packet; /* as it starts */
	struct gro_points points;
	struct itinerary way;
	size_t first_steps; /* ports that merge differently yield a second packet, after these */
	bool sent;
};

struct walk walk_run(const struct path_query *query, const struct sizes *sizes,
		     enum descent_mode mode);
void walk_free(struct walk *walk);

#define AUTO_WALK(name, ...) CLEANUP(walk_free) struct walk name = walk_run(__VA_ARGS__)
