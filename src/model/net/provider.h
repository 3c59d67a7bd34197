/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Where the facts about a machine come from.  The model asks for each through facts.h when it
 * needs it.  A snapshot has them all.  On a live machine, the provider fetches what is missing
 * before the question returns.  A command may fetch topics for many devices at once beforehand,
 * which is faster, and gives the model the same answers.
 */
#pragma once

#include "base/error.h"
#include "base/hash.h"
#include "model/net/route.h"

struct netns;

enum topic {
	/* Of a device.  Where one leads to other devices, those are fetched too. */
	TOPIC_LINK = BIT(0),
	TOPIC_DETAILS = BIT(1), /* what a link message lacks, its master, and what it stands on */
	TOPIC_QDISCS = BIT(2),	/* and their filters */
	TOPIC_STACK = BIT(3),	/* lower devices and ports, all the way down */
	TOPIC_REMOTES = BIT(4), /* with TOPIC_STACK: on through every remote of every tunnel */
	TOPIC_MASTERS = BIT(5), /* all the way up, but not their other ports */
	TOPIC_PEER = BIT(6),
	TOPIC_RECEIVING = BIT(7), /* what else decides about its GRO */
	TOPIC_DRIVER = BIT(8),
	TOPIC_ATTACHED = BIT(9), /* with TOPIC_DRIVER: wait for a card that is detached */
	TOPIC_PROGRAMS = BIT(10),
	TOPIC_QUEUES = BIT(11),
	TOPIC_MASKS = BIT(12),	     /* of a card; they may stay unknown */
	TOPIC_PORT_TABLE = BIT(13),  /* likewise */
	TOPIC_ALL_DEVICES = BIT(14), /* of its namespace */
	TOPIC_VLANS = BIT(15),	     /* the vlan devices of its namespace, and their stacks */
	TOPIC_IDENTITY = BIT(16),    /* of its namespace, if that is known by a process id */

	/* Of a namespace.  Asked of a device, they are about the one that it is in. */
	TOPIC_DEFAULT_ROUTES = BIT(17),
	TOPIC_ROUTES = BIT(18), /* all of them, and the rules */
	TOPIC_RULES = BIT(19),
	TOPIC_SETTINGS = BIT(20),
	TOPIC_NETFILTER = BIT(21),
	TOPIC_IPSEC = BIT(22),
	TOPIC_IPV4_ADDRESSES = BIT(23),
	TOPIC_IPV6_ADDRESSES = BIT(24),
	TOPIC_TABLES = BIT(25), /* all that a snapshot stores, if the namespace is complete */

	/* Lookups, which have a struct fact for an answer. */
	TOPIC_UPPERS = BIT(26),	    /* of @ifindex, anywhere; with a @mac, only one that has it */
	TOPIC_ROUTE = BIT(27),	    /* for @flow */
	TOPIC_NEIGHBOUR = BIT(28),  /* @flow.to, on @ifindex */
	TOPIC_PORT = BIT(29),	    /* for @mac and @vid, on bridge @ifindex */
	TOPIC_CONNECTION = BIT(30), /* of @flow, in conntrack */
	TOPIC_SERVICES = BIT(31),   /* of IPVS, for @flow */

	/* All that a packet meets at one device. */
	TOPIC_DEVICE = TOPIC_DETAILS | TOPIC_QDISCS,
	/* Every device below one, for commands that judge no packet. */
	TOPIC_TREE = TOPIC_DETAILS | TOPIC_STACK | TOPIC_REMOTES,
	/* The same, for those that do. */
	TOPIC_UNDERLAYS = TOPIC_TREE | TOPIC_QDISCS,
};

/* A set of enum topic. */
typedef uint32_t topic_set;

/* Questions are compared as bytes, so there is no padding. */
struct question {
	struct flow flow;
	topic_set topics;
	uint32_t netns_id;
	uint32_t ifindex; /* 0 for a question about the namespace */
	uint16_t vid;
	struct hw_address mac;
	uint8_t part; /* of the ruleset, with TOPIC_NETFILTER; its index is @ifindex, its key @mac
		       */
};

_Static_assert(sizeof(struct question) == 100, "struct question has no padding");

struct flows VEC(struct flow);

struct fact {
	struct route_answers hops;
	struct services services;
	struct flow translated;
	struct hw_address mac; /* of the neighbour; empty if it is unresolved */
	uint32_t port;	       /* as in struct bridge_entry; 0 if the bridge has no entry */
	bool partial;	       /* some namespace that we cannot see may have an upper */
	bool is_answered;      /* otherwise the kernel could not be read, and all this is empty */
	/* What facts.c has worked out from the rules, for a route. */
	bool has_open_keys, has_other_flows;
	uint32_t open_keys;
	struct flows other_flows;
};

struct provider {
	/* Fills in the world, or the empty @fact, from the kernel.  NULL for a snapshot. */
	int (*answer)(void *context, struct netns *ns, const struct question *question,
		      struct fact *fact, struct error *err);
	void *context;
	/* Fills in what alias.h asks for, as far as it can.  NULL for a snapshot. */
	void (*read_alias)(void *host, struct netns *ns);
	void *host;
	struct hash facts;     /* from a question to a pointer to its fact, which never moves */
	struct error *failure; /* with @answer: the first since facts_check(), if it has a code */
};
