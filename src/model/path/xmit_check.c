// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/path/xmit_check.h"

#include <sys/param.h>

#include "model/kinds/masks.h"
#include "model/kinds/qdisc.h"
#include "model/path/oversize.h"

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
	const bool big = oversize_can_pass(dev, packet) &&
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
static uint32_t socket_obstacles(const struct xmit_check *check, struct xmit_limits limits)
{
	const struct packet *packet = &check->packet;
	const uint64_t payload = packet_payload(packet);
	uint32_t obstacles = 0;

	if (packet_is_tcp(packet)) {
		if (!packet_family_may_be_big(check->dev, packet))
			limits.size = MIN(limits.size, LEGACY_MAX_SIZE);
		if (payload + TCP_RESERVE_MIN > limits.size)
			return OBSTACLE_TCP_RESERVE;
		return payload + TCP_RESERVE_MAX > limits.size ? OBSTACLE_NEAR_TCP_RESERVE : 0;
	}
	if (!(packet->types & BIT(GSO_UDP_L4)))
		return 0;
	if (packet_is_big(packet))
		obstacles |= OBSTACLE_OVER_IP_LENGTH;
	if (packet->segs > xmit_udp_segments_max(check->dev))
		obstacles |= OBSTACLE_OVER_UDP_SEGMENTS;
	if (packet->transform != TRANSFORM_NONE)
		obstacles |= OBSTACLE_ENCRYPTED_SEND;
	else if (!(device_active(check->dev) & usable_checksums(packet)) &&
		 device_has_quirk(check->dev, QUIRK_SEND_NEEDS_CHECKSUM))
		obstacles |= OBSTACLE_UNCHECKSUMMED_SEND;
	return obstacles;
}

static known_set checksum_to_ask_for(const struct device *dev, known_set usable)
{
	const known_set offered = usable & device_offered(dev);

	if (offered && !(offered & F(CSUM)))
		return offered;
	return usable & F(CSUM) ? F(CSUM) : usable;
}

static bool mask_passes(known_set mask, known_set needs, known_set checksums)
{
	return !(needs & ~mask) && (mask & checksums);
}

/* The part of netif_skb_features() that no flag shows. */
static uint32_t hidden_obstacles(const struct device *dev, const struct packet *packet,
				 known_set needs)
{
	const known_set checksums = usable_checksums(packet), asked = needs | checksums;
	uint32_t obstacles = 0;

	if (packet->encapsulated &&
	    !mask_passes(masks_pass(dev, MASK_ENCAPSULATED, asked), needs, checksums))
		obstacles |= OBSTACLE_ENC_MASK;
	if (packet_is_tagged(packet) &&
	    !mask_passes(masks_pass(dev, MASK_TAGGED, asked), needs, checksums))
		obstacles |= OBSTACLE_VLAN_MASK;
	if (packet->frame_tags + packet->outer_tag > 1 && dev->kind->refuses_stacked_tags)
		obstacles |= OBSTACLE_STACKED_TAGS;
	return obstacles;
}

/* netif_skb_features(), then skb_gso_ok() */
static void check_features(struct xmit_check *check)
{
	const struct device *dev = check->dev;
	const struct packet *packet = &check->packet;
	const known_set active = device_active(dev), checksums = usable_checksums(packet);
	known_set needs = gso_needs(packet->types) | (packet->chained ? F(SG_LIST) : 0);

	/* skb_segment() does a partial job only with scatter-gather. */
	if (!(needs & ~device_offered(dev)) && (needs & masks_partial(dev)))
		needs |= F(GSO_PARTIAL) | F(SG);
	check->off = needs & ~active;
	/* Blame a mask only where the flags promise, or could promise, more than it leaves. */
	if (!check->off || !(needs & ~device_offered(dev)))
		check->obstacles |= hidden_obstacles(dev, packet, needs);
	if (!(active & checksums))
		check->off |= checksum_to_ask_for(dev, checksums);
	if (check->off)
		check->obstacles |= OBSTACLE_FEATURES_OFF;
	if (packet->types & BIT(GSO_UDP))
		check->obstacles |= OBSTACLE_LEGACY_UFO;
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

/*
 * skb_gso_network_seglen() counts a jumbo header in each segment, though none will carry it.  Only
 * the sender's own IP layer knows better, and not one that routes the packet again.
 */
bool xmit_drops_jumbo(const struct device *dev, const struct packet *packet)
{
	return packet->routed && !packet->local && packet_has_jumbo_header(dev, packet) &&
	       !is_over_mtu(dev, packet) &&
	       packet_segment_length(packet) + JUMBO_OPTION > xmit_mtu(dev, packet);
}

/* udp_send_skb() for a sender; ip_forward() and ip_finish_output_gso() for a router */
static void check_mtu(struct xmit_check *check)
{
	const struct packet *packet = &check->packet;

	if (!is_over_mtu(check->dev, packet))
		return;
	if (xmit_fragments(check->dev, packet)) {
		check->obstacles |= packet->types ? OBSTACLE_FRAGMENTED : 0;
		return;
	}
	check->obstacles |= OBSTACLE_OVER_MTU;
	check->is_einval = !packet->forwarded && (packet->types & BIT(GSO_UDP_L4)) &&
			   !device_has_quirk(check->dev, QUIRK_OVER_MTU_IS_EMSGSIZE);
}

/* gso_features_check() */
static void check_limits(struct xmit_check *check, struct xmit_limits limits)
{
	const struct packet *packet = &check->packet;

	if (packet->segs > limits.segs &&
	    (!packet->uncounted || device_has_quirk(check->dev, QUIRK_QUEUE_COUNTS_SEGS)))
		check->obstacles |= OBSTACLE_OVER_SEGS;
	if (packet_length(check->dev, packet) >= limits.size)
		check->obstacles = (check->obstacles & ~OBSTACLES_SIZE) | OBSTACLE_OVER_SIZE;
}

static void check_encryption(struct xmit_check *check)
{
	const struct kind_ops *ops = check->dev->kind->ops;
	const enum transform transform = check->packet.transform;

	if (ops->obstacles)
		check->obstacles |= ops->obstacles(check->dev, check->off);
	if (transform != TRANSFORM_NONE)
		check->obstacles |= transform == TRANSFORM_SOFTWARE ? OBSTACLE_ENCRYPTION
								    : OBSTACLE_OFFLOADED_IPSEC;
	/* Nothing else about the device matters then, and nothing is worth a fix. */
	if (check->obstacles & OBSTACLE_ENCRYPTION) {
		check->obstacles &= OBSTACLES_FAIL | OBSTACLE_ENCRYPTION;
		check->off = 0;
	}
}

struct xmit_check xmit_check_run(struct device *dev, const struct packet *packet, bool mended)
{
	const struct xmit_limits limits = xmit_limits_in_force(dev, packet);
	struct xmit_check check = { .dev = dev, .packet = *packet };

	if (packet->local)
		check.obstacles |= socket_obstacles(&check, limits);
	check_mtu(&check);
	check.obstacles |= qdisc_rule_on(dev, packet, mended, NULL).obstacle;
	if (!packet_is_gso(packet)) {
		check.obstacles &= OBSTACLES_FAIL | OBSTACLE_FRAGMENTED;
		if (device_way_down(dev) == WAY_KIND_UNKNOWN)
			check.obstacles |= OBSTACLE_UNKNOWN_KIND;
		return check;
	}
	if (xmit_drops_jumbo(dev, packet))
		check.obstacles |= OBSTACLE_JUMBO_DROPPED;
	check_features(&check);
	check_limits(&check, limits);
	check_encryption(&check);
	if (!(check.obstacles & (OBSTACLES_FAIL | OBSTACLES_SPLIT)))
		check.obstacles |= oversize_obstacles(dev, packet);
	return check;
}

void xmit_check_pieces(struct xmit_check *check)
{
	struct packet piece = check->packet;

	piece.segs = 1;
	check->obstacles &= ~(OBSTACLES_MAY_LOSE | OBSTACLE_JUMBO_DROPPED);
	if (!qdisc_rule_on(check->dev, &piece, false, NULL).obstacle)
		check->obstacles &= ~OBSTACLE_QDISC_DROPS;
}

enum verdict xmit_check_verdict(const struct xmit_check *check)
{
	if (check->obstacles & OBSTACLES_FAIL)
		return VERDICT_FAILS;
	if (check->obstacles & OBSTACLES_SPLIT)
		return VERDICT_SPLIT;
	if ((check->obstacles & OBSTACLES_LOSS) && !(check->obstacles & OBSTACLES_MAY_SPLIT))
		return VERDICT_FAILS;
	if (check->obstacles == OBSTACLE_QDISC_SOMETIMES)
		return VERDICT_MIXED;
	return check->obstacles ? VERDICT_UNKNOWN : VERDICT_WHOLE;
}

bool xmit_check_may_crash(const struct xmit_check *check)
{
	const struct packet *packet = &check->packet;
	/* A shaper drops segments only after it has made them. */
	const bool split = xmit_check_verdict(check) == VERDICT_SPLIT ||
			   (check->obstacles & OBSTACLE_QDISC_SPLITS);

	return split && (packet->types & BIT(GSO_FRAGLIST)) &&
	       (packet->encapsulated || packet_is_tagged(packet));
}

enum verdict_cause xmit_check_cause(const struct xmit_check *check)
{
	const enum verdict verdict = xmit_check_verdict(check);

	if (verdict == VERDICT_WHOLE || verdict == VERDICT_UNKNOWN)
		return CAUSE_NONE;
	switch (BIT(__builtin_ctz(check->obstacles))) {
	case OBSTACLE_OVER_MTU:
	case OBSTACLE_FRAGMENTED:
	case OBSTACLE_JUMBO_DROPPED:
		return CAUSE_MTU;
	case OBSTACLE_DROPPED:
		return check->ending == END_TOO_LONG ? CAUSE_MTU : CAUSE_OTHER;
	case OBSTACLE_QDISC_DROPS:
	case OBSTACLE_QDISC_SPLITS:
	case OBSTACLE_QDISC_SOMETIMES:
		return CAUSE_QDISC;
	case OBSTACLE_ENCRYPTED_SEND:
	case OBSTACLE_ENCRYPTION:
		return CAUSE_ENCRYPTION;
	case OBSTACLE_UNCHECKSUMMED_SEND:
	case OBSTACLE_FEATURES_OFF:
	case OBSTACLE_LEGACY_UFO:
		return CAUSE_FEATURE_OFF;
	case OBSTACLE_ENC_MASK:
	case OBSTACLE_VLAN_MASK:
	case OBSTACLE_STACKED_TAGS:
		return CAUSE_HIDDEN_MASK;
	case OBSTACLE_OVER_SEGS:
		return CAUSE_SEGS_LIMIT;
	case OBSTACLE_OVER_SIZE:
	case OBSTACLE_TCP_RESERVE:
		return CAUSE_SIZE_LIMIT;
	default:
		return CAUSE_OTHER;
	}
}
