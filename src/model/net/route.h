/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What decides where a namespace sends a packet: its routes, its policy rules and its IPsec
 * policies.  Plain data; a snapshot stores it.
 */
#pragma once

#include "base/alloc.h"
#include "model/net/ruleset.h"
#include "model/net/service.h"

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

/*
 * As much of a packet's outermost headers as decides its route.  A member that is 0 is unknown.
 * Flows are compared as bytes, so there is no padding.
 */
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

#define DEVICE_NAME_SIZE 16

struct port_range {
	uint16_t first, last; /* 0 for any */
};

/* It chooses the routing table for a flow. */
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

/* As much as tells whether one is there.  Never a key. */
struct ipsec_state {
	struct address remote;
	uint32_t reqid, if_id;
	bool offloaded; /* to a NIC */
};

struct ipsec {
	struct VEC(struct ipsec_policy) policies;
	struct VEC(struct ipsec_state) states;
	bool unread;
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

/* A device that may have tc filters, in a snapshot from before those were stored. */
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
	bool custom_rules;
	struct VEC(struct own_address) addresses;
	struct VEC(struct own_address) proxied; /* that a device answers for */
	struct VEC(struct tc_hook) tc_hooks;
	struct services services; /* only for a snapshot */
	struct ipsec ipsec;
	struct ip_settings all;
	bool has_netfilter, netfilter_unread;
	struct ruleset ruleset;
};

/* Whether there is a route, but we cannot tell through which one device the packet leaves. */
bool route_is_undecided(const struct route_answer *answer);
bool route_is_default(const struct route *route);
/* The kernel lists IPv6 next hops from whichever it has just chosen. */
void route_answers_sort(struct route_answers *hops);
bool route_answers_equal(const struct route_answers *a, const struct route_answers *b);
/* What is recorded for @flow, whatever its mark; or NULL. */
const struct route_answer *routing_recorded(const struct routing *routing, const struct flow *flow);
bool routing_has_tc_hook(const struct routing *routing, uint32_t ifindex, bool ingress);
/* The bits of a mark that rules and IPsec policies go by. */
uint32_t routing_marks_read(const struct routing *routing);
void routing_free(struct routing *routing);
