// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/path/jumbo.h"

#include "model/features/stack_targets.h"

/* The limit by which the flow's packets are built: that of GRO, or else that of TCP. */
static enum limit building_limit(const struct path_query *query)
{
	return query->ingress && !query->arrives_large ? LIMIT_GRO_MAX_SIZE : LIMIT_GSO_MAX_SIZE;
}

static bool builds_big(const struct path_query *query, const struct device *dev)
{
	return limit_get(&dev->link, building_limit(query)) > LEGACY_MAX_SIZE;
}

/* The devices whose building_limit() counts. */
static void list_builders(const struct path_query *query, const struct walk *walk,
			  struct devices *builders)
{
	if (!query->ingress) {
		vec_for_each(step, &walk->way.steps)
			if (step->check.packet.local)
				vec_push(builders, step->check.dev);
	} else if (!query->arrives_large) {
		stack_targets_list(query->ingress, device_leaves_gro_below, builders);
	} else if (query->ingress->peer) {
		vec_push(builders, query->ingress->peer);
	}
}

static bool may_have_header(const struct path_query *query, const struct walk *walk)
{
	AUTO_DEVICES(builders);

	if (!packet_is_tcp(&walk->packet) || !walk->packet.ipv6)
		return false;
	list_builders(query, walk, &builders);
	vec_for_each(dev, &builders)
		if (builds_big(query, *dev))
			return device_has_quirk(*dev, QUIRK_JUMBO_HEADER);
	return false;
}

/* Of the packets that have the header, the shortest is the least likely to be split on the way. */
static struct sizes shortest_big(const struct path_query *query)
{
	struct sizes sizes = sizes_choose(query);
	struct packet *packet = &sizes.packet;

	packet->segs = (IP_PACKET_MAX + IPV6_HEADER - packet->headers) / packet->size + 1;
	return sizes;
}

static bool tcp_has_room(const struct device *dev, const struct packet *packet)
{
	return packet_payload(packet) + TCP_RESERVE_MAX <= xmit_limits_in_force(dev, packet).size;
}

static struct xmit_check find_drop(const struct path_query *query, enum descent_mode mode)
{
	const struct sizes sizes = shortest_big(query);
	bool is_built =
		!query->arrives_large || (tcp_has_room(query->ingress->peer, &sizes.packet) &&
					  sizes.packet.segs <= sizes.most_segs);

	AUTO_WALK(walk, query, &sizes, mode);
	vec_for_each(step, &walk.way.steps) {
		if (step->check.packet.local)
			is_built = tcp_has_room(step->check.dev, &sizes.packet);
		if (is_built && (step->check.obstacles & OBSTACLE_JUMBO_DROPPED))
			return step->check;
		/* A mended walk takes the packet on whole, even past a split that spares it. */
		if (mode == DESCENT_MENDED && xmit_check_verdict(&step->check) == VERDICT_SPLIT)
			break;
	}
	return (struct xmit_check){ 0 };
}

struct xmit_check jumbo_find_drop(const struct path_query *query, const struct walk *walk,
				  enum descent_mode mode)
{
	struct path_query of_own_size = *query;

	of_own_size.size = of_own_size.segs = 0;
	return may_have_header(query, walk) ? find_drop(&of_own_size, mode)
					    : (struct xmit_check){ 0 };
}

void jumbo_forgo(struct fix_search *fix, const struct path_query *query, const struct walk *walk)
{
	AUTO_DEVICES(builders);

	list_builders(query, walk, &builders);
	vec_for_each(dev, &builders)
		if (builds_big(query, *dev))
			fix_search_set_limit(fix, *dev, building_limit(query), LEGACY_MAX_SIZE);
}
