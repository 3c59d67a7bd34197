// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/suspects.h"

#include "kernel/collect.h"
#include "model/advice/suspects.h"
#include "model/net/facts.h"
#include "session/survey.h"

/* As for any change: what a device's features depend on, and what depends on them. */
#define NEEDED (TOPIC_TREE | TOPIC_MASTERS | TOPIC_VLANS | TOPIC_RECEIVING)

static int complete_and_sort(struct session *session, struct devices *devices, struct error *err)
{
	if (session_fetch(session, devices, NEEDED | TOPIC_DEFAULT_ROUTES, err))
		return -1;
	suspects_add_stacks(devices, true);
	suspects_sort_from_wire(devices);
	return 0;
}

int suspects_of_selector(struct session *session, const char *selector, struct devices *devices,
			 struct error *err)
{
	if (session_select(session, selector, 0, devices, err))
		return -1;
	return complete_and_sort(session, devices, err);
}

int suspects_anywhere(struct session *session, struct devices *devices, struct error *err)
{
	if (survey_namespaces(session, err))
		return -1;
	session_warn_left_out(session);
	vec_for_each(dev, &session->world.devices)
		if (!(*dev)->netns->unrelated && link_is_live(&(*dev)->link) &&
		    (*dev)->ifindex != LOOPBACK_IFINDEX)
			vec_push(devices, *dev);
	return complete_and_sort(session, devices, err);
}

/* Answers may come in by the device that has the sender's address, whichever way it sends. */
static int add_source(struct session *session, const struct path_query *query,
		      struct devices *devices, struct error *err)
{
	const struct routing *routing = &query->netns->routing;
	const struct route_answers *hops;
	struct address source;

	hops = facts_route(query->netns, &query->flow);
	facts_of_addresses(query->netns, query->flow.to.family);
	source = netns_pick_source(query->netns, hops->at, &query->flow.to);
	vec_for_each(own, &routing->addresses) {
		struct device *dev = NULL;

		if (own->ifindex == LOOPBACK_IFINDEX || !address_equal(&own->address, &source))
			continue;
		if (collect_ifindex(&session->host, query->netns, own->ifindex, &dev, err))
			return -1;
		if (dev)
			vec_push(devices, dev);
	}
	return 0;
}

static int add_way(struct session *session, struct destination *to, gso_set types,
		   struct devices *devices, bool *is_open, struct error *err)
{
	/* The shortest packet is the likeliest to get all the way. */
	struct path_query query = { .types = types, .size = 1, .segs = 1, .heeds_rules = true };
	AUTO_DEVICES(hops);
	AUTO_PATH(path);

	if (destination_set(session, to, &query, err) ||
	    destination_follow(session, &query, &path, err))
		return -1;
	vec_for_each(hop, &path.way.hops)
		vec_push(&hops, hop->check.dev);
	if (session_fetch(session, &hops, TOPIC_PEER, err))
		return -1;
	vec_for_each(hop, &path.way.hops)
		if (hop->check.dev->peer)
			vec_push(&hops, hop->check.dev->peer);
	if (session_fetch(session, &hops,
			  TOPIC_MASTERS | (suspects_way_is_open(&path)
						   ? TOPIC_ALL_DEVICES | TOPIC_DEFAULT_ROUTES
						   : 0),
			  err))
		return -1;
	suspects_add_way(&path, devices);
	*is_open |= suspects_way_is_open(&path);
	return add_source(session, &query, devices, err);
}

/* Routing rules may send the two protocols different ways. */
int suspects_towards(struct session *session, struct destination *to, struct devices *devices,
		     struct error *err)
{
	const enum gso_type tcp = to->address.family == AF_INET6 ? GSO_TCPV6 : GSO_TCPV4;
	bool is_open = false;

	if (add_way(session, to, BIT(tcp), devices, &is_open, err) ||
	    add_way(session, to, BIT(GSO_UDP_L4), devices, &is_open, err) ||
	    session_fetch(session, devices, NEEDED, err))
		return -1;
	suspects_add_stacks(devices, false);
	if (is_open)
		suspects_sort_from_wire(devices);
	return 0;
}
