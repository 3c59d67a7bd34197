// SPDX-License-Identifier: GPL-2.0-or-later
/* veth and netkit: two devices, each of which receives what the other transmits. */
#include "model/net/facts.h"
#include "model/path/gro.h"
#include "model/path/receive.h"
#include "model/path/routing.h"

static enum gro_site veth_gro_site(const struct device *dev)
{
	if (device_has_quirk(dev, QUIRK_VETH_DOES_GRO) || dev->link.native_xdp)
		return GRO_SITE_HERE;
	return GRO_SITE_HERE_UNDER_XDP;
}

static bool routes_through(const struct device *dev, const struct address *to)
{
	const struct route_answers *hops = facts_route(dev->netns, &(struct flow){ .to = *to });

	return hops && hops->at->ifindex == dev->ifindex;
}

/*
 * Whether anything is set up to receive on @peer.  The host's end of a routed pod has no address,
 * but it answers for the pod's gateway, or has the route to the pod.  A fact that is lacking counts
 * as a no, until the walk is repeated.
 */
static bool is_in_use(const struct device *peer, const struct position *at)
{
	const struct address *next_hop = &at->frame.next_hop, *source = &at->flow.from;

	if (peer->link.master || !at->flow.to.family)
		return peer->link.master;
	if (routing_is_addressed(peer, AF_INET) || routing_is_addressed(peer, AF_INET6))
		return true;
	if (next_hop->family && !address_is_group(next_hop) &&
	    receive_answers_for(peer, next_hop) == REPLY_YES)
		return true;
	if (!address_is_any(source) && !address_needs_zone(source) && routes_through(peer, source))
		return true;
	return !facts_are_wanted(peer->netns->world) && facts_uppers(peer, NULL) &&
	       peer->uppers.len;
}

/* The peer, if the packet is to be followed there and can be.  Otherwise the branch has ended. */
static struct device *find_peer(struct stepper *s, const struct position *at)
{
	const enum follow follow = s->query->follow;
	struct device *dev = at->dev;
	const bool was_sought = dev->netns->world->live || dev->netns->world->has_connected_netns;

	if ((!s->steered && !s->query->ingress) || (follow == FOLLOW_NOT && dev->link.foreign)) {
		step_end(s, at, END_CONTINUES, dev);
		return NULL;
	}
	if (!step_has(s, at, facts_of_device(dev, TOPIC_PEER)))
		return NULL;
	if (dev->peer && !netns_lacks_tables(dev->peer->netns) &&
	    (follow == FOLLOW_TO_END || is_in_use(dev->peer, at)))
		return dev->peer;
	if (!dev->peer && was_sought && at->flow.to.family)
		STEP_NOTE(s, NOTE_ASK_FROM_HOST, .address = s->query->flow.to);
	if (follow == FOLLOW_TO_END)
		step_end(s, at, was_sought ? END_PEER_UNSEEN : END_UNRECORDED, dev);
	else
		step_end(s, at, END_CONTINUES, dev);
	return NULL;
}

/* A question about one way out goes no further than what the peer lets in. */
static void hand_over(struct stepper *s, const struct position *at, struct device *peer)
{
	if (s->steered)
		step_to(s, at, STAGE_RECEIVE, peer);
	else
		step_end(s, at, END_CONTINUES, at->dev);
}

/* veth_xmit() */
static void veth_send(struct stepper *s, const struct position *at)
{
	struct device *peer = find_peer(s, at);
	struct position next;

	if (!peer)
		return;
	if (step_is_too_long(at, peer)) {
		step_end(s, at, END_TOO_LONG, peer);
		return;
	}
	next = step_cross(at, peer->netns);
	if (at->in_pieces) {
		const enum gro_encore encore = gro_merge_again(at->dev, peer, &next.packet);

		next.in_pieces = encore != GRO_ENCORE_WHOLE;
		if (encore != GRO_ENCORE_NONE) {
			next.may_be_merged = encore == GRO_ENCORE_PERHAPS;
			next.may_be_big =
				next.may_be_merged && gro_may_merge_big(peer, &next.packet);
			STEP_NOTE(s, next.in_pieces ? NOTE_MAY_MERGE_AGAIN : NOTE_MERGES_AGAIN,
				  .dev = peer);
		}
	}
	hand_over(s, &next, peer);
}

/* netkit_xmit().  The primary device holds the programs of both. */
static void netkit_send(struct stepper *s, const struct position *at)
{
	struct device *dev = at->dev, *peer = find_peer(s, at);
	const struct device *primary = dev->link.is_primary ? dev : peer;
	struct position next;

	if (!peer || !step_has(s, at, facts_of_device(primary, TOPIC_PROGRAMS)))
		return;
	next = step_cross(at, peer->netns);
	next.was_hooked = primary->link.details.programs == PROGRAMS_SOME;
	if (next.was_hooked)
		STEP_NOTE(s, NOTE_PROGRAMS, .dev = primary);
	if (!dev->link.drops_by_default)
		hand_over(s, &next, peer);
	else if (primary->link.details.programs == PROGRAMS_NONE)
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
