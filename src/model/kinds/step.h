/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The positions that a packet passes on its way, and how one leads to the next.  See walk/walk.h.
 */
#pragma once

#include "model/net/facts.h"
#include "model/packet/gro.h"
#include "model/packet/note.h"

/* The fewest segments of a super-packet. */
#define SEGS_USUAL 2
/* As many segments as the sender would put into one packet. */
#define SEGS_MOST 0

/* Whether the walk crosses into another namespace. */
enum follow {
	FOLLOW_IF_POSSIBLE, /* the way ends at a veth whose peer is out of reach, or unused */
	FOLLOW_TO_END,
	FOLLOW_NOT,
};

/* A question about one packet. */
struct path_query {
	/* Where the packet starts.  At least one is set. */
	struct device *ingress; /* it arrives here, and GRO on this device's stack builds it */
	struct device *dev;	/* this transmits it */
	struct netns *netns;	/* a socket here sends it */
	bool arrives_large;	/* there is no need for GRO */
	bool starts_late;	/* at a pod's own end of its pair, and not at its host's card */
	bool skips_cards;	/* those below a tunnel are taken to merge nothing */

	/* Where it is going; all optional. */
	struct flow flow;
	struct hw_address to_mac;
	uint16_t vlan;
	struct device *port; /* of the bridge @dev; the frame is for whoever is behind it */

	enum follow follow;
	bool heeds_rules; /* of netfilter and tc; otherwise the routes alone choose the way */

	gso_set types; /* 0 for UDP_L4; see packet_complete_types() */
	bool ipv6;
	uint32_t size; /* the payload of one segment; 0 for the largest that fits */
	uint32_t segs; /* or SEGS_MOST */
	/* To resume a way that was seen: @dev is given this very packet, in place of those four. */
	const struct packet *packet;
	const struct trail *trail; /* to which the walk is held, or NULL; see walk/trail.h */
};

static inline struct netns *path_query_netns(const struct path_query *query)
{
	const struct device *start = query->dev ? query->dev : query->ingress;

	return start ? start->netns : query->netns;
}

/*
 * Whether it names no destination, and so is about a device's stack.  That is taken to be up, and
 * the packet may take any port and any remote.  Otherwise tables choose the packet's way.
 */
static inline bool path_query_is_about_stack(const struct path_query *query)
{
	return !query->flow.to.family && !(query->ingress && !query->dev) && !query->to_mac.len &&
	       !query->vlan;
}

/* What is about to happen to a packet.  walk/stages.h has their functions. */
enum __attribute__((packed)) stage {
	STAGE_START,	/* the query's sender hands it over */
	STAGE_TRANSMIT, /* __dev_queue_xmit() on @dev */
	STAGE_GRO,	/* it is in pieces, which @dev may merge */
	STAGE_INGRESS,	/* it has come in by @dev, and meets its hooks */
	STAGE_RECEIVE,	/* whoever wants the frame takes it from @dev */
	STAGE_SWITCH,	/* @dev is a bridge or a datapath, and chooses among its ports */
	STAGE_ROUTE,	/* the IP layer of @netns has it; it came in by @dev, unless that is NULL */
	STAGE_LOOKUP,	/* the same, and it is past netfilter */
	STAGE_ENCRYPT,	/* the xfrm device @tunnel has passed it to the policies of @netns */
	STAGE_SOCKET,	/* it has come in by @dev, for an address of @netns */
	STAGE_UNWRAP,	/* the same, and it is a tunnel's */
	STAGE_END,	/* at @dev, which may be NULL */
};

/* What may have happened to a packet without our knowing. */
enum way_doubt {
	DOUBT_SPLIT = BIT(0),	   /* a qdisc has split some packets like it */
	DOUBT_MERGED = BIT(1),	   /* GRO has merged its pieces again */
	DOUBT_MERGED_BIG = BIT(2), /* and into packets over 64 KiB */
	DOUBT_ADDRESSES = BIT(3),  /* netfilter has steered it */
	DOUBT_MARK = BIT(4),	   /* a tc filter has marked it since it came in */
	DOUBT_PORT = BIT(5),	   /* Open vSwitch has sent the frame another way */
	DOUBT_NEIGHBOUR = BIT(6),  /* a port's settings have kept its sender from the next hop */
	DOUBT_SOURCE = BIT(7),	   /* netfilter has translated its source */
};

#define DOUBTS_OF_GRO (DOUBT_MERGED | DOUBT_MERGED_BIG)

/* What we know of a frame's destination. */
enum __attribute__((packed)) addressing {
	FRAME_FOR_ANYONE, /* nothing, so whoever gets it may take it */
	FRAME_UNRESOLVED, /* it is whoever answers for @next_hop */
	FRAME_ADDRESSED,  /* to @mac */
	FRAME_FOR_GROUP,
};

struct link_frame {
	enum addressing addressing;
	struct address next_hop;
	struct hw_address mac;
	bool is_copy;	   /* other ports get it too */
	bool is_encrypted; /* by MACsec */
};

/* How a packet got to a device. */
struct reach {
	enum reach_way {
		REACH_SOCKET,
		REACH_ARRIVAL, /* on @via */
		REACH_LOWER,
		REACH_PORT,
		REACH_ACTIVE_PORT,
		REACH_REMOTE,	   /* by the route to @address */
		REACH_ROUTING,	   /* after it came in by @via */
		REACH_REDIRECT,	   /* by a tc filter of @via */
		REACH_HANDED_BACK, /* by the ifb @via */
		/* The rest are from bridge or datapath @via. */
		REACH_KNOWN_PORT,
		REACH_FLOODED_PORT,
		REACH_UNLEARNED_PORT, /* behind which an unresolved neighbour may be */
		REACH_POSSIBLE_PORT,
	} how;
	struct device *via;
	struct address address;
	enum stage resume; /* of a redirect: where an ifb hands the packet back to @via */
};

struct position {
	/* How the packet got here, which has no bearing on what becomes of it at a device. */
	struct reach reach;
	struct netns *netns;
	struct device *in_port;	     /* at STAGE_SWITCH; NULL if the bridge itself transmits */
	struct device *tunnel;	     /* the nearest above, in this namespace's stack */
	const struct device *sender; /* the last that has transmitted it, if any has */
	uint8_t nesting;	     /* dev_recursion_level(), to which a tunnel adds twice */
	bool crossed;		     /* it has been received since */
	bool answered;	   /* and an IP layer or an owner has taken the frame as its own */
	size_t trail_hops; /* how many of the query's trail it has reached */

	/* The rest is the key of the walk's memo, so there is no padding in it. */
	struct device *dev;
	struct packet packet;
	struct flow flow;
	struct link_frame frame;
	struct route_encap encap; /* for the next device */
	enum stage stage;
	enum ending ending; /* at STAGE_END; at STAGE_TRANSMIT, a drop just before @dev */
	bool was_bridged;   /* from port to port, by the last bridge on its way */
	bool was_unwrapped; /* it has come out of a tunnel */
	bool lost_mark;	    /* it has come from outside, so its sender's mark is gone */
	uint8_t doubts;	    /* a set of enum way_doubt */
};

struct positions VEC(struct position);

/* What a step may consult, and where it puts its results. */
struct stepper {
	const struct path_query *query;
	bool about_stack; /* see path_query_is_about_stack() */
	struct positions next;
	struct positions wrapped; /* at which packets have entered tunnels */
	struct gro_points merges; /* of what arrives from outside */
	struct notes *notes;	  /* NULL while nobody listens */
};

/* Each of these adds one branch, which carries on with the packet of @from. */
void step_to(struct stepper *s, const struct position *from, enum stage stage, struct device *dev);
void step_end(struct stepper *s, const struct position *from, enum ending ending,
	      struct device *dev);
/* To each of the devices below @at->dev that it transmits through. */
void step_down(struct stepper *s, const struct position *at);
/*
 * To those of @lower's uppers that may take the frame, and returns how many they are.  If one of
 * them is its @sender, the frame has not been on the wire.
 */
size_t step_up(struct stepper *s, const struct position *at, const struct device *lower,
	       const struct device *sender);

/* Those of @all, the ports or the uppers of @dev, that may want the frame; see listeners.h. */
const struct devices *step_listeners(const struct stepper *s, const struct position *at,
				     const struct device *dev, const struct devices *all,
				     struct devices *few);

/*
 * A packet's headers form a stack.  This keeps those of @at, with its flow and its frame, and
 * returns what the outer packet has for @inner.  That is 0, for none, if they will never be needed.
 */
uint16_t step_wrap(struct stepper *s, const struct position *at);
/* skb_scrub_packet(), as the packet of @at is handed to a device of @ns. */
struct position step_cross(const struct position *at, const struct netns *ns);
/* The frame that @dev would build for @next_hop. */
struct link_frame step_address_frame(const struct device *dev, const struct address *next_hop);
/* Whether @at is at an ifb that will hand the packet back to where tc has taken it. */
bool step_is_on_loan(const struct position *at);
bool step_meets_program(const struct device *dev, enum program_hook hook);
/* The vlan on @lower that has @tag, or NULL. */
struct device *step_find_vlan(const struct device *lower, uint16_t tag);
/*
 * Says that something may send the packet of @at another way than its route.  The walk goes on by
 * the route, and advice/steering.h draws the conclusion.  @dev is NULL for a namespace's rules.
 */
void step_may_steer(struct stepper *s, const struct position *at, const struct device *dev,
		    struct steering steering);
/* Says that there may be such a thing, which could not be read. */
void step_rules_unread(struct stepper *s, const struct position *at, enum unread_rules why);
