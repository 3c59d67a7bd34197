/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The few rows of a namespace's tables that can bear on one packet.  Each function returns them in
 * the order of their table, and the caller still judges each.  A table is indexed when it is first
 * asked, and again if it has grown.
 */
#pragma once

#include "base/sieve.h"
#include "model/net/world.h"

/* In place of a table's number. */
#define ROUTES_LEARNED (UINT64_C(1) << 32)   /* the path MTUs, which are in no other */
#define ROUTES_BY_SOURCE (UINT64_C(2) << 32) /* those of any table that are for some sources */

/* Of struct route, whose prefix has @to. */
struct sifted index_routes(const struct netns *ns, uint64_t table, const struct address *to);
/* Of struct policy_rule: at least those that match @flow, and the opaque ones. */
struct sifted index_rules(const struct netns *ns, const struct flow *flow,
			  struct rule_devices devices);
/* Likewise, at least those that have rule_open_keys(). */
struct sifted index_open_rules(const struct netns *ns, const struct flow *flow);
/* Of struct own_address. */
struct sifted index_addresses_on(const struct netns *ns, uint32_t ifindex);
struct sifted index_addresses_in(const struct netns *ns, const struct address *prefix,
				 uint8_t prefix_len);
/* Of struct neighbour, and of struct bridge_entry. */
struct sifted index_neighbours(const struct netns *ns, uint32_t ifindex,
			       const struct address *address);
struct sifted index_bridge_entries(const struct netns *ns, uint32_t bridge,
				   const struct hw_address *mac);
/* The sieve that kinds/listeners.c keeps for the devices of @ns. */
struct sieve *index_listeners(const struct netns *ns);
/* The two families are not told apart. */
struct sieve_bits index_bits(const struct address *address);
