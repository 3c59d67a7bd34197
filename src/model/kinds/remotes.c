// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/kinds/remotes.h"

#include "model/net/facts.h"

struct remote remotes_own(const struct device *tunnel)
{
	return (struct remote){ tunnel->link.tunnel.remote,
				.checksum = tunnel->link.tunnel.checksum };
}

/* A tunnel under FOU or GUE is routed by its own protocol, before UDP wraps it. */
struct flow remotes_flow(const struct device *tunnel, const struct remote *remote)
{
	const struct tunnel *own = &tunnel->link.tunnel;
	struct flow flow = { remote->address, .oif = remote->ifindex ?: tunnel->link.lower };

	if (own->local.family == remote->address.family && !address_is_any(&own->local))
		flow.from = own->local;
	if (tunnel->kind->ops->over_udp) {
		flow.protocol = IPPROTO_UDP;
		flow.port = remote->port ?: own->port;
	} else {
		flow.has_mark = true;
		flow.mark = own->mark;
	}
	return flow;
}

void remotes_route(struct stepper *s, const struct position *outer, const struct flow *flow)
{
	struct position next = *outer;

	next.flow = *flow;
	next.is_wrapped = true;
	next.tunnel = outer->dev;
	next.nesting++;
	next.netns = link_netns(outer->dev);
	next.reach = (struct reach){ REACH_REMOTE, .address = flow->to };
	if (next.netns)
		step_to(s, &next, STAGE_ROUTE, NULL);
	else
		step_end(s, outer, END_NETNS_UNSEEN, outer->dev);
}

static struct position wrap(const struct position *at, const struct remote *remote)
{
	const struct kind_ops *ops = at->dev->kind->ops;
	const struct tunnel *tunnel = &at->dev->link.tunnel;
	struct position outer = *at;

	ops->wrap(at->dev, remote, &outer.packet);
	/* skb_tunnel_check_pmtu() turns back only what was bridged, and may not be fragmented. */
	outer.packet.may_fragment =
		ops->over_udp && !outer.packet.ipv6 && !tunnel->sets_df &&
		(at->packet.may_fragment || !(at->in_port || tunnel->inherits_df));
	outer.lacks_ttl = at->encap.lacks_ttl && at->dev->kind->has_no_default_ttl &&
			  at->dev->link.tunnel.metadata;
	outer.frame = (struct frame){ 0 };
	outer.encap = (struct route_encap){ 0 };
	return outer;
}

static void send_to(struct stepper *s, const struct position *at, const struct remote *remote)
{
	const struct position outer = wrap(at, remote);
	struct flow flow = remotes_flow(at->dev, remote);

	if (outer.lacks_ttl)
		STEP_NOTE(s, NOTE_LACKS_TTL, .dev = at->dev);
	if (!flow.has_mark) {
		flow.has_mark = at->flow.has_mark;
		flow.mark = at->flow.mark;
	}
	remotes_route(s, &outer, &flow);
}

static bool is_same(const struct remote *a, const struct remote *b)
{
	return address_equal(&a->address, &b->address) && a->ifindex == b->ifindex &&
	       a->checksum == b->checksum;
}

static size_t send_to_entries(struct stepper *s, const struct position *at,
			      const struct hw_address *mac)
{
	size_t count = 0;

	vec_for_each(remote, &at->dev->remotes) {
		if (mac ? hw_address_equal(&remote->mac, mac) : hw_address_is_any(&remote->mac)) {
			send_to(s, at, remote);
			count++;
		}
	}
	return count;
}

/* vxlan_xmit() */
static void send_by_table(struct stepper *s, const struct position *at)
{
	if (at->frame.addressing == FRAME_ADDRESSED && send_to_entries(s, at, &at->frame.mac))
		return;
	if (!send_to_entries(s, at, NULL))
		step_end(s, at, END_NO_REMOTE_FOR_FRAME, at->dev);
}

/* Remotes that are reached alike fare alike, so one of each sort stands for them all. */
static bool send_to_any(struct stepper *s, const struct position *at)
{
	const struct underlay *previous = NULL;

	vec_for_each(underlay, &at->dev->underlays) {
		if (!previous || !is_same(&previous->remote, &underlay->remote))
			send_to(s, at, &underlay->remote);
		previous = underlay;
	}
	if (previous && (at->dev->link.tunnel.metadata || at->dev->kind->remote_is_gateway) &&
	    address_is_any(&at->dev->link.tunnel.remote))
		STEP_NOTE(s, NOTE_UNDERLAY_BY_ROUTES, .dev = at->dev);
	return previous;
}

static void send_without_remote(struct stepper *s, const struct position *at)
{
	const struct remote none = remotes_own(at->dev);
	struct position outer = wrap(at, &none);
	struct device *dev = at->dev;

	if (dev->link.tunnel.metadata) {
		step_end(s, &outer, END_METADATA, dev);
	} else if (s->steered && netns_lacks_tables(dev->netns)) {
		step_end(s, &outer, END_UNRECORDED, dev);
	} else if (s->steered && dev->link.details.remotes_read) {
		step_end(s, &outer, END_NO_REMOTE_FOR_FRAME, dev);
	} else if (dev->link.lower) {
		if (dev->lowers.len)
			STEP_NOTE(s, NOTE_UNDERLAY_BOUND, .dev = dev);
		outer.tunnel = dev;
		outer.nesting++;
		step_down(s, &outer);
	} else {
		step_end(s, &outer, link_netns(dev) ? END_NO_REMOTE : END_NETNS_UNSEEN, dev);
	}
}

/* The remote that the route has named for this one packet; its address is none otherwise. */
static struct remote named_by_route(const struct stepper *s, const struct position *at)
{
	const struct device *dev = at->dev;

	if (dev->link.tunnel.metadata)
		return (struct remote){ at->encap.remote, .checksum = at->encap.checksum };
	if (s->steered && dev->kind->remote_is_gateway &&
	    address_is_any(&dev->link.tunnel.remote) && at->frame.next_hop.family == AF_INET)
		return (struct remote){ .address = at->frame.next_hop };
	return (struct remote){ 0 };
}

/* Whether tables that are fetched already, or the link itself, name the remotes for this frame. */
static bool send_directly(struct stepper *s, const struct position *at)
{
	const struct device *dev = at->dev;
	const struct remote own = remotes_own(dev);
	const enum addressing addressing = at->frame.addressing;

	if (dev->link.tunnel.metadata && !at->encap.present) {
		if (!s->steered)
			return false;
		send_without_remote(s, at);
	} else if (dev->remotes.len) {
		if (addressing != FRAME_ADDRESSED && addressing != FRAME_FOR_GROUP)
			return false;
		send_by_table(s, at);
	} else {
		if (!s->steered || dev->link.tunnel.metadata || address_is_any(&own.address))
			return false;
		send_to(s, at, &own);
	}
	return true;
}

void remotes_send(struct stepper *s, const struct position *at)
{
	const struct device *dev = at->dev;
	const struct remote named = named_by_route(s, at), own = remotes_own(dev);

	if (named.address.family) {
		send_to(s, at, &named);
		return;
	}
	if (at->frame.is_guess && dev->link.tunnel.metadata) {
		send_without_remote(s, at);
		return;
	}
	if (send_directly(s, at) || !step_has(s, at, facts_of_device(dev, TOPIC_UNDERLAYS)) ||
	    send_to_any(s, at))
		return;
	if (address_is_any(&own.address) || dev->link.tunnel.metadata)
		send_without_remote(s, at);
	else
		send_to(s, at, &own);
}
