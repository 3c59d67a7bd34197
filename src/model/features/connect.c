// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/features/connect.h"

#include <sys/param.h>

#include "base/log.h"
#include "model/features/rules.h"

/* Of dev->height, which otherwise counts from 1. */
#define UNMEASURED 0
#define BEING_MEASURED UINT8_MAX

static bool contains(const struct devices *devices, const struct device *dev)
{
	vec_for_each(each, devices)
		if (*each == dev)
			return true;
	return false;
}

static void join(struct device *upper, struct device *lower)
{
	if (!upper || !lower ||
	    (upper->lowers.len < lower->uppers.len ? contains(&upper->lowers, lower)
						   : contains(&lower->uppers, upper)))
		return;
	vec_push(&upper->lowers, lower);
	vec_push(&lower->uppers, upper);
}

/* Until its route is known, a tunnel stands on the device that it is bound to, such as a vrf. */
static void leave_bound_device(struct device *tunnel)
{
	struct devices *uppers = &tunnel->lowers.at[0]->uppers;

	vec_keep_if(upper, uppers, *upper != tunnel);
	tunnel->lowers.len = 0;
}

/* A card's port is a card that has none, so that no snapshot can make a loop of them. */
static void join_cards(struct device *master, struct device *port)
{
	if (port == master || !port->kind->is_nic || port->kind->ops->has_ports)
		return;
	if (master->kind->ops->as_master)
		master->kind = master->kind->ops->as_master(master) ?: master->kind;
	if (master->kind->ops->has_ports)
		join(master, port);
}

static void connect_device(struct device *dev)
{
	const struct kind_ops *ops = dev->kind->ops;
	struct device *below = netns_find_ifindex(link_netns(dev), link_below(&dev->link));
	struct device *master = netns_find_ifindex(dev->netns, dev->link.master);

	if (ops->has_underlay && below && dev->lowers.len == 1 && dev->lowers.at[0] != below)
		leave_bound_device(dev);
	if (ops->has_peer)
		dev->peer = below;
	else if (ops->has_lower || ops->has_underlay)
		join(dev, below);
	if (ops->has_underlay)
		vec_for_each(underlay, &dev->underlays)
			join(dev, netns_find_ifindex(link_netns(dev), underlay->ifindex));
	if (master && master->kind->is_nic)
		join_cards(master, dev);
	else if (master && master->kind->ops->has_ports)
		join(master, dev);
}

static enum way_down way_down(UNUSED const struct device *dev)
{
	return WAY_KNOWN;
}

static enum gro_site gro_site(UNUSED const struct device *dev)
{
	return GRO_SITE_UNKNOWN;
}

/* With no rules, nothing follows its lowers but a packet, which expects loops from tunnels. */
static const struct kind_ops no_rules = {
	.has_lower = true, .has_ports = true, .way_down = way_down, .gro_site = gro_site
};
static const struct kind impossible = { "", &no_rules, UNMASKED };

/* The levels of devices with rules from @dev down. */
static unsigned int measure(struct device *dev, struct devices *measured, unsigned int depth)
{
	unsigned int below = 0;

	if (!dev->kind->ops->settle)
		return 0;
	if (dev->height != UNMEASURED)
		return dev->height;
	if (depth > STACK_DEPTH_MAX)
		return BEING_MEASURED;
	dev->height = BEING_MEASURED;
	vec_push(measured, dev);
	vec_for_each(lower, &dev->lowers) {
		const unsigned int height = measure(*lower, measured, depth + 1);

		below = MAX(below, height);
	}
	if (below < STACK_DEPTH_MAX)
		return dev->height = (uint8_t)(below + 1);
	log_debug(DEBUG_MODEL, "%s: no kernel builds such a stack", dev->name);
	dev->kind = &impossible;
	return 0;
}

/*
 * The kernel never lets masters and stacked devices form a loop, or nest deeply, but a snapshot can
 * say anything.  This is the one check of that, and what follows lowers by a kind's rules relies on
 * it.  It takes those rules from each device that closes a loop, or stands too high.
 */
static void check_stacks(const struct devices *devices)
{
	AUTO_DEVICES(measured);

	vec_for_each(dev, devices)
		measure(*dev, &measured, 0);
	vec_for_each(dev, &measured)
		(*dev)->height = UNMEASURED;
}

static void witness(const struct device *dev)
{
	struct quirks *quirks = &dev->netns->world->quirks;
	const struct catalog *catalog = device_catalog(dev);
	const struct featset active = dev->features.active;

	if (featset_has(active, catalog->bit[K_USO]) &&
	    !featset_overlap(active, known_bits(catalog, F_CSUMS)))
		quirks_learn(quirks, QUIRK_USO_NEEDS_CHECKSUM, false, QUIRK_OBSERVED);
	if (dev->kind->ops->witness)
		dev->kind->ops->witness(dev, quirks);
}

/* Gives each simulated device the features that the kernel has.  A second call undoes that. */
static void swap_simulated(const struct world *world)
{
	vec_for_each(each, &world->simulated) {
		struct device *dev = *each;
		const struct feature_state features = dev->features;

		dev->features = dev->real_features;
		dev->real_features = features;
	}
}

static void observe(struct world *world, const struct devices *devices)
{
	quirks_assume(&world->quirks, world->release);
	/* That feature is the later change, so a kernel that has it has both. */
	if (world->catalog.bit[K_GRO_FORWARDING] != NO_FEATURE)
		quirks_learn(&world->quirks, QUIRK_USO_IS_SOFTWARE_TYPE, true, QUIRK_OBSERVED);
	swap_simulated(world);
	vec_for_each(dev, devices)
		witness(*dev);
	vec_for_each(dev, devices)
		rules_observe(*dev);
	swap_simulated(world);
}

static void mark_default_routes(struct netns *ns)
{
	vec_for_each(route, &ns->routing.routes) {
		struct device *dev = netns_find_ifindex(ns, route->answer.ifindex);

		if (dev && route_is_default(route))
			dev->has_default_route = true;
	}
}

void connect_world(struct world *world)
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
	check_stacks(&world->devices);
	observe(world, &world->devices);
}

void connect_devices(const struct devices *devices)
{
	struct world *world;

	if (!devices->len)
		return;
	world = devices->at[0]->netns->world;
	vec_for_each(dev, devices)
		if (!(*dev)->gone)
			connect_device(*dev);
	vec_for_each(dev, devices)
		if (device_has_ports(*dev))
			devices_sort(&(*dev)->lowers);
	check_stacks(devices);
	observe(world, devices);
	simulation_admit(world, devices);
}
