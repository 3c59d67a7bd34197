/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The decision at one device: validate_xmit_skb() and, for the first, the socket. */
#pragma once

#include "model/features/limit.h"
#include "model/path/ending.h"
#include "model/path/obstacle.h"
#include "model/path/packet.h"
#include "model/path/verdict.h"

struct xmit_check {
	struct device *dev;
	struct packet packet;
	uint32_t obstacles;
	enum ending ending; /* with OBSTACLE_DROPPED or OBSTACLE_NO_WAY_DOWN */
	bool is_einval;	    /* and not EMSGSIZE, with OBSTACLE_OVER_MTU */
	known_set off;	    /* with OBSTACLE_FEATURES_OFF */
};

/* Those that apply to one packet. */
struct xmit_limits {
	uint32_t segs, size;
	bool size_is_ipv4; /* @size is gso_ipv4_max_size */
};

struct xmit_limits xmit_limits_in_force(const struct device *dev, const struct packet *packet);
/* What a fix would raise them to. */
struct xmit_limits xmit_limits_raised(const struct device *dev, const struct packet *packet);
/* The limit on its size, by name.  For both twins, where they are alike and stay so, the first. */
enum limit xmit_size_limit(const struct device *dev, const struct packet *packet);
/* The most that one UDP_SEGMENT send holds. */
uint32_t xmit_udp_segments_max(const struct device *dev);
/* The MTU that a routed packet is held to. */
uint32_t xmit_mtu(const struct device *dev, const struct packet *packet);
/* Whether IP output cuts it down to that MTU, be it a super-packet or not. */
bool xmit_fragments(const struct device *dev, const struct packet *packet);
/* Whether it is lost because its jumbo header, and only that, takes a segment over that MTU. */
bool xmit_drops_jumbo(const struct device *dev, const struct packet *packet);

/* With @mended, as though a fix had changed its qdiscs. */
struct xmit_check xmit_check_run(struct device *dev, const struct packet *packet, bool mended);
/* Takes back the losses that only the whole packet would suffer. */
void xmit_check_pieces(struct xmit_check *check);
enum verdict xmit_check_verdict(const struct xmit_check *check);
/* Whether it splits a fraglist that has gained headers, which not every kernel survives. */
bool xmit_check_may_crash(const struct xmit_check *check);
enum verdict_cause xmit_check_cause(const struct xmit_check *check);
