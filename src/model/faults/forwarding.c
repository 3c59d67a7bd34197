// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/faults/forwarding.h"

#include <sys/param.h>

#include "model/features/gro_flags.h"
#include "model/features/stack_targets.h"
#include "model/net/facts.h"
#include "model/net/ways_out.h"
#include "model/path/jumbo.h"
#include "model/path/routing.h"

/* @card, and the devices above it that get its packets as it has merged them. */
static void list_receivers(struct device *card, struct devices *receivers)
{
	vec_push(receivers, card);
	for (size_t i = 0; i < receivers->len; i++) {
		const struct device *dev = receivers->at[i];

		vec_for_each(upper, &dev->uppers)
			if (device_leaves_gro_below(*upper))
				vec_push(receivers, *upper);
	}
}

static bool forwards(const struct device *dev, uint8_t family)
{
	return (!dev->link.master || device_vrf(dev)) &&
	       facts_of_netns(dev->netns, TOPIC_SETTINGS) && routing_forwards(dev, family);
}

/* What is for the link that it came from does not pass a router. */
static bool leads_on(const struct cached_route *way, const struct device *ingress)
{
	return way->dev != ingress && forwards(ingress, way->route->prefix.family);
}

static struct device *device_of(const struct netns *ns, const struct route *route)
{
	return ways_out_is_unicast(route) ? facts_device(ns, route->answer.ifindex) : NULL;
}

static bool is_cached(const struct route_cache *cache, const struct cached_route *way)
{
	for (size_t i = 0; i < cache->count; i++)
		if (cache->at[i].dev == way->dev &&
		    cache->at[i].route->prefix.family == way->route->prefix.family)
			return true;
	return false;
}

/* Whether @cache has yet to be filled for @ns, and can be. */
static bool start_cache(struct route_cache *cache, const struct netns *ns)
{
	if (cache->netns == ns)
		return false;
	*cache = (struct route_cache){ .netns = ns };
	return facts_of_netns(ns, TOPIC_ROUTES);
}

/* IPv6 BIG TCP at a router; see xmit_drops_jumbo(). */

bool jumbo_names(const struct device *dev, struct setting_change change)
{
	const limit_set limits = BIT(LIMIT_GSO_MAX_SIZE) | BIT(LIMIT_GRO_MAX_SIZE);
	const known_set passing = F(TSO6) | F(SG) | F_CSUMS;
	const bool is_big = (change.raised_big | limits_big(&dev->link)) & limits;
	/* A veth's peer merges only while TSO is off here. */
	const bool lets_peer_merge =
		dev->kind->ops->has_peer && (change.off & (passing | F_TSO_FAMILY));
	const bool builds_more =
		change.raised || (change.on & (passing | F(GRO))) || (change.off & F(GRO_LIST));

	return (lets_peer_merge || (is_big && builds_more)) &&
	       device_has_quirk(dev, QUIRK_JUMBO_HEADER);
}

static uint32_t mtu_of(const struct cached_route *way)
{
	return way->route->answer.mtu ?: way->dev->link.ip.ipv6_mtu ?: way->dev->link.mtu;
}

/* Segments that fill the MTU of any route fill that of the narrowest. */
static void cache_narrowest(struct route_cache *cache, const struct netns *ns)
{
	if (!start_cache(cache, ns))
		return;
	vec_for_each(route, &ns->routing.routes) {
		struct cached_route way = { .route = route };
		struct cached_route *widest = cache->at;

		if (route->prefix.family == AF_INET6)
			way.dev = device_of(ns, route);
		if (!way.dev || !link_is_live(&way.dev->link) || is_cached(cache, &way))
			continue;
		for (size_t i = 1; i < cache->count; i++)
			if (mtu_of(&cache->at[i]) > mtu_of(widest))
				widest = &cache->at[i];
		if (cache->count < ROUTES_CACHED)
			cache->at[cache->count++] = way;
		else if (mtu_of(&way) < mtu_of(widest))
			*widest = way;
	}
}

static bool drops_sent(struct hazard *hazard, const struct route_cache *ways)
{
	for (size_t i = 0; i < ways->count; i++) {
		struct path_query query = { .netns = hazard->dev->netns,
					    .flow.protocol = IPPROTO_TCP,
					    .verdict_only = true,
					    .types = BIT(GSO_TCPV6),
					    .ipv6 = true };
		struct sizes sizes;

		if (!ways_out_destination(ways->netns, ways->at[i].route, &query.flow.to))
			continue;
		sizes = sizes_choose(&query);

		AUTO_WALK(walk, &query, &sizes, DESCENT_AS_IS);
		if (!walk.way.steps.len || walk.way.steps.at->check.dev != hazard->dev)
			continue;
		hazard->at = jumbo_find_drop(&query, &walk, DESCENT_AS_IS).dev;
		hazard->risk = hazard->at ? RISK_CERTAIN : RISK_SHAPED;
		hazard->at = hazard->at ?: jumbo_find_drop(&query, &walk, DESCENT_MENDED).dev;
		if (hazard->at)
			return true;
	}
	return false;
}

/* It tries the sender's own destinations, and those of each router that lies below the sender. */
static bool sends_jumbos(struct hazard *hazard, struct route_cache *cache)
{
	const struct netns *home = hazard->dev->netns;
	struct route_cache own = { 0 };
	AUTO_DEVICES(stack);
	bool is_routed = false;

	if (!facts_of_device(hazard->dev, TOPIC_STACK))
		return false;
	cache_narrowest(cache->netns == home || !home->name ? cache : &own, home);
	own = own.netns ? own : *cache;
	for (size_t i = 0; i < own.count; i++)
		is_routed |= own.at[i].dev == hazard->dev;
	if (!is_routed)
		return false;
	if (drops_sent(hazard, &own))
		return true;
	stack_targets_list(hazard->dev, NULL, &stack);
	vec_for_each(dev, &stack) {
		const struct device *next = (*dev)->peer ?: *dev;

		if (next->netns == home)
			continue;
		cache_narrowest(cache, next->netns);
		if (drops_sent(hazard, cache))
			return true;
	}
	return false;
}

static bool drops_merged(const struct gro_point *point, const struct device *ingress,
			 const struct cached_route *way)
{
	struct packet packet = packet_new(BIT(GSO_TCPV6), true, false);
	const uint32_t mtu = MIN(ingress->link.mtu, mtu_of(way));

	if (mtu <= packet.headers)
		return false;
	packet.size = mtu - packet.headers;
	packet.segs = gro_capacity(point, &packet);
	packet.routed = true;
	packet.route_mtu = way->route->answer.mtu;
	return xmit_drops_jumbo(way->dev, &packet);
}

static bool merges_jumbos(struct hazard *hazard, struct route_cache *cache)
{
	struct gro_points points = gro_find_points(hazard->dev, true);
	const struct gro_point point = points.at[0];
	AUTO_DEVICES(receivers);

	vec_free(&points);
	if (point.mode == GRO_L4)
		list_receivers(hazard->dev, &receivers);
	vec_for_each(ingress, &receivers) {
		if (!forwards(*ingress, AF_INET6))
			continue;
		cache_narrowest(cache, (*ingress)->netns);
		for (const struct cached_route *way = cache->at; way < cache->at + cache->count;
		     way++) {
			hazard->at = way->dev;
			hazard->risk = RISK_CERTAIN;
			if (leads_on(way, *ingress) && drops_merged(&point, *ingress, way))
				return true;
		}
	}
	return false;
}

static bool is_big(const struct device *dev, enum limit limit)
{
	return limits_big(&dev->link) & BIT(limit);
}

static bool has_big_gro(const struct device *dev)
{
	return is_big(dev, LIMIT_GRO_MAX_SIZE) && !device_leaves_gro_below(dev);
}

bool jumbo_match(struct hazard *hazard, struct route_cache *cache)
{
	const struct device *dev = hazard->dev;

	if (!limits_big(&dev->link) || !device_has_quirk(dev, QUIRK_JUMBO_HEADER))
		return false;
	return (is_big(dev, LIMIT_GSO_MAX_SIZE) && sends_jumbos(hazard, cache)) ||
	       (has_big_gro(dev) && merges_jumbos(hazard, cache));
}

void jumbo_lower(struct fix_search *fix, const struct hazard *hazard)
{
	struct route_cache cache = { 0 };
	struct hazard trial = *hazard;
	struct device *dev = hazard->dev;

	if (is_big(dev, LIMIT_GSO_MAX_SIZE) && sends_jumbos(&trial, &cache))
		fix_search_set_limit(fix, dev, LIMIT_GSO_MAX_SIZE, LEGACY_MAX_SIZE);
	if (has_big_gro(dev) && merges_jumbos(&trial, &cache))
		fix_search_set_limit(fix, dev, LIMIT_GRO_MAX_SIZE, LEGACY_MAX_SIZE);
}

/* A list of UDP datagrams that is split after it has grown; see xmit_check_may_crash(). */

bool list_split_names(const struct device *dev, struct setting_change change)
{
	const known_set passing = F(USO) | F(GSO_LIST) | F(SG) | F(SG_LIST) | F_CSUMS;

	if ((change.on & F(GRO_LIST)) ||
	    ((change.on & F(GRO)) && (device_active(dev) & F(GRO_LIST))))
		return true;
	/* No card takes a list, so what its flags and limits say makes no difference. */
	return !dev->kind->is_nic &&
	       ((change.on & passing) || (change.off & (passing | F_TUNNEL_TYPES)) ||
		((change.raised | change.lowered) & ~LIMITS_GRO));
}

static bool adds_headers(struct device *top)
{
	AUTO_DEVICES(stack);

	stack_targets_list(top, NULL, &stack);
	vec_for_each(dev, &stack)
		if ((*dev)->kind->ops->wrap || (*dev)->kind->ops->tag_of ||
		    (*dev)->link.filters_vlans)
			return true;
	return false;
}

/* A limit may split a long list in time, and let a shorter one through to be split later. */
static struct device *find_splitter(struct path_query query)
{
	for (query.segs = 2; query.segs <= GRO_SEGMENTS_MAX; query.segs *= 2) {
		struct sizes sizes = sizes_choose(&query);

		AUTO_WALK(walk, &query, &sizes, DESCENT_AS_IS);
		vec_for_each(step, &walk.way.steps)
			if (!step->in_pieces && xmit_check_may_crash(&step->check))
				return step->check.dev;
	}
	return NULL;
}

/* Lists fare alike on a route whichever device has built them, so @card stands for all. */
static void cache_splitting(struct route_cache *cache, const struct netns *ns, struct device *card)
{
	AUTO_FREE uint8_t *tried = NULL; /* by device id: a BIT() for each family */

	if (!start_cache(cache, ns))
		return;
	tried = xcalloc(ns->world->devices.len, sizeof(*tried));
	vec_for_each(route, &ns->routing.routes) {
		const bool ipv6 = route->prefix.family == AF_INET6;
		struct cached_route way = { route, .dev = device_of(ns, route) };

		if (!way.dev || (tried[way.dev->id] & BIT(ipv6)) || cache->count == ROUTES_CACHED)
			continue;
		tried[way.dev->id] |= BIT(ipv6);
		if (adds_headers(way.dev))
			way.splitter = find_splitter((struct path_query){
				card, way.dev, .verdict_only = true, .ipv6 = ipv6 });
		if (way.splitter)
			cache->at[cache->count++] = way;
	}
}

static struct device *splitter_when_routed(struct device *card, const struct device *ingress,
					   struct route_cache *cache)
{
	if (!forwards(ingress, AF_INET) && !forwards(ingress, AF_INET6))
		return NULL;
	cache_splitting(cache, ingress->netns, card);
	for (size_t i = 0; i < cache->count; i++)
		if (leads_on(&cache->at[i], ingress))
			return cache->at[i].splitter;
	return NULL;
}

static bool may_tag(const struct device *bridge, const struct device *port)
{
	return bridge->link.filters_vlans && !ways_out_faces_inward(port);
}

static struct device *splitter_when_bridged(struct device *ingress)
{
	const struct device *bridge = netns_find_ifindex(ingress->netns, ingress->link.master);
	struct device *splitter = NULL;

	if (!bridge || !bridge->kind->ops->choose_port)
		return NULL;
	vec_for_each(port, &bridge->lowers)
		if (!splitter && *port != ingress &&
		    (may_tag(bridge, *port) || adds_headers(*port)))
			splitter = find_splitter(
				(struct path_query){ ingress, *port, .verdict_only = true });
	return splitter;
}

bool list_split_match(struct hazard *hazard, struct route_cache *cache)
{
	struct device *card = hazard->dev;
	AUTO_DEVICES(receivers);

	if (device_gro_site(card) == GRO_SITE_HERE && gro_flags_of_device(card) == GRO_FLAGS_LIST)
		list_receivers(card, &receivers);
	hazard->risk = RISK_POSSIBLE;
	vec_for_each(ingress, &receivers) {
		hazard->at = splitter_when_bridged(*ingress)
				     ?: splitter_when_routed(card, *ingress, cache);
		if (hazard->at)
			return true;
	}
	return false;
}

void list_split_forgo(struct fix_search *fix, const struct hazard *hazard)
{
	fix_search_turn(fix, hazard->dev, device_catalog(hazard->dev)->bit[K_GRO_LIST], false);
}
