// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/destination.h"

#include "kernel/collect.h"
#include "model/advice/steering.h"
#include "model/net/facts.h"

int destination_parse(const char *text, struct destination *to, struct error *err)
{
	*to = (struct destination){ .text = text };
	if (address_parse_zoned(text, &to->address, &to->zone, err))
		return -1;
	to->address = address_unmapped(&to->address);
	/* As for a socket, :: means ::1. */
	if (to->address.family == AF_INET6 && address_is_any(&to->address))
		to->address.bytes[sizeof(to->address.bytes) - 1] = 1;
	return 0;
}

static int find_zone(struct session *session, struct netns *ns, struct destination *to,
		     struct error *err)
{
	const uint32_t index = address_zone_index(to->zone);
	struct device *dev = NULL;

	if (!session->live)
		dev = netns_find_name(ns, to->zone) ?: netns_find_ifindex(ns, index);
	else if (collect_name(&session->host, ns, to->zone, &dev, err) ||
		 (!dev && collect_ifindex(&session->host, ns, index, &dev, err)))
		return -1;
	if (!dev)
		return fail(err, STATUS_NOT_FOUND, "the zone of %s names no device", to->text);
	to->ifindex = dev->ifindex;
	return 0;
}

static int choose_zone(struct session *session, struct netns *ns, struct destination *to,
		       const struct path_query *query, struct error *err)
{
	if (!address_needs_zone(&to->address))
		return 0;
	if (query->ingress)
		return fail(err, STATUS_USAGE, "%s is link-local, so nothing is forwarded to it",
			    to->text);
	if (to->zone)
		return find_zone(session, ns, to, err);
	if (!query->dev)
		return fail(err, STATUS_USAGE, "%s is link-local; name its device, as in %s%%eth0",
			    to->text, to->text);
	to->ifindex = query->dev->ifindex;
	return 0;
}

/* 0 where a route lookup cannot carry it, or a tunnel's header hides it. */
static uint8_t protocol_of(const struct path_query *query)
{
	const gso_set types = packet_complete_types(query->types ?: BIT(GSO_UDP_L4), query->ipv6);

	if (gso_needs(types) & F_TUNNEL_TYPES)
		return 0;
	if (packet_types_are_tcp(types))
		return IPPROTO_TCP;
	return types & (BIT(GSO_UDP_L4) | BIT(GSO_UDP)) ? IPPROTO_UDP : 0;
}

/* A sender that has no route sends nothing.  Any other packet's drop is for the walk to tell. */
static int check_route(struct session *session, const struct destination *to,
		       const struct path_query *query, struct error *err)
{
	const struct route_answers *hops;

	if (query->ingress || query->dev)
		return 0;
	hops = facts_route(query->netns, &query->flow);
	if (facts_check(&session->world, err))
		return -1;
	if (hops->at->result != ROUTE_NONE || facts_open_keys(query->netns, &query->flow))
		return 0;
	if (query->flow.from.family)
		return fail(
			err, STATUS_NOT_FOUND,
			"there is no route to %s from that source, which must be an address of this host",
			to->text);
	return fail(err, STATUS_NOT_FOUND, "there is no route to %s", to->text);
}

int destination_set(struct session *session, struct destination *to, struct path_query *query,
		    struct error *err)
{
	const struct address *from = &query->flow.from;

	if (query->ipv6 && to->address.family != AF_INET6)
		return fail(err, STATUS_USAGE, "-6 does not go with the IPv4 address %s", to->text);
	if (from->family && from->family != to->address.family)
		return fail(err, STATUS_USAGE, "--source and --to must be of the same family");
	query->ipv6 = to->address.family == AF_INET6;
	query->netns = path_query_netns(query) ?: session_netns(session, NULL, err);
	if (!query->netns || choose_zone(session, query->netns, to, query, err))
		return -1;
	query->flow.to = to->address;
	query->flow.oif = to->ifindex;
	query->flow.protocol = protocol_of(query);
	return check_route(session, to, query, err);
}

int destination_follow(struct session *session, const struct path_query *query, struct path *path,
		       struct error *err)
{
	path_free(path);
	*path = path_follow(query);
	steering_judge(path);
	return facts_check(&session->world, err);
}
