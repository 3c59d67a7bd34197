// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/link.h"

#include <linux/if.h>

uint32_t link_below(const struct link *link)
{
	if (link->tunnel.route.result == ROUTE_FOUND)
		return link->tunnel.route.ifindex;
	return link->lower;
}

bool link_is_live(const struct link *link)
{
	return (link->flags & IFF_UP) && (link->flags & IFF_LOWER_UP);
}

static bool is_among(const char *name, const char *const *names)
{
	while (*names && !streq(*names, name))
		names++;
	return *names;
}

enum qdisc_effect qdisc_effect(const char *name)
{
	/* The callers of skb_gso_segment() in net/sched. */
	static const char *const splitting[] = {
		"cake", "dualpi2", "netem", "taprio", "tbf", NULL
	};
	static const char *const childless[] = { "",   "noqueue",  "noop",  "pfifo_fast",
						 "fq", "fq_codel", "pfifo", NULL };

	if (is_among(name, childless))
		return QDISC_PASSES;
	return is_among(name, splitting) ? QDISC_MAY_SPLIT : QDISC_HAS_CHILDREN;
}
