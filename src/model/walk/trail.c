// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/walk/trail.h"

#include "model/walk/stages.h"

/* The packet of the query, as far as that of @at has come. */
static struct packet unwrapped(const struct path_query *query, const struct position *at)
{
	struct packet packet = packet_new(query->types, query->ipv6, false);

	packet.size = at->packet.size;
	packet.segs = at->packet.segs;
	packet.in_pieces = at->packet.in_pieces;
	packet.linear = at->packet.linear;
	return packet;
}

static struct position stop(const struct walker *w, const struct position *sent, struct end end)
{
	/* A fix is worth having even if the end is out of sight. */
	const bool is_lifted = w->mode == WALK_MENDED && ending_is_blind(end.ending);

	return (struct position){ .netns = end.dev ? end.dev->netns : sent->netns,
				  .dev = end.dev,
				  .packet = unwrapped(w->stepper.query, sent),
				  .stage = STAGE_END,
				  .ending = is_lifted ? END_OPEN : end.ending };
}

static struct position jump(const struct walker *w, const struct position *sent,
			    const struct trail_hop *hop)
{
	struct position next = *sent;

	if (hop->outer.present && !sent->packet.encapsulated)
		return stop(w, sent, (struct end){ END_ENCAPSULATED, .dev = hop->dev });
	if (!hop->outer.present && sent->packet.encapsulated)
		next.packet = unwrapped(w->stepper.query, sent);
	if (!hop->outer.present) {
		next.flow = w->stepper.query->flow;
		next.flow.oif = 0;
	}
	if (hop->crossed) {
		while (packet_is_tagged(&next.packet))
			packet_pop_tag(&next.packet);
		next.packet.forwarded = true;
		next.tunnel = NULL;
		next.nesting = 0;
	}
	next.reach = (struct reach){ .how = REACH_SOCKET };
	next.frame = (struct link_frame){ 0 };
	next.packet.routed = hop->routed;
	next.crossed = hop->crossed;
	next.stage = STAGE_TRANSMIT;
	next.ending = END_NONE;
	next.dev = hop->dev;
	next.netns = hop->dev->netns;
	return next;
}

static bool is_at(const struct position *at, const struct trail_hop *hop)
{
	return hop && at->stage == STAGE_TRANSMIT && at->dev == hop->dev &&
	       at->packet.encapsulated == hop->outer.present;
}

/* What befalls a full-size packet, or hides any, without showing on the trail. */
static bool is_unseen(const struct position *at)
{
	if (at->stage == STAGE_END)
		return at->ending == END_TOO_LONG;
	return at->packet.transform != TRANSFORM_NONE || hooks_divert(at);
}

/* The trail has settled every doubt about the way.  @next is the hop after @at, or NULL. */
static void settle(struct position *at, const struct trail_hop *next)
{
	at->doubts &= DOUBT_SPLIT | DOUBTS_OF_GRO;
	if (at->stage == STAGE_TRANSMIT && at->ending != END_TOO_LONG)
		at->ending = END_NONE;
	if (at->frame.addressing == FRAME_UNRESOLVED)
		at->frame.addressing = FRAME_FOR_ANYONE;
	at->frame.is_copy = false;
	if (next && !at->packet.encapsulated)
		at->flow.to = next->to;
	if (next && at->dev && at->dev->link.tunnel.metadata)
		at->encap = next->outer;
}

static const struct trail_hop *hop_at(const struct trail *trail, size_t index)
{
	return index < trail->hops.len ? &trail->hops.at[index] : NULL;
}

static struct position choose(const struct walker *w, size_t first, const struct position *sent)
{
	const struct trail *trail = w->stepper.query->trail;
	const struct trail_hop *hop = hop_at(trail, sent->trail_hops);
	const struct position *only = w->ahead.len == first + 1 ? &w->ahead.at[first] : NULL;

	/* IPsec has encrypted it, and whatever was seen after that lies beyond a gap. */
	if (!sent->packet.types)
		return stop(w, sent, (struct end){ END_TRAIL_LOST, .dev = sent->dev });
	if (only && is_unseen(only))
		return *only;
	vec_for_each(at, &w->ahead)
		if (at >= w->ahead.at + first && is_at(at, hop))
			return *at;
	return hop ? jump(w, sent, hop) : stop(w, sent, trail->end);
}

void trail_keep_to(struct walker *w, size_t first, const struct position *sent)
{
	struct position next = choose(w, first, sent);

	next.trail_hops = sent->trail_hops + !is_unseen(&next);
	settle(&next, hop_at(w->stepper.query->trail, next.trail_hops));
	w->ahead.len = first;
	vec_push(&w->ahead, next);
}
