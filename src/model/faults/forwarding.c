// SPDX-License-Identifier: GPL-2.0-or-later
/* The faults of routers and bridges.  docs/unsafe.md says how each was measured. */
#include <sys/param.h>

#include "model/faults/fault.h"
#include "model/features/rules.h"
#include "model/features/stack_targets.h"
#include "model/net/facts.h"
#include "model/net/ip_layer.h"
#include "model/net/ways_out.h"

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
	return (!dev->link.master || device_vrf(dev)) && ip_forwards(dev, family);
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

/* Whether @cache has yet to be filled for @ns. */
static bool start_cache(struct route_cache *cache, const struct netns *ns)
{
	if (cache->netns == ns)
		return false;
	*cache = (struct route_cache){ .netns = ns };
	facts_of_netns(ns, TOPIC_ROUTES);
	return true;
}

/*
 * IPv6 BIG TCP at a router.  skb_gso_network_seglen() counts a jumbo header in each segment, though
 * none will carry it.  Only the sender's own IP layer knows better.
 */

static bool jumbo_strikes(struct xmit_check *check)
{
	const struct packet *packet = &check->packet;
	uint64_t length;
	uint32_t mtu;

	if (!packet->routed || packet->local || !packet_has_jumbo_header(check->dev, packet))
		return false;
	length = packet_segment_length(packet);
	mtu = xmit_mtu(check->dev, packet);
	if (length > mtu || length + JUMBO_OPTION <= mtu)
		return false;
	check->obstacles |= O(FAULT_DROPS);
	check->strike.number = mtu - JUMBO_OPTION;
	return true;
}

static bool is_struck_by(const struct xmit_check *check, bool (*strikes)(struct xmit_check *check))
{
	return check->strike.fault && check->strike.fault->strikes == strikes;
}

/* The limit by which the flow's packets are built: that of GRO, or else that of TCP. */
static enum limit building_limit(const struct path_query *query)
{
	return query->ingress && !query->arrives_large ? LIMIT_GRO_MAX_SIZE : LIMIT_GSO_MAX_SIZE;
}

static bool builds_big(const struct path_query *query, const struct device *dev)
{
	return limit_get(&dev->link, building_limit(query)) > LEGACY_MAX_SIZE;
}

/* The devices whose building_limit() counts. */
static void list_builders(const struct way *way, struct devices *builders)
{
	const struct path_query *query = &way->query;

	if (!query->ingress) {
		vec_for_each(hop, &way->hops)
			if (hop->check.packet.local)
				vec_push(builders, hop->check.dev);
	} else if (!query->arrives_large) {
		stack_targets_list(query->ingress, device_leaves_gro_below, builders);
	} else if (query->ingress->peer) {
		vec_push(builders, query->ingress->peer);
	}
}

static bool may_have_header(const struct way *way)
{
	AUTO_DEVICES(builders);

	if (!packet_is_tcp(&way->packet) || !way->packet.ipv6)
		return false;
	list_builders(way, &builders);
	vec_for_each(dev, &builders)
		if (builds_big(&way->query, *dev))
			return device_has_quirk(*dev, QUIRK_JUMBO_HEADER);
	return false;
}

static bool tcp_has_room(const struct device *dev, const struct packet *packet)
{
	return packet_payload(packet) + TCP_RESERVE_MAX <= xmit_limits_in_force(dev, packet).size;
}

/* Where the longest packets of the flow of @usual are dropped, whatever the size of its own. */
static struct xmit_check find_drop(const struct way *usual, enum walk_mode mode)
{
	struct path_query query = usual->query;
	struct packet *packet;
	struct sizes sizes;
	bool is_built;

	if (!may_have_header(usual))
		return (struct xmit_check){ 0 };
	/* Of those that have the header, the shortest is the least likely to be split on the way.
	 */
	query.size = query.segs = 0;
	sizes = sizes_choose(&query);
	packet = &sizes.packet;
	packet->segs = (IP_PACKET_MAX + IPV6_HEADER - packet->headers) / packet->size + 1;
	is_built = !query.arrives_large ||
		   (tcp_has_room(query.ingress->peer, packet) && packet->segs <= sizes.most_segs);

	AUTO_WAY(way, &query, &sizes, mode);
	vec_for_each(hop, &way.hops) {
		if (hop->check.packet.local)
			is_built = tcp_has_room(hop->check.dev, packet);
		if (is_built && is_struck_by(&hop->check, jumbo_strikes))
			return hop->check;
		/* A mended walk takes the packet on whole, even past a split that spares it. */
		if (mode == WALK_MENDED && xmit_check_verdict(&hop->check) == VERDICT_SPLIT)
			break;
	}
	return (struct xmit_check){ 0 };
}

static void jumbo_threatens(struct way *way)
{
	struct xmit_check drop;

	if (is_struck_by(&way->branches.trouble, jumbo_strikes))
		return;
	drop = find_drop(way, WALK_AS_IS);
	if (drop.dev)
		NOTE(&way->notes, NOTE_FAULT, drop.dev, .number = drop.strike.number);
}

/* Within 64 KiB a packet has no such header. */
static void jumbo_spare(struct fix_search *fix, const struct way *way, UNUSED const struct hop *hop)
{
	AUTO_DEVICES(builders);

	list_builders(way, &builders);
	vec_for_each(dev, &builders)
		if (builds_big(&way->query, *dev))
			fix_search_set_limit(fix, *dev, building_limit(&way->query),
					     LEGACY_MAX_SIZE);
}

static bool jumbo_names(const struct device *dev, struct setting_change change)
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
					    .types = BIT(GSO_TCPV6),
					    .ipv6 = true };
		struct sizes sizes;

		if (!ways_out_destination(ways->netns, ways->at[i].route, &query.flow.to))
			continue;
		sizes = sizes_choose(&query);

		AUTO_WAY(way, &query, &sizes, WALK_AS_IS);
		if (!way.hops.len || way.hops.at->check.dev != hazard->dev)
			continue;
		hazard->at = find_drop(&way, WALK_AS_IS).dev;
		hazard->risk = hazard->at ? RISK_CERTAIN : RISK_SHAPED;
		hazard->at = hazard->at ?: find_drop(&way, WALK_MENDED).dev;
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

	facts_of_device(hazard->dev, TOPIC_STACK);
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
	return jumbo_strikes(&(struct xmit_check){ way->dev, .packet = packet });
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

static bool jumbo_match(struct hazard *hazard, struct route_cache *cache)
{
	const struct device *dev = hazard->dev;

	if (!limits_big(&dev->link) || !device_has_quirk(dev, QUIRK_JUMBO_HEADER))
		return false;
	return (is_big(dev, LIMIT_GSO_MAX_SIZE) && sends_jumbos(hazard, cache)) ||
	       (has_big_gro(dev) && merges_jumbos(hazard, cache));
}

static void jumbo_lower(struct fix_search *fix, const struct hazard *hazard)
{
	struct route_cache cache = { 0 };
	struct hazard trial = *hazard;
	struct device *dev = hazard->dev;

	if (is_big(dev, LIMIT_GSO_MAX_SIZE) && sends_jumbos(&trial, &cache))
		fix_search_set_limit(fix, dev, LIMIT_GSO_MAX_SIZE, LEGACY_MAX_SIZE);
	if (has_big_gro(dev) && merges_jumbos(&trial, &cache))
		fix_search_set_limit(fix, dev, LIMIT_GRO_MAX_SIZE, LEGACY_MAX_SIZE);
}

/*
 * A list of UDP datagrams that is split after it has grown, which not every kernel survives.
 * 6.1.195 crashes on one that has gained a tunnel's header, and 6.12.122 on one with a tag.
 */

static bool list_split_strikes(struct xmit_check *check)
{
	const struct packet *packet = &check->packet;

	/* A shaper drops segments only after it has made them. */
	return (packet->types & BIT(GSO_FRAGLIST)) &&
	       (packet->encapsulated || packet_is_tagged(packet)) &&
	       (xmit_check_verdict(check) == VERDICT_SPLIT || (check->obstacles & O(QDISC_SPLITS)));
}

static bool list_split_names(const struct device *dev, struct setting_change change)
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
	query.skips_cards = true;
	for (query.segs = 2; query.segs <= GRO_SEGMENTS_MAX; query.segs *= 2) {
		struct sizes sizes = sizes_choose(&query);

		AUTO_WAY(way, &query, &sizes, WALK_AS_IS);
		vec_for_each(hop, &way.hops)
			if (is_struck_by(&hop->check, list_split_strikes))
				return hop->check.dev;
	}
	return NULL;
}

/* Lists fare alike on a route whichever device has built them, so @card stands for all. */
static void cache_splitting(struct route_cache *cache, const struct netns *ns, struct device *card)
{
	AUTO_FREE uint8_t *tried = NULL; /* by device id: a BIT() for each family */

	if (!start_cache(cache, ns))
		return;
	/* The search has every device by now, so asking adds none. */
	tried = xcalloc(ns->world->devices.len, sizeof(*tried));
	vec_for_each(route, &ns->routing.routes) {
		const bool ipv6 = route->prefix.family == AF_INET6;
		struct cached_route way = { route, .dev = device_of(ns, route) };

		if (!way.dev || (tried[way.dev->id] & BIT(ipv6)) || cache->count == ROUTES_CACHED)
			continue;
		tried[way.dev->id] |= BIT(ipv6);
		if (adds_headers(way.dev))
			way.splitter =
				find_splitter((struct path_query){ card, way.dev, .ipv6 = ipv6 });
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
			splitter = find_splitter((struct path_query){ ingress, .dev = *port });
	return splitter;
}

static bool list_split_match(struct hazard *hazard, struct route_cache *cache)
{
	struct device *card = hazard->dev;
	AUTO_DEVICES(receivers);

	if (rules_merges_here(card) && gro_flags_of_device(card) == GRO_FLAGS_LIST)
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

static void list_split_forgo(struct fix_search *fix, const struct hazard *hazard)
{
	fix_search_turn(fix, hazard->dev, device_catalog(hazard->dev)->bit[K_GRO_LIST], false);
}

const struct fault forwarding_faults[] = {
	{
		.harm = "IPv6 TCP packets over 64 KiB from %D %R dropped at %A, where this kernel counts "
			"their jumbo header in each segment; only a sender with an MTU 8 bytes lower is spared",
		.cause = CAUSE_MTU,
		.is_shared = true,
		.names = jumbo_names,
		.match = jumbo_match,
		.cures = { jumbo_lower },
		.strikes = jumbo_strikes,
		.reason =
			"over 64 KiB, IPv6 gains a jumbo header, which this kernel counts in each segment "
			"against the MTU, and so drops the packet; the sender needs an MTU of at most %N",
		.spare = jumbo_spare,
		.spared =
			"the fix keeps IPv6 packets within 64 KiB, because longer ones are dropped on this "
			"way for their jumbo header",
		.threatens = jumbo_threatens,
		.threat =
			"this flow's packets over 64 KiB are dropped here for IPv6's jumbo header, unless "
			"the sender's MTU is at most %N",
	},
	{
		.harm = "the lists that rx-gro-list builds on %D are split at %A after they have gained a "
			"tunnel's header or a tag, which can crash this kernel; rx-udp-gro-forwarding merges "
			"without that risk",
		.series = { V(6, 1), V(6, 12) },
		.is_shared = true,
		.names = list_split_names,
		.match = list_split_match,
		.cures = { list_split_forgo },
		.strikes = list_split_strikes,
		.threat = "splitting a fraglist that has gained headers can crash some kernels; "
			  "rx-udp-gro-forwarding without rx-gro-list builds none",
	},
	{ 0 },
};
