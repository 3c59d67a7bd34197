/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The decision at one device: validate_xmit_skb() and, for the first, the socket. */
#pragma once

#include "model/features/limit.h"
#include "model/packet/packet.h"
#include "model/packet/reason.h"

/* What a row of the table of faults does to a packet; see faults/fault.h. */
struct fault_strike {
	const struct fault *fault; /* NULL if none applies */
	uint32_t number;	   /* for its sentence */
	enum verdict_cause cause;
};

struct xmit_check {
	struct device *dev;
	struct packet packet;
	enum ending ending;  /* if its way ends here, and that is a trouble */
	bool is_einval;	     /* and not EMSGSIZE, with OBSTACLE_OVER_MTU */
	bool port_unchecked; /* see struct driver_ruling */
	obstacle_set obstacles;
	known_set off; /* with OBSTACLE_FEATURES_OFF */
	struct fault_strike strike;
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
/* Those of @features that @mask of @dev leaves.  A card's counts as full unless it was read. */
known_set xmit_mask_keeps(const struct device *dev, enum hidden_mask mask, known_set features);

/* With @mended, as though a fix had changed its qdiscs.  It knows of no fault. */
struct xmit_check xmit_check_run(struct device *dev, const struct packet *packet, bool mended);

static inline bool xmit_check_is_trouble(const struct xmit_check *check)
{
	return check->obstacles || check->ending;
}

static inline enum verdict xmit_check_verdict(const struct xmit_check *check)
{
	return xmit_check_is_trouble(check) ? verdict_of(check->obstacles, check->ending)
					    : VERDICT_WHOLE;
}

enum verdict_cause xmit_check_cause(const struct xmit_check *check);
