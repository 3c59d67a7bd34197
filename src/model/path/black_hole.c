// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/path/black_hole.h"

/* Each router on the way can lower the path MTU once. */
#define DISCOVERIES_MAX 16

static struct xmit_check send_single(const struct path_query *query)
{
	const struct sizes sizes = sizes_fit(query, EXTENT_UNLIMITED, sizes_probe(query).headers);
	CLEANUP(descent_free) struct descent descent = { .mode = DESCENT_AS_IS };

	return descent_run(&descent, query, &sizes.packet).trouble;
}

struct xmit_check black_hole_find(const struct path_query *query, const struct sizes *sizes)
{
	struct path_query single = *query;

	single.size = sizes->own_size ?: sizes->packet.size;
	single.segs = 1;
	for (int round = 0; round < DISCOVERIES_MAX; round++) {
		const struct xmit_check check = send_single(&single);
		uint64_t excess;

		if (check.ending == END_TOO_LONG)
			return check;
		if (!(check.obstacles & OBSTACLE_OVER_MTU))
			break;
		/* A router tells the sender what would fit. */
		excess = packet_segment_length(&check.packet) - xmit_mtu(check.dev, &check.packet);
		if (excess >= single.size)
			break;
		single.size -= (uint32_t)excess;
	}
	return (struct xmit_check){ 0 };
}
