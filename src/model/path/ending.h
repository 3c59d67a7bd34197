/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How one branch of a walk can end.  They come in classes. */
#pragma once

#include "base/util.h"

enum ending {
	/* It has arrived. */
	END_NIC,
	END_OWNER,
	END_LOCAL,
	/* The way ends short of that, and the verdict is about the hops so far. */
	END_CONTINUES,
	END_OPEN,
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
	END_MULTIPATH,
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
	END_UP_TO_REQUEST,
	END_UP_TO_ANSWER,
	END_UP_TO_ENTRY,
	END_TUNNEL_ENDS,
	END_UNKNOWN_MASTER,
	END_UNRECORDED,
	END_UNREAD,
	ENDING_COUNT
};

static inline bool ending_is_astray(enum ending ending)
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
