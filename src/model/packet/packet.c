// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/packet/packet.h"

#include <net/if_arp.h>

#define ETHERNET_HEADER 14
#define TCP_HEADER 32 /* with timestamps, as Linux sends it */
#define SCTP_HEADER 12

_Static_assert(sizeof(struct packet) == 52, "struct packet has no padding");

static gso_set types_with_role(enum gso_role role)
{
	gso_set types = 0;

	for (int type = 0; type < GSO_TYPE_COUNT; type++)
		types |= gso_types[type].role == role ? BIT(type) : 0;
	return types;
}

/* ESP counts as a tunnel type, but transport mode has no inner headers. */
gso_set packet_encapsulating_types(void)
{
	return types_with_role(GSO_ROLE_TUNNEL) & ~BIT(GSO_ESP);
}

gso_set packet_complete_types(gso_set types, bool ipv6)
{
	if (types & types_with_role(GSO_ROLE_BASE))
		return types;
	if (!types || (types & BIT(GSO_FRAGLIST)))
		return types | BIT(GSO_UDP_L4);
	return types | BIT(ipv6 ? GSO_TCPV6 : GSO_TCPV4);
}

bool packet_types_are_tcp(gso_set types)
{
	return types & (BIT(GSO_TCPV4) | BIT(GSO_TCPV6));
}

bool packet_is_tcp(const struct packet *packet)
{
	return packet_types_are_tcp(packet->types);
}

struct packet packet_new(gso_set types, bool ipv6, bool local)
{
	struct packet packet = { .types = packet_complete_types(types, ipv6), .routed = true };

	packet.ipv6 = ipv6 || (types & BIT(GSO_TCPV6));
	packet.encapsulated = types & packet_encapsulating_types();
	packet.local = local && !packet.encapsulated && !(types & BIT(GSO_FRAGLIST));
	packet.forwarded = !local;
	packet.may_have_socket = packet.local && (packet.types & BIT(GSO_UDP_L4));
	packet.headers = packet.ipv6 ? IPV6_HEADER : IPV4_HEADER;
	packet.headers += packet_is_tcp(&packet)  ? TCP_HEADER
			  : types & BIT(GSO_SCTP) ? SCTP_HEADER
						  : UDP_HEADER;
	return packet;
}

bool packet_lacks_df(const struct packet *packet, uint32_t mtu)
{
	return !packet->ipv6 && (packet->types & BIT(GSO_UDP_L4)) &&
	       packet->headers + packet_payload(packet) > mtu;
}

bool packet_is_gso(const struct packet *packet)
{
	return packet->types && packet->segs > 1;
}

bool packet_is_whole(const struct packet *packet)
{
	return packet_is_gso(packet) && !packet->in_pieces;
}

bool packet_is_tagged(const struct packet *packet)
{
	return packet->outer_tag || packet->frame_tags;
}

bool packet_has_stacked_tags(const struct packet *packet)
{
	return packet->frame_tags + packet->outer_tag > 1;
}

uint32_t packet_link_header(const struct device *dev)
{
	const uint16_t type = dev->link.type;

	return type == ARPHRD_ETHER || type == ARPHRD_LOOPBACK ? ETHERNET_HEADER : 0;
}

uint64_t packet_payload(const struct packet *packet)
{
	return (uint64_t)packet->size * packet->segs;
}

uint64_t packet_segment_length(const struct packet *packet)
{
	return (uint64_t)packet->headers + packet->size;
}

uint32_t packet_frame_headers(const struct packet *packet)
{
	return packet->headers + TAG_SIZE * (packet->frame_tags + packet->outer_tag);
}

bool packet_segment_fits(const struct packet *packet, const struct device *dev)
{
	return packet_segment_length(packet) + (uint64_t)TAG_SIZE * packet->frame_tags <=
	       (uint64_t)dev->link.mtu + TAG_SIZE;
}

bool packet_is_big(const struct packet *packet)
{
	return packet_payload(packet) + packet->headers - (packet->ipv6 ? IPV6_HEADER : 0) >
	       IP_PACKET_MAX;
}

/* IPv4 got BIG TCP together with a limit of its own. */
bool packet_family_may_be_big(const struct device *dev, const struct packet *packet)
{
	return packet->ipv6 || dev->link.gso_ipv4_max_size;
}

/* sk_dst_gso_max_size() and skb_gro_receive_list() keep all else within 64 KiB. */
bool packet_may_be_big(const struct device *dev, const struct packet *packet)
{
	return packet_is_tcp(packet) && !(packet->types & BIT(GSO_FRAGLIST)) &&
	       packet_family_may_be_big(dev, packet);
}

bool packet_may_pass_big(const struct device *dev, const struct packet *packet)
{
	const bool big_udp_tunnels = device_has_quirk(dev, QUIRK_BIG_UDP_TUNNELS);
	const bool tunnel = dev->kind->ops->has_underlay;

	if (!packet_may_be_big(dev, packet))
		return false;
	/* udp_set_len() */
	if (packet->encapsulated)
		return big_udp_tunnels && !tunnel &&
		       !(gso_needs(packet->types) & F_TUNNEL_TYPES & ~F_UDP_TUNNEL_TYPES);
	return !tunnel || (dev->kind->ops->carries_big && dev->kind->ops->carries_big(dev));
}

/* ip6_xmit() */
bool packet_has_jumbo_header(const struct device *dev, const struct packet *packet)
{
	return device_has_quirk(dev, QUIRK_JUMBO_HEADER) && packet->ipv6 && !packet->encapsulated &&
	       packet_is_tcp(packet) && packet_is_big(packet);
}

uint64_t packet_length(const struct device *dev, const struct packet *packet)
{
	return packet_payload(packet) + packet->headers + (uint64_t)TAG_SIZE * packet->frame_tags +
	       packet_link_header(dev) + (packet_has_jumbo_header(dev, packet) ? JUMBO_OPTION : 0);
}

/* validate_xmit_vlan() */
static bool inserts_tag_in_software(const struct device *dev, const struct packet *packet)
{
	const enum known offload = packet->tags[0] & TAG_SERVICE ? K_VLAN_STAG_TX : K_VLAN_TX;

	return packet->outer_tag &&
	       !featset_has(dev->features.active, device_catalog(dev)->bit[offload]);
}

void packet_hand_to_driver(const struct device *dev, struct packet *packet)
{
	/* Unless the driver checks a guest's headers itself, the segmenter does, and counts. */
	if (packet->uncounted)
		packet->uncounted = device_active(dev) & F(GSO_ROBUST);
	packet->local = packet->routed = false;
	packet->route_mtu = 0;
	if (inserts_tag_in_software(dev, packet)) {
		packet->frame_tags++;
		packet->outer_tag = false;
	}
}

void packet_push_tag(struct packet *packet, uint16_t tag)
{
	memmove(packet->tags + 1, packet->tags, sizeof(packet->tags) - sizeof(tag));
	packet->tags[0] = tag;
	packet->frame_tags += packet->outer_tag;
	packet->outer_tag = true;
}

void packet_pop_tag(struct packet *packet)
{
	memmove(packet->tags, packet->tags + 1, sizeof(packet->tags) - sizeof(*packet->tags));
	packet->tags[TAGS_MAX - 1] = 0;
	if (packet->outer_tag)
		packet->outer_tag = false;
	else if (packet->frame_tags)
		packet->frame_tags--;
}

void packet_flatten(struct packet *packet, uint32_t growth)
{
	packet->types = packet->inner = packet->tunnel_port = 0;
	packet->headers += growth;
	packet->encapsulated = packet->chained = packet->may_have_socket = false;
	packet->transform = TRANSFORM_NONE;
}
