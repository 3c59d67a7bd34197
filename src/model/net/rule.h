/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Policy rules, which choose the routing table for a flow. */
#pragma once

#include "model/net/flow.h"

#define DEVICE_NAME_SIZE 16

struct port_range {
	uint16_t first, last; /* 0 for any */
};

struct policy_rule {
	uint32_t priority;
	/* What it matches. */
	struct address prefix, source;
	uint8_t prefix_len, source_len, protocol;
	struct port_range ports, source_ports;
	uint32_t mark, mark_mask;
	char iif[DEVICE_NAME_SIZE], oif[DEVICE_NAME_SIZE];
	bool vrf;      /* a flow in a vrf, whose table it then uses */
	bool special;  /* only packets with a TOS, flow label, tunnel id or user that ours lack */
	bool opaque;   /* by something that we do not follow */
	bool inverted; /* all else */
	uint32_t keys; /* BIT() of each flow_key among those */
	/* What it does. */
	uint8_t action;	 /* FR_ACT_* */
	uint32_t target; /* the table, or the priority to go to */
	uint8_t shortest_prefix;
};

/* The devices of a flow, as rules see them. */
struct rule_devices {
	const char *iif, *oif;
	const char *vrf; /* of either; NULL for none */
};

/* fib_rule_match().  What @flow lacks counts as 0, as in the kernel's own lookup. */
bool rule_matches(const struct policy_rule *rule, const struct flow *flow,
		  struct rule_devices devices);
/* The keys that @flow lacks, and on which @rule matches, if it could apply to @flow. */
uint32_t rule_open_keys(const struct policy_rule *rule, const struct flow *flow);
/* Fills in the open keys of @flow, so far as flows have them, with values that @rule selects. */
void rule_fill_flow(const struct policy_rule *rule, struct flow *flow);
