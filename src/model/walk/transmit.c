// SPDX-License-Identifier: GPL-2.0-or-later
/* STAGE_TRANSMIT: a device is given the packet, takes it whole or not, and sends it on. */
#include <sys/param.h>

#include "model/packet/qdisc.h"
#include "model/walk/stages.h"

/* IP_TUNNEL_RECURSION_LIMIT */
#define TUNNEL_NESTING_MAX 5

static bool is_bypassed(const struct position *at)
{
	const struct kind_ops *ops = at->dev->kind->ops;

	return ops->is_bypassed && !at->sender && !at->packet.forwarded &&
	       !at->frame.next_hop.family && ops->is_bypassed(at->dev);
}

/* tc takes a packet before the device has a say, but after the socket and the IP layer. */
static struct xmit_check check_diverted(const struct position *at)
{
	const obstacle_set above = (O_FAIL & ~O(QDISC_DROPS)) | O(FRAGMENTED) |
				   (at->packet.transform ? O(ENCRYPTION) : 0);
	struct xmit_check check = xmit_check_run(at->dev, &at->packet, false);

	check.obstacles &= above;
	check.off = 0;
	return check;
}

struct xmit_check transmit_check(const struct walker *w, const struct position *at)
{
	struct xmit_check check;

	if (w->mode == WALK_MEASURING || is_bypassed(at))
		return (struct xmit_check){ .dev = at->dev, .packet = at->packet };
	if (hooks_divert(at))
		return check_diverted(at);
	/* The masks of a device, and the reasons for its flags, depend on all below it. */
	if (at->packet.encapsulated || packet_is_tagged(&at->packet))
		facts_of_device(at->dev, TOPIC_STACK);
	check = xmit_check_run(at->dev, &at->packet, w->mode == WALK_MENDED);
	if (check.obstacles)
		facts_of_device(at->dev, TOPIC_STACK);
	if (w->strike && packet_is_whole(&at->packet))
		w->strike(&check);
	return check;
}

bool transmit_may_drop_merged(const struct walker *w, const struct position *at)
{
	struct position merged;

	if (!(at->doubts & DOUBT_MERGED_BIG))
		return false;
	merged = *at;
	merged.packet.in_pieces = false;
	return transmit_check(w, &merged).obstacles & O(FAULT_DROPS);
}

/* What GRO merges again may be shorter than the packet, or of another type. */
static bool splits_any_part(const struct xmit_check *check)
{
	return (check->obstacles & (O(FRAGMENTED) | O(ENCRYPTION))) ||
	       (check->off & gro_least_needs(&check->packet));
}

enum verdict transmit_verdict(const struct position *at, const struct xmit_check *check)
{
	const enum verdict own = xmit_check_verdict(check);

	if (at->packet.in_pieces && own != VERDICT_FAILS)
		return (at->doubts & DOUBT_MERGED) && !splits_any_part(check) ? VERDICT_UNKNOWN
									      : VERDICT_SPLIT;
	return (at->doubts & DOUBT_SPLIT) && own == VERDICT_WHOLE ? VERDICT_MIXED : own;
}

/*
 * A sender learns of a smaller MTU only where an IP layer chooses the device.  A bridge's port or a
 * lower device does not make its segments any shorter.
 */
struct extent transmit_extent(const struct position *at)
{
	const struct packet *packet = &at->packet;
	const uint32_t mtu = MIN(at->dev->link.mtu ?: IP_PACKET_MAX, IP_PACKET_MAX);
	struct extent extent = EXTENT_UNLIMITED;

	extent.headers = packet_frame_headers(packet) + packet_link_header(at->dev);
	if (!packet->routed)
		return extent;
	extent.room = (int32_t)MIN(mtu, xmit_mtu(at->dev, packet) ?: mtu) -
		      (int32_t)packet->headers - (packet->transform ? IPSEC_GROWTH_MAX : 0);
	extent.narrowest = at->dev;
	if (packet->local) {
		extent.own_room = extent.room;
		extent.own_limits = xmit_limits_in_force(at->dev, packet);
	}
	return extent;
}

/* netdev_pick_tx() hashes a packet to choose among queues, and so do fair qdiscs and bonds. */
static bool leaves_unhashed(const struct device *dev)
{
	if (!streq(dev->link.qdisc, "noqueue"))
		return false;
	facts_of_device(dev, TOPIC_QUEUES);
	return dev->link.details.has_one_queue;
}

/* Makes the packet of @next the one that the driver gets. */
static void prepare(struct position *next, const struct xmit_check *check, enum walk_mode mode)
{
	const uint32_t mtu = xmit_mtu(check->dev, &check->packet);
	const enum verdict verdict = xmit_check_verdict(check);
	struct packet *packet = &next->packet;

	if (mode == WALK_AS_IS && verdict == VERDICT_SPLIT) {
		packet->linear |= !packet->in_pieces && !(device_active(check->dev) & F(SG));
		packet->in_pieces = true;
		if (splits_any_part(check))
			next->doubts &= ~DOUBTS_OF_GRO;
	}
	if (verdict == VERDICT_MIXED)
		next->doubts |= DOUBT_SPLIT;
	if (packet->local)
		packet->may_fragment = packet_lacks_df(packet, mtu);
	if (packet->transform != TRANSFORM_NONE)
		packet_flatten(packet, 0);
	if (xmit_fragments(check->dev, &check->packet) && mtu > packet->headers) {
		packet_flatten(packet, 0);
		packet->size = mtu - packet->headers;
	}
	if (!hooks_divert(next))
		packet_hand_to_driver(check->dev, packet);
}

void transmit_step(struct walker *w, const struct position *at, const struct xmit_check *check)
{
	struct position next = *at;

	next.crossed = next.answered = false;
	if (hooks_divert(at)) {
		prepare(&next, check, w->mode);
		hooks_meet(&w->stepper, &next, STAGE_TRANSMIT);
		return;
	}
	hooks_meet(&w->stepper, &next, STAGE_TRANSMIT);
	if (!step_is_on_loan(at)) {
		next.sender = at->dev;
		next.doubts &= ~DOUBT_MARK;
		next.nesting++;
	}
	next.flow.lacks_hash = at->flow.lacks_hash && leaves_unhashed(at->dev);
	/* The neighbour's answer may not get in. */
	if (at->frame.addressing == FRAME_UNRESOLVED && at->dev->link.filters_sources)
		next.doubts |= DOUBT_NEIGHBOUR;
	if (!is_bypassed(at))
		prepare(&next, check, w->mode);
	(at->dev->kind->ops->send ?: step_down)(&w->stepper, &next);
}

static void note_device(struct notes *notes, const struct device *dev)
{
	if (!link_is_live(&dev->link))
		NOTE(notes, link_is_up(&dev->link) ? NOTE_NO_CARRIER : NOTE_DOWN, .dev = dev);
	if (dev->has_lowers && device_way_down(dev) == WAY_NO_PORTS)
		NOTE(notes, NOTE_NO_PORTS, .dev = dev);
	if (dev->kind->hides_netns && dev->kind->ops->has_underlay && !dev->link.foreign &&
	    !dev->link.tunnel.metadata)
		NOTE(notes, NOTE_UNDERLAY_MOVED, .dev = dev);
	vec_for_each(qdisc, &dev->qdiscs)
		if (!qdisc_is_tested(qdisc))
			NOTE(notes, NOTE_UNTESTED_QDISC, .dev = dev);
}

static void note_driver(struct notes *notes, const struct xmit_check *check)
{
	const struct packet *packet = &check->packet;
	const struct device *dev = check->dev;

	if (check->port_unchecked)
		NOTE(notes, NOTE_ADVERTISED_PORT, .dev = dev);
	else if (dev->masks.known || (!packet->encapsulated && !packet_is_tagged(packet)))
		NOTE(notes, NOTE_ADVERTISED, .dev = dev, .routine = true);
	else
		NOTE(notes,
		     packet->encapsulated ? NOTE_ADVERTISED_ENCAPSULATED : NOTE_ADVERTISED_TAGGED,
		     .dev = dev);
}

/* nft_dev_forward_path() finds the device below these, and the flow's packets go straight there. */
static bool may_be_skipped(const struct position *at)
{
	const struct device *dev = at->dev;

	return dev->netns->routing.ruleset.has_flowtable && at->packet.forwarded &&
	       at->flow.to.family &&
	       (streq(dev->kind->name, "bridge") || streq(dev->kind->name, "vlan"));
}

void transmit_note(struct notes *notes, const struct position *at, const struct xmit_check *check)
{
	const struct packet *packet = &at->packet;
	const struct device *dev = at->dev;
	const known_set wanted = known_of(device_catalog(dev), dev->features.wanted);
	const known_set ungranted =
		check->off & dev->kind->owner_grants & ~wanted & device_offered(dev);

	note_device(notes, dev);
	if (!packet->routed && packet_segment_length(packet) > dev->link.mtu)
		NOTE(notes, NOTE_OVER_MTU, .dev = dev, .number = dev->link.mtu);
	if (xmit_check_is_trouble(check) && may_be_skipped(at))
		NOTE(notes, NOTE_FLOWTABLE, .dev = dev);
	if (ungranted)
		NOTE(notes, NOTE_OWNER_MAY_GRANT, .dev = dev, .features = ungranted);
	if (packet_is_whole(packet) && dev->kind->is_nic && !xmit_check_is_trouble(check))
		note_driver(notes, check);
	if (dev->kind->ops->has_underlay && at->nesting >= TUNNEL_NESTING_MAX)
		NOTE(notes, NOTE_NESTED_DEEP, .dev = dev);
}
