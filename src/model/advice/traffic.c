// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/advice/traffic.h"

#include "base/hash.h"
#include "model/advice/inbound.h"
#include "model/net/ip_layer.h"

/* Where the namespace at hand hands packets to a hub. */
struct crossing {
	const struct hub *hub;
	const struct device *home; /* NULL if the namespace is the hub */
	struct way_out way;	   /* that leads there */
};

/* What is known of one namespace. */
struct place {
	struct ways_out own;
	struct hub *hub; /* if it has many of those */
};

/* What the routes and the ways out say of one device. */
enum use {
	USE_ROUTED = BIT(0), /* so that packets may be expected there */
	USE_WAY_OUT = BIT(1),
};

struct lister {
	struct traffic traffic;
	struct place *places; /* by namespace id */
	struct hash uses;     /* a uint8_t set of enum use, by device */
	struct hash numbers;  /* of the senders, by namespace or by device */
	struct hash exits;    /* the struct devices of ports that lead out, by bridge */
	struct hash traits;   /* see struct traits */
	struct hash crowds;   /* by the number of their traits */

	/* Of the namespace at hand: its own ways, and its routers' as far as a hub. */
	struct netns *ns;
	struct ways_out reachable;
	struct VEC(struct crossing) crossings;

	/* The sender at hand. */
	const void *sender;
	enum sender_kind kind;
	struct device *ingress;	      /* NULL for sockets */
	const struct device *gateway; /* by which the IP layer takes in what arrives on that */
};

static void start_sockets(struct lister *lister, const struct netns *ns)
{
	lister->sender = ns;
	lister->kind = ns->name ? SENDER_NETNS : SENDER_OWN;
}

static void start_device(struct lister *lister, const struct device *dev)
{
	lister->sender = dev;
	lister->kind = dev->kind->ops->distrusts && !dev->link.single_writes ? SENDER_GUEST
									     : SENDER_FORWARDED;
}

static void keep(struct lister *lister, const struct path_query *query, bool is_inbound)
{
	uint32_t *number = hash_add(&lister->numbers, &lister->sender);

	if (!*number) {
		vec_push(&lister->traffic.senders, (struct membership){ 0 });
		*number = (uint32_t)lister->traffic.senders.len;
	}
	vec_push(&lister->traffic.samples,
		 (struct sample){ *query, lister->kind, *number, .is_inbound = is_inbound });
}

static void add_sample(struct lister *lister, struct path_query query, uint8_t protocol)
{
	const bool merged = query.ingress && !query.arrives_large;

	/* Beyond that, it is up to the receiving driver's buffers whether GRO builds a chain. */
	query.segs = merged ? GRO_FRAGMENTS_MAX : SEGS_MOST;
	query.types = BIT(protocol == IPPROTO_UDP ? GSO_UDP_L4
			  : query.ipv6		  ? GSO_TCPV6
						  : GSO_TCPV4);
	query.flow.protocol = protocol;
	keep(lister, &query, false);
}

static void add_samples(struct lister *lister, struct path_query query)
{
	add_sample(lister, query, IPPROTO_TCP);
	/* tun_get_user() takes UDP_L4 on the kernels whose taps offer it. */
	if (lister->kind != SENDER_GUEST || (device_offered(query.ingress) & F(USO)))
		add_sample(lister, query, IPPROTO_UDP);
}

/*
 * A pod has one default route, and it is its host that has several ways out.  With @stops_at_hubs,
 * the ways of a hub are left to the crossings.
 */
static void list_reachable(struct lister *lister, struct netns *ns, bool stops_at_hubs)
{
	CLEANUP(hash_free) struct hash listed = { .key_size = sizeof(struct address) };
	struct ways_out *ways = &lister->reachable;

	lister->ns = ns;
	ways->len = lister->crossings.len = 0;
	if (stops_at_hubs && lister->places[ns->id].hub) {
		vec_push(&lister->crossings,
			 (struct crossing){ .hub = lister->places[ns->id].hub });
		return;
	}
	vec_for_each(way, &lister->places[ns->id].own) {
		hash_add(&listed, &way->to);
		vec_push(ways, *way);
	}
	for (size_t i = 0; i < ways->len; i++) {
		const struct way_out way = ways->at[i];
		const struct netns *next = ways_out_next_netns(way.dev->netns, way.route);
		const struct place *place = next ? &lister->places[next->id] : NULL;

		if (!place || next == ns)
			continue;
		if (stops_at_hubs && place->hub) {
			vec_push(&lister->crossings,
				 (struct crossing){
					 place->hub,
					 ways_out_bridge_of(way.dev->peer) ?: way.dev->peer, way });
			continue;
		}
		vec_for_each(onward, &place->own)
			if (onward->to.family == way.to.family &&
			    (hash_add_new(&listed, &onward->to) ||
			     (ways->len < STACK_DEPTH_MAX &&
			      ways_out_next_netns(next, onward->route))))
				vec_push(ways, *onward);
	}
}

/* The packets of the sender at hand that are routed along @way. */
static void add_way(struct lister *lister, const struct way_out *way)
{
	struct path_query query = { .flow.to = way->to,
				    .ipv6 = way->to.family == AF_INET6,
				    .follow = FOLLOW_TO_END };
	const struct device *gateway = lister->gateway;

	if (!lister->ingress) {
		const struct device *vrf =
			way->dev->netns == lister->ns ? device_vrf(way->dev) : NULL;

		query.netns = lister->ns;
		query.flow.oif = vrf ? vrf->ifindex : 0;
	} else if (way->dev == gateway || !ip_forwards(gateway, way->to.family)) {
		return;
	} else {
		query.ingress = lister->ingress;
		query.arrives_large = ways_out_faces_inward(query.ingress);
		if (gateway != query.ingress)
			query.to_mac = gateway->link.address;
	}
	add_samples(lister, query);
}

/* Whether some crossing to @hub is for the family of @way. */
static bool may_cross(const struct lister *lister, const struct hub *hub, const struct hub_way *way)
{
	vec_for_each(crossing, &lister->crossings)
		if (crossing->hub == hub &&
		    (!crossing->home || crossing->way.to.family == way->way.to.family))
			return true;
	return false;
}

static void add_hub_way(struct lister *lister, const struct hub *hub, const struct hub_way *way)
{
	if (way && may_cross(lister, hub, way))
		add_way(lister, &way->way);
}

/* Whether the routes of the namespace at hand send packets for @way to the hub, and not past it. */
static bool does_cross(const struct lister *lister, const struct hub *hub,
		       const struct hub_way *way)
{
	const struct route_answer *hop;

	if (lister->ns == hub->ns || !may_cross(lister, hub, way))
		return true;
	hop = facts_route(lister->ns, &(struct flow){ .to = way->way.to })->at;
	vec_for_each(own, &lister->places[lister->ns->id].own)
		if (own->dev->ifindex == hop->ifindex &&
		    ways_out_next_netns(lister->ns, own->route))
			return true;
	return hop->result == ROUTE_NONE;
}

/* The sender at hand follows @way for @crowd, if it can. */
static bool lead(struct lister *lister, const struct hub *hub, const struct crowd *crowd,
		 const struct hub_way *way)
{
	size_t next = lister->traffic.samples.len;

	if (way->home == vec_last(&crowd->members)->home || !does_cross(lister, hub, way))
		return false;
	add_hub_way(lister, hub, way);
	for (; next < lister->traffic.samples.len; next++) {
		lister->traffic.samples.at[next].crowd = crowd;
		lister->traffic.samples.at[next].spared = way->home;
	}
	return true;
}

/* Adds a sample for each sort of way, and returns the crowd of those who fare alike with them. */
static struct crowd *find_crowd(struct lister *lister, const struct hub *hub,
				const struct device *home)
{
	struct traits traits = { .numbers = &lister->traits };
	struct crowd **crowd;

	TRAITS_ADD(&traits, hub->ns->id, lister->kind,
		   lister->ns != hub->ns && lister->ns->routing.custom_rules ? lister->ns->id + 1
									     : 0);
	vec_for_each(crossing, &lister->crossings) {
		const struct route *route = crossing->way.route;

		if (!route)
			continue;
		traits_add(&traits, &route->prefix, sizeof(route->prefix));
		TRAITS_ADD(&traits, route->prefix_len);
	}
	traits_add_rules(&traits, hub, home, lister->ingress ? NULL : lister->ns);
	vec_for_each(sort, &hub->sorts) {
		size_t next = lister->traffic.samples.len;

		add_hub_way(lister, hub, sort->first->home == home ? sort->other : sort->first);
		TRAITS_ADD(&traits, lister->traffic.samples.len - next);
		for (; next < lister->traffic.samples.len; next++)
			traits_add_walk(&traits, hub, &lister->traffic.samples.at[next].query);
	}
	crowd = hash_add(&lister->crowds, &traits.number);
	if (!*crowd) {
		*crowd = crowd_new(hub);
		vec_push(&lister->traffic.crowds, *crowd);
	}
	return *crowd;
}

static void add_as_member(struct lister *lister, const struct hub *hub, const struct device *home)
{
	const size_t first = lister->traffic.samples.len;
	AUTO_SIFTED(at_home) = hub_ways_at(hub, home);
	struct crowd *crowd = find_crowd(lister, hub, home);

	/* Otherwise it sends nothing beyond its home. */
	if (lister->traffic.samples.len > first) {
		lister->traffic.senders.at[lister->traffic.samples.at[first].sender - 1] =
			(struct membership){ crowd, home };
		crowd_join(crowd, (struct member){ first, home });
		vec_keep_if(way, &crowd->unled, !lead(lister, hub, crowd, *way));
	}
	sifted_for_each(hub_way, way, &at_home)
		add_hub_way(lister, hub, way);
}

/* NULL unless the packets of the sender at hand come to one hub, by one device. */
static const struct device *find_home(const struct lister *lister)
{
	const struct crossing *first = lister->crossings.at;

	vec_for_each(crossing, &lister->crossings)
		if (crossing->home != first->home)
			return NULL;
	return first->home ?: lister->gateway;
}

/* Of sockets, unless they come in by @ingress and its @gateway. */
static void add_routed(struct lister *lister, struct device *ingress, const struct device *gateway)
{
	const struct device *home;

	lister->ingress = ingress;
	lister->gateway = gateway;
	vec_for_each(way, &lister->reachable)
		add_way(lister, way);
	home = lister->crossings.len ? find_home(lister) : NULL;
	if (home && lister->crossings.at->hub->ways.len > WAYS_FOR_ALL) {
		add_as_member(lister, lister->crossings.at->hub, home);
		return;
	}
	vec_for_each(crossing, &lister->crossings)
		vec_for_each(way, &crossing->hub->ways)
			if (!crossing->home || crossing->way.to.family == way->way.to.family)
				add_way(lister, &way->way);
}

static const struct devices *exits_of(struct lister *lister, const struct device *bridge)
{
	struct devices *exits = hash_find(&lister->exits, &bridge);
	bool has_wire;

	if (exits)
		return exits;
	exits = hash_add(&lister->exits, &bridge);
	has_wire = !ways_out_has_only_tenants(bridge);
	vec_for_each(port, &bridge->lowers)
		if (ways_out_port_leads_out(*port, has_wire) && link_is_live(&(*port)->link))
			vec_push(exits, *port);
	return exits;
}

static void add_switched(struct lister *lister, struct device *ingress, const struct device *bridge)
{
	const struct devices *exits = exits_of(lister, bridge);

	vec_for_each(port, exits) {
		struct path_query query = { ingress, *port, .arrives_large = true };

		if (*port == ingress)
			continue;
		add_samples(lister, query);
		query.ipv6 = true;
		add_samples(lister, query);
	}
}

static bool has_use(const struct lister *lister, const struct device *dev, enum use use)
{
	const uint8_t *uses = hash_find(&lister->uses, &dev);

	return uses && (*uses & use);
}

static void find_uses(struct lister *lister, const struct netns *ns)
{
	vec_for_each(route, &ns->routing.routes) {
		const struct device *dev = netns_find_ifindex(ns, route->answer.ifindex);

		if (ways_out_is_unicast(route))
			*(uint8_t *)hash_add(&lister->uses, &dev) |= USE_ROUTED;
	}
	vec_for_each(way, &lister->places[ns->id].own)
		*(uint8_t *)hash_add(&lister->uses, &way->dev) |= USE_WAY_OUT;
}

/* Whether what comes from the peer of @dev is followed from the sockets that send it. */
static bool is_followed(const struct lister *lister, const struct device *dev)
{
	if (!dev->peer || !dev->peer->netns->covered)
		return false;
	if (ways_out_bridge_of(dev) && ways_out_bridge_of(dev->peer))
		return false;
	return lister->places[dev->peer->netns->id].own.len || has_use(lister, dev, USE_WAY_OUT);
}

/* A guest, or a namespace that is not a sender in its own right. */
static void add_tenant(struct lister *lister, struct device *dev)
{
	const struct device *bridge = ways_out_bridge_of(dev);

	if (dev->link.single_writes || is_followed(lister, dev))
		return;
	start_device(lister, dev);
	if (bridge)
		add_switched(lister, dev, bridge);
	if (has_use(lister, bridge ?: dev, USE_ROUTED))
		add_routed(lister, dev, bridge ?: dev);
}

static void add_arrivals(struct lister *lister, const struct netns *ns)
{
	vec_for_each(each, &ns->devices) {
		struct device *dev = *each;

		if (dev->gone || !link_is_live(&dev->link))
			continue;
		if (ways_out_faces_inward(dev)) {
			add_tenant(lister, dev);
		} else if (has_use(lister, dev, USE_WAY_OUT)) {
			start_device(lister, dev);
			add_routed(lister, dev, dev);
		}
	}
}

static bool hosts_covered(const struct ways_in *ways)
{
	vec_for_each(tenant, &ways->tenants)
		if (tenant->dev->peer && tenant->dev->peer->netns->covered)
			return true;
	return false;
}

static void add_inbound(struct lister *lister, const struct netns *ns)
{
	CLEANUP(ways_in_free) struct ways_in ways = ways_in_find(ns, &lister->places[ns->id].own);
	struct path_queries queries = { 0 };

	if (!ns->covered && !hosts_covered(&ways))
		return;
	vec_for_each(inlet, &ways.inlets)
		vec_push(&lister->traffic.inlets, *inlet);
	/* GRO at an inlet can be judged without the tables that lead on from there. */
	if (netns_has_tables(ns))
		inbound_list(&ways, &queries);
	vec_for_each(query, &queries) {
		const struct device *ingress = query->ingress;

		if (ingress && !is_followed(lister, ingress)) {
			start_device(lister, ingress);
		} else {
			query->netns = (ingress ? ingress->peer : query->dev)->netns;
			start_sockets(lister, query->netns);
		}
		keep(lister, query, true);
	}
	vec_free(&queries);
}

struct traffic traffic_list(const struct world *world)
{
	struct lister lister = {
		.places = xcalloc(world->namespaces.len, sizeof(*lister.places)),
		.uses = { .key_size = sizeof(void *), .value_size = sizeof(uint8_t) },
		.exits = { .key_size = sizeof(void *), .value_size = sizeof(struct devices) },
		.crowds = { .key_size = sizeof(uint64_t), .value_size = sizeof(struct crowd *) },
		.numbers = { .key_size = sizeof(void *), .value_size = sizeof(uint32_t) },
	};

	vec_for_each(ns, &world->namespaces) {
		lister.places[(*ns)->id].own = ways_out_find(*ns);
		find_uses(&lister, *ns);
	}
	vec_for_each(ns, &world->namespaces) {
		if (lister.places[(*ns)->id].own.len <= WAYS_FOR_ALL)
			continue;
		list_reachable(&lister, *ns, false);
		lister.places[(*ns)->id].hub = hub_new(*ns, &lister.reachable);
	}
	vec_for_each(ns, &world->namespaces) {
		if (!(*ns)->covered)
			continue;
		list_reachable(&lister, *ns, true);
		start_sockets(&lister, *ns);
		add_routed(&lister, NULL, NULL);
		add_arrivals(&lister, *ns);
	}
	vec_for_each(ns, &world->namespaces)
		if (!(*ns)->unrelated && (netns_has_tables(*ns) || (*ns)->covered))
			add_inbound(&lister, *ns);
	hash_free(&lister.numbers);
	for (size_t i = 0; i < lister.exits.count; i++)
		devices_free(hash_value(&lister.exits, i));
	hash_free(&lister.exits);
	hash_free(&lister.uses);
	hash_free(&lister.traits);
	hash_free(&lister.crowds);
	vec_for_each(crowd, &lister.traffic.crowds)
		vec_free(&(*crowd)->unled);
	vec_for_each(ns, &world->namespaces) {
		vec_free(&lister.places[(*ns)->id].own);
		hub_free(lister.places[(*ns)->id].hub);
	}
	free(lister.places);
	vec_free(&lister.crossings);
	vec_free(&lister.reachable);
	return lister.traffic;
}

void traffic_free(struct traffic *traffic)
{
	vec_free(&traffic->samples);
	vec_free(&traffic->inlets);
	vec_for_each(crowd, &traffic->crowds)
		crowd_free(*crowd);
	vec_free(&traffic->crowds);
	vec_free(&traffic->senders);
}
