// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/features/connect.h"

#include "model/features/rules.h"
#include "model/net/sanity.h"

static void join(struct device *upper, struct device *lower)
{
	if (!upper || !lower)
		return;
	vec_push(&upper->lowers, lower);
	vec_push(&lower->uppers, upper);
}

static void join_underlays(struct device *tunnel)
{
	vec_for_each(underlay, &tunnel->underlays) {
		struct device *below = netns_find_ifindex(link_netns(tunnel), underlay->ifindex);
		bool joined = false;

		vec_for_each(lower, &tunnel->lowers)
			joined |= *lower == below;
		if (!joined)
			join(tunnel, below);
	}
}

static void connect_device(struct device *dev)
{
	struct device *below = netns_find_ifindex(link_netns(dev), link_below(&dev->link));
	struct device *master = netns_find_ifindex(dev->netns, dev->link.master);

	if (dev->kind->ops->has_peer)
		dev->peer = below;
	else if (dev->kind->ops->has_lower || dev->kind->ops->has_underlay)
		join(dev, below);
	if (dev->kind->ops->has_underlay)
		join_underlays(dev);
	if (master && master->kind->ops->has_ports)
		join(master, dev);
}

static void mark_default_routes(struct netns *ns)
{
	vec_for_each(route, &ns->routing.routes) {
		struct device *dev = netns_find_ifindex(ns, route->answer.ifindex);

		if (dev && route_is_default(route))
			dev->has_default_route = true;
	}
}

static void connect_links(struct world *world)
{
	vec_for_each(dev, &world->devices) {
		(*dev)->lowers.len = (*dev)->uppers.len = 0;
		(*dev)->has_lowers |= (*dev)->netns->complete;
		(*dev)->has_default_route = false;
	}
	vec_for_each(ns, &world->namespaces) {
		netns_index(*ns);
		vec_for_each(dev, &(*ns)->devices)
			if (!(*dev)->gone)
				connect_device(*dev);
		mark_default_routes(*ns);
		(*ns)->connected = (*ns)->complete;
	}
}

static void witness(const struct device *dev, struct quirks *quirks)
{
	const struct catalog *catalog = device_catalog(dev);
	const struct featset active = dev->features.active;

	if (featset_has(active, catalog->bit[K_USO]) &&
	    !featset_overlap(active, known_bits(catalog, F_CSUMS)))
		quirks_learn(quirks, QUIRK_USO_NEEDS_CHECKSUM, false, QUIRK_OBSERVED);
	if (dev->kind->ops->witness)
		dev->kind->ops->witness(dev, quirks);
}

static void observe_rules(struct world *world)
{
	quirks_assume(&world->quirks, world->release);
	/* That feature is the later change, so a kernel that has it has both. */
	if (world->catalog.bit[K_GRO_FORWARDING] != NO_FEATURE)
		quirks_learn(&world->quirks, QUIRK_USO_IS_SOFTWARE_TYPE, true, QUIRK_OBSERVED);
	vec_for_each(dev, &world->devices)
		witness(*dev, &world->quirks);
	vec_for_each(dev, &world->devices)
		rules_observe(*dev);
}

void connect_world(struct world *world)
{
	connect_links(world);
	sanity_check_stacks(world);
	observe_rules(world);
}
