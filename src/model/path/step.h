/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The positions that a packet passes on its way, and how one leads to the next.  See walk.h. */
#pragma once

#include "model/path/note.h"
#include "model/path/query.h"

enum stage {
	STAGE_TRANSMIT, /* __dev_queue_xmit() on @dev */
	STAGE_RECEIVE,	/* __netif_receive_skb_core() on @dev */
	STAGE_SWITCH,	/* @dev is a bridge or a datapath, and chooses among its ports */
	STAGE_ROUTE,	/* @netns looks it up; it came in by @dev, unless that is NULL */
	STAGE_END,	/* at @dev, which may be NULL */
};

/* What we know of a frame's destination. */
enum addressing {
	FRAME_FOR_ANYONE, /* nothing, so whoever gets it may take it */
	FRAME_UNRESOLVED, /* it is whoever answers for @next_hop */
	FRAME_ADDRESSED,  /* to @mac */
	FRAME_FOR_GROUP,
};

struct frame {
	enum addressing addressing;
	struct address next_hop;
	struct hw_address mac;
	bool is_copy;  /* other ports get it too */
	bool is_guess; /* rules that we cannot read chose its way */
	bool is_sealed;
};

/* How a packet got to a device. */
struct reach {
	enum reach_way {
		REACH_SOCKET,
		REACH_ARRIVAL, /* on @via */
		REACH_LOWER,
		REACH_PORT,
		REACH_ACTIVE_PORT,
		REACH_REMOTE,  /* by the route to @address */
		REACH_ROUTING, /* after it came in by @via */
		/* The rest are from bridge or datapath @via. */
		REACH_KNOWN_PORT,
		REACH_FLOODED_PORT,
		REACH_UNLEARNED_PORT, /* behind which an unresolved neighbour may be */
		REACH_POSSIBLE_PORT,
	} how;
	const struct device *via;
	struct address address;
};

/* A device that may keep a sender from its unresolved neighbour, by tables that we do not read. */
struct gate {
	struct device *dev; /* NULL if there is none */
	enum ending doubt;
};

struct position {
	enum stage stage;
	struct device *dev;
	struct netns *netns;
	enum ending ending; /* at STAGE_END */

	struct packet packet;
	bool in_pieces;
	bool may_be_split;  /* a qdisc has split some packets like it */
	bool may_be_merged; /* with @in_pieces: GRO may have left none of them single */
	bool may_be_big;    /* with @may_be_merged: and some of them over 64 KiB */
	bool is_too_long;   /* for the bridge's port @dev, which therefore never gets it */
	bool is_wrapped;    /* by a tunnel, even one that has left no gso type */
	bool lacks_ttl;
	bool lost_mark;	    /* it has come from outside, so its sender's mark is gone */
	bool met_netfilter; /* so its addresses may be others by now */
	struct flow flow;
	struct frame frame;
	struct route_encap encap; /* for the next device */

	struct reach reach;
	struct device *in_port; /* at STAGE_SWITCH; NULL if the bridge itself transmits */
	struct gate gate;	/* the latest on the way */
	struct device *tunnel;	/* the nearest above, in this namespace's stack */
	uint8_t nesting;	/* dev_recursion_level(), to which a tunnel adds twice */
	bool was_sent;		/* some device has transmitted it */
	/* Since the last device that transmitted it: */
	bool crossed;	 /* it has been received */
	bool was_hooked; /* by a tc filter or a BPF program */
	bool answered;	 /* an IP layer or an owner has taken the frame as its own */
};

struct positions VEC(struct position);

/* What a step may consult, and where it puts its results. */
struct stepper {
	const struct path_query *query;
	bool steered; /* see path_query_is_steered() */
	struct positions next;
	struct notes *notes; /* NULL while nobody listens */
};

/* Each of these adds one branch, which carries on with the packet of @from. */
void step_to(struct stepper *s, const struct position *from, enum stage stage, struct device *dev);
void step_end(struct stepper *s, const struct position *from, enum ending ending,
	      struct device *dev);
/* To each of the devices below @at->dev that it transmits through. */
void step_down(struct stepper *s, const struct position *at);

/* skb_scrub_packet(), as the packet of @at is handed to a device of @ns. */
struct position step_cross(const struct position *at, const struct netns *ns);
/* Whether a fact is @at_hand.  If not, the branch ends here until the walk is repeated. */
bool step_has(struct stepper *s, const struct position *at, bool at_hand);

#define STEP_NOTE(s, ...)                                                           \
	do {                                                                        \
		if ((s)->notes)                                                     \
			vec_push((s)->notes, (struct note){ .kind = __VA_ARGS__ }); \
	} while (0)

/* Whether @dev would drop the packet for its MTU, which it does not hold a super-packet to. */
bool step_is_too_long(const struct position *at, const struct device *dev);
/* Whether @dev has ports, of which none can transmit. */
bool step_ports_are_idle(const struct device *dev);
