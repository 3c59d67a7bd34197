/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a verdict takes for granted, and what a reader should know beside it. */
#pragma once

#include "model/packet/xmit_check.h"

/* What may send a packet another way than its route. */
struct steering {
	enum steered_by by;
	uint32_t chain; /* of a rule of nftables: 1 more than its index in the ruleset */
	/* What it wants of a flow that leaves these open; 0 for anything. */
	uint8_t protocol;
	uint16_t port;
	/* The packet as it gets there. */
	bool in_pieces, wrapped;
};

enum unread_rules {
	UNREAD_DENIED,
	UNREAD_LEGACY, /* iptables-legacy has a nat or a mangle table */
	UNREAD_FILTERS,
	UNREAD_GAPS,	   /* see struct ruleset */
	UNREAD_UNRECORDED, /* by a snapshot */
};

/* A comment names the members of struct note that go with the kind, beside @dev. */
enum note_kind {
	/* On arrival. */
	NOTE_MERGES_BURSTS,
	NOTE_UNDERLAY_MERGES,
	NOTE_UNDERLAY_ASSUMED,
	NOTE_LAST_HOP,
	NOTE_SPLITS_CHAINS,
	NOTE_SPLITS_IF_MERGED,
	NOTE_MERGES_FEWER, /* @number, and not @asked */
	NOTE_SINGLE_WRITES,
	NOTE_GATEWAY_ASSUMED,
	/* The sizes. */
	NOTE_SHRUNK_TO_MTU,    /* from @asked to @number */
	NOTE_SHRUNK_TO_LENGTH, /* likewise */
	/* The route. */
	NOTE_NO_ROUTE,
	NOTE_ROUTED_ELSEWHERE, /* to @other */
	NOTE_ROUTE_RULES,      /* @number has a BIT() for each open flow_key */
	NOTE_ROUTE_BRANCHES,   /* likewise */
	NOTE_ROUTE_IPSEC_UNREAD,
	NOTE_MULTIPATH,
	NOTE_TRANSLATED,	/* to @address, and the port in @number */
	NOTE_SOURCE_TRANSLATED, /* likewise */
	NOTE_BALANCED,		/* likewise */
	NOTE_MAY_STEER,		/* @steering, at @dev or else in @netns */
	NOTE_RULES_UNREAD,	/* of @netns; @number is an enum unread_rules */
	NOTE_FLOWTABLE,
	NOTE_NEAR_IPSEC_MTU,
	/* A device. */
	NOTE_DOWN,
	NOTE_NO_CARRIER,
	NOTE_NO_PORTS,
	NOTE_PORTS_IDLE,
	NOTE_PORTS_UNREAD,
	NOTE_FILTERS_VLANS,
	NOTE_UNDERLAY_BOUND,
	NOTE_UNDERLAY_MOVED,
	NOTE_UNDERLAY_BY_ROUTES,
	NOTE_LACKS_TTL,
	NOTE_UNDERLAY_IPSEC_UNREAD,
	NOTE_UNDERLAY_RULES, /* as for the route */
	NOTE_NESTED_DEEP,
	NOTE_FLOODS,
	NOTE_UNRESOLVED, /* @address */
	NOTE_SWITCH_RULES,
	NOTE_SIBLINGS_UNSEEN,
	NOTE_PEERS_UNREAD,
	NOTE_UNTESTED_QDISC,
	/* The packet at a device. */
	NOTE_OVER_MTU,	      /* which is @number */
	NOTE_BLACK_HOLE,      /* the MTU is @number, and a single packet takes @asked */
	NOTE_OWNER_MAY_GRANT, /* @features */
	NOTE_FAULT, /* @fault threatens the flow; @number and @limit are for its sentence */
	NOTE_ADVERTISED,
	NOTE_ADVERTISED_TAGGED,
	NOTE_ADVERTISED_ENCAPSULATED,
	NOTE_ADVERTISED_PORT,
	NOTE_CONTINUES,
	NOTE_ASK_FROM_HOST, /* about @address */
	NOTE_MERGES_AGAIN,
	NOTE_MAY_MERGE_AGAIN,
	NOTE_SOCKET_MAY_SPLIT,
	NOTE_READER_MAY_SPLIT,
	NOTE_GUESS, /* @quirk */
	/* The fix; these have no @dev. */
	NOTE_FIX_SPARES, /* the packet that @fault would lose */
	NOTE_FIX_LEAVES_CHAINS,
	NOTE_KIND_COUNT
};

struct note {
	enum note_kind kind;
	const struct device *dev, *other;
	const struct netns *netns; /* for a note on a whole namespace */
	const struct fault *fault;
	uint32_t number, asked;
	known_set features;
	enum limit limit;
	enum quirk quirk;
	struct address address;
	struct steering steering;
	bool routine;	  /* it goes with most answers, and is no reason for care */
	bool names_netns; /* the path has devices in several */
	gso_set types;	  /* of the packet that was asked about */
};

struct notes VEC(struct note);

static inline void notes_add(struct notes *notes, const struct note *note)
{
	if (notes)
		vec_push(notes, *note);
}

/* @notes may be NULL. */
#define NOTE(notes, ...) notes_add(notes, &(struct note){ .kind = __VA_ARGS__ })
