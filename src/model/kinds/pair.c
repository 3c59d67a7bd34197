// SPDX-License-Identifier: GPL-2.0-or-later
/* veth and netkit: two devices, each of which receives what the other transmits. */
#include "model/path/facts.h"
#include "model/path/gro.h"
#include "model/path/step.h"

static enum gro_site veth_gro_site(const struct device *dev)
{
	if (device_has_quirk(dev, QUIRK_VETH_DOES_GRO) || dev->link.native_xdp)
		return GRO_SITE_HERE;
	return GRO_SITE_HERE_UNDER_XDP;
}

/* The peer, if the packet is to be followed there and can be.  Otherwise the branch has ended. */
static struct device *find_peer(struct stepper *s, const struct position *at)
{
	struct device *dev = at->dev;

	if (!at->flow.to.family || s->query->follow == FOLLOW_NOT) {
		step_end(s, at, END_CONTINUES, dev);
		return NULL;
	}
	if (!step_has(s, at, facts_of_device(dev, TOPIC_PEER)))
		return NULL;
	if (dev->peer)
		return dev->peer;
	if (dev->netns->world->live)
		STEP_NOTE(s, NOTE_ASK_FROM_HOST, .address = s->query->flow.to);
	if (s->query->follow == FOLLOW_TO_END)
		step_end(s, at, dev->netns->world->live ? END_PEER_UNSEEN : END_UNRECORDED, dev);
	else
		step_end(s, at, END_CONTINUES, dev);
	return NULL;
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
	step_to(s, &next, STAGE_RECEIVE, peer);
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
		step_to(s, &next, STAGE_RECEIVE, peer);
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
