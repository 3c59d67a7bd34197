// SPDX-License-Identifier: GPL-2.0-or-later
/* STAGE_GRO: single packets from outside, or the pieces of a split one, may be merged. */
#include <sys/param.h>

#include "model/walk/stages.h"

/* Whatever its flags, GRO has nothing to merge in packets of some sizes. */
static enum ending check_size(const struct gro_point *point, const struct device *ingress,
			      const struct packet *packet)
{
	const uint32_t mtu = ingress->link.mtu;
	const bool tcp = packet_is_tcp(packet);

	if (mtu && packet_segment_length(packet) > mtu)
		return tcp ? END_GRO_TCP_OVER_MTU : END_GRO_FRAGMENTED;
	if (packet->headers + 2 * (uint64_t)packet->size > IP_PACKET_MAX)
		return tcp ? END_GRO_TCP_TOO_LONG : END_GRO_TOO_LONG;
	return point->mode && gro_capacity(point, packet) < 2 ? END_GRO_OVER_LIMIT : END_NONE;
}

/* At the last of the stepper's merges.  Ports that merge alike share the branch of the first. */
static void merge_arrivals(struct stepper *s, const struct position *at)
{
	struct gro_point *point = vec_last(&s->merges);
	const enum ending misfit = check_size(point, s->query->ingress, &at->packet);
	struct position next = *at;

	if (misfit)
		*point = (struct gro_point){ at->dev, .ending = misfit };
	next.packet.segs = point->segs = MIN(at->packet.segs, gro_capacity(point, &at->packet));
	if (point->mode && at->dev->kind->ops->has_peer)
		NOTE(s->notes, NOTE_MERGES_BURSTS, .dev = at->dev);
	if (point->mode && at->dev->kind->ops->has_underlay)
		NOTE(s->notes, NOTE_UNDERLAY_MERGES, .dev = at->dev);
	if (point->ending) {
		step_end(s, at, point->ending, at->dev);
		return;
	}
	for (const struct gro_point *earlier = s->merges.at; earlier < point; earlier++)
		if (!earlier->ending && earlier->mode == point->mode)
			return;
	gro_build(&next.packet, point->mode);
	step_to(s, &next, STAGE_START, at->dev);
}

/* The pieces of one packet are all queued before a veth polls, so they come in one burst. */
static bool merges_all(const struct gro_point *point, const struct position *at)
{
	const struct packet *packet = &at->packet;
	const bool tcp = packet_is_tcp(packet);

	/* How many a tunnel's cells hold at once depends on the sender's pace. */
	if (!at->dev->kind->ops->has_peer)
		return false;
	/* What has been received may have lost its socket, as a copy or to br_netfilter. */
	if (!gro_takes_from_peer(at->dev, at->sender,
				 packet->may_have_socket && !packet->forwarded))
		return false;
	/* Segments merge only with those of the same socket, and not all of these have kept it. */
	if (packet->may_have_socket && (tcp || (packet->types & BIT(GSO_FRAGLIST))))
		return false;
	/* A list takes only TCP segments with equal flags, and the last one has PSH. */
	return gro_least_needs(packet) && !(point->mode == GRO_FRAGLIST && tcp) &&
	       packet->segs <= MIN(gro_capacity(point, packet), GRO_SEGMENTS_MAX);
}

static void merge_again(struct stepper *s, const struct position *at)
{
	const struct packet *packet = &at->packet;
	const struct gro_point point = gro_judge(
		at->dev, packet_is_tcp(packet) || (packet->encapsulated && packet->types));
	struct position next = *at;

	if (point.mode && packet->segs > 1 &&
	    (!at->dev->kind->ops->has_peer ||
	     gro_takes_from_peer(at->dev, at->sender, packet->may_have_socket))) {
		struct packet largest = *packet;

		largest.segs = MIN(packet->segs, gro_capacity(&point, packet));
		next.doubts &= ~DOUBTS_OF_GRO;
		if (merges_all(&point, at))
			gro_build(&next.packet, point.mode);
		else
			next.doubts |= packet_is_big(&largest) ? DOUBTS_OF_GRO : DOUBT_MERGED;
		NOTE(s->notes, next.packet.in_pieces ? NOTE_MAY_MERGE_AGAIN : NOTE_MERGES_AGAIN,
		     .dev = at->dev);
	}
	step_to(s, &next, STAGE_INGRESS, at->dev);
}

void gro_step(struct stepper *s, const struct position *at)
{
	if (at->sender)
		merge_again(s, at);
	else
		merge_arrivals(s, at);
}
