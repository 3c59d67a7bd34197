// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/advice/traffic.h"

#include "model/net/ip_layer.h"
#include "model/net/ways_out.h"

struct lister {
	struct traffic traffic;
	struct ways_out *own;	   /* by namespace id */
	struct ways_out reachable; /* from the namespace at hand: its own, and its routers' */
	enum sender_kind kind;
	bool counted;
};

static void start_sender(struct lister *lister, enum sender_kind kind)
{
	lister->kind = kind;
	lister->counted = false;
}

static void add_sample(struct lister *lister, struct path_query query, uint8_t protocol)
{
	const bool merged = query.ingress && !query.arrives_large;

	lister->traffic.senders += !lister->counted;
	lister->counted = true;
	/* Beyond that, it is up to the receiving driver's buffers whether GRO builds a chain. */
	query.segs = merged ? GRO_FRAGMENTS_MAX : SEGS_MOST;
	query.types = BIT(protocol == IPPROTO_UDP ? GSO_UDP_L4
			  : query.ipv6		  ? GSO_TCPV6
						  : GSO_TCPV4);
	query.flow.protocol = protocol;
	vec_push(&lister->traffic.samples,
		 (struct sample){ query, lister->kind, lister->traffic.senders });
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
	start_sender(lister, ns->name ? SENDER_NETNS : SENDER_OWN);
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

static const struct device *bridge_of(const struct device *port)
{
	const struct device *master =
		port ? netns_find_ifindex(port->netns, port->link.master) : NULL;

	return master && master->kind->ops->choose_port ? master : NULL;
}

/*
 * A bridge without a wire leads out through a pair whose other end is on a bridge with one, as a
 * guest's firewall bridge does, or is in the caller's namespace, as in a pod with a guest.
 */
static bool leads_out(const struct device *port, bool has_wire)
{
	const struct device *next;

	if (!ways_out_faces_inward(port))
		return true;
	if (has_wire || !port->peer)
		return false;
	next = bridge_of(port->peer);
	if (next && !ways_out_has_only_tenants(next))
		return true;
	return port->netns->name && !port->peer->netns->name;
}

static void add_switched(struct lister *lister, struct device *ingress, const struct device *bridge)
{
	const bool has_wire = !ways_out_has_only_tenants(bridge);

	vec_for_each(port, &bridge->lowers) {
		struct path_query query = { ingress, *port, .arrives_large = true };

		if (*port == ingress || !leads_out(*port, has_wire) ||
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
	if (bridge_of(dev) && bridge_of(dev->peer))
		return false;
	return lister->own[dev->peer->netns->id].len || is_way_out(lister, dev);
}

/* A guest, or a namespace that is not a sender in its own right. */
static void add_tenant(struct lister *lister, struct device *dev)
{
	const struct device *bridge = bridge_of(dev);

	if (dev->link.single_writes || is_followed(lister, dev))
		return;
	start_sender(lister, dev->kind->ops->distrusts ? SENDER_GUEST : SENDER_FORWARDED);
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
			start_sender(lister, SENDER_FORWARDED);
			add_routed(lister, dev, dev);
		}
	}
}

struct traffic traffic_list(const struct world *world)
{
	struct lister lister = { .own = xcalloc(world->namespaces.len, sizeof(*lister.own)) };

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
		vec_free(&lister.own[(*ns)->id]);
	free(lister.own);
	vec_free(&lister.reachable);
	return lister.traffic;
}

void traffic_free(struct traffic *traffic)
{
	vec_free(&traffic->samples);
}
