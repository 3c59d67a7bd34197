// SPDX-License-Identifier: GPL-2.0-or-later
/* The size and the number of a packet's segments, where the query leaves them open. */
#include <sys/param.h>

#include "model/walk/walk.h"

#define SMALLEST_PAGE 4096
#define USUAL_MTU 1500

struct packet sizes_least(const struct path_query *query)
{
	struct packet packet = packet_new(query->types, query->ipv6, !query->ingress);

	packet.size = 1;
	packet.segs = SEGS_USUAL;
	return packet;
}

static struct extent measure(const struct path_query *query)
{
	CLEANUP(walker_free) struct walker walker = { .mode = WALK_MEASURING };
	const struct packet packet = sizes_least(query);

	return walk_branches(&walker, query, &packet).extent;
}

/* tcp_xmit_size_goal(), udp_send_skb() and virtio_net_hdr_to_skb() */
static uint32_t most_segs(const struct path_query *query, const struct extent *extent,
			  const struct packet *packet)
{
	const struct device *dev = query->ingress ?: extent->narrowest;
	const uint32_t ip_room = IP_PACKET_MAX + (packet->ipv6 ? IPV6_HEADER : 0) - packet->headers;
	struct xmit_limits limits = extent->own_limits;

	if (!dev)
		return SEGS_USUAL;
	if (query->ingress && !query->arrives_large)
		return UINT16_MAX;
	if (!packet_is_tcp(packet))
		return MIN(ip_room / packet->size, xmit_udp_segments_max(dev));
	if (query->ingress && !dev->peer)
		return (IP_PACKET_MAX - packet->headers) / packet->size;
	if (query->ingress)
		limits = xmit_limits_in_force(dev->peer, packet);
	if (limits.size == UINT32_MAX || !packet_family_may_be_big(dev, packet))
		limits.size = MIN(limits.size, LEGACY_MAX_SIZE);
	return MIN((MAX(limits.size, TCP_RESERVE_MAX) - TCP_RESERVE_MAX) / packet->size,
		   limits.segs);
}

struct sizes sizes_fit(const struct path_query *query, struct extent extent, uint32_t headers)
{
	struct sizes sizes = { .packet = sizes_least(query) };
	struct packet *packet = &sizes.packet;
	const int64_t more = (int64_t)packet->headers - headers;
	const bool merged = query->ingress && !query->arrives_large, tcp = packet_is_tcp(packet);
	int64_t reserve = MAX(extent.headers + more, packet->headers), fitting, own;

	/* The packet meets no device at all. */
	if (extent.room == INT32_MAX)
		extent.room = USUAL_MTU - (int32_t)headers;
	if (query->segs != SEGS_MOST)
		packet->segs = merged && !tcp ? MIN(query->segs, GRO_SEGMENTS_MAX) : query->segs;
	if (tcp)
		reserve = MAX(reserve, TCP_RESERVE_MAX);
	fitting = MAX((IP_PACKET_MAX - reserve) / packet->segs, 1);
	own = MIN(extent.own_room - more, (IP_PACKET_MAX - reserve) / SEGS_USUAL);
	packet->size = query->size ?: (uint32_t)MAX(MIN(extent.room - more, fitting), 1);
	if (!query->size && extent.own_room != INT32_MAX && packet->size < own) {
		sizes.own_size = (uint32_t)own;
		sizes.narrowest = packet->size < extent.room - more ? NULL : extent.narrowest;
	}
	if (query->segs == SEGS_MOST)
		packet->segs = sizes.most_segs = MAX(most_segs(query, &extent, packet), 1);
	if (query->ingress && query->arrives_large) {
		packet->may_fragment = packet_lacks_df(packet, query->ingress->link.mtu);
		packet->uncounted = query->ingress->kind->ops->distrusts;
		/* tun_alloc_skb() */
		packet->linear =
			packet->uncounted && packet_length(query->ingress, packet) < SMALLEST_PAGE;
	}
	return sizes;
}

struct sizes sizes_choose(const struct path_query *query)
{
	const uint32_t headers = sizes_least(query).headers;
	const struct device *peer = query->ingress ? query->ingress->peer : NULL;
	struct extent extent, arrival;

	if (query->packet)
		return (struct sizes){ .packet = *query->packet };
	extent = measure(query);
	if (query->ingress) {
		arrival = measure(&(struct path_query){
			.dev = query->ingress, .types = query->types, .ipv6 = query->ipv6 });
		if (peer)
			arrival.room =
				MIN(arrival.room,
				    (int32_t)MIN(peer->link.mtu, IP_PACKET_MAX) - (int32_t)headers);
		arrival.own_room = arrival.room;
		arrival.headers = 0;
		branches_narrow(&extent, &arrival);
	}
	return sizes_fit(query, extent, headers);
}

uint32_t sizes_safe_tunnel_limit(struct device *tunnel)
{
	const struct path_query query = { .dev = tunnel };
	const uint32_t growth = measure(&query).headers - sizes_least(&query).headers;

	return LEGACY_MAX_SIZE - (growth - packet_link_header(tunnel));
}
