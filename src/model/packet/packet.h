/* SPDX-License-Identifier: GPL-2.0-or-later */
/* As much of an skb as decides its segmentation. */
#pragma once

#include "model/features/gso_type.h"
#include "model/net/world.h"

#define IP_PACKET_MAX 65535
#define TAG_SIZE 4
#define IPV4_HEADER 20
#define IPV6_HEADER 40
#define UDP_HEADER 8
#define JUMBO_OPTION 8
/* The most that ESP adds with the usual ciphers: an outer header, UDP, its own, and the trailer. */
#define IPSEC_GROWTH_MAX 113
/* UDP_MAX_SEGMENTS, as it was and as it is. */
#define UDP_SEGMENTS_OLD_MAX 64
#define UDP_SEGMENTS_MAX 128

#define TAGS_MAX 4
/* In a tag, beside the vlan id: it is 802.1ad. */
#define TAG_SERVICE 0x8000
#define TAG_ID_MASK 0x0fff

/* What an IPsec policy has in store for a packet. */
enum __attribute__((packed)) transform {
	TRANSFORM_NONE,
	TRANSFORM_SOFTWARE,
	TRANSFORM_OFFLOADED,
};

/* Packets are compared and hashed as bytes, so there is no padding. */
struct packet {
	gso_set types; /* none once it has been flattened */
	uint32_t size, segs;
	uint32_t headers;	 /* from the outermost IP header to the payload */
	uint32_t route_mtu;	 /* on leaving an IP layer, that of the route; 0 for the device's */
	uint16_t tags[TAGS_MAX]; /* the outermost first */
	uint16_t inner;		 /* the headers that a tunnel has covered; see step_wrap() */
	uint16_t tunnel_port;	 /* the outermost UDP destination, if a vxlan or geneve chose it */
	uint8_t frame_tags;	 /* the number of those in the frame itself */
	bool outer_tag;		 /* one more, still beside the frame */
	bool ipv6;		 /* the outermost IP header */
	bool encapsulated;	 /* skb->encapsulation, which encryption clears */
	bool wrapped;		 /* in a tunnel's headers, or encrypted */
	bool in_pieces;		 /* software has split it, and this stands for all the pieces */
	bool chained;		 /* it has a frag_list, whatever its type */
	bool routed;		 /* an IP layer has just chosen this device */
	bool local;		 /* a socket has just sent it */
	bool forwarded;		 /* it has been received, so no socket here learns from its fate */
	bool may_fragment;	 /* IPv4 without DF */
	bool lacks_ttl;
	bool skipped_cells; /* a tunnel has unwrapped it without GRO, and nothing has routed it
			       since */
	bool summed;	    /* CHECKSUM_COMPLETE, with which no device takes a super-packet */
	uint8_t spare[2];
	bool may_have_socket; /* a UDP socket, or a tap's, may still be charged for it */
	bool uncounted;	      /* it does not state its number of segments yet */
	bool linear;	      /* its payload is not in pages, so GRO can only chain its pieces */
	enum transform transform;
};

struct packet packet_new(gso_set types, bool ipv6, bool local);
/* Turns the packet that @dev was given into the one that its driver gets. */
void packet_hand_to_driver(const struct device *dev, struct packet *packet);
void packet_push_tag(struct packet *packet, uint16_t tag);
/* Does nothing to a packet without a tag. */
void packet_pop_tag(struct packet *packet);
/* Software has fragmented each piece, or encrypted it, and added @growth bytes. */
void packet_flatten(struct packet *packet, uint32_t growth);

/* __ip_make_skb(): whether its sender, whose route has @mtu, lets routers fragment it. */
bool packet_lacks_df(const struct packet *packet, uint32_t mtu);
/* Whether there is anything to segment. */
bool packet_is_gso(const struct packet *packet);
/* Whether it is a super-packet that nobody has split. */
bool packet_is_whole(const struct packet *packet);
bool packet_types_are_tcp(gso_set types);
bool packet_is_tcp(const struct packet *packet);
bool packet_is_tagged(const struct packet *packet);
bool packet_has_stacked_tags(const struct packet *packet);
/* Whether it is too long for the length field of its outermost IP header. */
bool packet_is_big(const struct packet *packet);
/* Whether the kernel of @dev has BIG TCP for the packet's family. */
bool packet_family_may_be_big(const struct device *dev, const struct packet *packet);
/* Whether that kernel builds such a packet, be it big or not. */
bool packet_may_be_big(const struct device *dev, const struct packet *packet);
/* Whether it also gets such a packet through @dev, once the limits allow. */
bool packet_may_pass_big(const struct device *dev, const struct packet *packet);
bool packet_has_jumbo_header(const struct device *dev, const struct packet *packet);
uint64_t packet_payload(const struct packet *packet);
/* The IP length of one segment. */
uint64_t packet_segment_length(const struct packet *packet);
/* __is_skb_forwardable(), for one segment: veths and bridges test this. */
bool packet_segment_fits(const struct packet *packet, const struct device *dev);
/* All that a frame has before the payload, but for the link header. */
uint32_t packet_frame_headers(const struct packet *packet);
/* skb->len on @dev. */
uint64_t packet_length(const struct device *dev, const struct packet *packet);

uint32_t packet_link_header(const struct device *dev);
/* The types that say that a packet has inner headers. */
gso_set packet_encapsulating_types(void);
/* Modifiers and tunnel types never travel alone: adds the base type that carries them. */
gso_set packet_complete_types(gso_set types, bool ipv6);
