// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/advice/inbound.h"

#include <sys/param.h>

#include "model/advice/crowd.h"
#include "model/net/ip_layer.h"
#include "model/walk/arrival.h"
#include "model/walk/walk.h"

#define USUAL_MTU 1500

/* One type of packet, for the tenants of one bridge or for the routed ones. */
struct round {
	struct doors tenants;
	struct path_query query; /* as far as it is alike for all senders */
	struct path_queries *queries;
};

struct source {
	const struct door *door; /* NULL for the namespace's own sockets */
	struct gro_point point;	 /* it has no device if the packets arrive large */
};

/* The inlets for one type of packet. */
struct sources {
	bool are_found;
	struct sieve inlets; /* in scope 0 if they are routed from, and in 1 + their bridge's id */
};

/* TCP and UDP, in either family. */
#define TYPE_COUNT 4

static struct path_query query_for(uint8_t protocol, bool ipv6)
{
	return (struct path_query){ .flow.protocol = protocol,
				    .follow = FOLLOW_NOT,
				    .types = BIT(protocol == IPPROTO_UDP ? GSO_UDP_L4
						 : ipv6			 ? GSO_TCPV6
									 : GSO_TCPV4),
				    .ipv6 = ipv6,
				    .segs = SEGS_MOST };
}

static uint32_t mtu_of(const struct device *dev)
{
	if (!dev)
		return IP_PACKET_MAX;
	return MIN(dev->link.mtu ?: USUAL_MTU, dev->peer ? dev->peer->link.mtu : IP_PACKET_MAX);
}

/* The two ends of a connection agree on segments that fit both. */
static void size_for(struct path_query *query, const struct device *tenant)
{
	const uint32_t mtu = MIN(MIN(mtu_of(query->ingress), mtu_of(query->dev)), mtu_of(tenant));
	const uint32_t headers = sizes_least(query).headers;

	query->size = MAX(MIN(mtu, IP_PACKET_MAX / 4), headers + 1) - headers;
}

/* What sizes_choose() would make of @query, without a walk. */
static struct packet packet_of(const struct path_query *query)
{
	const struct packet least = sizes_least(query);
	struct extent extent = EXTENT_UNLIMITED;

	if (!query->ingress) {
		extent.narrowest = query->dev;
		extent.own_limits = xmit_limits_in_force(query->dev, &least);
	}
	return sizes_fit(query, extent, least.headers).packet;
}

static struct gro_points find_points(struct path_query query, struct device *inlet)
{
	struct stepper stepper = { .query = &query };
	struct packet packet;

	if (arrival_is_large(inlet))
		return stepper.merges;
	query.ingress = inlet;
	size_for(&query, NULL);
	packet = packet_of(&query);
	arrival_find_points(&stepper, &packet);
	return stepper.merges;
}

struct gro_points inbound_find_points(struct device *inlet, bool ipv6)
{
	return find_points(query_for(IPPROTO_TCP, ipv6), inlet);
}

static enum family_set family_of(const struct round *round)
{
	return round->query.ipv6 ? HAS_IPV6 : HAS_IPV4;
}

/* What a guest has not asked for, or a kernel lacks, is nobody's mistake. */
static bool can_take(const struct round *round, const struct door *tenant)
{
	const struct device *dev = tenant->dev;
	const known_set lacking = gso_needs(round->query.types) & ~device_active(dev);

	return (tenant->families & family_of(round)) &&
	       !(lacking & (dev->kind->owner_grants | ~device_offered(dev)));
}

static bool is_routed(const struct round *round, const struct door *from, const struct door *to)
{
	const struct device *gateway;

	if (!(to->routed & family_of(round)))
		return false;
	if (!from)
		return true;
	gateway = from->bridge ?: from->dev;
	return (from->routed & family_of(round)) &&
	       ip_forwards(gateway, round->query.ipv6 ? AF_INET6 : AF_INET) &&
	       device_vrf(gateway) == device_vrf(to->bridge ?: to->dev);
}

/* It has no device if nothing goes that way. */
static struct path_query query_between(const struct round *round, const struct source *source,
				       const struct door *to)
{
	const struct door *from = source->door;
	struct path_query query = round->query;

	if (from && from->bridge && from->bridge == to->bridge) {
		const struct vlan_range *own = device_find_vlan(to->dev, 0);

		if (from->dev->link.port.isolated && to->dev->link.port.isolated)
			return query;
		query.dev = to->dev;
		query.vlan = own && to->bridge->link.filters_vlans ? own->first : 0;
	} else if (is_routed(round, from, to)) {
		query.dev = to->bridge ?: to->dev;
		query.port = to->bridge ? to->dev : NULL;
	}
	query.ingress = from ? from->dev : NULL;
	query.arrives_large = from && !source->point.dev;
	size_for(&query, to->dev);
	return query;
}

static bool is_hindered(const struct path_query *query, struct gro_point point, struct device *dev)
{
	struct packet packet = packet_of(query);

	if (point.dev) {
		point.segs = gro_capacity(&point, &packet);
		gro_build_at(&packet, &point);
	}
	packet.routed = !query->port && !dev->link.master;
	facts_of_device(dev, TOPIC_DEVICE);
	return xmit_check_run(dev, &packet, false).obstacles;
}

static void send_to(const struct round *round, const struct source *source, struct doors tenants)
{
	bool is_first = true;

	vec_for_each(tenant, &tenants) {
		const struct device *peer = tenant->dev->peer;
		struct path_query query;

		if (tenant == source->door || !can_take(round, tenant) ||
		    !(tenant->dev->netns->covered || (peer && peer->netns->covered)))
			continue;
		query = query_between(round, source, tenant);
		if (!query.dev)
			continue;
		if (is_first || is_hindered(&query, source->point, tenant->dev))
			vec_push(round->queries, query);
		is_first = false;
	}
}

/* It has no door if nothing large comes in by @inlet. */
static struct source source_at(const struct path_query *type, const struct door *inlet)
{
	struct gro_points points = find_points(*type, inlet->dev);
	const struct gro_point *point = gro_first(&points);
	struct source source = { 0 };

	if (!point)
		source.door = inlet;
	else if (point->mode && !point->ending)
		source = (struct source){ inlet, *point };
	vec_free(&points);
	return source;
}

/* All that decides which packets are routed on from @source. */
static void describe_source(struct traits *traits, const struct source *source, bool ipv6)
{
	const struct door *door = source->door;
	const struct device *dev = door->dev, *gateway = door->bridge ?: dev;
	const struct gro_point *point = &source->point;
	const struct device *builder = point->dev ?: dev->peer ?: dev;

	TRAITS_ADD(traits, (uintptr_t)dev->kind, mtu_of(dev), door->routed,
		   ip_forwards(gateway, ipv6 ? AF_INET6 : AF_INET), (uintptr_t)device_vrf(gateway),
		   dev->filters.len || gateway->filters.len ? dev->id + 1 : 0, point->mode,
		   point->segs, point->fixes_id, point->keeps_sum);
	limit_for_each(limit, limits_present(&builder->link))
		TRAITS_ADD(traits, limit_get(&builder->link, limit));
}

/*
 * Among many inlets, two stand for all that deliver the same packets.  One would not do, since its
 * packets are switched and not routed to the tenants of its own bridge.
 */
static void find_sources(struct sources *sources, const struct path_query *type,
			 const struct doors *inlets)
{
	CLEANUP(hash_free) struct hash numbers = { 0 };
	CLEANUP(hash_free)
	struct hash chosen = { sizeof(uint64_t), .value_size = sizeof(struct two_devices) };

	sources->are_found = true;
	vec_for_each(inlet, inlets) {
		if (inlet->bridge)
			sieve_add(&sources->inlets, inlet->bridge->id + 1, SIEVE_NONE, SIEVE_NONE,
				  inlet);
		if (!inlet->routed)
			continue;
		if (inlets->len > WAYS_FOR_ALL) {
			const struct source source = source_at(type, inlet);
			struct traits traits = { .numbers = &numbers };

			if (!source.door)
				continue;
			describe_source(&traits, &source, type->ipv6);
			if (!two_devices_add(hash_add(&chosen, &traits.number),
					     inlet->bridge ?: inlet->dev))
				continue;
		}
		sieve_add(&sources->inlets, 0, SIEVE_NONE, SIEVE_NONE, inlet);
	}
}

static void send_from_inlets(const struct round *round, const struct sources *sources)
{
	const struct door *first = round->tenants.at, *previous = NULL;
	AUTO_SIFTED(inlets) = { 0 };

	if (first->bridge)
		sieve_find(&sources->inlets, first->bridge->id + 1, SIEVE_NONE, &inlets);
	if (first->routed)
		sieve_find(&sources->inlets, 0, SIEVE_NONE, &inlets);
	sifted_sort(&inlets);
	sifted_for_each(door, inlet, &inlets) {
		const struct source source =
			inlet != previous ? source_at(&round->query, inlet) : (struct source){ 0 };

		if (source.door)
			send_to(round, &source, round->tenants);
		previous = inlet;
	}
}

/* The payload of the longest packet that comes whole from @tenant, or 0. */
static uint64_t longest_from(const struct round *round, const struct door *tenant)
{
	struct path_query query = round->query;
	struct device *dev = tenant->dev;
	struct packet packet;

	if (!(tenant->families & family_of(round)) || dev->link.single_writes ||
	    (gso_needs(query.types) & ~device_offered(dev)))
		return 0;
	query.ingress = dev;
	query.arrives_large = true;
	size_for(&query, NULL);
	packet = packet_of(&query);
	if (dev->peer)
		facts_of_device(dev->peer, TOPIC_DEVICE);
	if (dev->peer && xmit_check_run(dev->peer, &packet, false).obstacles)
		return 0;
	return packet_payload(&packet);
}

/* The one with the longest packets sends to all the others, and the next best to that one. */
static void send_between(const struct round *round)
{
	struct door *best[2] = { 0 };
	uint64_t lengths[2] = { 0 };

	vec_for_each(tenant, &round->tenants) {
		const uint64_t length = longest_from(round, tenant);
		const size_t place = length > lengths[0] ? 0 : 1;

		if (length <= lengths[1])
			continue;
		best[1] = best[0];
		lengths[1] = lengths[0];
		best[place] = tenant;
		lengths[place] = length;
	}
	if (best[0])
		send_to(round, &(struct source){ .door = best[0] }, round->tenants);
	if (best[1])
		send_to(round, &(struct source){ .door = best[1] },
			(struct doors){ .at = best[0], .len = 1 });
}

static void list_group(const struct doors *inlets, struct sources *sources, struct doors tenants,
		       struct path_queries *queries)
{
	const struct path_query types[TYPE_COUNT] = { query_for(IPPROTO_TCP, false),
						      query_for(IPPROTO_UDP, false),
						      query_for(IPPROTO_TCP, true),
						      query_for(IPPROTO_UDP, true) };
	enum family_set families = 0;

	vec_for_each(tenant, &tenants)
		families |= tenant->families;
	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		const struct round round = { tenants, types[i], queries };

		if (!(families & family_of(&round)))
			continue;
		if (!sources[i].are_found)
			find_sources(&sources[i], &types[i], inlets);
		send_from_inlets(&round, &sources[i]);
		if (!tenants.at->dev->netns->covered)
			continue;
		send_to(&round, &(struct source){ 0 }, tenants);
		if (tenants.len > 1)
			send_between(&round);
	}
}

void inbound_list(const struct ways_in *ways, struct path_queries *queries)
{
	struct sources sources[TYPE_COUNT] = { 0 };
	struct doors routed = { 0 }, ports = { 0 };

	vec_for_each(tenant, &ways->tenants) {
		if (!tenant->bridge) {
			vec_push(&routed, *tenant);
			continue;
		}
		vec_push(&ports, *tenant);
		if (tenant != vec_last(&ways->tenants) && tenant[1].bridge == tenant->bridge)
			continue;
		list_group(&ways->inlets, sources, ports, queries);
		ports.len = 0;
	}
	list_group(&ways->inlets, sources, routed, queries);
	for (size_t i = 0; i < TYPE_COUNT; i++)
		sieve_free(&sources[i].inlets);
	vec_free(&routed);
	vec_free(&ports);
}
