// SPDX-License-Identifier: GPL-2.0-or-later
/* The faults of tunnels.  docs/unsafe.md says how each was measured. */
#include <linux/if_arp.h>
#include <sys/param.h>

#include "model/faults/fault.h"
#include "model/features/limit.h"
#include "model/features/rules.h"
#include "model/features/stack_targets.h"
#include "model/net/facts.h"

/* Less than any tunnel adds to a packet. */
#define SLACK 8
#define F_CARD_MERGES (F(GRO_HW) | F(LRO))

static bool is_tunnel(const struct device *dev)
{
	return dev->kind->ops->wrap;
}

/* A tunnel that BPF or Open vSwitch steers, as on most nodes, leaves by the default route. */
static void list_underlays(const struct device *tunnel, struct devices *underlays)
{
	const struct netns *ns = link_netns(tunnel);

	vec_for_each(lower, &tunnel->lowers)
		vec_push(underlays, *lower);
	if (underlays->len || !tunnel->link.tunnel.metadata || !link_is_up(&tunnel->link) || !ns)
		return;
	facts_of_netns(ns, TOPIC_ROUTES);
	vec_for_each(route, &ns->routing.routes) {
		struct device *dev = netns_find_ifindex(ns, route->answer.ifindex);

		if (dev && dev != tunnel && route_is_default(route))
			vec_push(underlays, dev);
	}
}

/* Whether the packet of @query is lost for its length.  If so, it says where, and how surely. */
static bool walk_loses(const struct path_query *query, struct hazard *hazard)
{
	const struct sizes sizes = sizes_choose(query);

	AUTO_WAY(way, query, &sizes, WALK_AS_IS);
	vec_for_each(hop, &way.hops) {
		if (!(hop->check.obstacles & O_LOSS))
			continue;
		hazard->at = hop->check.dev;
		hazard->risk = hop->check.obstacles & O(FAULT_LOSES) ? RISK_CERTAIN : RISK_POSSIBLE;
		return true;
	}

	AUTO_WAY(unshaped, query, &sizes, WALK_MENDED);
	if (!(unshaped.branches.trouble.obstacles & O_LOSS))
		return false;
	hazard->at = unshaped.branches.trouble.dev;
	hazard->risk = RISK_SHAPED;
	return true;
}

static void lower_limits(struct fix_search *fix, struct device *dev, limit_set limits,
			 uint32_t most)
{
	limit_for_each(limit, limits)
		if (limit_get(&dev->link, limit) > most)
			fix_search_set_limit(fix, dev, limit, most);
}

/* Segmentation writes new lengths, so a packet is lost for its length only if it stays whole. */
static bool stays_whole_and_big(const struct xmit_check *check)
{
	return !(check->obstacles & (O_FAIL | O_SPLIT)) && packet_is_big(&check->packet);
}

/* The underlay keeps its limits, which serve the traffic outside the tunnel too. */
static void split_in_tunnel(struct fix_search *fix, const struct way *way, const struct hop *hop)
{
	while (hop && !is_tunnel(hop->check.dev))
		hop = way_hop(way, hop->parent);
	if (hop)
		lower_limits(fix, hop->check.dev, LIMITS_GSO_SIZE,
			     sizes_safe_tunnel_limit(hop->check.dev));
}

/*
 * BIG TCP in a tunnel that cannot carry it.  This is what the far end of a veth gets of 130 KB in a
 * vxlan that is bound to it, whatever the outer family:
 *
 *   inner  limit raised on  6.1    6.12.122  6.18.15  7.3
 *   IPv4   the vxlan        split  split     split    split
 *   IPv4   both             split  lost      lost     whole
 *   IPv6   the vxlan        lost   split     lost     split
 *   IPv6   both             lost   lost      lost     whole
 */

/* ipv6_gso_segment() cannot take the jumbo header out from behind outer headers. */
static bool big_tunnel_strikes(struct xmit_check *check)
{
	if (!is_tunnel(check->dev) || !stays_whole_and_big(check) ||
	    !packet_has_jumbo_header(check->dev, &check->packet))
		return false;
	check->obstacles |= O(FAULT_LOSES);
	return true;
}

static void big_tunnel_threatens(struct way *way)
{
	vec_for_each(hop, &way->hops) {
		const struct packet *packet = &hop->check.packet;
		const struct device *dev = hop->check.dev;
		const uint32_t size = xmit_limits_in_force(dev, packet).size;

		if (is_tunnel(dev) && packet_is_whole(packet) && packet_is_tcp(packet) &&
		    !packet_is_big(packet) && size > LEGACY_MAX_SIZE &&
		    !packet_may_pass_big(dev, packet) && packet_family_may_be_big(dev, packet))
			NOTE(&way->notes, NOTE_FAULT, dev, .number = size,
			     .limit = xmit_size_limit(dev, packet));
	}
}

static bool big_tunnel_names(const struct device *dev, struct setting_change change)
{
	return is_tunnel(dev) && (change.raised_big & LIMITS_GSO_SIZE);
}

static bool big_tunnel_match(struct hazard *hazard, UNUSED struct route_cache *cache)
{
	struct device *tunnel = hazard->dev;
	struct hazard seen = *hazard;

	if (!is_tunnel(tunnel) || !(limits_big(&tunnel->link) & LIMITS_GSO_SIZE) ||
	    limit_rules_most(tunnel, LIMIT_GSO_MAX_SIZE) > LEGACY_MAX_SIZE)
		return false;
	hazard->risk = RISK_POSSIBLE;
	for (int ipv6 = 0; ipv6 < 2; ipv6++) {
		const struct path_query query = { .dev = tunnel,
						  .types = BIT(ipv6 ? GSO_TCPV6 : GSO_TCPV4),
						  .ipv6 = ipv6 };

		if (walk_loses(&query, &seen) && seen.risk == RISK_CERTAIN)
			hazard->risk = RISK_CERTAIN;
	}
	return true;
}

static void big_tunnel_lower(struct fix_search *fix, const struct hazard *hazard)
{
	lower_limits(fix, hazard->dev, LIMITS_GSO_SIZE, LEGACY_MAX_SIZE);
}

/* UDP that fits 64 KiB only without the tunnel's headers, over an underlay that takes more. */

/* It strikes whatever has outgrown the outer lengths, and so BIG TCP without a jumbo header too. */
static bool long_udp_strikes(struct xmit_check *check)
{
	const struct kind_ops *ops = check->dev->kind->ops;
	const struct packet *packet = &check->packet;

	if (!packet->encapsulated || !stays_whole_and_big(check) ||
	    packet_may_pass_big(check->dev, packet) || ops->has_lower || ops->has_ports)
		return false;
	/* A peer reads the lengths as they are; whatever else comes next may write new ones. */
	check->obstacles |= ops->has_peer ? O(FAULT_LOSES) : O(FAULT_MAY_LOSE);
	check->strike.number = (uint32_t)(packet_payload(packet) + packet->headers);
	return true;
}

static bool long_udp_names(const struct device *dev, struct setting_change change)
{
	const known_set passing = F(USO) | F(SG) | F(GSO_PARTIAL) | F_CSUMS | F_TUNNEL_TYPES;

	if (change.raised_big & LIMITS_GSO_SIZE)
		return true;
	return (is_tunnel(dev) || (limits_big(&dev->link) & LIMITS_GSO_SIZE)) &&
	       ((change.on & passing) || (change.raised & ~LIMITS_GRO));
}

/* Within SLACK of the longest send that @tunnel takes whole, and in as few segments as can be. */
static struct path_query longest_send(struct device *tunnel, bool ipv6)
{
	struct path_query query = { .dev = tunnel, .ipv6 = ipv6 };
	const struct packet usual = sizes_choose(&query).packet;
	const uint32_t limit = xmit_limits_in_force(tunnel, &usual).size;
	const uint32_t headers = packet_link_header(tunnel) + usual.headers;
	const uint32_t payload =
		MIN(MAX(limit, headers + 2) - 1 - headers, IP_PACKET_MAX - usual.headers);

	query.segs = howmany(payload, usual.size);
	while (query.segs < xmit_udp_segments_max(tunnel) && payload % query.segs >= SLACK)
		query.segs++;
	query.size = payload / query.segs;
	return query;
}

/* For an @underlay that the walk cannot find by itself. */
static bool may_lose_on(struct device *underlay, const struct path_query *query)
{
	CLEANUP(walker_free) struct walker walker = { WALK_MENDED, .strike = faults_strike };
	struct packet packet = sizes_choose(query).packet;

	if (xmit_check_run(query->dev, &packet, true).obstacles)
		return false;
	packet_hand_to_driver(query->dev, &packet);
	query->dev->kind->ops->wrap(query->dev, &(struct remote){ 0 }, &packet);
	return walk_branches(&walker, &(struct path_query){ .dev = underlay }, &packet)
		       .trouble.obstacles &
	       O_LOSS;
}

static bool long_udp_match(struct hazard *hazard, UNUSED struct route_cache *cache)
{
	struct device *tunnel = hazard->dev;
	AUTO_DEVICES(underlays);

	if (is_tunnel(tunnel))
		list_underlays(tunnel, &underlays);
	vec_for_each(underlay, &underlays) {
		if (!(limits_big(&(*underlay)->link) & LIMITS_GSO_SIZE))
			continue;
		for (int ipv6 = 0; ipv6 < 2; ipv6++) {
			const struct path_query query = longest_send(tunnel, ipv6);

			hazard->at = *underlay;
			hazard->risk = RISK_POSSIBLE;
			if (tunnel->lowers.len ? walk_loses(&query, hazard)
					       : may_lose_on(*underlay, &query))
				return true;
		}
	}
	return false;
}

/* A tunnel that carries BIG TCP keeps its limits, and so has to split all UDP. */
static void long_udp_split_early(struct fix_search *fix, const struct hazard *hazard)
{
	struct device *tunnel = hazard->dev;

	if ((limits_big(&tunnel->link) & LIMITS_GSO_SIZE) &&
	    limit_rules_most(tunnel, LIMIT_GSO_MAX_SIZE) > LEGACY_MAX_SIZE)
		fix_search_turn(fix, tunnel, device_catalog(tunnel)->bit[K_USO], false);
	else
		lower_limits(fix, tunnel, LIMITS_GSO_SIZE, sizes_safe_tunnel_limit(tunnel));
}

/* What a tunnel is handed by the cards below it. */

static bool merges(const struct device *card)
{
	return (rules_merges_here(card) && gro_flags_of_device(card) > GRO_FLAGS_OFF) ||
	       (device_active(card) & F_CARD_MERGES);
}

/* The devices on which the packets for @tunnel first meet GRO. */
static void list_cards(const struct device *tunnel, struct devices *cards)
{
	AUTO_DEVICES(underlays);
	AUTO_DEVICES(stack);

	list_underlays(tunnel, &underlays);
	vec_for_each(underlay, &underlays) {
		stack_targets_list(*underlay, device_leaves_gro_below, &stack);
		vec_for_each(dev, &stack)
			if (!device_leaves_gro_below(*dev) || rules_merges_here(*dev))
				vec_push(cards, *dev);
	}
}

static bool card_starts_merging(const struct device *dev, struct setting_change change)
{
	return (change.on & (F(GRO) | F_CARD_MERGES)) &&
	       (!device_leaves_gro_below(dev) || rules_merges_here(dev));
}

static void underlay_stop_merging(struct fix_search *fix, const struct hazard *hazard)
{
	AUTO_DEVICES(cards);

	list_cards(hazard->dev, &cards);
	vec_for_each(card, &cards)
		featset_for_each(bit, known_bits(device_catalog(*card), F(GRO) | F_CARD_MERGES))
			fix_search_turn(fix, *card, bit, false);
}

/*
 * A tunnel that is a bridge port and bypasses its GRO cells.  Those would have set the transport
 * offset, without which qdisc_pkt_len_init() takes the packet for a bad one.
 */

/* The kernel reads a byte of the source address for TCP's header length, so only some are dropped.
 */
static bool bridged_tunnel_strikes(struct xmit_check *check)
{
	if (!check->packet.skipped_cells || !packet_is_tcp(&check->packet))
		return false;
	check->obstacles |= O(FAULT_MAY_LOSE);
	return true;
}

static bool bridged_tunnel_names(const struct device *dev, struct setting_change change)
{
	if (is_tunnel(dev) && dev->link.master && (change.off & F(GRO)))
		return true;
	return !dev->kind->ops->receives_large && card_starts_merging(dev, change);
}

/* br_netfilter sets that offset too. */
static bool is_filtered(const struct device *bridge)
{
	const struct ip_settings *all = &bridge->netns->routing.all, *own = &bridge->link.ip;

	facts_of_netns(bridge->netns, TOPIC_SETTINGS);
	return (all->filters_bridged[0] || own->filters_bridged[0]) &&
	       (all->filters_bridged[1] || own->filters_bridged[1]);
}

/* The pods and guests on a bridged underlay are not where a tunnel's packets come from. */
static bool hands_over_large(const struct device *card)
{
	const struct device *master = netns_find_ifindex(card->netns, card->link.master);

	if (master && master->kind->ops->choose_port && card->kind->ops->receives_large)
		vec_for_each(port, &master->lowers)
			if (!(*port)->kind->ops->receives_large)
				return false;
	return merges(card) || card->kind->ops->receives_large;
}

static bool bridged_tunnel_match(struct hazard *hazard, UNUSED struct route_cache *cache)
{
	const struct device *tunnel = hazard->dev;
	const struct device *bridge = netns_find_ifindex(tunnel->netns, tunnel->link.master);
	AUTO_DEVICES(cards);

	if (!is_tunnel(tunnel) || !bridge || !streq(bridge->link.kind, "bridge") ||
	    merges(tunnel) || is_filtered(bridge))
		return false;
	/* What the bridge passes up to this host is spared. */
	hazard->risk = bridge->lowers.len > 1 ? RISK_CERTAIN : RISK_POSSIBLE;
	list_cards(tunnel, &cards);
	vec_for_each(card, &cards) {
		hazard->at = *card;
		if (hands_over_large(*card))
			return true;
	}
	return false;
}

static void tunnel_merge(struct fix_search *fix, const struct hazard *hazard)
{
	fix_search_turn(fix, hazard->dev, device_catalog(hazard->dev)->bit[K_GRO], true);
}

/* A card that merges a UDP tunnel's packets beyond what their UDP header can count. */

static bool big_merge_spoils(const struct way *way, const struct gro_point *point,
			     const struct device *tunnel)
{
	struct packet outer = way->sizes.packet;

	if (point->dev == tunnel || !tunnel->kind->ops->over_udp || !packet_is_tcp(&outer) ||
	    point->mode != GRO_L4 || !(limits_big(&point->dev->link) & BIT(point->limit)))
		return false;
	tunnel->kind->ops->wrap(tunnel, &(struct remote){ 0 }, &outer);
	return way->query.segs == SEGS_MOST || packet_is_big(&outer);
}

static void big_merge_spare(struct fix_search *fix, const struct way *way,
			    UNUSED const struct hop *hop)
{
	vec_for_each(point, &way->merges)
		if (!is_tunnel(point->dev))
			lower_limits(fix, point->dev, BIT(point->limit), LEGACY_MAX_SIZE);
}

static bool big_merge_names(const struct device *dev, struct setting_change change)
{
	return (change.raised_big & LIMITS_GRO) ||
	       ((change.on & F(GRO)) && (limits_big(&dev->link) & LIMITS_GRO));
}

/* A card goes by the limit of the outer family. */
static limit_set outer_gro_limits(const struct device *tunnel)
{
	const struct tunnel *own = &tunnel->link.tunnel;
	const uint8_t family = own->remote.family ?: own->local.family;

	if (own->metadata)
		return LIMITS_GRO;
	return BIT(family == AF_INET6 ? LIMIT_GRO_MAX_SIZE
				      : limit_for_ipv4(&tunnel->link, LIMIT_GRO_MAX_SIZE));
}

static bool big_merge_match(struct hazard *hazard, UNUSED struct route_cache *cache)
{
	AUTO_DEVICES(cards);

	if (hazard->dev->kind->ops->over_udp && is_tunnel(hazard->dev))
		list_cards(hazard->dev, &cards);
	vec_for_each(card, &cards) {
		hazard->at = *card;
		if (merges(*card) && (limits_big(&(*card)->link) & outer_gro_limits(hazard->dev)))
			return true;
	}
	return false;
}

static void big_merge_lower(struct fix_search *fix, const struct hazard *hazard)
{
	AUTO_DEVICES(cards);

	list_cards(hazard->dev, &cards);
	vec_for_each(card, &cards)
		lower_limits(fix, *card, outer_gro_limits(hazard->dev), LEGACY_MAX_SIZE);
}

/* GRE inside FOU.  With a checksum or with sequence numbers, no card merges that. */

static bool is_gre_in_fou(const struct link *link)
{
	return link->type == ARPHRD_IPGRE && link->tunnel.fou && !link->tunnel.checksum &&
	       !link->tunnel.sequence;
}

static bool gre_in_fou_spoils(UNUSED const struct way *way, const struct gro_point *point,
			      const struct device *tunnel)
{
	return point->dev != tunnel && is_gre_in_fou(&tunnel->link);
}

static void gre_in_fou_spare(struct fix_search *fix, const struct way *way,
			     UNUSED const struct hop *hop)
{
	vec_for_each(point, &way->merges)
		fix_search_turn(fix, point->dev, device_catalog(point->dev)->bit[K_GRO],
				is_tunnel(point->dev));
}

static bool gre_in_fou_match(struct hazard *hazard, UNUSED struct route_cache *cache)
{
	AUTO_DEVICES(cards);

	if (is_gre_in_fou(&hazard->dev->link))
		list_cards(hazard->dev, &cards);
	vec_for_each(card, &cards) {
		hazard->at = *card;
		if (merges(*card))
			return true;
	}
	return false;
}

/*
 * A list of datagrams that a tunnel builds, after the check of the outer checksum has left
 * CHECKSUM_COMPLETE behind.  A socket here without UDP_GRO counts it in UdpInCsumErrors.
 */

static void summed_list_spare(struct fix_search *fix, const struct way *way,
			      UNUSED const struct hop *hop)
{
	vec_for_each(point, &way->merges)
		fix_search_turn(fix, point->dev, device_catalog(point->dev)->bit[K_GRO], true);
}

static bool summed_list_names(const struct device *dev, struct setting_change change)
{
	return is_tunnel(dev) && (change.on & (F(GRO) | F(GRO_LIST)));
}

/* The first card of @tunnel that is in that state; or NULL. */
static struct device *find_summing_card(const struct device *tunnel)
{
	AUTO_DEVICES(cards);

	if (is_tunnel(tunnel) && tunnel->link.tunnel.checksum &&
	    gro_flags_of_device(tunnel) == GRO_FLAGS_LIST)
		list_cards(tunnel, &cards);
	vec_for_each(card, &cards)
		if (gro_flags_of_device(*card) <= GRO_FLAGS_OFF)
			return *card;
	return NULL;
}

/* A veth starts without GRO, but a peer that offloads checksums leaves none to be checked. */
static bool summed_list_match(struct hazard *hazard, UNUSED struct route_cache *cache)
{
	struct device *card = find_summing_card(hazard->dev);

	hazard->at = card;
	hazard->risk = RISK_POSSIBLE;
	if (!card || !card->kind->ops->has_peer)
		return card;
	facts_of_device(card, TOPIC_PEER);
	return card->peer && !(device_active(card->peer) & F_CSUMS);
}

static bool summed_list_spoils(UNUSED const struct way *way, const struct gro_point *point,
			       const struct device *tunnel)
{
	return point->dev == tunnel && point->mode == GRO_FRAGLIST && point->is_for_socket &&
	       find_summing_card(tunnel);
}

static void summed_list_forgo(struct fix_search *fix, const struct hazard *hazard)
{
	fix_search_turn(fix, hazard->dev, device_catalog(hazard->dev)->bit[K_GRO_LIST], false);
}

#define SPLIT_INSTEAD "the fix stops the loss by having the packet split"

const struct fault tunnel_faults[] = {
	{
		.harm = "TCP packets over 64 KiB %R lost in %D, a tunnel that cannot carry them on this "
			"kernel",
		.names = big_tunnel_names,
		.match = big_tunnel_match,
		.cures = { big_tunnel_lower },
		.strikes = big_tunnel_strikes,
		.reason =
			"packets are lost: over 64 KiB, IPv6 gains a jumbo header, which does not survive a tunnel",
		.spare = split_in_tunnel,
		.spared = SPLIT_INSTEAD,
		.threatens = big_tunnel_threatens,
		.threat =
			"its %L of %N lets TCP build packets over 64 KiB, which this kernel can lose in a tunnel",
	},
	{
		.harm = "the longest UDP sends through %D outgrow 64 KiB with its headers, and %R lost "
			"because %A takes them whole",
		.names = long_udp_names,
		.match = long_udp_match,
		.cures = { long_udp_split_early },
		.strikes = long_udp_strikes,
		.reason =
			"packets %R lost: %N bytes overflow the length fields of the tunnel's headers",
		.spare = split_in_tunnel,
		.spared = SPLIT_INSTEAD,
	},
	{
		.harm = "TCP super-packets that come in by %A %R dropped behind %D, because on this kernel "
			"a tunnel that is a bridge port needs GRO",
		.series = { V(6, 12), V(7, 3) },
		.names = bridged_tunnel_names,
		.match = bridged_tunnel_match,
		.cures = { tunnel_merge, underlay_stop_merging },
		.strikes = bridged_tunnel_strikes,
		.reason =
			"packets %R dropped: on this kernel, a tunnel that is a bridge port needs GRO",
	},
	{
		.harm = "TCP for %D loses data when %A merges it beyond 64 KiB, on this kernel",
		.series = { V(6, 18) },
		.names = big_merge_names,
		.match = big_merge_match,
		.cures = { big_merge_lower },
		.spoils = big_merge_spoils,
		.reason =
			"data is lost: this kernel cuts a UDP tunnel's packet short if GRO merges it beyond 64 KiB",
		.spare = big_merge_spare,
		.spared = "the fix stops the loss by keeping what the card merges within 64 KiB",
	},
	{
		.harm = "what %A merges for %D is lost at the FOU socket, on this kernel",
		.series = { V(5, 10), V(6, 18) },
		.names = card_starts_merging,
		.match = gre_in_fou_match,
		.cures = { underlay_stop_merging },
		.spoils = gre_in_fou_spoils,
		.reason = "packets are lost: on this kernel, a FOU socket takes no merged gre",
		.spare = gre_in_fou_spare,
		.spared = "the fix stops the loss by leaving the merging to the tunnel",
	},
	{
		.harm = "the lists that rx-gro-list builds on %D %R lost at this host's UDP sockets, "
			"because %A does no GRO",
		.names = summed_list_names,
		.match = summed_list_match,
		.cures = { summed_list_forgo },
		.spoils = summed_list_spoils,
		.reason =
			"packets are lost: without GRO at the card, this list fails a UDP socket's checksum",
		.spare = summed_list_spare,
		.spared = "the fix stops the loss by having the card's GRO check each datagram",
	},
	{ 0 },
};
