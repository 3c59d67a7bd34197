/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The hidden masks of network cards.  Only BPF can read them, so a child does:
 *
 *	gsoctl-trace --write-masks FD...
 *
 * Each FD is an inherited descriptor of a namespace, or -1 for the one that the child starts in.
 * It writes a struct masks_record to stdout for each device there.
 */
#pragma once

#include "kernel/host.h"

#define MASKS_OPTION "--write-masks"

struct masks_record {
	uint32_t place; /* of the namespace among the FDs */
	uint32_t ifindex;
	struct masks masks;
};

/*
 * For all cards that have been collected, once each.  Without the helper, BTF or the privilege,
 * their masks stay unknown, and nothing is said.
 */
void masks_collect(struct host *host);
