// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/path/ending.h"

#include <inttypes.h>

const char *ending_kind_name(enum ending ending)
{
	static const char *const arrivals[] = {
		[END_NIC] = "nic",
		[END_OWNER] = "owner",
		[END_LOCAL] = "local",
	};

	if (ending < ARRAY_SIZE(arrivals))
		return arrivals[ending];
	return ending_is_drop(ending) ? "dropped" : "unknown";
}

#define ASK_RESOLVED "; ask again when the neighbour is resolved or, with --ingress, give --to-mac"

static const char *const texts[ENDING_COUNT] = {
	[END_OTHER_HOST] = "the frame is addressed to nobody here",
	[END_NO_ANSWER] = "nobody here answers for the next hop's address",
	[END_NO_VLAN] = "it is not in the frame's vlan",
	[END_PORT_CLOSED] = "its master passes no such frame through this port",
	[END_NO_PORT] = "it has no port that would take the frame",
	[END_NO_REMOTE_FOR_FRAME] = "its forwarding table has no remote for the frame",
	[END_DOWN] = "it is down, or has no carrier",
	[END_UNROUTABLE] = "there is no route onward",
	[END_NOT_FORWARDING] = "forwarding is off, and the destination is not an address here",
	[END_SOURCE_REFUSED] =
		"the source address is one of this namespace's own, or rp_filter finds no way back to it",
	[END_EXPIRED] = "its TTL is 0",
	[END_LINK_LOCAL] = "its source is link-local, so it is not forwarded",
	[END_IPSEC_BLOCKS] = "an IPsec policy blocks it; a sender here gets EPERM",
	[END_IPSEC_EXPECTED] = "an IPsec policy admits such packets only if they came encrypted",
	[END_NO_IPSEC_POLICY] = "no IPsec policy for this device covers the packet",
	[END_NO_PEER_FOR_PACKET] =
		"no peer with an endpoint has the destination among its allowed IPs",
	[END_BY_POLICY] = "its default policy is to drop, and no program is attached",
	[END_LOOP] = "the packet comes back here, so the bridges or routes form a loop",

	[END_METADATA] = "in metadata mode, each packet brings its own destination",
	[END_NETNS_UNSEEN] = "the way down leads into a namespace that cannot be found or entered",
	[END_PEER_UNSEEN] = "its peer is in a namespace that cannot be found or entered from here",
	[END_LOWER_UNSEEN] = "the device below it cannot be seen",
	[END_NO_REMOTE] = "it has neither a remote address nor an underlay device",
	[END_NO_ROUTE_TO_REMOTE] = "there is no route to its remote address",
	[END_MULTIPATH] = "the route has several next hops, and each flow takes its own",
	[END_ENCAPSULATED] = "the route encapsulates packets itself",
	[END_BY_RULES] =
		"policy rules could apply, and a snapshot cannot ask the kernel for the route",
	[END_BY_SOURCE] = "only routes for certain sources lead there; add --source",
	[END_NO_DEVICE] = "the route names no device",
	[END_IPSEC_UNSURE] =
		"an IPsec policy covers the destination; where it applies, UDP_SEGMENT fails with EIO and other packets are split unless ESP is offloaded",
	[END_NO_DESTINATION] =
		"the frame is for this host to route, which takes a destination; add --to",
	[END_UP_TO_PROGRAM] =
		"it drops what its BPF program does not send on; 'gsoctl probe' shows where that goes",
	[END_UP_TO_RULES] = "it has no other port, so only its rules tell where the packet goes",
	[END_UP_TO_NETFILTER] =
		"with these addresses it would be dropped, but netfilter rules may translate or mark it",
	[END_UP_TO_SOURCE] = "it admits frames by their source address, which is not followed",
	[END_UP_TO_GRO] =
		"a single segment is over its MTU, so only what GRO has merged again gets through",
	[END_UP_TO_BIG_GRO] =
		"what GRO has merged beyond 64 KiB is dropped, because IPv6's jumbo header takes its segments over the MTU",
	[END_UP_TO_REQUEST] =
		("requests for a neighbour are not flooded to it, so one behind it may never be found" ASK_RESOLVED),
	[END_UP_TO_ANSWER] =
		("it admits frames by their source address, so the neighbour's answer may not get in" ASK_RESOLVED),
	[END_UP_TO_ENTRY] =
		("it is neither learned nor flooded to, so frames for it need a static entry" ASK_RESOLVED),
	[END_TUNNEL_ENDS] =
		"the tunnel ends on this machine, and the packet that comes out of it is not followed",
	[END_UNKNOWN_MASTER] =
		"gsoctl does not know what a device of this kind does with what its ports receive",
	[END_UNRECORDED] =
		"the snapshot lacks the tables that tell the way on; take a new one, as root",
	[END_UNREAD] = "it vanished while it was being read",
};

const char *ending_doubt(enum ending ending)
{
	return ending_is_blind(ending) ? texts[ending] : NULL;
}

void ending_word(struct buf *out, const struct xmit_check *check)
{
	if (ending_is_drop(check->ending))
		buf_puts(out, "dropped: ");
	if (check->ending != END_TOO_LONG) {
		buf_puts(out, texts[check->ending]);
		return;
	}
	buf_printf(out, "a segment takes %" PRIu64 " bytes, and the MTU is %u",
		   packet_segment_length(&check->packet), check->dev->link.mtu);
	if (packet_is_gso(&check->packet))
		buf_puts(out, "; the packet would pass if it were still whole");
}
