/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The facts that are fetched only when a packet's way leads to them.  See path/facts.h. */
#pragma once

#include "model/net/route.h"

enum topic {
	/* Of device @ifindex.  These fill in the world, and have no answer of their own. */
	TOPIC_DEVICE,	 /* its features, link and details, and the device that it stands on */
	TOPIC_STACK,	 /* all that lies below it, ports included */
	TOPIC_UNDERLAYS, /* the same, through every remote of every tunnel */
	TOPIC_PEER,
	TOPIC_PROGRAMS,
	TOPIC_QUEUES,
	TOPIC_MASKS, /* of a card; they may stay unknown */
	/* The same, of a namespace. */
	TOPIC_SETTINGS,
	TOPIC_ROUTES, /* all of them */
	TOPIC_NETFILTER,
	TOPIC_IPSEC,
	TOPIC_ADDRESSES, /* of the family of @flow.to */
	/* Lookups. */
	TOPIC_UPPERS,	 /* of @ifindex, in any namespace; with a @mac, only one that has it */
	TOPIC_ROUTE,	 /* for @flow */
	TOPIC_NEIGHBOUR, /* @flow.to, on @ifindex */
	TOPIC_PORT,	 /* for @mac and @vid, on bridge @ifindex */
};

/* Questions are compared as bytes, so there is no padding. */
struct question {
	struct flow flow;
	uint32_t netns_id, ifindex;
	uint16_t vid;
	uint8_t topic; /* enum topic */
	struct hw_address mac;
};

_Static_assert(sizeof(struct question) == 96, "struct question has no padding");

struct fact {
	struct question question;
	bool answered;
	struct route_answers hops;
	struct hw_address mac; /* of the neighbour; empty if it is unresolved */
	uint32_t port;	       /* as in struct bridge_entry; 0 if the bridge has no entry */
	bool partial;	       /* some namespace that we cannot see may have an upper */
};

struct facts {
	struct fact **slots; /* a hash table, at most half full */
	size_t slot_count;   /* a power of two */
	size_t count;
	struct VEC(struct fact *) wanted; /* not answered yet */
};

/* Finds the fact, or adds an unanswered one and sets @is_new. */
struct fact *question_file(struct facts *facts, const struct question *question, bool *is_new);
void question_forget_all(struct facts *facts);
