// SPDX-License-Identifier: GPL-2.0-or-later
/* STAGE_RECEIVE: __netif_receive_skb_core() gives a frame to a vlan, a master, a macvlan or IP. */
#include "model/net/ip_layer.h"
#include "model/walk/stages.h"

/* Whether the IP layer would deliver the packet, or send it on by another device. */
static bool is_of_use(const struct position *at)
{
	const struct route_answer *hop;

	if (!at->flow.to.family)
		return false;
	hop = ip_route_from(at->dev, &at->flow);
	return hop->local || (hop->result != ROUTE_NONE && hop->ifindex != at->dev->ifindex &&
			      ip_forwards(at->dev, at->flow.to.family));
}

static bool is_own(const struct position *at)
{
	const struct link_frame *frame = &at->frame;

	if (packet_is_tagged(&at->packet))
		return false;
	/* A macsec device above may have any address, and what it decrypts we do not follow. */
	if (frame->is_encrypted)
		return true;
	switch (frame->addressing) {
	case FRAME_UNRESOLVED:
		return ip_answers_for(at->dev, &frame->next_hop);
	case FRAME_ADDRESSED:
		return at->dev->link.takes_all ||
		       hw_address_equal(&frame->mac, &at->dev->link.address);
	case FRAME_FOR_ANYONE:
		return !frame->is_copy || is_of_use(at);
	default:
		return true;
	}
}

/*
 * An ipvlan shares its lower device's address, and finding one takes a look into every namespace.
 * So we look only if the lower device's own IP layer has no use for the packet.
 */
static bool may_be_for_ipvlan(const struct position *at)
{
	return at->sender && at->frame.addressing == FRAME_ADDRESSED && !at->frame.is_encrypted &&
	       !at->dev->kind->ops->claims && !is_of_use(at);
}

/* Whether @upper stands on @lower, and takes frames from it by their address. */
static bool shares_link(const struct device *upper, const struct device *lower)
{
	return upper && upper->kind->ops->claims && link_is_up(&upper->link) &&
	       link_netns(upper) == lower->netns && upper->link.lower == lower->ifindex;
}

/*
 * Of a frame from outside we may know only the packet's destination.  If a macvlan or an ipvlan
 * has that address, its sender has asked for it and not for a router.  Returns whether that is so,
 * or may be.
 */
static bool pass_to_owner(struct stepper *s, const struct position *at)
{
	const struct address *to = &at->flow.to;
	struct device *dev = at->dev;
	const struct route_answer *hop;
	struct position next = *at;
	bool is_open, is_on_link;

	if (at->sender || at->frame.addressing != FRAME_FOR_ANYONE || !to->family ||
	    packet_is_tagged(&at->packet) || !packet_link_header(dev))
		return false;
	hop = facts_route(dev->netns, &(struct flow){ .to = *to })->at;
	if (is_of_use(at) &&
	    (hop->local || !shares_link(facts_device(dev->netns, hop->ifindex), dev)))
		return false;
	is_on_link = hop->ifindex == dev->ifindex && !hop->gateway.family;
	is_open = facts_uppers(dev, NULL)->partial;
	for (size_t i = 0; i < dev->uppers.len; i++) {
		struct device *upper = dev->uppers.at[i];

		if (!shares_link(upper, dev))
			continue;
		/* Only its guest knows the addresses behind a macvtap. */
		if (upper->kind->ops->receive || !netns_has_tables(upper->netns)) {
			is_open = true;
		} else if (ip_answers_for(upper, to)) {
			next.frame =
				(struct link_frame){ FRAME_ADDRESSED, .mac = upper->link.address };
			step_to(s, &next, STAGE_INGRESS, upper);
			return true;
		}
	}
	if (is_open && is_on_link)
		step_end(s, at, END_UP_TO_UPPER, dev);
	return is_open && is_on_link;
}

static void pass_up(struct stepper *s, const struct position *at)
{
	const bool own = is_own(at), addressed = at->frame.addressing == FRAME_ADDRESSED;
	struct position next = *at;

	if (pass_to_owner(s, at))
		return;
	if (!own || may_be_for_ipvlan(at)) {
		const bool partial =
			facts_uppers(at->dev, addressed && !own ? &at->frame.mac : NULL)->partial;

		if (step_up(s, at, at->dev, NULL))
			return;
		if (!own && partial) {
			step_end(s, at, END_NETNS_UNSEEN, at->dev);
			return;
		}
	}
	next.answered = true;
	if (own && (at->frame.addressing == FRAME_FOR_GROUP || at->frame.is_encrypted))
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

void receive_step(struct stepper *s, const struct position *from)
{
	struct position at = *from;
	struct device *dev = at.dev, *vlan, *master;

	netfilter_ask_ingress(s, &at);
	/* skb_vlan_untag(), and then vlan_do_receive(), which comes before any master */
	if (at.packet.frame_tags && !at.packet.outer_tag) {
		at.packet.frame_tags--;
		at.packet.outer_tag = true;
	}
	vlan = at.packet.outer_tag ? step_find_vlan(dev, at.packet.tags[0]) : NULL;
	if (vlan) {
		packet_pop_tag(&at.packet);
		step_to(s, &at, STAGE_INGRESS, vlan);
		return;
	}
	master = facts_device(dev->netns, dev->link.master);
	if (dev->link.master && !master)
		step_end(s, &at, END_NO_DEVICE, dev);
	else if (master && master->kind->ops->take_in)
		master->kind->ops->take_in(s, &at, master);
	else
		(dev->kind->ops->receive ?: pass_up)(s, &at);
}
