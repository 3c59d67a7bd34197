// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/packet/gro.h"

#include <sys/param.h>

#include "model/features/rules.h"

#define BASE_TYPES (BIT(GSO_TCPV4) | BIT(GSO_TCPV6) | BIT(GSO_UDP_L4))

struct search {
	bool tcp;
	bool *seen; /* by device id */
	struct gro_points points;
};

const char *gro_mode_name(enum gro_mode mode)
{
	static const char *const names[] = {
		[GRO_NONE] = "none",
		[GRO_L4] = "l4",
		[GRO_FRAGLIST] = "fraglist",
	};

	return names[mode];
}

void gro_build(struct packet *packet, enum gro_mode mode)
{
	packet->types =
		(packet->types & BASE_TYPES) | (mode == GRO_FRAGLIST ? BIT(GSO_FRAGLIST) : 0);
	packet->chained = packet->linear || packet->segs > GRO_FRAGMENTS_MAX;
	packet->uncounted = packet->in_pieces = packet->summed = false;
}

void gro_build_at(struct packet *packet, const struct gro_point *point)
{
	packet->segs = point->segs;
	gro_build(packet, point->mode);
	packet->types |= point->fixes_id && !packet->chained ? BIT(GSO_TCP_FIXEDID) : 0;
	packet->summed = point->keeps_sum;
}

static struct gro_point judge_flags(struct device *dev, bool tcp)
{
	static const struct gro_point by_flags[] = {
		[GRO_FLAGS_GENERIC_XDP] = { .ending = END_GRO_GENERIC_XDP },
		[GRO_FLAGS_OFF] = { .ending = END_GRO_OFF },
		[GRO_FLAGS_NO_MODE] = { .ending = END_GRO_MODES_OFF },
		[GRO_FLAGS_FORWARDING] = { .mode = GRO_L4 },
		[GRO_FLAGS_LIST] = { .mode = GRO_FRAGLIST },
	};
	struct gro_point point = by_flags[gro_flags_of_device(dev)];

	/* TCP needs no mode: tcp4_check_fraglist_gro(). */
	if (tcp && (point.ending == END_GRO_MODES_OFF ||
		    (point.mode == GRO_FRAGLIST && !device_has_quirk(dev, QUIRK_TCP_LIST_GRO))))
		point = by_flags[GRO_FLAGS_FORWARDING];
	point.dev = dev;
	return point;
}

struct gro_point gro_judge(struct device *dev, bool tcp)
{
	const struct gro_point point = judge_flags(dev, tcp);

	switch (device_gro_site(dev)) {
	case GRO_SITE_UNKNOWN:
		return (struct gro_point){ dev, END_GRO_KIND_UNKNOWN, .mode = point.mode };
	case GRO_SITE_LOWER:
		return (struct gro_point){ dev, END_GRO_LOWER_UNSEEN, .mode = point.mode };
	case GRO_SITE_PORTS:
		return (struct gro_point){ dev, .ending = END_GRO_NO_PORTS };
	case GRO_SITE_NONE:
		return (struct gro_point){ dev, .ending = END_GRO_NOT_BY_KIND };
	case GRO_SITE_HERE_UNDER_XDP:
		return (struct gro_point){ dev, .ending = END_GRO_NEEDS_XDP };
	case GRO_SITE_HERE_IF_OWNER_ASKS:
		return (struct gro_point){ dev, point.ending ?: END_GRO_UP_TO_OWNER,
					   .mode = point.mode };
	case GRO_SITE_HERE_HAD_OWNER_ASKED:
		return (struct gro_point){ dev, .ending = END_GRO_OWNER_DECLINED };
	default:
		return point;
	}
}

/* veth_skb_is_eligible_for_gro() */
bool gro_takes_from_peer(const struct device *veth, const struct device *peer, bool has_socket)
{
	return !(device_active(peer) & F_TSO_FAMILY) || veth->link.native_xdp ||
	       (has_socket && (device_active(veth) & F_GRO_MODES));
}

static bool uses_none(const struct device *dev)
{
	vec_for_each(lower, &dev->lowers)
		if (device_uses(dev, *lower))
			return false;
	return true;
}

/* Whether @dev gets packets from @lower, and the search has not been there before. */
static bool enter(struct search *search, const struct device *dev, const struct device *lower,
		  bool all_idle)
{
	if (search->seen[lower->id] || !(all_idle || device_uses(dev, lower)))
		return false;
	return search->seen[lower->id] = true;
}

static void descend(struct search *search, struct device *dev, unsigned int depth)
{
	const bool all_idle = uses_none(dev);
	struct gro_point point;

	if (device_leaves_gro_below(dev) && dev->lowers.len && depth < STACK_DEPTH_MAX) {
		vec_for_each(lower, &dev->lowers)
			if (enter(search, dev, *lower, all_idle))
				descend(search, *lower, depth + 1);
		return;
	}
	point = gro_judge(dev, search->tcp);
	if (search->tcp && point.mode != GRO_NONE && dev->peer &&
	    !gro_takes_from_peer(dev, dev->peer, false))
		point = (struct gro_point){ dev, .ending = END_GRO_PEER_HAS_TSO };
	vec_push(&search->points, point);
}

static int compare_points(const void *left, const void *right)
{
	const struct gro_point *a = left, *b = right;

	if (a->mode != b->mode)
		return (int)b->mode - (int)a->mode;
	return (a->dev->ifindex > b->dev->ifindex) - (a->dev->ifindex < b->dev->ifindex);
}

struct gro_points gro_find_points(struct device *ingress, bool tcp)
{
	AUTO_FREE bool *seen = xcalloc(ingress->netns->world->devices.len, sizeof(*seen));
	struct search search = { .tcp = tcp, .seen = seen };

	seen[ingress->id] = true;
	descend(&search, ingress, 0);
	if (!search.points.len)
		vec_push(&search.points, (struct gro_point){ ingress, .ending = END_GRO_LOOP });
	vec_sort(&search.points, compare_points);
	return search.points;
}

const struct gro_point *gro_point_at(const struct gro_points *points, const struct device *dev)
{
	vec_for_each(point, points)
		if (point->dev == dev)
			return point;
	return NULL;
}

const struct gro_point *gro_first(const struct gro_points *points)
{
	vec_for_each(point, points)
		if (point->mode && !point->ending)
			return point;
	return points->len ? points->at : NULL;
}

bool gro_is_needless(struct device *ingress)
{
	struct gro_points points = gro_find_points(ingress, false);
	bool needless = false;

	vec_for_each(point, &points)
		needless |= point->dev->kind->ops->receives_large;
	vec_free(&points);
	return needless;
}

/* netif_get_gro_max_size().  IPv4 got both of its own limits at once. */
static uint32_t size_limit(const struct device *dev, const struct packet *packet)
{
	const struct link *link = &dev->link;

	if (!link->limits_gro)
		return UINT32_MAX;
	return !packet->ipv6 && link->gso_ipv4_max_size ? link->gro_ipv4_max_size
							: link->gro_max_size;
}

/* skb_gro_receive() and skb_gro_receive_list() start another packet rather than reach a limit. */
uint32_t gro_capacity(const struct gro_point *point, const struct packet *packet)
{
	const bool list = point->mode == GRO_FRAGLIST, tcp = packet_is_tcp(packet);
	uint32_t limit = list ? LEGACY_MAX_SIZE : size_limit(point->dev, packet), count;

	if (!tcp || limit == UINT32_MAX || !packet_family_may_be_big(point->dev, packet) ||
	    (limit > LEGACY_MAX_SIZE && packet->encapsulated &&
	     !device_has_quirk(point->dev, QUIRK_BIG_UDP_TUNNELS)))
		limit = MIN(limit, LEGACY_MAX_SIZE);
	count = limit > packet->headers ? (limit - 1 - packet->headers) / packet->size : 0;
	return MAX(tcp ? count : MIN(count, GRO_SEGMENTS_MAX), 1);
}

/* Of a tunnel's pieces, GRO may merge the outer datagrams or the inner packets. */
known_set gro_least_needs(const struct packet *packet)
{
	return packet->encapsulated ? 0 : gso_needs(packet->types & BASE_TYPES);
}
