// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/path/receive.h"

#include <sys/param.h>

#include "model/net/facts.h"
#include "model/path/routing.h"

#define ARP_IGNORE_OTHER_DEVICES 1
#define ARP_IGNORE_OTHER_SUBNETS 2
#define ARP_IGNORE_ALL 8

static enum reply reply_if(bool yes)
{
	return yes ? REPLY_YES : REPLY_NO;
}

static bool is_proxied(const struct device *dev, const struct address *address)
{
	vec_for_each(proxied, &dev->netns->routing.proxied)
		if ((!proxied->ifindex || proxied->ifindex == dev->ifindex) &&
		    address_equal(&proxied->address, address))
			return true;
	return false;
}

/* arp_ignore() and ndisc_recv_ns(), for an address that the namespace takes as its own */
static enum reply answers_for_own(const struct device *dev, const struct address *address)
{
	const struct routing *routing = &dev->netns->routing;
	const uint8_t ignore = MAX(routing->all.arp_ignore, dev->link.ip.arp_ignore);
	const bool ipv4 = address->family == AF_INET;

	if (ipv4 && ignore != ARP_IGNORE_OTHER_DEVICES && ignore != ARP_IGNORE_OTHER_SUBNETS)
		return reply_if(ignore != ARP_IGNORE_ALL);
	if (!facts_of_addresses(dev->netns, address->family))
		return REPLY_UNREAD;
	/* An IPv6 address that no device has is an anycast one. */
	return reply_if(routing_has_address(routing, address, dev->ifindex) ||
			(!ipv4 && !address_needs_zone(address) &&
			 !routing_has_address(routing, address, 0)));
}

/* arp_process() and ndisc_recv_ns() */
enum reply receive_answers_for(const struct device *dev, const struct address *address)
{
	const struct route_answers *hops = routing_peek(dev, &(struct flow){ .to = *address });
	const bool proxies = dev->link.ip.proxies_arp || dev->netns->routing.all.proxies_arp;

	if (!hops)
		return REPLY_UNREAD;
	if (hops->at->local || address_needs_zone(address))
		return answers_for_own(dev, address);
	if (!routing_forwards(dev, address->family))
		return REPLY_NO;
	if (address->family == AF_INET6)
		return reply_if((dev->link.ip.proxies_ndp || dev->netns->routing.all.proxies_ndp) &&
				is_proxied(dev, address));
	return reply_if((proxies || is_proxied(dev, address)) && hops->at->ifindex &&
			hops->at->ifindex != dev->ifindex);
}

size_t receive_offer(struct stepper *s, const struct position *at, const struct device *lower,
		     const struct device *except, bool siblings_only)
{
	size_t count = 0;

	vec_for_each(each, &lower->uppers) {
		struct device *upper = *each;

		if (upper == except || !upper->kind->ops->claims || !link_is_up(&upper->link) ||
		    (siblings_only && !upper->link.reaches_siblings) ||
		    !upper->kind->ops->claims(upper, at))
			continue;
		step_to(s, at, STAGE_RECEIVE, upper);
		count++;
	}
	return count;
}

struct device *receive_find_vlan(const struct device *lower, uint16_t tag)
{
	vec_for_each(upper, &lower->uppers)
		if ((*upper)->kind->ops->tag_of && (*upper)->kind->ops->tag_of(*upper) == tag)
			return *upper;
	return NULL;
}

/* vlan_do_receive() comes before any master. */
static bool take_tag(struct stepper *s, const struct position *at)
{
	struct device *vlan = receive_find_vlan(at->dev, at->packet.tags[0]);
	struct position next = *at;

	packet_pop_tag(&next.packet);
	if (vlan)
		step_to(s, &next, STAGE_RECEIVE, vlan);
	return vlan;
}

/* Whether the IP layer would deliver the packet, or send it on by another device. */
static enum reply is_of_use(const struct position *at)
{
	const struct route_answers *hops;

	if (!at->flow.to.family)
		return REPLY_NO;
	hops = routing_peek(at->dev, &at->flow);
	if (!hops)
		return REPLY_UNREAD;
	return reply_if(hops->at->local ||
			(hops->at->result != ROUTE_NONE && hops->at->ifindex != at->dev->ifindex &&
			 routing_forwards(at->dev, at->flow.to.family)));
}

static enum reply is_own(const struct position *at)
{
	const struct frame *frame = &at->frame;

	if (packet_is_tagged(&at->packet))
		return REPLY_NO;
	/* A macsec device above may have any address, and what it decrypts we do not follow. */
	if (frame->is_sealed)
		return REPLY_YES;
	switch (frame->addressing) {
	case FRAME_UNRESOLVED:
		return receive_answers_for(at->dev, &frame->next_hop);
	case FRAME_ADDRESSED:
		return reply_if(at->dev->link.takes_all ||
				hw_address_equal(&frame->mac, &at->dev->link.address));
	case FRAME_FOR_ANYONE:
		return frame->is_copy ? is_of_use(at) : REPLY_YES;
	default:
		return REPLY_YES;
	}
}

/*
 * An ipvlan shares its lower device's address, and finding one takes a look into every namespace.
 * So we look only if the lower device's own IP layer has no use for the packet.
 */
static bool may_be_for_ipvlan(const struct position *at)
{
	return at->was_sent && at->frame.addressing == FRAME_ADDRESSED && !at->frame.is_sealed &&
	       !at->dev->kind->ops->claims && is_of_use(at) == REPLY_NO;
}

static void pass_up(struct stepper *s, const struct position *at)
{
	const enum reply reply = is_own(at);
	const bool own = reply == REPLY_YES, addressed = at->frame.addressing == FRAME_ADDRESSED;
	struct position next = *at;

	if (!step_has(s, at, reply != REPLY_UNREAD))
		return;
	if (!own || may_be_for_ipvlan(at)) {
		const struct fact *uppers =
			facts_uppers(at->dev, addressed && !own ? &at->frame.mac : NULL);

		if (!step_has(s, at, uppers) || receive_offer(s, at, at->dev, NULL, false))
			return;
		if (!own && uppers->partial) {
			step_end(s, at, END_NETNS_UNSEEN, at->dev);
			return;
		}
	}
	next.answered = true;
	if (own && (at->frame.addressing == FRAME_FOR_GROUP || at->frame.is_sealed))
		step_end(s, &next, END_LOCAL, at->dev);
	else if (own)
		step_to(s, &next, STAGE_ROUTE, at->dev);
	else if (packet_is_tagged(&at->packet))
		step_end(s, at, END_NO_VLAN, at->dev);
	else if (at->frame.addressing == FRAME_UNRESOLVED)
		step_end(s, at, END_NO_ANSWER, at->dev);
	else
		step_end(s, at, END_OTHER_HOST, at->dev);
}

static bool note_hooks(struct stepper *s, const struct device *dev)
{
	const bool tc = routing_has_tc_hook(&dev->netns->routing, dev->ifindex, true);
	const bool programs = dev->link.generic_xdp || dev->link.native_xdp ||
			      (facts_of_device(dev, TOPIC_PROGRAMS) &&
			       dev->link.details.programs == PROGRAMS_SOME);

	if (tc)
		STEP_NOTE(s, NOTE_TC_INGRESS, .dev = dev);
	if (programs)
		STEP_NOTE(s, NOTE_PROGRAMS, .dev = dev);
	return tc || programs;
}

void receive_step(struct stepper *s, const struct position *from)
{
	struct position at = *from;
	struct device *dev = at.dev, *master;

	if (!step_has(s, &at, facts_of_device(dev, TOPIC_DEVICE)))
		return;
	if (s->steered && !link_is_up(&dev->link)) {
		step_end(s, &at, END_DOWN, dev);
		return;
	}
	if (s->steered && netns_lacks_tables(dev->netns)) {
		step_end(s, &at, END_UNRECORDED, dev);
		return;
	}
	if (dev->link.filters_sources) {
		step_end(s, &at, END_UP_TO_SOURCE, dev);
		return;
	}
	at.crossed = at.packet.forwarded = true;
	at.packet.routed = false;
	at.tunnel = NULL;
	at.nesting = 0;
	at.was_hooked |= note_hooks(s, dev);
	/* skb_vlan_untag() */
	if (at.packet.frame_tags && !at.packet.outer_tag) {
		at.packet.frame_tags--;
		at.packet.outer_tag = true;
	}
	if (at.packet.outer_tag && (!step_has(s, &at, facts_uppers(dev, NULL)) || take_tag(s, &at)))
		return;
	master = facts_device(dev->netns, dev->link.master);
	if (dev->link.master && !step_has(s, &at, master))
		return;
	if (master && master->kind->ops->take_in && master->kind->ops->take_in(s, &at, master))
		return;
	if (dev->kind->ops->receive)
		dev->kind->ops->receive(s, &at);
	else
		pass_up(s, &at);
}
