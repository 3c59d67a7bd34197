// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/path/journey.h"

#include <sys/param.h>

#include "model/path/gro.h"

#define DEFAULT_SEGS 2

static uint32_t largest_size(const struct path_query *query, const struct packet *packet,
			     struct extents *extents)
{
	const struct extent unlimited = { .mtu = IP_PACKET_MAX };
	const struct extent *extent = query->dev ? extent_of(extents, query->dev) : &unlimited;
	int64_t mtu = extent->mtu, reserve = extent->growth + packet->headers, size;

	if (packet->route_mtu)
		mtu = MIN(mtu, packet->route_mtu);
	if (query->ingress)
		mtu = MIN(mtu, extent_of(extents, query->ingress)->mtu);
	if (packet_is_tcp(packet))
		reserve = MAX(reserve, TCP_RESERVE_MAX);
	size = MIN(mtu - packet->headers, (IP_PACKET_MAX - reserve) / packet->segs);
	return (uint32_t)MAX(size, 1);
}

struct packet first_packet(const struct path_query *query, gso_set types, struct extents *extents)
{
	struct packet packet = packet_new(types, query->ipv6, !query->ingress);

	packet.route_mtu = query->route.mtu;
	packet.segs = query->segs ? query->segs : DEFAULT_SEGS;
	if (query->ingress)
		packet.segs = MIN(packet.segs, GRO_SEGMENTS_MAX);
	packet.size = query->size ? query->size : largest_size(query, &packet, extents);
	/* skb_gro_receive() starts another packet rather than outgrow the IP length. */
	if (query->ingress)
		packet.segs =
			MIN(packet.segs, MAX((IP_PACKET_MAX - packet.headers) / packet.size, 1));
	packet.chained = query->ingress && packet.segs > GRO_FRAGMENTS_MAX;
	return packet;
}

static void send_packet(struct journey *journey, const struct path_query *query, gso_set types,
			struct walk *walk)
{
	const struct packet packet = first_packet(query, types, walk->extents);
	struct fate fate = { .verdicts = BIT(VERDICT_UNKNOWN) };

	if (query->dev && !describe_route(&query->route))
		fate = walk_down(walk, query->dev, &packet);
	fate_merge(&journey->fate, &fate);
	if (!journey->first_steps) {
		journey->packet = packet;
		journey->first_steps = journey->steps.len;
	}
}

/* Whatever its flags, GRO has nothing to merge in datagrams of some sizes. */
static void check_size(struct merger *merger, const struct device *ingress,
		       const struct packet *packet)
{
	const uint32_t mtu = ingress->link.mtu;

	if (mtu && (uint64_t)packet->headers + packet->size > mtu)
		*merger = (struct merger){
			merger->dev,
			.reason =
				"datagrams over the MTU arrive in fragments, which GRO does not merge"
		};
	else if (packet->segs < 2)
		*merger = (struct merger){
			merger->dev, .reason = "two datagrams of this size do not fit one IP packet"
		};
}

struct journey journey_make(const struct path_query *query, struct extents *extents,
			    bool raise_limits)
{
	struct journey journey = { .packet = first_packet(query, query->types, extents) };
	CLEANUP(walk_free)
	struct walk walk = { .extents = extents,
			     .steps = &journey.steps,
			     .raise_limits = raise_limits };
	enum gro_mode sent = GRO_NONE;

	if (!query->ingress) {
		send_packet(&journey, query, query->types, &walk);
		return journey;
	}
	journey.mergers = find_mergers(extents, query->ingress);
	vec_for_each(merger, &journey.mergers) {
		check_size(merger, query->ingress, &journey.packet);
		if (merger->doubtful) {
			journey.fate.verdicts |= BIT(VERDICT_UNKNOWN);
		} else if (merger->mode == GRO_NONE) {
			journey.fate.verdicts |= BIT(VERDICT_UNMERGED);
		} else if (merger->mode != sent) {
			sent = merger->mode;
			send_packet(&journey, query, gro_types(sent), &walk);
		}
	}
	return journey;
}

void journey_free(struct journey *journey)
{
	vec_free(&journey->mergers);
	vec_free(&journey->steps);
}
