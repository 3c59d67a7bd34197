// SPDX-License-Identifier: GPL-2.0-or-later
/* veth and netkit: two devices, each of which receives what the other transmits. */
#include "model/kinds/family.h"
#include "model/net/ip_layer.h"

static enum gro_site veth_gro_site(const struct device *dev)
{
	if (device_has_quirk(dev, QUIRK_VETH_DOES_GRO) || dev->link.native_xdp)
		return GRO_SITE_HERE;
	return GRO_SITE_HERE_UNDER_XDP;
}

/*
 * Whether anything is set up to receive on @peer.  The host's end of a routed pod has no address,
 * but it answers for the pod's gateway, or has the route to the pod.
 */
static bool is_in_use(const struct device *peer, const struct position *at)
{
	const struct address *next_hop = &at->frame.next_hop, *source = &at->flow.from;

	if (peer->link.master || !at->flow.to.family)
		return peer->link.master;
	if (ip_is_addressed(peer, AF_INET) || ip_is_addressed(peer, AF_INET6))
		return true;
	if (next_hop->family && !address_is_group(next_hop) && ip_answers_for(peer, next_hop))
		return true;
	if (!address_is_any(source) && !address_needs_zone(source) &&
	    facts_route(peer->netns, &(struct flow){ .to = *source })->at->ifindex == peer->ifindex)
		return true;
	facts_of_device(peer, TOPIC_DEVICE);
	if (peer->filters.len)
		return true;
	facts_uppers(peer, NULL);
	return peer->uppers.len;
}

/* The peer, if the packet is to be followed there and can be.  Otherwise the branch has ended. */
static struct device *find_peer(struct stepper *s, const struct position *at)
{
	const enum follow follow = s->query->follow;
	struct device *dev = at->dev;
	const bool was_sought = dev->netns->world->live || dev->netns->world->has_connected_netns;

	if ((s->about_stack && !s->query->ingress) || (follow == FOLLOW_NOT && dev->link.foreign)) {
		step_end(s, at, END_CONTINUES, dev);
		return NULL;
	}
	facts_of_device(dev, TOPIC_PEER);
	if (dev->peer && netns_has_tables(dev->peer->netns) &&
	    (follow == FOLLOW_TO_END || is_in_use(dev->peer, at)))
		return dev->peer;
	if (!dev->peer && was_sought && at->flow.to.family)
		NOTE(s->notes, NOTE_ASK_FROM_HOST, .address = s->query->flow.to);
	if (follow == FOLLOW_TO_END)
		step_end(s, at, was_sought ? END_PEER_UNSEEN : END_UNRECORDED, dev);
	else
		step_end(s, at, END_CONTINUES, dev);
	return NULL;
}

/* A question about one way out goes no further than what the peer lets in. */
static void hand_over(struct stepper *s, const struct position *at, enum stage stage,
		      struct device *peer)
{
	if (s->about_stack)
		step_end(s, at, END_CONTINUES, at->dev);
	else
		step_to(s, at, stage, peer);
}

/* veth_xmit() */
static void veth_send(struct stepper *s, const struct position *at)
{
	struct device *peer = find_peer(s, at);
	struct position next;

	if (!peer)
		return;
	next = step_cross(at, peer->netns);
	if (!packet_is_whole(&at->packet) && !packet_segment_fits(&at->packet, peer))
		step_end(s, at, END_TOO_LONG, peer);
	else
		hand_over(s, &next, at->packet.in_pieces ? STAGE_GRO : STAGE_INGRESS, peer);
}

/* netkit_xmit().  The primary device holds the programs of both. */
static void netkit_send(struct stepper *s, const struct position *at)
{
	struct device *dev = at->dev, *peer = find_peer(s, at);
	const struct device *primary = dev->link.is_primary ? dev : peer;
	struct position next;
	bool has_program;

	if (!peer)
		return;
	has_program = step_meets_program(primary, dev == primary ? HOOK_PRIMARY : HOOK_PEER);
	if (has_program)
		step_may_steer(s, at, dev, (struct steering){ .by = STEER_PROGRAM });
	next = step_cross(at, peer->netns);
	if (has_program || !dev->link.drops_by_default)
		hand_over(s, &next, STAGE_INGRESS, peer);
	else if (primary->link.details.programs != PROGRAMS_UNREAD)
		step_end(s, at, END_BY_POLICY, dev);
	else
		step_end(s, at, END_UP_TO_PROGRAM, dev);
}

/* No rule of a veth's own takes away a feature that can be requested. */
static void witness(const struct device *dev, struct quirks *quirks)
{
	const struct feature_state *state = &dev->features;
	const int uso = device_catalog(dev)->bit[K_USO];

	if (featset_has(state->hw, uso) && featset_has(state->wanted, uso) &&
	    !featset_has(state->active, uso) && !(device_active(dev) & F_CSUMS))
		quirks_learn(quirks, QUIRK_USO_NEEDS_CHECKSUM, true, QUIRK_OBSERVED);
}

#define PAIR_OPS .has_peer = true, .receives_large = true, .witness = witness

static const struct kind_ops veth = { PAIR_OPS, .send = veth_send, .gro_site = veth_gro_site };
static const struct kind_ops netkit = { PAIR_OPS, .send = netkit_send };

const struct kind pair_kinds[] = {
	{ "veth", &veth, UNMASKED },
	{ "netkit", &netkit, UNMASKED },
	{ 0 },
};
