/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What GRO makes of packets that match no local socket: udp_gro_receive() and tcp_gro_receive(). */
#pragma once

#include "model/features/limit.h"
#include "model/packet/packet.h"
#include "model/packet/reason.h"

/* UDP_GRO_CNT_MAX */
#define GRO_SEGMENTS_MAX 64
/* MAX_SKB_FRAGS by default.  Beyond it, skb_gro_receive() chains whole skbs. */
#define GRO_FRAGMENTS_MAX 17

/* Scripts see these, under the names that gro_mode_name() gives. */
enum gro_mode {
	GRO_NONE,
	GRO_L4,
	GRO_FRAGLIST,
};

/* A tunnel's packets meet GRO twice: at a card, and then at the tunnel. */
enum gro_role {
	GRO_DECIDES,  /* it is the first that merges them, or the last that could */
	GRO_PASSES,   /* a card that leaves them to the tunnel */
	GRO_UNWRAPS,  /* a tunnel that leaves them as its cards have made them */
	GRO_TOO_LATE, /* a veth further on, which merges what the host has forwarded singly */
};

/* A device on which packets meet GRO, or would. */
struct gro_point {
	struct device *dev;
	enum ending ending; /* one of END_GRO_*, unless it merges for certain */
	enum gro_mode mode;
	uint32_t segs;	  /* the most that it merges of the packet in question, if there is one */
	enum limit limit; /* that bounds those */
	enum gro_role role;
	bool is_for_socket; /* they are UDP, for an address of its namespace */
	bool joins;	    /* it unwraps them, and makes one packet of several of a card's */
	bool fixes_id;	    /* what it builds gains TCP_FIXEDID */
	bool keeps_sum;	    /* or CHECKSUM_COMPLETE */
};

struct gro_points VEC(struct gro_point);

/* By the kind and the flags of @dev alone. */
struct gro_point gro_judge(struct device *dev, bool tcp);
/* The cards and tunnels through which packets reach @ingress; those that merge come first. */
struct gro_points gro_find_points(struct device *ingress, bool tcp);
/* The one of @points at @dev, or NULL. */
const struct gro_point *gro_point_at(const struct gro_points *points, const struct device *dev);
/* The first of @points that merges or, if none does, the first of all.  NULL if there are none. */
const struct gro_point *gro_first(const struct gro_points *points);
/* Whether a super-packet can reach @ingress without any GRO. */
bool gro_is_needless(struct device *ingress);
/* Whether @veth passes to GRO what its @peer sends, which @has_socket or not. */
bool gro_takes_from_peer(const struct device *veth, const struct device *peer, bool has_socket);
/* The most segments of @packet that GRO would merge at @point, whatever its flags. */
uint32_t gro_capacity(const struct gro_point *point, const struct packet *packet);
/* Makes @packet the one that GRO builds of its segments in @mode. */
void gro_build(struct packet *packet, enum gro_mode mode);
/* The same, with all that @point knows of it. */
void gro_build_at(struct packet *packet, const struct gro_point *point);
/* The features that a device needs for anything that GRO can merge from the pieces of @packet. */
known_set gro_least_needs(const struct packet *packet);
const char *gro_mode_name(enum gro_mode mode);
