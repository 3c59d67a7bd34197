/* SPDX-License-Identifier: GPL-2.0-or-later */
/* As much of a packet's outermost headers as decides its route. */
#pragma once

#include "model/net/address.h"

/* What a policy rule can match on, and a flow may lack.  Snapshots store these numbers. */
enum flow_key {
	FLOW_SOURCE,
	FLOW_INGRESS,
	FLOW_MARK,
	FLOW_PROTOCOL,
	FLOW_SOURCE_PORT,
	FLOW_PORT,
	FLOW_TOS,
	FLOW_LABEL,
	FLOW_USER,
	FLOW_TUNNEL_ID,
	FLOW_KEY_COUNT
};

/* A member that is 0 is unknown.  Flows are compared as bytes, so there is no padding. */
struct flow {
	struct address to, from;
	uint8_t protocol; /* IPPROTO_TCP or IPPROTO_UDP; the kernel looks up no others */
	bool has_mark : 1;
	bool lacks_hash : 1; /* no socket, queue or NIC has hashed it */
	bool of_tunnel : 1;  /* a tunnel sends it, and not a socket */
	uint8_t spare : 5;
	uint16_t source_port, port;
	uint32_t mark;
	uint32_t oif; /* the device that the sender is bound to */
	uint32_t iif; /* the device that it came in by; 0 for a packet of this namespace */
};

_Static_assert(sizeof(struct flow) == 52, "struct flow has no padding");

/* BIT() of each flow_key that @flow has. */
static inline uint32_t flow_keys(const struct flow *flow)
{
	return BIT(FLOW_INGRESS) | (address_is_any(&flow->from) ? 0 : BIT(FLOW_SOURCE)) |
	       (flow->has_mark ? BIT(FLOW_MARK) : 0) | (flow->protocol ? BIT(FLOW_PROTOCOL) : 0) |
	       (flow->source_port ? BIT(FLOW_SOURCE_PORT) : 0) | (flow->port ? BIT(FLOW_PORT) : 0);
}
