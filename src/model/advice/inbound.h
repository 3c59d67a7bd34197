/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The packets that stand for all that a namespace hands to its pods and guests: from each inlet,
 * from its own sockets, and from their neighbours.
 *
 * One sender's ways to the tenants of a bridge differ only in their last device, and so do its ways
 * to the routed ones.  So it gets a sample for the first tenant of each such group, and for any
 * other only if that last device would not take the packet.  Among neighbours, the one that sends
 * the longest packets stands for all.  That keeps the work linear.
 */
#pragma once

#include "model/kinds/step.h"
#include "model/net/ways_in.h"

struct path_queries VEC(struct path_query);

/* Appends them for the tenants of @ways.  If those are not covered, only for pods that are. */
void inbound_list(const struct ways_in *ways, struct path_queries *queries);
/* Where GRO meets the TCP of one family that comes in by @inlet.  None if it arrives large. */
struct gro_points inbound_find_points(struct device *inlet, bool ipv6);
