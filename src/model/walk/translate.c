// SPDX-License-Identifier: GPL-2.0-or-later
/* STAGE_LOOKUP: the packet is routed to where conntrack or IPVS is known to send it. */
#include "model/net/ip_layer.h"
#include "model/walk/stages.h"

const struct flow *translate_tracked(const struct stepper *s, const struct position *at)
{
	const struct flow *flow = &at->flow, *translated;

	if (!s->query->heeds_rules || !flow->to.family || address_is_any(&flow->from) ||
	    !flow->protocol || !flow->source_port || !flow->port)
		return NULL;
	/* Connections outlast the rules, but nothing translates their packets then. */
	facts_of_netns(at->netns, TOPIC_NETFILTER);
	if (!at->netns->routing.has_netfilter)
		return NULL;
	translated = facts_connection(at->netns, flow);
	return translated->to.family ? translated : NULL;
}

static bool is_for_here(const struct position *at)
{
	if (at->dev)
		return ip_route_from(at->dev, &at->flow)->local;
	return facts_route(at->netns, &at->flow)->at->local;
}

/* ip_vs_nat_xmit() routes a packet as this namespace's own, whether or not that forwards. */
static void send_to_server(struct stepper *s, const struct position *at, const struct service *row)
{
	struct position next = *at;

	NOTE(s->notes, NOTE_BALANCED, .netns = at->netns, .address = row->server,
	     .number = row->server_port);
	next.flow.to = row->server;
	next.flow.port = row->server_port;
	if (at->dev && !is_for_here(&next)) {
		next.reach = (struct reach){ REACH_ROUTING, .via = at->dev };
		next.packet.may_have_socket = false;
		next.dev = NULL;
	}
	if (!next.dev)
		next.flow = (struct flow){ row->server, .protocol = row->protocol, .has_mark = true,
					   .port = row->server_port };
	route_step(s, &next);
}

/* ip_vs_service_find(), for a service that the flow does not name exactly */
static bool may_take(const struct service *service, const struct flow *flow)
{
	if (service->mark)
		return service->address.family == flow->to.family &&
		       (!flow->has_mark || flow->mark == service->mark);
	return address_equal(&service->address, &flow->to) &&
	       (!flow->protocol || flow->protocol == service->protocol) &&
	       (!flow->port || !service->port || flow->port == service->port);
}

/* IPVS sees what is sent from here, and what is delivered here.  Returns whether it took it. */
static bool balance(struct stepper *s, const struct position *at)
{
	const struct flow *flow = &at->flow;
	const struct services *rows;

	if (!s->query->heeds_rules || s->about_stack || !flow->to.family ||
	    (at->dev && !is_for_here(at)))
		return false;
	rows = facts_services(at->netns, flow);
	if (flow->port && rows->len && rows->at->server.family) {
		vec_for_each(row, rows)
			send_to_server(s, at, row);
		return true;
	}
	/* A service for a mark, or for every port, can be found only in the list of them all. */
	if (!rows->len && is_for_here(at))
		rows = facts_services(at->netns, &(struct flow){ 0 });
	vec_for_each(row, rows) {
		if (may_take(row, flow)) {
			step_may_steer(s, at, NULL, (struct steering){ .by = STEER_IPVS });
			break;
		}
	}
	return false;
}

/* br_nf_pre_routing_finish() switches a frame whose new destination is on the same bridge. */
static bool stays_in_bridge(struct stepper *s, const struct position *at)
{
	const bool ipv6 = at->flow.to.family == AF_INET6;
	const struct route_answer *hop;
	struct position next = *at;

	if (!at->dev || !at->in_port || at->in_port->netns != at->netns ||
	    at->in_port->link.master != at->dev->ifindex ||
	    !ip_forwards(at->dev, at->flow.to.family))
		return false;
	hop = ip_route_from(at->dev, &at->flow);
	if (hop->local || hop->ifindex != at->dev->ifindex ||
	    !(at->netns->routing.all.filters_bridged[ipv6] ||
	      at->dev->link.ip.filters_bridged[ipv6]))
		return false;
	next.frame =
		step_address_frame(at->dev, hop->gateway.family ? &hop->gateway : &at->flow.to);
	step_to(s, &next, STAGE_SWITCH, at->dev);
	return true;
}

void translate_step(struct stepper *s, const struct position *from)
{
	const struct flow *tracked = translate_tracked(s, from), *flow = &from->flow;
	const size_t first = s->next.len;
	struct position at = *from;

	if (tracked && (!address_equal(&tracked->to, &flow->to) || tracked->port != flow->port)) {
		NOTE(s->notes, NOTE_TRANSLATED, .netns = at.netns, .address = tracked->to,
		     .number = tracked->port);
		at.flow.to = tracked->to;
		at.flow.port = tracked->port;
	}
	if ((address_equal(&at.flow.to, &flow->to) || !stays_in_bridge(s, &at)) && !balance(s, &at))
		route_step(s, &at);

	for (size_t i = first; tracked && !(from->doubts & DOUBT_SOURCE) && i < s->next.len; i++)
		if (address_equal(&s->next.at[i].flow.to, &tracked->to))
			s->next.at[i].doubts &= ~DOUBT_SOURCE;
	/* The source changes only once the route is chosen. */
	if (!tracked || (address_equal(&tracked->from, &flow->from) &&
			 tracked->source_port == flow->source_port))
		return;
	NOTE(s->notes, NOTE_SOURCE_TRANSLATED, .netns = at.netns, .address = tracked->from,
	     .number = tracked->source_port);
	for (struct position *next = s->next.at + first; next < s->next.at + s->next.len; next++) {
		if (address_equal(&next->flow.to, &tracked->to)) {
			next->flow.from = tracked->from;
			next->flow.source_port = tracked->source_port;
		}
	}
}
