// SPDX-License-Identifier: GPL-2.0-or-later
/* STAGE_GRO: single packets from outside, or the pieces of a split one, may be merged. */
#include <sys/param.h>

#include "model/walk/stages.h"

static bool build_alike(const struct gro_point *a, const struct gro_point *b)
{
	return a->mode == b->mode && a->segs == b->segs && a->fixes_id == b->fixes_id &&
	       a->keeps_sum == b->keeps_sum;
}

/* At one of the stepper's merges.  Ports that merge alike share the branch of the first. */
static void merge_arrivals(struct stepper *s, const struct position *at)
{
	const struct gro_point *point = gro_point_at(&s->merges, at->dev);
	struct position next = *at;

	if (point->mode && at->dev->kind->ops->has_peer)
		NOTE(s->notes, NOTE_MERGES_BURSTS, .dev = at->dev);
	if (point->ending) {
		step_end(s, at, point->ending, at->dev);
		return;
	}
	for (const struct gro_point *earlier = s->merges.at; earlier < point; earlier++)
		if (!earlier->ending && build_alike(earlier, point))
			return;
	gro_build_at(&next.packet, point);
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
