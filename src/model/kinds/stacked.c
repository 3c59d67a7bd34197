// SPDX-License-Identifier: GPL-2.0-or-later
/* The kinds that stand on one lower device: vlan, macvlan and ipvlan, and their taps. */
#include "model/kinds/family.h"

#define STACKED_OPS                                                                    \
	.has_lower = true, .way_down = stacked_way_down, .gro_site = stacked_gro_site, \
	.receives_unseen = true

/* NULL if we cannot see it. */
static struct device *stacked_lower(const struct device *dev)
{
	return dev->lowers.len ? dev->lowers.at[0] : NULL;
}

enum way_down stacked_way_down(const struct device *dev)
{
	return stacked_lower(dev) ? WAY_KNOWN : WAY_LOWER_UNSEEN;
}

static enum gro_site stacked_gro_site(UNUSED const struct device *dev)
{
	return GRO_SITE_LOWER;
}

/* vlan_dev_fix_features().  A vlan segments the software types for itself. */
static void vlan_settle(struct settling *s)
{
	struct device *lower = stacked_lower(s->dev);
	known_set below;

	if (!lower)
		return;
	below = xmit_mask_keeps(lower, MASK_TAGGED, ~F_SOFTWARE_TYPES) | F(RX_CSUM);
	below &= device_active(lower);
	if (below & F_IP_CSUMS)
		below |= F(CSUM);
	settle_drop(s, ~(below | F_SOFTWARE_TYPES | F(GSO) | F(GRO)),
		    (struct cause){ REASON_LOWER, .device = lower });
}

/* vlan_dev_work() */
static bool follows_late(const struct device *dev)
{
	return device_has_quirk(dev, QUIRK_VLANS_FOLLOW_LATE);
}

/* vlan_dev_init() */
static known_set mask_from_below(UNUSED const struct device *dev, UNUSED enum hidden_mask mask)
{
	return MASK_EVERYTHING;
}

static uint16_t tag_of(const struct device *dev)
{
	return dev->link.vlan_id | (dev->link.service_tag ? TAG_SERVICE : 0);
}

static void vlan_send(struct stepper *s, const struct position *at)
{
	struct position next = *at;

	packet_push_tag(&next.packet, tag_of(at->dev));
	step_down(s, &next);
}

static const struct kind_ops vlan = {
	STACKED_OPS,
	.settle = vlan_settle,
	.follows_late = follows_late,
	.mask_from_below = mask_from_below,
	.send = vlan_send,
	.tag_of = tag_of,
};

/* A macvlan keeps these for good, and has the others whenever its lower device does. */
#define KEPT (F_FROM_ANY_PORT | F(CSUM) | F_TUNNEL_TYPES)
#define MIRRORED                                                                   \
	(F(SG_LIST) | F(HIGHDMA) | F(GSO) | F(GRO) | F(RX_CSUM) | F(VLAN_FILTER) | \
	 F(VLAN_STAG_FILTER))

/* macvlan_fix_features() and ipvlan_fix_features().  An ipvlan has no say even in LRO. */
static void macvlan_settle(struct settling *s)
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
	struct position next;
	bool partial;

	if (!lower || !dev->link.reaches_siblings ||
	    (addressing != FRAME_ADDRESSED && addressing != FRAME_UNRESOLVED))
		return false;
	next = step_cross(at, lower->netns);
	partial = facts_uppers(lower, by_mac && sure ? &at->frame.mac : NULL)->partial;
	if (step_up(s, &next, lower, dev) && sure)
		return true;
	if (partial)
		NOTE(s->notes, NOTE_SIBLINGS_UNSEEN, .dev = dev);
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
		next.frame = (struct link_frame){ 0 };
		step_down(s, &next);
	}
}

/* ipvlan_addr_lookup() */
static bool ipvlan_claims(const struct device *dev, const struct position *at)
{
	const struct address *address =
		at->frame.addressing == FRAME_UNRESOLVED ? &at->frame.next_hop : &at->flow.to;

	facts_of_addresses(dev->netns, address->family);
	return netns_has_address(dev->netns, address, dev->ifindex);
}

/* tap_handle_frame() */
static void tap_receive(struct stepper *s, const struct position *at)
{
	if (packet_is_whole(&at->packet))
		NOTE(s->notes, NOTE_READER_MAY_SPLIT, .dev = at->dev);
	step_end(s, at, END_OWNER, at->dev);
}

#define MACVLAN_OPS \
	STACKED_OPS, .settle = macvlan_settle, .send = macvlan_send, .claims = macvlan_claims
#define IPVLAN_OPS \
	STACKED_OPS, .settle = macvlan_settle, .send = ipvlan_send, .claims = ipvlan_claims

static const struct kind_ops macvlan = { MACVLAN_OPS }, ipvlan = { IPVLAN_OPS };
static const struct kind_ops macvtap = { MACVLAN_OPS, .receive = tap_receive };
static const struct kind_ops ipvtap = { IPVLAN_OPS, .receive = tap_receive };

const struct kind stacked_kinds[] = {
	{ "vlan", &vlan, .mask = { MASK_EVERYTHING, F(CSUM) | F_SOFTWARE_TYPES | F_TUNNEL_TYPES },
	  .refuses_stacked_tags = true },
	{ "macvlan", &macvlan, UNMASKED, .delegated = ~F(LRO) },
	{ "macvtap", &macvtap, UNMASKED, .delegated = ~F(LRO) },
	{ "ipvlan", &ipvlan, UNMASKED, .delegated = MASK_EVERYTHING, .refuses_stacked_tags = true },
	{ "ipvtap", &ipvtap, UNMASKED, .delegated = MASK_EVERYTHING, .refuses_stacked_tags = true },
	{ 0 },
};
