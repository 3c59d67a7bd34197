/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Routes: the kernel's answer for one destination, and the tables that a snapshot searches. */
#pragma once

#include "base/vec.h"
#include "model/address.h"

/* Snapshots store these numbers. */
enum route_result {
	ROUTE_UNASKED,
	ROUTE_FOUND,
	ROUTE_NONE,
	ROUTE_MULTIPATH,    /* the next hop is chosen per flow */
	ROUTE_ENCAPSULATED, /* by a lightweight tunnel */
	ROUTE_BY_RULES,	    /* policy rules could apply, and only the kernel can tell */
	ROUTE_IPSEC,	    /* an IPsec policy covers the destination */
};

struct route_answer {
	uint8_t result; /* enum route_result */
	uint32_t ifindex;
	uint32_t mtu;	   /* of the route itself, configured or learned; 0 if it has none */
	bool ipsec_unread; /* we may not read the policies, so one might apply */
};

/* One next hop of one route. */
struct route {
	struct address prefix;
	uint8_t prefix_len;
	uint32_t table, priority;
	struct route_answer answer;
};

/* The destinations of one outbound IPsec policy. */
struct ipsec_policy {
	struct address prefix;
	uint8_t prefix_len;
};

struct ipsec {
	struct VEC(struct ipsec_policy) policies;
	bool asked, unread;
};

struct routing {
	struct VEC(struct route) routes;
	bool custom_rules;
	struct ipsec ipsec;
};

bool route_is_default(const struct route *route);
/* What the kernel would answer, as far as the tables tell. */
struct route_answer routing_search(const struct routing *routing, const struct address *to);
/* Amends the @answer for @to by the IPsec policies, which a route lookup does not consult. */
void ipsec_apply(const struct ipsec *ipsec, const struct address *to, struct route_answer *answer);
void routing_free(struct routing *routing);
