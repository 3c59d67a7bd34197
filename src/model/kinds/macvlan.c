// SPDX-License-Identifier: GPL-2.0-or-later
/* macvlan and ipvlan, and their taps. */
#include "model/kinds/stacked.h"
#include "model/net/facts.h"
#include "model/path/receive.h"

/* What it keeps for good, and what it has whenever its lower device does. */
#define KEPT (F_FROM_ANY_PORT | F(CSUM) | F_TUNNEL_TYPES)
#define MIRRORED                                                                   \
	(F(SG_LIST) | F(HIGHDMA) | F(GSO) | F(GRO) | F(RX_CSUM) | F(VLAN_FILTER) | \
	 F(VLAN_STAG_FILTER))

/* macvlan_fix_features() and ipvlan_fix_features().  An ipvlan has no say even in LRO. */
static void settle(struct settling *s)
{
	struct device *lower = stacked_lower(s->dev);
	const bool ipvlan = s->dev->kind->delegated & F(LRO);
	const known_set requested = s->features;
	/* Without sight of the lower device, what it gave us is the best account of it. */
	const known_set below = device_active(lower ? lower : s->dev);
	known_set features = (requested & KEPT) | (below & MIRRORED);

	features |= ipvlan ? F(VLAN_CHALLENGED) : below & requested & F(LRO);
	settle_to(s, features, (struct cause){ REASON_LOWER, .device = lower });
}

/* Whether the packet has been handed to a sibling, so that it needs no wire. */
static bool send_to_sibling(struct stepper *s, const struct position *at, bool by_mac)
{
	const struct device *dev = at->dev, *lower = stacked_lower(dev);
	const enum addressing addressing = at->frame.addressing;
	const bool sure = !by_mac || addressing == FRAME_ADDRESSED;
	const struct fact *uppers;
	struct position next;

	if (!lower || !dev->link.reaches_siblings ||
	    (addressing != FRAME_ADDRESSED && addressing != FRAME_UNRESOLVED))
		return false;
	next = step_cross(at, lower->netns);
	uppers = facts_uppers(lower, by_mac && sure ? &at->frame.mac : NULL);
	if (!step_has(s, at, uppers) || (receive_offer(s, &next, lower, dev, true) && sure))
		return true;
	if (uppers->partial)
		STEP_NOTE(s, NOTE_SIBLINGS_UNSEEN, .dev = dev);
	return false;
}

/* macvlan_queue_xmit() */
static void macvlan_send(struct stepper *s, const struct position *at)
{
	if (!send_to_sibling(s, at, true))
		step_down(s, at);
}

/* macvlan_handle_frame() */
static bool macvlan_claims(const struct device *dev, const struct position *at)
{
	return dev->link.takes_all || at->frame.addressing != FRAME_ADDRESSED ||
	       hw_address_equal(&at->frame.mac, &dev->link.address);
}

/* ipvlan_queue_xmit() */
static void ipvlan_send(struct stepper *s, const struct position *at)
{
	const struct device *lower = stacked_lower(at->dev);
	struct position next = *at;

	if (send_to_sibling(s, at, false))
		return;
	if (!at->dev->link.routes_itself) {
		step_down(s, at);
	} else if (at->flow.to.family && lower) {
		next.netns = lower->netns;
		next.flow.oif = lower->ifindex;
		next.flow.iif = 0;
		/* A lookup of ours would be refused for a source from another namespace. */
		next.flow.from = (struct address){ 0 };
		next.reach.how = REACH_LOWER;
		step_to(s, &next, STAGE_ROUTE, NULL);
	} else {
		next.frame = (struct frame){ 0 };
		step_down(s, &next);
	}
}

/* ipvlan_addr_lookup() */
static bool ipvlan_claims(const struct device *dev, const struct position *at)
{
	const struct address *address =
		at->frame.addressing == FRAME_UNRESOLVED ? &at->frame.next_hop : &at->flow.to;

	return facts_of_addresses(dev->netns, address->family) &&
	       routing_has_address(&dev->netns->routing, address, dev->ifindex);
}

/* tap_handle_frame() */
static void tap_receive(struct stepper *s, const struct position *at)
{
	if (packet_is_gso(&at->packet) && !at->in_pieces)
		STEP_NOTE(s, NOTE_READER_MAY_SPLIT, .dev = at->dev);
	step_end(s, at, END_OWNER, at->dev);
}

#define MACVLAN_OPS STACKED_OPS, .settle = settle, .send = macvlan_send, .claims = macvlan_claims
#define IPVLAN_OPS STACKED_OPS, .settle = settle, .send = ipvlan_send, .claims = ipvlan_claims

static const struct kind_ops macvlan = { MACVLAN_OPS }, ipvlan = { IPVLAN_OPS };
static const struct kind_ops macvtap = { MACVLAN_OPS, .receive = tap_receive };
static const struct kind_ops ipvtap = { IPVLAN_OPS, .receive = tap_receive };

const struct kind macvlan_kinds[] = {
	{ "macvlan", &macvlan, UNMASKED, .delegated = ~F(LRO) },
	{ "macvtap", &macvtap, UNMASKED, .delegated = ~F(LRO) },
	{ "ipvlan", &ipvlan, UNMASKED, .delegated = MASK_EVERYTHING, .refuses_stacked_tags = true },
	{ "ipvtap", &ipvtap, UNMASKED, .delegated = MASK_EVERYTHING, .refuses_stacked_tags = true },
	{ 0 },
};
