/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Routes: the answer for one flow, and the tables of a namespace. */
#pragma once

#include "model/net/ipsec.h"
#include "model/net/rule.h"

/* The same in every namespace. */
#define LOOPBACK_IFINDEX 1

/* Snapshots store these numbers. */
enum route_result {
	ROUTE_UNASKED,
	ROUTE_FOUND,
	ROUTE_NONE,
	ROUTE_MULTIPATH,    /* this is one of several next hops */
	ROUTE_ENCAPSULATED, /* by a lightweight tunnel */
	ROUTE_BY_RULES,	    /* policy rules could apply, and only the kernel can tell */
	ROUTE_IPSEC,	    /* an IPsec policy covers the destination; never an answer */
	ROUTE_BY_SOURCE,    /* there are routes for some IPv6 sources only, and the flow has none */
};

/* What a lightweight tunnel does. */
struct route_encap {
	bool present;
	struct address remote; /* for the device, if it only sets metadata; none otherwise */
	bool checksum, lacks_ttl;
};

/* One next hop. */
struct route_answer {
	uint8_t result; /* enum route_result */
	uint32_t ifindex;
	uint32_t mtu; /* of the route itself, configured or learned; 0 if it has none */
	bool local;   /* the destination is an address of this host */
	bool group;   /* it is a broadcast address */
	struct address gateway;
	struct address source; /* that a sender here would get */
	struct route_encap encap;
	/* Only in what a snapshot without tables has recorded of a tunnel. */
	bool ipsec_unread;
	uint32_t open_keys;
};

/* Every next hop that a flow may take.  Having no route is one answer too. */
struct route_answers VEC(struct route_answer);

/* One next hop of one route. */
struct route {
	struct address prefix;
	uint8_t prefix_len;
	uint32_t table, priority;
	uint32_t nexthop_id;   /* of the object that it uses, or 0; only from the kernel */
	bool learned;	       /* no route, but the path MTU of one */
	bool throws;	       /* the search goes on with the next rule */
	bool unused;	       /* its link is dead, or it is for a TOS */
	struct address source; /* if it is for some IPv6 sources only */
	uint8_t source_len;
	struct route_answer answer;
};

/* The kernel's answer for one flow, where the tables that led to it are not at hand. */
struct recorded_route {
	struct flow flow;
	struct route_answer answer;
};

struct own_address {
	struct address address;
	uint8_t prefix_len, scope; /* RT_SCOPE_* */
	uint32_t ifindex;
	bool deprecated;
};

/* A device with a qdisc on which tc filters can send packets elsewhere. */
struct tc_hook {
	uint32_t ifindex;
	bool ingress_only;
};

/* The settings under conf/DEV, or under conf/all, which bear on every device. */
struct ip_settings {
	bool forwards_ipv4, forwards_ipv6;
	bool proxies_arp, proxies_ndp, accepts_own_sources;
	uint8_t rp_filter, arp_ignore;
	bool skips_ipsec[2];	 /* disable_policy, for IPv4 and for IPv6 */
	bool filters_bridged[2]; /* br_netfilter, likewise; of a namespace or a bridge */
	uint32_t ipv6_mtu;	 /* only of a device; 0 if it is the link's */
	bool assumed;		 /* a snapshot lacks them, so they are not written to another */
};

struct routing {
	struct VEC(struct route) routes;
	struct VEC(struct policy_rule) rules; /* none unless they are custom */
	struct VEC(struct recorded_route) recorded;
	bool custom_rules, rules_asked;
	struct VEC(struct own_address) addresses;
	struct VEC(struct own_address) proxied; /* that a device answers for */
	struct VEC(struct tc_hook) tc_hooks;
	struct ipsec ipsec;
	struct ip_settings all;
	bool has_netfilter, netfilter_unread;
};

/* Whether there is a route, but we cannot tell through which one device the packet leaves. */
bool route_is_undecided(const struct route_answer *answer);
bool route_is_default(const struct route *route);
/* The kernel lists IPv6 next hops from whichever it has just chosen. */
void route_answers_sort(struct route_answers *hops);
bool route_answers_equal(const struct route_answers *a, const struct route_answers *b);
/* What is recorded for @flow, whatever its mark; or NULL. */
const struct route_answer *routing_recorded(const struct routing *routing, const struct flow *flow);
/* The keys that @flow lacks, and on which a rule that could apply to it matches. */
uint32_t routing_open_keys(const struct routing *routing, const struct flow *flow);
bool routing_has_tc_hook(const struct routing *routing, uint32_t ifindex, bool ingress);
/* On device @ifindex or, for 0, on any. */
bool routing_has_address(const struct routing *routing, const struct address *address,
			 uint32_t ifindex);
/* The source that a sender gets for packets to @to by way of @hop. */
struct address routing_pick_source(const struct routing *routing, const struct route_answer *hop,
				   const struct address *to);
void routing_free(struct routing *routing);
