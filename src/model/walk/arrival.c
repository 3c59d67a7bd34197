// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/walk/arrival.h"

#include <sys/param.h>

#include "model/features/rules.h"
#include "model/kinds/kinds.h"
#include "model/net/ip_layer.h"
#include "model/net/ways_out.h"

/* The device that frames from some host come in by. */
struct entry {
	struct device *routed; /* by which the IP layer knows that host */
	struct device *dev;    /* the same, or a bridge's port below it; NULL if several may be */
	uint16_t vlan;	       /* their tag at @dev */
};

/* Addresses that are set aside, so that only a default route has them. */
static struct address far_away(bool ipv6)
{
	return ipv6 ? (struct address){ .family = AF_INET6,
					.bytes = { 0x3f, 0xff, 0x0f, [15] = 8 } }
		    : (struct address){ .family = AF_INET, .bytes = { 192, 0, 0, 8 } };
}

/* How likely it is that @neighbour, whom its bridge has not learned, is behind @port. */
static int rank_port(const struct device *port, const struct address *neighbour)
{
	if (!link_is_live(&port->link) || port->link.idle_port)
		return 0;
	facts_of_device(port, TOPIC_PEER);
	if (port->peer && port->peer->netns != port->netns && netns_has_tables(port->peer->netns) &&
	    ip_answers_for(port->peer, neighbour))
		return 3;
	return ways_out_faces_inward(port) ? 1 : 2;
}

/* @dev is @bridge, or stands on it. */
static struct device *find_port(const struct device *dev, const struct device *bridge, uint16_t vid,
				const struct address *neighbour)
{
	const struct hw_address *mac = &facts_neighbour(dev, neighbour)->mac;
	const uint32_t learned = mac->len ? facts_port(bridge, mac, vid)->port : 0;
	struct device *found = NULL;
	int best = 0;

	if (learned && learned != bridge->ifindex)
		return facts_device(bridge->netns, learned);
	facts_of_device(bridge, TOPIC_STACK);
	vec_for_each(port, &bridge->lowers) {
		const int rank =
			vid && !device_find_vlan(*port, vid) ? 0 : rank_port(*port, neighbour);

		if (rank >= best)
			found = rank > best ? *port : NULL;
		best = MAX(best, rank);
	}
	return found;
}

static struct entry enter_by(struct device *dev, const struct address *neighbour)
{
	struct entry entry = { dev, .dev = dev };
	const struct vlan_range *range = NULL;
	struct device *bridge = dev;

	if (dev->kind->ops->tag_of && !dev->link.foreign && !dev->link.service_tag)
		bridge = facts_device(dev->netns, dev->link.lower);
	if (!bridge || !streq(bridge->kind->name, "bridge"))
		return entry;
	entry.vlan = bridge == dev ? 0 : dev->link.vlan_id;
	if (bridge->link.filters_vlans)
		range = device_find_vlan(bridge, entry.vlan);
	if (range && !entry.vlan)
		entry.vlan = range->first;
	entry.dev = find_port(dev, bridge, range ? entry.vlan : 0, neighbour);
	range = range && entry.dev ? device_find_vlan(entry.dev, entry.vlan) : NULL;
	if (range && range->untagged)
		entry.vlan = 0;
	return entry;
}

/* Packets come in by the way that those of the flow @back leave. */
static struct entry find_entry(const struct netns *ns, const struct flow *back)
{
	const struct route_answer *hop = facts_route(ns, back)->at;
	struct device *dev =
		hop->local || hop->result == ROUTE_NONE ? NULL : facts_device(ns, hop->ifindex);

	if (!dev)
		return (struct entry){ 0 };
	return enter_by(dev, hop->gateway.family ? &hop->gateway : &back->to);
}

bool arrival_is_large(const struct device *dev)
{
	if (dev->kind->ops->has_peer)
		return !dev->peer || !gro_takes_from_peer(dev, dev->peer, false);
	/* The owner of a tap that asks for GRO acts as a card. */
	return dev->kind->ops->distrusts && !dev->link.single_writes &&
	       device_gro_site(dev) != GRO_SITE_HERE;
}

bool arrival_is_written_large(const struct path_query *query)
{
	return query->ingress->kind->ops->distrusts && packet_types_are_tcp(query->types) &&
	       arrival_is_large(query->ingress);
}

/* The way into the caller's namespace, if that passes packets for @to on to a pod's @door. */
static struct entry find_host_entry(const struct device *door, const struct flow *back,
				    const struct address *to)
{
	const struct device *peer, *onward;
	struct entry entry = { 0 };

	facts_of_device(door, TOPIC_PEER);
	peer = door->peer;
	if (!door->netns->name || !peer || peer->netns->name || !netns_has_tables(peer->netns))
		return entry;
	facts_of_device(peer, TOPIC_DEVICE);
	onward = find_entry(peer->netns, &(struct flow){ .to = *to }).routed;
	if (onward == peer || (onward && onward->kind->ops->choose_port && peer->link.master))
		entry = find_entry(peer->netns, back);
	return entry.dev == peer ? (struct entry){ 0 } : entry;
}

/* Whether the peer of @door is in a namespace that has a way in of its own, or may be. */
static bool hides_host(const struct device *door, bool ipv6)
{
	const struct device *peer = door->peer, *uplink;

	if (!peer || door->netns->name)
		return true;
	if (peer->netns == door->netns || !netns_has_tables(peer->netns))
		return false;
	uplink = find_entry(peer->netns, &(struct flow){ .to = far_away(ipv6) }).routed;
	return peer->link.master || (uplink && uplink != peer);
}

struct device *arrival_choose(struct path_query *query, const struct address *to)
{
	const struct address *from = &query->flow.from;
	const struct flow back = { .to = address_is_any(from) ? far_away(query->ipv6) : *from };
	struct entry entry = find_entry(query->netns, &back);
	struct device *dev;

	if (!entry.dev)
		return entry.routed;
	/* Whoever names a device or describes the frame means this namespace's link. */
	if (!query->dev && !query->vlan && !query->to_mac.len) {
		const struct entry host = find_host_entry(entry.dev, &back, to);

		if (host.dev)
			entry = host;
	}
	query->ingress = dev = entry.dev;
	query->netns = dev->netns;
	query->vlan = query->vlan ?: entry.vlan;
	facts_of_device(dev, TOPIC_UNDERLAYS | TOPIC_RECEIVING);
	if (dev->kind->ops->has_peer) {
		query->arrives_large |= arrival_is_large(dev);
		query->starts_late = hides_host(dev, query->ipv6);
	}
	query->arrives_large |= arrival_is_written_large(query);
	return entry.routed;
}

/* The segments of @packet on their way to the query's ingress. */
struct arrival {
	struct stepper *s;
	const struct packet *packet;
	bool tcp;
	struct gro_points cards; /* below the tunnel at hand */
};

/* Whatever its flags, GRO has nothing to merge in packets of some sizes. */
static enum ending check_size(const struct arrival *a)
{
	const uint32_t mtu = a->s->query->ingress->link.mtu;

	if (mtu && packet_segment_length(a->packet) > mtu)
		return a->tcp ? END_GRO_TCP_OVER_MTU : END_GRO_FRAGMENTED;
	if (a->packet->headers + 2 * (uint64_t)a->packet->size > IP_PACKET_MAX)
		return a->tcp ? END_GRO_TCP_TOO_LONG : END_GRO_TOO_LONG;
	return END_NONE;
}

static void refuse(struct gro_point *point, enum ending ending)
{
	point->ending = ending;
	point->mode = GRO_NONE;
}

/*
 * udp_gro_receive() and tcp4_check_fraglist_gro() seek the socket in the device's namespace.  A UDP
 * socket then has the choice, and a connection gets no list.
 */
static void seek_socket(const struct arrival *a, struct gro_point *point)
{
	const struct flow flow = { .to = a->s->query->flow.to };

	if (!flow.to.family || (a->tcp && point->mode != GRO_FRAGLIST) ||
	    !facts_route(point->dev->netns, &flow)->at->local)
		return;
	if (a->tcp)
		point->mode = GRO_L4;
	else
		point->is_for_socket = true;
}

/* Adds what depends on the packet, which the device of @point sees as @seen. */
static void size_up(const struct arrival *a, struct gro_point *point, const struct packet *seen)
{
	const enum ending misfit = check_size(a);
	const bool is_up_to_socket = point->is_for_socket &&
				     (point->mode == GRO_L4 || point->ending == END_GRO_MODES_OFF);

	point->limit = seen->ipv6 ? LIMIT_GRO_MAX_SIZE
				  : limit_for_ipv4(&point->dev->link, LIMIT_GRO_MAX_SIZE);
	if (misfit)
		refuse(point, misfit);
	else if ((point->mode || is_up_to_socket) && gro_capacity(point, seen) < 2)
		refuse(point, END_GRO_OVER_LIMIT);
	else if (is_up_to_socket)
		refuse(point, END_GRO_NEEDS_SOCKET);
	else if (a->tcp && point->ending == END_GRO_OFF &&
		 (device_active(point->dev) & (F(GRO_HW) | F(LRO))))
		point->ending = END_GRO_UP_TO_HARDWARE;
	point->segs = MIN(a->packet->segs, gro_capacity(point, seen));
}

/* These mark the packets of a tunnel that the card has recognised, and UDP GRO spares such. */
static bool may_mark_tunnels(const struct device *card)
{
	static const char *const drivers[] = { "amd-xgbe", "fm10k",	"ixgbe",
					       "LiquidIO", "mlx5_core", "qede" };

	facts_of_device(card, card->kind->is_nic ? TOPIC_DRIVER : 0);
	for (size_t i = 0; i < ARRAY_SIZE(drivers); i++)
		if (streq(card->driver, drivers[i]))
			return true;
	return false;
}

/* gre_gro_receive(), and the flag encap_mark, which lets GRO past the headers of one tunnel only */
static bool is_sealed(const struct device *tunnel, const struct device *card)
{
	const struct tunnel *own = &tunnel->link.tunnel;

	return !tunnel->kind->ops->wrap || card->kind->ops->wrap || own->sequence ||
	       tunnel->kind->own_header || ((own->fou || own->gue) && own->checksum);
}

/* The rules of the packet inside @tunnel apply at the card too, with these exceptions. */
static void look_inside(const struct arrival *a, struct gro_point *point,
			const struct device *tunnel)
{
	const struct device *card = point->dev;
	const bool over_udp = tunnel->kind->ops->over_udp;
	const bool in_fou = tunnel->link.tunnel.fou || tunnel->link.tunnel.gue;
	const bool lists = gro_flags_of_device(card) == GRO_FLAGS_LIST;

	if (is_sealed(tunnel, card) || (in_fou && (!a->tcp || point->mode == GRO_FRAGLIST)))
		refuse(point, END_GRO_SEALED);
	else if (point->mode && card->peer && !gro_takes_from_peer(card, card->peer, false))
		refuse(point, END_GRO_PEER_HAS_TSO);
	else if (lists && (over_udp || in_fou) && device_has_quirk(card, QUIRK_LISTS_OUTER_UDP))
		refuse(point, END_GRO_OUTER_LISTS);
	else if (point->mode == GRO_FRAGLIST && !a->tcp && !over_udp)
		point->mode = GRO_L4;
	else if (point->mode && !a->tcp && over_udp && may_mark_tunnels(card))
		point->ending = END_GRO_UP_TO_DRIVER;
}

static void add_cards(struct arrival *a, const struct device *tunnel, struct device *underlay,
		      const struct remote *remote)
{
	struct packet outer = *a->packet;
	struct gro_points points;

	if (tunnel->kind->ops->wrap)
		tunnel->kind->ops->wrap(tunnel, remote, &outer);
	facts_of_device(underlay, TOPIC_TREE | TOPIC_RECEIVING);
	points = gro_find_points(underlay, a->tcp);
	vec_for_each(point, &points) {
		if (point->dev == tunnel || gro_point_at(&a->cards, point->dev))
			continue;
		seek_socket(a, point);
		look_inside(a, point, tunnel);
		if (point->ending != END_GRO_SEALED)
			size_up(a, point, &outer);
		vec_push(&a->cards, *point);
	}
	vec_free(&points);
}

/* The remote that sends the query's packets, or else one that @tunnel reaches by @underlay. */
static struct remote find_remote(const struct arrival *a, const struct device *tunnel,
				 const struct device *underlay)
{
	const struct remote *best = NULL;

	vec_for_each(each, &tunnel->underlays)
		if (underlay && each->ifindex == underlay->ifindex)
			return each->remote;
	vec_for_each(peer, &tunnel->remotes)
		if (peer->address.family &&
		    (!best ||
		     address_in_prefix(&a->s->query->flow.from, &peer->prefix, peer->prefix_len)))
			best = peer;
	return best ? *best : tunnel_own_remote(tunnel);
}

/* @underlay is NULL if the tunnel names none, and then the routes have to. */
static void descend(struct arrival *a, const struct device *tunnel, struct device *underlay)
{
	const struct remote remote = find_remote(a, tunnel, underlay);
	const bool is_known = !address_is_any(&remote.address);
	const struct netns *ns = link_netns(tunnel);
	struct flow back = tunnel_flow(tunnel, &remote);
	struct entry entry = { 0 };

	if (!is_known)
		back.to = far_away(device_tunnels_over_ipv6(tunnel));
	if (!tunnel->kind->ops->has_underlay)
		back.mark = tunnel->link.details.mark;
	if (ns && netns_has_tables(ns))
		entry = find_entry(ns, &back);
	if (underlay && entry.routed != underlay)
		entry = (struct entry){ .routed = underlay };
	if (!entry.routed)
		return;
	if (!underlay && !is_known && tunnel->kind->ops->has_underlay)
		NOTE(a->s->notes, NOTE_UNDERLAY_ASSUMED, .dev = tunnel);
	add_cards(a, tunnel, entry.dev ?: entry.routed, &remote);
}

static void find_cards(struct arrival *a, const struct device *tunnel)
{
	a->cards.len = 0;
	facts_of_device(tunnel, TOPIC_TREE);
	vec_for_each(lower, &tunnel->lowers)
		descend(a, tunnel, *lower);
	if (!tunnel->lowers.len)
		descend(a, tunnel, NULL);
}

/* What a @card has merged passes the tunnel's @cells too. */
static void pass_cells(const struct arrival *a, struct gro_point *card,
		       const struct gro_point *cells)
{
	if (!a->tcp || cells->mode != GRO_L4 || card->mode != GRO_L4 ||
	    card->segs > GRO_FRAGMENTS_MAX)
		return;
	/* Any but the last packet of a burst ends without PSH, and so waits in the cells. */
	card->fixes_id = !a->packet->ipv6 && device_has_quirk(cells->dev, QUIRK_CELLS_FIX_ID);
	if (cells->segs >= 2 * card->segs && device_has_quirk(cells->dev, QUIRK_CELLS_JOIN))
		card->segs = cells->segs == a->packet->segs
				     ? cells->segs
				     : cells->segs - cells->segs % card->segs;
}

/* Without GRO at the card, the check of the outer checksum leaves CHECKSUM_COMPLETE behind. */
static bool leaves_sum(const struct device *card, const struct device *tunnel)
{
	return tunnel->link.tunnel.checksum && gro_flags_of_device(card) <= GRO_FLAGS_OFF &&
	       device_has_quirk(tunnel, QUIRK_LISTS_KEEP_SUM);
}

static void add_tunnel(struct arrival *a, struct gro_point cells)
{
	const bool has_cells = device_gro_site(cells.dev) == GRO_SITE_HERE;
	bool gets_singles, is_unsure, joins = false;

	find_cards(a, cells.dev);
	gets_singles = !a->cards.len;
	is_unsure = gets_singles && cells.dev->kind->ops->wrap;
	vec_for_each(card, &a->cards) {
		if (!card->ending) {
			const uint32_t own = card->segs;

			pass_cells(a, card, &cells);
			joins |= card->segs > own;
		} else if (has_cells) {
			card->role = GRO_PASSES;
			gets_singles = true;
			is_unsure |= ending_is_blind(card->ending);
			cells.keeps_sum |=
				cells.mode == GRO_FRAGLIST && leaves_sum(card->dev, cells.dev);
		}
		if (!gro_point_at(&a->s->merges, card->dev))
			vec_push(&a->s->merges, *card);
	}
	if (!gets_singles)
		cells = (struct gro_point){ cells.dev, .limit = cells.limit, .role = GRO_UNWRAPS,
					    .joins = joins };
	else if (is_unsure && !cells.ending)
		NOTE(a->s->notes, NOTE_UNDERLAY_MERGES, .dev = cells.dev);
	else if (is_unsure && !check_size(a) && cells.ending != END_GRO_NEEDS_SOCKET)
		cells.ending = END_GRO_UP_TO_UNDERLAY;
	vec_push(&a->s->merges, cells);
}

void arrival_find_points(struct stepper *s, const struct packet *packet)
{
	struct arrival a = { s, packet, .tcp = packet_is_tcp(packet) };
	struct gro_points points = gro_find_points(s->query->ingress, a.tcp);

	vec_for_each(point, &points) {
		const struct kind_ops *ops = point->dev->kind->ops;

		if (gro_point_at(&s->merges, point->dev))
			continue;
		seek_socket(&a, point);
		size_up(&a, point, packet);
		if (!s->query->skips_cards &&
		    (ops->has_underlay || streq(point->dev->kind->name, "wireguard")))
			add_tunnel(&a, *point);
		else
			vec_push(&s->merges, *point);
	}
	vec_free(&points);
	vec_free(&a.cards);
}
