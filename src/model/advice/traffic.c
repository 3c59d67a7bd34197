// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/advice/traffic.h"

#include "base/hash.h"
#include "model/advice/inbound.h"
#include "model/net/ip_layer.h"

struct lister {
	struct traffic traffic;
	struct ways_out *own;	   /* by namespace id */
	struct ways_out reachable; /* from the namespace at hand: its own, and its routers' */
	struct hash numbers;	   /* of the senders, by namespace or by device */
	const void *sender;	   /* the one at hand */
	enum sender_kind kind;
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

	*number = *number ?: ++lister->traffic.senders;
	vec_push(&lister->traffic.samples,
		 (struct sample){ *query, lister->kind, *number, is_inbound });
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

static struct path_query towards(const struct way_out *way)
{
	return (struct path_query){ .flow.to = way->to,
				    .ipv6 = way->to.family == AF_INET6,
				    .follow = FOLLOW_TO_END };
}

static bool is_listed(const struct ways_out *ways, const struct address *to)
{
	vec_for_each(way, ways)
		if (address_equal(&way->to, to))
			return true;
	return false;
}

/* A pod has one default route, and it is its host that has several ways out. */
static void list_reachable(struct lister *lister, const struct netns *ns)
{
	struct ways_out *ways = &lister->reachable;

	ways->len = 0;
	vec_for_each(way, &lister->own[ns->id])
		vec_push(ways, *way);
	for (size_t i = 0; i < ways->len; i++) {
		const struct way_out way = ways->at[i];
		const struct netns *next = ways_out_next_netns(way.dev->netns, way.route);

		if (!next)
			continue;
		vec_for_each(onward, &lister->own[next->id])
			if (onward->to.family == way.to.family &&
			    (!is_listed(ways, &onward->to) ||
			     (ways->len < STACK_DEPTH_MAX && next != ns &&
			      ways_out_next_netns(next, onward->route))))
				vec_push(ways, *onward);
	}
}

static void add_sockets(struct lister *lister, struct netns *ns)
{
	start_sockets(lister, ns);
	vec_for_each(way, &lister->reachable) {
		const struct device *vrf = way->dev->netns == ns ? device_vrf(way->dev) : NULL;
		struct path_query query = towards(way);

		query.netns = ns;
		query.flow.oif = vrf ? vrf->ifindex : 0;
		add_samples(lister, query);
	}
}

/* @gateway is the device by which the IP layer takes in what arrives on @ingress. */
static void add_routed(struct lister *lister, struct device *ingress, const struct device *gateway)
{
	vec_for_each(way, &lister->reachable) {
		struct path_query query = towards(way);

		if (way->dev == gateway || !ip_forwards(gateway, way->to.family))
			continue;
		query.ingress = ingress;
		query.arrives_large = ways_out_faces_inward(ingress);
		if (gateway != ingress)
			query.to_mac = gateway->link.address;
		add_samples(lister, query);
	}
}

static void add_switched(struct lister *lister, struct device *ingress, const struct device *bridge)
{
	const bool has_wire = !ways_out_has_only_tenants(bridge);

	vec_for_each(port, &bridge->lowers) {
		struct path_query query = { ingress, *port, .arrives_large = true };

		if (*port == ingress || !ways_out_port_leads_out(*port, has_wire) ||
		    !link_is_live(&(*port)->link))
			continue;
		add_samples(lister, query);
		query.ipv6 = true;
		add_samples(lister, query);
	}
}

/* Whether some route goes through @dev, so that packets may be expected there. */
static bool is_routed(const struct device *dev)
{
	vec_for_each(route, &dev->netns->routing.routes)
		if (route->answer.ifindex == dev->ifindex && ways_out_is_unicast(route))
			return true;
	return false;
}

static bool is_way_out(const struct lister *lister, const struct device *dev)
{
	vec_for_each(way, &lister->own[dev->netns->id])
		if (way->dev == dev)
			return true;
	return false;
}

/* Whether what comes from the peer of @dev is followed from the sockets that send it. */
static bool is_followed(const struct lister *lister, const struct device *dev)
{
	if (!dev->peer || !dev->peer->netns->covered)
		return false;
	if (ways_out_bridge_of(dev) && ways_out_bridge_of(dev->peer))
		return false;
	return lister->own[dev->peer->netns->id].len || is_way_out(lister, dev);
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
	if (is_routed(bridge ?: dev))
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
		} else if (is_way_out(lister, dev)) {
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
	CLEANUP(ways_in_free) struct ways_in ways = ways_in_find(ns, &lister->own[ns->id]);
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
		.own = xcalloc(world->namespaces.len, sizeof(*lister.own)),
		.numbers = { .key_size = sizeof(void *), .value_size = sizeof(uint32_t) },
	};

	vec_for_each(ns, &world->namespaces)
		lister.own[(*ns)->id] = ways_out_find(*ns);
	vec_for_each(ns, &world->namespaces) {
		if (!(*ns)->covered)
			continue;
		list_reachable(&lister, *ns);
		add_sockets(&lister, *ns);
		add_arrivals(&lister, *ns);
	}
	vec_for_each(ns, &world->namespaces)
		if (!(*ns)->unrelated && (netns_has_tables(*ns) || (*ns)->covered))
			add_inbound(&lister, *ns);
	hash_free(&lister.numbers);
	vec_for_each(ns, &world->namespaces)
		vec_free(&lister.own[(*ns)->id]);
	free(lister.own);
	vec_free(&lister.reachable);
	return lister.traffic;
}

void traffic_free(struct traffic *traffic)
{
	vec_free(&traffic->samples);
	vec_free(&traffic->inlets);
}
