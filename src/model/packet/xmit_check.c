// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/packet/xmit_check.h"

#include <sys/param.h>

#include "model/net/facts.h"
#include "model/packet/driver.h"
#include "model/packet/qdisc.h"

/* MAX_TCP_HEADER depends on the kernel's configuration; this is the least, plus one. */
#define TCP_RESERVE_MIN 193

/* netif_get_gso_max_size() goes by skb->protocol, which a tag in the frame takes over. */
struct xmit_limits xmit_limits_in_force(const struct device *dev, const struct packet *packet)
{
	const struct link *link = &dev->link;
	const bool ipv4 = link->gso_ipv4_max_size && (!packet->ipv6 || packet->frame_tags);

	return (struct xmit_limits){ link->gso_max_segs,
				     ipv4 ? link->gso_ipv4_max_size : link->gso_max_size, ipv4 };
}

struct xmit_limits xmit_limits_raised(const struct device *dev, const struct packet *packet)
{
	const struct link *link = &dev->link;
	const uint32_t size = limit_ceiling(link, LIMIT_GSO_MAX_SIZE);
	struct xmit_limits limits = xmit_limits_in_force(dev, packet);
	/* Go beyond the default only for a packet that needs it, where that is safe. */
	const bool big = packet_may_pass_big(dev, packet) &&
			 packet_payload(packet) + TCP_RESERVE_MAX > LEGACY_MAX_SIZE;

	limits.segs = MAX(limits.segs, limit_ceiling(link, LIMIT_GSO_MAX_SEGS));
	limits.size = MAX(limits.size, big ? size : MIN(size, LEGACY_MAX_SIZE));
	return limits;
}

/* Up to 64 KiB, ip sets both with gso_max_size, so that is the one that people know they set. */
enum limit xmit_size_limit(const struct device *dev, const struct packet *packet)
{
	const struct xmit_limits now = xmit_limits_in_force(dev, packet);
	const bool apart = now.size != dev->link.gso_max_size ||
			   xmit_limits_raised(dev, packet).size > LEGACY_MAX_SIZE;

	return now.size_is_ipv4 && apart ? LIMIT_GSO_IPV4_MAX_SIZE : LIMIT_GSO_MAX_SIZE;
}

uint32_t xmit_mtu(const struct device *dev, const struct packet *packet)
{
	if (packet->route_mtu)
		return packet->route_mtu;
	return packet->ipv6 && packet->routed && dev->link.ip.ipv6_mtu ? dev->link.ip.ipv6_mtu
								       : dev->link.mtu;
}

uint32_t xmit_udp_segments_max(const struct device *dev)
{
	return device_has_quirk(dev, QUIRK_SEND_TAKES_128) ? UDP_SEGMENTS_MAX
							   : UDP_SEGMENTS_OLD_MAX;
}

/* can_checksum_protocol(): any one of these will do. */
static known_set usable_checksums(const struct packet *packet)
{
	if (packet->types & BIT(GSO_FCOE))
		return F(CSUM_FCOE);
	return F(CSUM) | (packet->ipv6 ? F(CSUM_IPV6) : F(CSUM_IPV4));
}

/* udp_send_skb() and sk_setup_caps() look at the routed device alone. */
static obstacle_set socket_obstacles(const struct xmit_check *check, struct xmit_limits limits)
{
	const struct packet *packet = &check->packet;
	const uint64_t payload = packet_payload(packet);
	obstacle_set obstacles = 0;

	if (packet_is_tcp(packet)) {
		if (!packet_family_may_be_big(check->dev, packet))
			limits.size = MIN(limits.size, LEGACY_MAX_SIZE);
		if (payload + TCP_RESERVE_MIN > limits.size)
			return O(TCP_RESERVE);
		return payload + TCP_RESERVE_MAX > limits.size ? O(NEAR_TCP_RESERVE) : 0;
	}
	if (!(packet->types & BIT(GSO_UDP_L4)))
		return 0;
	if (packet_is_big(packet))
		obstacles |= O(OVER_IP_LENGTH);
	if (packet->segs > xmit_udp_segments_max(check->dev))
		obstacles |= O(OVER_UDP_SEGMENTS);
	if (packet->transform != TRANSFORM_NONE)
		obstacles |= O(ENCRYPTED_SEND);
	else if (!(device_active(check->dev) & usable_checksums(packet)) &&
		 device_has_quirk(check->dev, QUIRK_SEND_NEEDS_CHECKSUM))
		obstacles |= O(UNCHECKSUMMED_SEND);
	return obstacles;
}

static known_set checksum_to_ask_for(const struct device *dev, known_set usable)
{
	const known_set offered = usable & device_offered(dev);

	if (offered && !(offered & F(CSUM)))
		return offered;
	return usable & F(CSUM) ? F(CSUM) : usable;
}

/* The kernel narrows a device's features for some packets, by masks that it does not show. */
static known_set own_mask(const struct device *dev, enum hidden_mask mask)
{
	const struct kind_ops *ops = dev->kind->ops;
	known_set has = device_offered(dev);

	if (dev->masks.known)
		return known_of(device_catalog(dev),
				mask == MASK_TAGGED ? dev->masks.vlan : dev->masks.encapsulated);
	/* A vlan offers the generic checksum on top of either IP checksum. */
	if (has & F_CSUMS)
		has |= F_CSUMS;
	if (mask == MASK_ENCAPSULATED && !(has & F_TUNNEL_TYPES))
		return 0;
	if (ops->mask_limit)
		has &= ops->mask_limit(dev, mask);
	return has & dev->kind->mask[mask];
}

/* Reading a card's masks takes as long as many walks, so it waits until one depends on them. */
static bool read_masks(const struct device *dev)
{
	if (!dev->kind->is_nic || dev->masks.known || dev->masks_sought)
		return false;
	facts_of_device(dev, TOPIC_MASKS);
	return true;
}

/* What each device with several uppers has been asked, so that it is asked nothing twice. */
struct asked {
	const struct device *dev;
	known_set features;
};

struct mask_search {
	struct VEC(struct asked) asked;
	bool reads; /* a card's mask is worth reading for it */
};

/* A feature that comes up again is one that the device did not have the first time. */
static known_set not_yet_asked(struct mask_search *search, const struct device *dev,
			       known_set features)
{
	if (dev->uppers.len < 2)
		return features;
	vec_for_each(asked, &search->asked)
		if (asked->dev == dev)
			features &= ~asked->features;
	if (features)
		vec_push(&search->asked, (struct asked){ dev, features });
	return features;
}

static known_set search_masks(struct mask_search *search, const struct device *dev,
			      enum hidden_mask mask, known_set features)
{
	const struct kind_ops *ops = dev->kind->ops;
	known_set kept = own_mask(dev, mask) & features, awaited = 0, open;

	if (kept && search->reads && read_masks(dev))
		kept = own_mask(dev, mask) & features;
	if (ops->mask_from_below && dev->lowers.len && !dev->masks.known)
		awaited = kept & ops->mask_from_below(dev, mask);
	open = awaited ? not_yet_asked(search, dev, awaited) : 0;
	for (size_t i = 0; open && i < dev->lowers.len; i++) {
		const known_set found = search_masks(search, dev->lowers.at[i], mask, open);

		open &= ~found;
		awaited &= ~found;
	}
	return kept & ~awaited;
}

known_set xmit_mask_keeps(const struct device *dev, enum hidden_mask mask, known_set features)
{
	struct mask_search search = { 0 };
	const known_set kept = search_masks(&search, dev, mask, features);

	vec_free(&search.asked);
	return kept;
}

/* The types that @dev has only through tx-gso-partial. */
static known_set partial_types(const struct device *dev)
{
	const known_set needed = F(GSO_PARTIAL) | F(SG);

	if ((device_offered(dev) & F(GSO_PARTIAL)) && (needed & ~device_active(dev)))
		read_masks(dev);
	return device_partial_features(dev);
}

/* Those of @features that serve a packet to which @mask applies. */
static known_set mask_serves(const struct device *dev, enum hidden_mask mask, known_set features)
{
	struct mask_search search = { .reads = true };
	known_set kept = search_masks(&search, dev, mask, features);

	vec_free(&search.asked);
	/* __skb_gso_segment() adds the partial types back after the masks have been applied. */
	if (dev->masks.known && (own_mask(dev, mask) & F(GSO_PARTIAL)))
		kept |= features & device_partial_features(dev);
	return kept;
}

static bool mask_passes(known_set mask, known_set needs, known_set checksums)
{
	return !(needs & ~mask) && (mask & checksums);
}

/* The part of netif_skb_features() that no flag shows. */
static obstacle_set hidden_obstacles(const struct device *dev, const struct packet *packet,
				     known_set needs)
{
	const known_set checksums = usable_checksums(packet), asked = needs | checksums;
	obstacle_set obstacles = 0;

	if (packet->encapsulated &&
	    !mask_passes(mask_serves(dev, MASK_ENCAPSULATED, asked), needs, checksums))
		obstacles |= O(ENC_MASK);
	if (packet_is_tagged(packet) &&
	    !mask_passes(mask_serves(dev, MASK_TAGGED, asked), needs, checksums))
		obstacles |= O(VLAN_MASK);
	if (packet_has_stacked_tags(packet) && dev->kind->refuses_stacked_tags)
		obstacles |= O(STACKED_TAGS);
	return obstacles;
}

static void check_hidden(struct xmit_check *check, known_set needs)
{
	struct driver_ruling ruling = { .obstacle = hidden_obstacles(check->dev, &check->packet,
								     needs) };

	if (!ruling.obstacle && check->dev->kind->is_nic)
		ruling = driver_rule_on(check->dev, &check->packet);
	check->obstacles |= ruling.obstacle;
	check->off |= ruling.off;
	check->port_unchecked = ruling.port_unchecked;
}

/* netif_skb_features(), then skb_gso_ok() */
static void check_features(struct xmit_check *check)
{
	const struct device *dev = check->dev;
	const struct packet *packet = &check->packet;
	const known_set active = device_active(dev), checksums = usable_checksums(packet);
	known_set needs = gso_needs(packet->types) | (packet->chained ? F(SG_LIST) : 0);

	/* skb_segment() does a partial job only with scatter-gather. */
	if (!(needs & ~device_offered(dev)) && (needs & partial_types(dev)))
		needs |= F(GSO_PARTIAL) | F(SG);
	check->off = needs & ~active;
	/* Blame a mask only where the flags promise, or could promise, more than it leaves. */
	if (!check->off || !(needs & ~device_offered(dev)))
		check_hidden(check, needs);
	if (!(active & checksums))
		check->off |= checksum_to_ask_for(dev, checksums);
	if (check->off)
		check->obstacles |= O(FEATURES_OFF);
	if (packet->types & BIT(GSO_UDP))
		check->obstacles |= O(LEGACY_UFO);
	/* netif_needs_gso() */
	if (packet->summed)
		check->obstacles |= O(SUMMED);
}

static bool is_over_mtu(const struct device *dev, const struct packet *packet)
{
	const uint32_t mtu = xmit_mtu(dev, packet);

	return packet->routed && mtu && packet_segment_length(packet) > mtu;
}

bool xmit_fragments(const struct device *dev, const struct packet *packet)
{
	return is_over_mtu(dev, packet) && packet->may_fragment &&
	       (packet->forwarded || !packet->types);
}

/* udp_send_skb() for a sender; ip_forward() and ip_finish_output_gso() for a router */
static void check_mtu(struct xmit_check *check)
{
	const struct packet *packet = &check->packet;

	if (!is_over_mtu(check->dev, packet))
		return;
	if (xmit_fragments(check->dev, packet)) {
		check->obstacles |= packet->types ? O(FRAGMENTED) : 0;
		return;
	}
	check->obstacles |= O(OVER_MTU);
	check->is_einval = !packet->forwarded && (packet->types & BIT(GSO_UDP_L4)) &&
			   !device_has_quirk(check->dev, QUIRK_OVER_MTU_IS_EMSGSIZE);
}

/* gso_features_check() */
static void check_limits(struct xmit_check *check, struct xmit_limits limits)
{
	const struct packet *packet = &check->packet;

	if (packet->segs > limits.segs &&
	    (!packet->uncounted || device_has_quirk(check->dev, QUIRK_QUEUE_COUNTS_SEGS)))
		check->obstacles |= O(OVER_SEGS);
	if (packet_length(check->dev, packet) >= limits.size)
		check->obstacles = (check->obstacles & ~O_SIZE) | O(OVER_SIZE);
}

static void check_encryption(struct xmit_check *check)
{
	const struct kind_ops *ops = check->dev->kind->ops;
	const enum transform transform = check->packet.transform;

	if (ops->obstacles)
		check->obstacles |= ops->obstacles(check->dev, check->off);
	if (transform != TRANSFORM_NONE)
		check->obstacles |=
			transform == TRANSFORM_SOFTWARE ? O(ENCRYPTION) : O(OFFLOADED_IPSEC);
	/* Nothing else about the device matters then, and nothing is worth a fix. */
	if (check->obstacles & O(ENCRYPTION)) {
		check->obstacles &= O_FAIL | O(ENCRYPTION);
		check->off = 0;
	}
}

/* A qdisc that drops the whole packet for its length may well take the pieces. */
static obstacle_set qdisc_obstacles(const struct device *dev, const struct packet *packet,
				    bool mended)
{
	const obstacle_set obstacles = qdisc_rule_on(dev, packet, mended, NULL).obstacle;
	struct packet piece = *packet;

	piece.segs = 1;
	if (packet->in_pieces && !qdisc_rule_on(dev, &piece, false, NULL).obstacle)
		return obstacles & ~O(QDISC_DROPS);
	return obstacles;
}

struct xmit_check xmit_check_run(struct device *dev, const struct packet *packet, bool mended)
{
	const struct xmit_limits limits = xmit_limits_in_force(dev, packet);
	struct xmit_check check = { .dev = dev, .packet = *packet };

	if (packet->local)
		check.obstacles |= socket_obstacles(&check, limits);
	check_mtu(&check);
	check.obstacles |= qdisc_obstacles(dev, packet, mended);
	if (!packet_is_gso(packet)) {
		check.obstacles &= O_FAIL | O(FRAGMENTED);
		if (device_way_down(dev) == WAY_KIND_UNKNOWN)
			check.obstacles |= O(UNKNOWN_KIND);
		return check;
	}
	check_features(&check);
	check_limits(&check, limits);
	check_encryption(&check);
	if (!(check.obstacles & (O_FAIL | O_SPLIT)) && packet_is_big(packet) &&
	    !packet->encapsulated && !packet_may_be_big(dev, packet))
		check.obstacles |= O(NEVER_BIG);
	return check;
}

enum verdict_cause xmit_check_cause(const struct xmit_check *check)
{
	if ((check->obstacles & O(FAULT_DROPS)) && check->strike.cause)
		return check->strike.cause;
	return verdict_cause_of(check->obstacles, check->ending);
}
