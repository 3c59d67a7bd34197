// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/net/device.h"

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

enum way_down device_way_down(const struct device *dev)
{
	return dev->kind->ops->way_down ? dev->kind->ops->way_down(dev) : WAY_ENDS;
}

bool device_has_ports(const struct device *dev)
{
	return dev->kind->ops->has_ports && !(dev->kind->ops->has_lower && link_below(&dev->link));
}

bool device_uses(const struct device *dev, const struct device *lower)
{
	return !dev->kind->ops->uses || dev->kind->ops->uses(dev, lower);
}

bool device_follows_late(const struct device *dev)
{
	return dev->kind->ops->follows_late && dev->kind->ops->follows_late(dev);
}

enum gro_site device_gro_site(const struct device *dev)
{
	return dev->kind->ops->gro_site ? dev->kind->ops->gro_site(dev) : GRO_SITE_NONE;
}

bool device_leaves_gro_below(const struct device *dev)
{
	const enum gro_site site = device_gro_site(dev);

	return site == GRO_SITE_LOWER || site == GRO_SITE_PORTS;
}

bool device_tunnels_over_ipv6(const struct device *dev)
{
	const struct tunnel *tunnel = &dev->link.tunnel;

	return dev->kind->over_ipv6 || tunnel->local.family == AF_INET6 ||
	       tunnel->remote.family == AF_INET6;
}

bool feature_state_equal(const struct feature_state *a, const struct feature_state *b)
{
	return featset_equal(a->active, b->active) && featset_equal(a->wanted, b->wanted) &&
	       featset_equal(a->hw, b->hw);
}

struct featset feature_state_diff(const struct feature_state *a, const struct feature_state *b)
{
	/* A master can request of its VF even what is fixed there. */
	const struct featset requests =
		featset_and(featset_xor(a->wanted, b->wanted), featset_or(a->hw, b->hw));

	return featset_or(featset_xor(a->active, b->active), requests);
}
