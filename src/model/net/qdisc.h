/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A device's queueing disciplines, with the options that bear on a super-packet. */
#pragma once

#include "base/alloc.h"

#define QDISC_NAME_SIZE 16

/* A token bucket.  The kernel tells its size only as the time that it takes to fill. */
struct bucket {
	uint64_t rate;	/* in bytes a second; 0 for no bucket */
	uint32_t ticks; /* of 64 ns */
	uint16_t overhead;
};

/* All that tc would reset along with the chance of corruption.  Chances are out of 2^32. */
struct netem {
	uint32_t corrupt, loss, duplicate;
	uint64_t delay, jitter; /* in ns */
};

struct qdisc {
	char kind[QDISC_NAME_SIZE];
	uint32_t handle, parent;
	uint32_t usual_class; /* of a packet that no filter sends elsewhere; 0 if we cannot tell */
	bool has_filters;
	bool intricate; /* it has options that bend lengths, or that we could not spell again */
	uint32_t limit; /* of its queue: bytes for tbf, packets for netem */
	bool splits;	/* cake and dualpi2 */
	struct bucket bucket, peak;
	struct netem netem;
	bool in_software; /* taprio */
	uint32_t max_sdu; /* taprio's, for packets of priority 0 */
};

struct qdiscs VEC(struct qdisc);
