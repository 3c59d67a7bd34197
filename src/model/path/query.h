/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A question for the path model. */
#pragma once

#include "model/path/packet.h"

/* The fewest segments of a super-packet. */
#define SEGS_USUAL 2
/* As many segments as the sender would put into one packet. */
#define SEGS_MOST 0

/* Whether the walk crosses into another namespace. */
enum follow {
	FOLLOW_IF_POSSIBLE, /* the way ends at a veth whose peer is out of reach, or unused */
	FOLLOW_TO_END,
	FOLLOW_NOT,
};

struct path_query {
	/* Where the packet starts.  At least one is set. */
	struct device *ingress; /* it arrives here, and GRO on this device's stack builds it */
	struct device *dev;	/* this transmits it */
	struct netns *netns;	/* a socket here sends it */
	bool arrives_large;	/* there is no need for GRO */

	/* Where it is going; all optional. */
	struct flow flow;
	struct hw_address to_mac;
	uint16_t vlan;

	enum follow follow;
	bool verdict_only; /* facts that could only add a note need not be fetched */

	gso_set types; /* 0 for UDP_L4; see packet_complete_types() */
	bool ipv6;
	uint32_t size; /* the payload of one segment; 0 for the largest that fits */
	uint32_t segs; /* or SEGS_MOST */
};

static inline struct netns *path_query_netns(const struct path_query *query)
{
	const struct device *start = query->dev ? query->dev : query->ingress;

	return start ? start->netns : query->netns;
}

/*
 * Whether tables choose its way, and it meets the devices as they are.  If not, the question is
 * about a device's stack: that is taken to be up, and the packet may take any port and any remote.
 */
static inline bool path_query_is_steered(const struct path_query *query)
{
	return query->flow.to.family || (query->ingress && !query->dev) || query->to_mac.len ||
	       query->vlan;
}
