// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/path/reason.h"

#include <inttypes.h>

#include "model/features/rules.h"
#include "model/path/standby.h"
#include "output/device.h"
#include "output/path/ending.h"
#include "output/path/fix.h"
#include "output/path/qdisc.h"

static const char *describe_cause(const struct device *dev, enum known feature)
{
	const int bit = device_catalog(dev)->bit[feature];

	if (bit == NO_FEATURE)
		return " (this kernel lacks it)";
	switch (rules_why(dev, bit).reason) {
	case REASON_FIXED:
		return " (fixed)";
	case REASON_PORTS:
		return " (no port has it)";
	case REASON_LOWER:
		return " (the lower device withholds it)";
	case REASON_OWNER:
		return " (the owner has not enabled it)";
	default:
		return "";
	}
}

static void describe_off(struct buf *out, const struct xmit_check *check, bool causes)
{
	const bool several = check->off & (check->off - 1);
	const char *cause = "";

	for (known_set rest = check->off; rest;) {
		const enum known feature = __builtin_ctzll(rest);

		rest &= rest - 1;
		cause = causes ? describe_cause(check->dev, feature) : "";
		buf_puts(out, known_name(feature));
		if (several)
			buf_printf(out, "%s%s", cause,
				   !rest	       ? ""
				   : rest & (rest - 1) ? ", "
						       : " and ");
	}
	buf_printf(out, " %s off%s", several ? "are" : "is", several ? "" : cause);
}

static void describe_over_mtu(struct buf *out, const struct xmit_check *check)
{
	const struct packet *packet = &check->packet;
	const uint32_t mtu = xmit_mtu(check->dev, packet);

	if (check->obstacles & OBSTACLE_FRAGMENTED)
		buf_puts(out, "it is split, and each segment fragmented");
	else if (packet->forwarded)
		buf_puts(out, "dropped with an ICMP error");
	else
		buf_puts(out, check->is_einval ? "EINVAL" : "EMSGSIZE");
	buf_printf(out, ": a segment takes %" PRIu64 " bytes, and the %sMTU is %u",
		   packet_segment_length(packet),
		   packet->route_mtu		 ? "route's "
		   : mtu != check->dev->link.mtu ? "IPv6 "
						 : "",
		   mtu);
	if (mtu > packet->headers)
		buf_printf(out, ", which leaves %u for payload", mtu - packet->headers);
	if (packet_is_tcp(packet))
		buf_puts(out, "; TCP chooses smaller segments by itself");
}

static void describe_jumbo(struct buf *out, const struct xmit_check *check)
{
	const uint32_t mtu = xmit_mtu(check->dev, &check->packet);

	buf_printf(out,
		   "over 64 KiB, IPv6 gains a jumbo header, which this kernel counts in "
		   "each segment against the MTU of %u, and so drops the packet; "
		   "the sender needs an MTU of at most %u",
		   mtu, mtu - JUMBO_OPTION);
}

static void describe_obstacle(struct buf *out, enum obstacle obstacle,
			      const struct xmit_check *check, bool causes)
{
	const struct device *dev = check->dev;
	const struct packet *packet = &check->packet;
	const struct xmit_limits limits = xmit_limits_in_force(dev, packet);
	const char *size_name = limit_name(xmit_size_limit(dev, packet));

	switch (obstacle) {
	case OBSTACLE_OVER_MTU:
	case OBSTACLE_FRAGMENTED:
		describe_over_mtu(out, check);
		break;
	case OBSTACLE_JUMBO_DROPPED:
		describe_jumbo(out, check);
		break;
	case OBSTACLE_OVER_IP_LENGTH:
		buf_printf(out, "EMSGSIZE: %" PRIu64 " bytes do not fit one IP packet",
			   packet_payload(packet));
		break;
	case OBSTACLE_OVER_UDP_SEGMENTS:
		buf_printf(out, "EINVAL: one send holds at most %u segments",
			   xmit_udp_segments_max(dev));
		break;
	case OBSTACLE_UNCHECKSUMMED_SEND:
		buf_puts(out, "EIO: this kernel refuses UDP_SEGMENT without checksum offload");
		break;
	case OBSTACLE_FEATURES_OFF:
		describe_off(out, check, causes);
		break;
	case OBSTACLE_ENC_MASK:
		buf_puts(out,
			 "it does not offload this packet once encapsulated, whatever its flags "
			 "say (hw_enc_features)");
		break;
	case OBSTACLE_VLAN_MASK:
		buf_puts(out, "it does not offload this packet once tagged, whatever its flags say "
			      "(vlan_features)");
		break;
	case OBSTACLE_STACKED_TAGS:
		buf_puts(out, "it offloads no packet with two vlan tags");
		break;
	case OBSTACLE_OVER_SEGS:
		buf_printf(out, "%u segments exceed gso_max_segs %u", packet->segs, limits.segs);
		break;
	case OBSTACLE_OVER_SIZE:
		buf_printf(out, "%" PRIu64 " bytes reach %s %u", packet_length(dev, packet),
			   size_name, limits.size);
		break;
	case OBSTACLE_TCP_RESERVE:
	case OBSTACLE_NEAR_TCP_RESERVE:
		buf_printf(out, "TCP %s smaller packets, to leave room for headers under ",
			   obstacle == OBSTACLE_TCP_RESERVE ? "builds" : "may build");
		if (limits.size > LEGACY_MAX_SIZE && !packet_family_may_be_big(dev, packet))
			buf_puts(out, "64 KiB; this kernel has BIG TCP for IPv6 only");
		else
			buf_printf(out, "%s %u", size_name, limits.size);
		break;
	case OBSTACLE_NEVER_BIG:
		buf_puts(out, "this kernel builds no such packet over 64 KiB");
		break;
	case OBSTACLE_JUMBO_IN_TUNNEL:
		buf_puts(out,
			 "packets are lost: over 64 KiB, IPv6 gains a jumbo header, which does "
			 "not survive a tunnel");
		break;
	case OBSTACLE_OUTER_LENGTH:
	case OBSTACLE_DOUBTFUL_LENGTH:
		buf_printf(out,
			   "packets %s lost: %" PRIu64
			   " bytes overflow the length fields of the tunnel's headers",
			   obstacle == OBSTACLE_OUTER_LENGTH ? "are" : "may be",
			   packet_payload(packet) + packet->headers);
		break;
	case OBSTACLE_LEGACY_UFO:
		buf_puts(out, "no device offloads UDP fragmentation any more");
		break;
	case OBSTACLE_ENCRYPTED_SEND:
		buf_puts(out,
			 "EIO: UDP_SEGMENT is refused on a route that an IPsec policy transforms");
		break;
	case OBSTACLE_ENCRYPTION:
		buf_printf(
			out,
			"%s encrypts in software, one segment at a time; nothing can change that",
			packet->transform ? "IPsec" : dev->link.kind);
		break;
	case OBSTACLE_OFFLOADED_IPSEC:
		buf_puts(
			out,
			"a NIC does the encryption, and its driver decides whether it takes the packet whole");
		break;
	case OBSTACLE_QDISC:
	case OBSTACLE_QDISC_DROPS:
	case OBSTACLE_QDISC_SPLITS:
	case OBSTACLE_QDISC_SOMETIMES:
		qdisc_word(out, check);
		break;
	case OBSTACLE_UNKNOWN_KIND:
		if (device_catalog(dev)->pasted)
			buf_puts(out, "its features allow it, but its kind and limits are unknown");
		else
			buf_printf(
				out,
				"gsoctl does not know what a device of kind %s does with a packet",
				dev->link.kind);
		break;
	case OBSTACLE_DROPPED:
	case OBSTACLE_NO_WAY_DOWN:
		ending_word(out, check);
		break;
	case OBSTACLE_ENDLESS:
		buf_puts(out, "the devices below it form a loop, or are nested without end");
		break;
	}
}

void reason_of_check(struct buf *out, const struct xmit_check *check, bool causes)
{
	const char *separator = "";
	uint32_t obstacles = check->obstacles;

	/* What is certain makes doubts idle. */
	if (obstacles & (OBSTACLES_FAIL | OBSTACLES_SPLIT))
		obstacles &= OBSTACLES_FAIL | OBSTACLES_SPLIT;
	/* One sentence tells all that a qdisc does. */
	if (obstacles & OBSTACLE_QDISC_DROPS)
		obstacles &= ~OBSTACLE_QDISC_SPLITS;
	for (; obstacles; obstacles &= obstacles - 1, separator = "; ") {
		buf_puts(out, separator);
		describe_obstacle(out, BIT(__builtin_ctz(obstacles)), check, causes);
	}
}

void reason_of_inability(struct buf *out, const struct xmit_check *check)
{
	if (!check->dev || !standby_fixed_off(check))
		return;
	buf_puts(out, out->len ? "; " : "");
	device_word_inability(out, check->dev, standby_able_port(check));
}

void reason_of_hop(struct buf *out, const struct hop *hop)
{
	const enum verdict own = xmit_check_verdict(&hop->check);

	if (hop->in_pieces && own != VERDICT_FAILS)
		buf_puts(out, hop->verdict == VERDICT_UNKNOWN
				      ? "in pieces, unless GRO has merged them again"
				      : "already in pieces");
	if (hop->in_pieces && (own == VERDICT_SPLIT || own == VERDICT_MIXED))
		buf_puts(out, "; here too, ");
	if (hop->in_pieces && own == VERDICT_UNKNOWN)
		buf_puts(out, "; besides, ");
	if (hop->verdict == VERDICT_MIXED && own == VERDICT_WHOLE)
		buf_puts(out, "some packets are already in pieces");
	if (hop->verdict == VERDICT_WHOLE && hop->check.dev->kind->is_nic)
		buf_puts(out, "as advertised");
	reason_of_check(out, &hop->check, true);
}

const char *reason_name_singles(gso_set types)
{
	return packet_types_are_tcp(types) ? "segments" : "datagrams";
}

const char *reason_of_gro(enum gro_obstacle obstacle)
{
	static const char *const texts[] = {
		[GRO_GENERIC_XDP] = "a generic XDP program turns GRO off",
		[GRO_OFF] = "rx-gro is off",
		[GRO_MODES_OFF] = "rx-udp-gro-forwarding and rx-gro-list are off",
		[GRO_NO_PORTS] = "it has no ports",
		[GRO_NOT_BY_KIND] = "this kind of device does no GRO",
		[GRO_NEEDS_XDP] = "on this kernel, a veth does GRO only under an XDP program",
		[GRO_FRAGMENTED] =
			"datagrams over the MTU arrive in fragments, which GRO does not merge",
		[GRO_TOO_LONG] = "two datagrams of this size do not fit one IP packet",
		[GRO_TCP_OVER_MTU] = "segments of this size exceed its MTU",
		[GRO_TCP_TOO_LONG] = "two segments of this size do not fit one IP packet",
		[GRO_OVER_LIMIT] = "two segments of this size reach its gro_max_size",
		[GRO_OWNER_DECLINED] =
			"a tap does GRO only if its owner asked for IFF_NAPI, and this one has not",
		[GRO_PEER_HAS_TSO] =
			"a veth merges TCP only if its peer has TSO off; --type asks about a packet that arrives large",
		[GRO_KIND_UNKNOWN] = "gsoctl does not know whether this kind of device does GRO",
		[GRO_LOWER_UNSEEN] = "the device below it, which does the GRO, cannot be seen",
		[GRO_UP_TO_OWNER] = "a tap does GRO only if its owner asked for IFF_NAPI",
		[GRO_UP_TO_UNDERLAY] =
			"it merges nothing itself, but its underlay may, before decapsulation",
		[GRO_LOOP] = "the devices below it form a loop",
	};

	return texts[obstacle];
}

void reason_of_path(struct buf *out, const struct path *path)
{
	if (path->verdict == VERDICT_WHOLE)
		return;
	if (path->gro_trouble) {
		buf_printf(out, "%s: %s", path->gro_trouble->dev->name,
			   reason_of_gro(path->gro_trouble->obstacle));
		return;
	}
	if (path->trouble.dev)
		buf_printf(out, "%s: ",
			   path->follows ? device_label(path->trouble.dev).text
					 : path->trouble.dev->name);
	if (path->trouble.dev)
		reason_of_check(out, &path->trouble, true);
	else
		ending_word(out, &path->trouble);
}
