// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/net/ways_in.h"

#include "base/hash.h"

/* What the routes say of one device. */
struct usage {
	enum family_set routed;
	bool is_way_out;
};

static struct usage usage_of(const struct hash *usages, const struct device *dev)
{
	const struct usage *usage = hash_find(usages, &dev->ifindex);

	return usage ? *usage : (struct usage){ 0 };
}

static void add_ports(struct ways_in *ways, struct device *bridge, enum family_set routed)
{
	const bool has_wire = !ways_out_has_only_tenants(bridge);
	struct door door = { .bridge = bridge,
			     .routed = routed,
			     .families = has_wire || !routed ? HAS_BOTH : routed };

	vec_for_each(port, &bridge->lowers) {
		struct doors *doors =
			ways_out_port_leads_out(*port, has_wire) ? &ways->inlets : &ways->tenants;

		door.dev = *port;
		if (link_is_live(&door.dev->link))
			vec_push(doors, door);
	}
}

struct ways_in ways_in_find(const struct netns *ns, const struct ways_out *out)
{
	struct hash usages = { .key_size = sizeof(uint32_t), .value_size = sizeof(struct usage) };
	struct ways_in ways = { 0 };

	vec_for_each(route, &ns->routing.routes)
		if (ways_out_is_unicast(route))
			((struct usage *)hash_add(&usages, &route->answer.ifindex))->routed |=
				route->prefix.family == AF_INET6 ? HAS_IPV6 : HAS_IPV4;
	vec_for_each(way, out)
		((struct usage *)hash_add(&usages, &way->dev->ifindex))->is_way_out = true;
	vec_for_each(each, &ns->devices) {
		struct device *dev = *each;
		const struct usage usage = usage_of(&usages, dev);
		const struct door door = { dev, NULL, usage.routed,
					   .families = usage.routed ?: HAS_BOTH };

		if (dev->gone || !link_is_up(&dev->link) || ways_out_bridge_of(dev))
			continue;
		if (dev->kind->ops->choose_port)
			add_ports(&ways, dev, usage.routed);
		else if (!link_is_live(&dev->link))
			continue;
		/* A macvtap has no route, and its card may have none either. */
		else if (usage.is_way_out || dev->kind->ops->claims)
			vec_push(&ways.inlets, door);
		else if (usage.routed && ways_out_faces_inward(dev))
			vec_push(&ways.tenants, door);
	}
	hash_free(&usages);
	return ways;
}

void ways_in_free(struct ways_in *ways)
{
	vec_free(&ways->inlets);
	vec_free(&ways->tenants);
}
