// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/net/link.h"

#include <linux/if.h>

uint32_t link_below(const struct link *link)
{
	if (link->tunnel.route.result == ROUTE_FOUND)
		return link->tunnel.route.ifindex;
	return link->details.datapath ?: link->lower;
}

bool link_is_up(const struct link *link)
{
	return link->flags & IFF_UP;
}

bool link_is_live(const struct link *link)
{
	return link_is_up(link) && (link->flags & IFF_LOWER_UP);
}
