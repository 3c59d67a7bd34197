/* SPDX-License-Identifier: GPL-2.0-or-later */
/* IPsec policies, and as much of the states as tells whether one is there.  Never a key. */
#pragma once

#include "base/alloc.h"
#include "model/net/flow.h"

/* Snapshots store these numbers. */
enum ipsec_direction {
	IPSEC_OUT,
	IPSEC_IN,
	IPSEC_FORWARD,
};

/* So they do the first three of these. */
enum ipsec_effect {
	IPSEC_TRANSFORMS,
	IPSEC_BLOCKS,
	IPSEC_PASSES,
	IPSEC_UNSURE, /* it depends on what the flow lacks */
};

struct ipsec_policy {
	struct address prefix, source;
	uint8_t prefix_len, source_len, protocol;
	uint8_t direction; /* enum ipsec_direction */
	uint8_t effect;	   /* enum ipsec_effect */
	uint16_t port, source_port;
	uint32_t mark, mark_mask, priority;
	uint32_t if_id; /* of the xfrm device that it serves */
	bool opaque;	/* it also selects by something that we do not follow */
	/* Of its outermost template.  There are no addresses in transport mode. */
	struct address remote, local;
	uint32_t reqid;
};

struct ipsec_state {
	struct address remote;
	uint32_t reqid, if_id;
	bool offloaded; /* to a NIC */
};

struct ipsec {
	struct VEC(struct ipsec_policy) policies;
	struct VEC(struct ipsec_state) states;
	bool asked, unread;
};

struct ipsec_ruling {
	enum ipsec_effect effect;
	const struct ipsec_policy *policy; /* NULL if none matches */
};

/* xfrm_policy_lookup() */
struct ipsec_ruling ipsec_rule_on(const struct ipsec *ipsec, enum ipsec_direction direction,
				  uint32_t if_id, const struct flow *flow);
/* The state that @policy would use for a packet to @to; NULL if there is none yet. */
const struct ipsec_state *ipsec_find_state(const struct ipsec *ipsec,
					   const struct ipsec_policy *policy,
					   const struct address *to);
void ipsec_free(struct ipsec *ipsec);
