/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What becomes of a packet, and every reason for that.  An obstacle stands in the way at a device
 * that transmits, and one device may have several.  An ending is how one branch of the way ends.
 * output/reason.c has the sentence for each.
 */
#pragma once

#include "base/util.h"

/* Scripts see verdicts and causes, under the names that the functions below give. */
enum verdict {
	VERDICT_WHOLE,
	VERDICT_SPLIT,
	VERDICT_MIXED,
	VERDICT_FAILS,
	VERDICT_UNMERGED,
	VERDICT_UNKNOWN,
};

enum verdict_cause {
	CAUSE_NONE,
	CAUSE_FEATURE_OFF,
	CAUSE_HIDDEN_MASK,
	CAUSE_SIZE_LIMIT,
	CAUSE_SEGS_LIMIT,
	CAUSE_MTU,
	CAUSE_QDISC,
	CAUSE_ENCRYPTION,
	CAUSE_SOCKET,
	CAUSE_DRIVER,
	CAUSE_OTHER,
};

/* They come in classes, the gravest first. */
enum obstacle {
	/* The send fails, or the packet is dropped. */
	OBSTACLE_OVER_MTU,
	OBSTACLE_FAULT_DROPS,
	OBSTACLE_OVER_IP_LENGTH,
	OBSTACLE_OVER_UDP_SEGMENTS,
	OBSTACLE_ENCRYPTED_SEND,
	OBSTACLE_UNCHECKSUMMED_SEND,
	OBSTACLE_QDISC_DROPS,
	/* The device gets pieces. */
	OBSTACLE_ENCRYPTION,
	OBSTACLE_FRAGMENTED,
	OBSTACLE_QDISC_SPLITS,
	OBSTACLE_FEATURES_OFF,
	OBSTACLE_ENC_MASK,
	OBSTACLE_VLAN_MASK,
	OBSTACLE_STACKED_TAGS,
	OBSTACLE_TUNNEL_PORT,
	OBSTACLE_MPLS_MASK,
	OBSTACLE_OVER_SEGS,
	OBSTACLE_OVER_SIZE,
	OBSTACLE_TCP_RESERVE,
	OBSTACLE_LEGACY_UFO,
	OBSTACLE_NEVER_BIG,
	OBSTACLE_SUMMED,
	/* The same, but no walk predicts these: they were seen. */
	OBSTACLE_VETOED,
	OBSTACLE_WITHHELD, /* the segmenter lacked features, and we cannot tell who took them */
	OBSTACLE_UNCHECKSUMMED,
	OBSTACLE_UNEXPLAINED, /* somewhere between the queue and the driver */
	OBSTACLE_IN_QDISC,
	OBSTACLE_IN_IP_OUTPUT,
	OBSTACLE_IN_DRIVER,
	OBSTACLE_IN_SOCKET,
	OBSTACLE_IN_TAP,
	OBSTACLE_IN_FUNCTION,
	OBSTACLE_SOMEWHERE,
	/* It gets pieces of some packets. */
	OBSTACLE_QDISC_SOMETIMES,
	/* We cannot tell. */
	OBSTACLE_NEAR_TCP_RESERVE,
	OBSTACLE_QDISC,
	OBSTACLE_UP_TO_DRIVER,
	OBSTACLE_OFFLOADED_IPSEC,
	OBSTACLE_UNKNOWN_KIND,
	OBSTACLE_FAULT_MAY_LOSE,
	/* The device takes it whole, and it is lost further on. */
	OBSTACLE_FAULT_LOSES,
	OBSTACLE_COUNT
};

typedef uint64_t obstacle_set;

#define O(name) ((obstacle_set)1 << OBSTACLE_##name)
#define O_FAIL (O(ENCRYPTION) - 1)
#define O_SPLIT ((O(QDISC_SOMETIMES) - 1) & ~O_FAIL)
#define O_MAY_SPLIT (O(NEAR_TCP_RESERVE) | O(QDISC) | O(QDISC_SOMETIMES) | O(UP_TO_DRIVER))
#define O_LOSS (O(FAULT_MAY_LOSE) | O(FAULT_LOSES))
#define O_SIZE (O(OVER_SIZE) | O(TCP_RESERVE) | O(NEAR_TCP_RESERVE))
#define O_QDISC (O(QDISC_DROPS) | O(QDISC_SPLITS) | O(QDISC_SOMETIMES) | O(QDISC))

/* These come in classes too. */
enum __attribute__((packed)) ending {
	END_NONE,
	/* It has arrived. */
	END_NIC,
	END_OWNER,
	END_LOCAL,
	/* The way ends short of that, and the verdict is about the hops so far. */
	END_CONTINUES,
	END_OPEN,
	/* GRO builds no super-packet of what arrives. */
	END_GRO_GENERIC_XDP,
	END_GRO_OFF,
	END_GRO_MODES_OFF,
	END_GRO_NO_PORTS,
	END_GRO_NOT_BY_KIND,
	END_GRO_NEEDS_XDP,
	END_GRO_FRAGMENTED,
	END_GRO_TOO_LONG,
	END_GRO_TCP_OVER_MTU,
	END_GRO_TCP_TOO_LONG,
	END_GRO_OVER_LIMIT,
	END_GRO_OWNER_DECLINED,
	END_GRO_PEER_HAS_TSO,
	END_GRO_SEALED,
	END_GRO_OUTER_LISTS,
	END_GRO_NEEDS_SOCKET,
	/* A frame has come where nobody wants it, which is normal for a flooded copy. */
	END_OTHER_HOST,
	END_NO_ANSWER,
	END_NO_VLAN,
	END_PORT_CLOSED,
	END_NO_PORT,
	END_NO_REMOTE_FOR_FRAME,
	/* It is dropped. */
	END_REFUSED, /* for an obstacle at the device */
	END_DOWN,
	END_TOO_LONG,
	END_UNROUTABLE,
	END_NOT_FORWARDING,
	END_EXPIRED,
	END_LINK_LOCAL,
	END_SOURCE_REFUSED,
	END_IPSEC_BLOCKS,
	END_IPSEC_EXPECTED,
	END_NO_IPSEC_POLICY,
	END_NO_PEER_FOR_PACKET,
	END_BY_POLICY,
	END_LOOP,
	/* We cannot tell. */
	END_METADATA,
	END_NETNS_UNSEEN,
	END_PEER_UNSEEN,
	END_LOWER_UNSEEN,
	END_NO_REMOTE,
	END_NO_ROUTE_TO_REMOTE,
	END_ENCAPSULATED,
	END_BY_RULES,
	END_BY_SOURCE,
	END_NO_DEVICE,
	END_IPSEC_UNSURE,
	END_NO_DESTINATION,
	END_UP_TO_PROGRAM,
	END_UP_TO_RULES,
	END_UP_TO_NETFILTER,
	END_UP_TO_SOURCE,
	END_UP_TO_GRO,
	END_UP_TO_BIG_GRO,
	END_UP_TO_NEIGHBOUR,
	END_UP_TO_UPPER,
	END_TUNNEL_ENDS,
	END_MADE_UP, /* doctor's destination is nobody's beyond a tunnel */
	END_UNKNOWN_MASTER,
	END_UNRECORDED,
	END_TRAIL_LOST,
	END_ENDLESS,
	/* Nor can we tell whether GRO builds a super-packet. */
	END_GRO_KIND_UNKNOWN,
	END_GRO_LOWER_UNSEEN,
	END_GRO_UP_TO_OWNER,
	END_GRO_UP_TO_UNDERLAY,
	END_GRO_UP_TO_DRIVER,
	END_GRO_UP_TO_HARDWARE,
	END_GRO_LOOP,
	ENDING_COUNT
};

static inline bool ending_is_unmerged(enum ending ending)
{
	return ending >= END_GRO_GENERIC_XDP && ending < END_OTHER_HOST;
}

static inline bool ending_is_unwanted(enum ending ending)
{
	return ending >= END_OTHER_HOST && ending < END_REFUSED;
}

static inline bool ending_is_drop(enum ending ending)
{
	return ending >= END_OTHER_HOST && ending < END_METADATA;
}

static inline bool ending_is_blind(enum ending ending)
{
	return ending >= END_METADATA;
}

/* Of a packet that meets @obstacles, and whose way then has @ending.  Either may be none. */
enum verdict verdict_of(obstacle_set obstacles, enum ending ending);
enum verdict_cause verdict_cause_of(obstacle_set obstacles, enum ending ending);

const char *verdict_name(enum verdict verdict);
/* NULL for CAUSE_NONE. */
const char *verdict_cause_name(enum verdict_cause cause);
