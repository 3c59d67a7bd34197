// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/net/ways_out.h"

#include <linux/rtnetlink.h>

#include "model/net/index.h"
#include "model/net/ip_layer.h"

/* Of the routes through one device that may each lead elsewhere. */
#define WAYS_PER_DEVICE 64

bool ways_out_faces_inward(const struct device *dev)
{
	return dev->kind->ops->receives_large;
}

static bool is_on_link(const struct route *route)
{
	return route->prefix_len && !route->answer.gateway.family;
}

bool ways_out_is_unicast(const struct route *route)
{
	const struct route_answer *hop = &route->answer;

	if (route->learned || route->throws || route->unused || route->table == RT_TABLE_LOCAL)
		return false;
	if (hop->local || hop->result == ROUTE_NONE || hop->ifindex == LOOPBACK_IFINDEX)
		return false;
	return !address_is_group(&route->prefix) && !address_needs_zone(&route->prefix);
}

static struct device *device_of(const struct netns *ns, const struct route *route)
{
	return ways_out_is_unicast(route) ? netns_find_ifindex(ns, route->answer.ifindex) : NULL;
}

struct device *ways_out_device_onward(const struct netns *ns, const struct route *route)
{
	return is_on_link(route) ? NULL : device_of(ns, route);
}

struct netns *ways_out_next_netns(const struct netns *ns, const struct route *route)
{
	const struct device *dev = ways_out_device_onward(ns, route);

	return dev && dev->peer && dev->peer->netns != ns ? dev->peer->netns : NULL;
}

bool ways_out_has_only_tenants(const struct device *bridge)
{
	vec_for_each(port, &bridge->lowers)
		if (!ways_out_faces_inward(*port))
			return false;
	return true;
}

const struct device *ways_out_bridge_of(const struct device *port)
{
	const struct device *master =
		port ? netns_find_ifindex(port->netns, port->link.master) : NULL;

	return master && master->kind->ops->choose_port ? master : NULL;
}

/* Whether @bridge only joins two ports, as a guest's firewall bridge does. */
static bool is_mere_link(const struct device *bridge)
{
	return bridge && bridge->lowers.len == 2 && !ip_is_addressed(bridge, AF_INET);
}

/*
 * A bridge without a wire leads out through a pair whose other end is on a bridge with one, or with
 * more to it than a firewall bridge, or is in the caller's namespace, as in a pod with a guest.
 */
bool ways_out_port_leads_out(const struct device *port, bool has_wire)
{
	const struct device *next;

	if (!ways_out_faces_inward(port))
		return true;
	if (has_wire || !port->peer)
		return false;
	next = ways_out_bridge_of(port->peer);
	if (next && !ways_out_has_only_tenants(next))
		return true;
	if (next && next->netns == port->netns)
		return is_mere_link(ways_out_bridge_of(port)) && !is_mere_link(next);
	return port->netns->name && !port->peer->netns->name;
}

/* Whether two routes through @dev can differ in what lies below it. */
static bool forks(const struct device *dev)
{
	return dev->kind->ops->choose_port || (dev->kind->ops->has_underlay && dev->lowers.len > 1);
}

/* Routes through one device that treat a packet alike.  There is no padding. */
struct likeness {
	uint32_t ifindex, table, mtu;
	uint16_t family;
	bool encap, encap_checksum;
};

/* The gateways of those that have become ways. */
struct gateways VEC(const struct address *);

static struct gateways *gateways_like(struct hash *taken, const struct route *route)
{
	const struct route_answer *hop = &route->answer;

	return hash_add(taken, &(struct likeness){ hop->ifindex, route->table, hop->mtu,
						   route->prefix.family, hop->encap.present,
						   hop->encap.checksum });
}

static bool is_covered(const struct gateways *alike, const struct device *dev,
		       const struct route *route)
{
	if (alike->len >= (forks(dev) ? WAYS_PER_DEVICE : 1))
		return true;
	vec_for_each(gateway, alike)
		if (!is_on_link(route) && address_equal(*gateway, &route->answer.gateway))
			return true;
	return false;
}

static bool has_longer(const struct netns *ns, uint32_t table, const struct route *route,
		       const struct address *to)
{
	AUTO_SIFTED(others) = index_routes(ns, table, to);

	sifted_for_each(route, other, &others)
		if (other->prefix_len > route->prefix_len &&
		    address_in_prefix(to, &other->prefix, other->prefix_len))
			return true;
	return false;
}

/* The route's prefix, and the remaining bits of @pattern. */
static struct address fill(const struct route *route, const uint8_t *pattern)
{
	struct address to = route->prefix;

	for (size_t bit = route->prefix_len; bit < 8 * address_len(&to); bit++)
		to.bytes[bit / 8] |= pattern[bit / 8] & (0x80 >> bit % 8);
	return to;
}

/* A default route gets an address that is set aside for documentation. */
bool ways_out_destination(const struct netns *ns, const struct route *route, struct address *to)
{
	static const uint8_t patterns[][2][16] = {
		{ { 203, 0, 113, 77 }, { 0x20, 0x01, 0x0d, 0xb8, 0x77, [15] = 77 } },
		{ { 198, 51, 100, 178 }, { 0x3f, 0xff, 0x02, 0x47, 0x88, [15] = 178 } },
		{ { 100, 200, 200, 200 }, { 0x2a, 0xaa, 0xaa, 0xaa, 0xaa, [15] = 200 } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++) {
		*to = fill(route, patterns[i][route->prefix.family == AF_INET6]);
		if (!has_longer(ns, route->table, route, to) &&
		    !has_longer(ns, RT_TABLE_LOCAL, route, to))
			return true;
	}
	return false;
}

enum route_class {
	CLASS_ONWARD, /* to a gateway, whose address is the likeliest to be resolved */
	CLASS_LINK,
	CLASS_PEER, /* it counts only where there is nothing else: in a container, not on its host
		     */
	CLASS_TENANTS,
};

static enum route_class class_of(const struct device *dev, const struct route *route)
{
	if (!is_on_link(route))
		return CLASS_ONWARD;
	if (dev->kind->ops->has_peer)
		return CLASS_PEER;
	return dev->kind->ops->choose_port && ways_out_has_only_tenants(dev) ? CLASS_TENANTS
									     : CLASS_LINK;
}

struct ways_out ways_out_find(const struct netns *ns)
{
	struct hash taken = { sizeof(struct likeness), .value_size = sizeof(struct gateways) };
	struct ways_out ways = { 0 };

	for (enum route_class pass = CLASS_ONWARD; pass < CLASS_TENANTS; pass++) {
		if (pass == CLASS_PEER && ways.len)
			break;
		vec_for_each(route, &ns->routing.routes) {
			struct way_out way = { .dev = device_of(ns, route), .route = route };
			struct gateways *alike;

			if (!way.dev || class_of(way.dev, route) != pass)
				continue;
			alike = gateways_like(&taken, route);
			if (is_covered(alike, way.dev, route) ||
			    !ways_out_destination(ns, route, &way.to))
				continue;
			vec_push(alike, &route->answer.gateway);
			vec_push(&ways, way);
		}
	}
	for (size_t i = 0; i < taken.count; i++)
		free(((struct gateways *)hash_value(&taken, i))->at);
	hash_free(&taken);
	return ways;
}
