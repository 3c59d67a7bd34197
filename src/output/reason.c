// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/reason.h"

#include <inttypes.h>
#include <linux/pkt_sched.h>

#include "model/advice/steering.h"
#include "model/features/rules.h"
#include "output/device.h"

static const char *const endings[ENDING_COUNT] = {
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
	[END_UP_TO_GRO] = "whether it is dropped here depends on what GRO has merged again",
	[END_UP_TO_BIG_GRO] = "this kernel drops here what GRO may have merged beyond 64 KiB",
	[END_UP_TO_UPPER] =
		"the address is on this link, and may be that of a macvtap's guest or of a namespace that cannot be entered; --to-mac names its owner",
	[END_UP_TO_NEIGHBOUR] =
		"the neighbour is not resolved, and a port on the way limits learning, flooding or sources; 'gsoctl probe' shows whether it is found",
	[END_TUNNEL_ENDS] =
		"the tunnel ends on this machine, and it is not certain which device takes the packet out of it, if any does; 'gsoctl probe' shows that",
	[END_MADE_UP] =
		"it comes out of a tunnel on this machine, and no real destination is known beyond that; ask 'gsoctl path --to' about one",
	[END_UNKNOWN_MASTER] =
		"gsoctl does not know what a device of this kind does with what its ports receive",
	[END_UNRECORDED] =
		"the snapshot lacks the tables that tell the way on; take a new one, as root",
	[END_TRAIL_LOST] =
		"the SYN could not be followed further; it was dropped, encrypted, copied or taken by a program",
	[END_ENDLESS] = "the devices below it form a loop, or are nested without end",

	[END_GRO_GENERIC_XDP] = "a generic XDP program turns GRO off",
	[END_GRO_OFF] = "rx-gro is off",
	[END_GRO_MODES_OFF] = "rx-udp-gro-forwarding and rx-gro-list are off",
	[END_GRO_NO_PORTS] = "it has no ports",
	[END_GRO_NOT_BY_KIND] = "this kind of device does no GRO",
	[END_GRO_NEEDS_XDP] = "on this kernel, a veth does GRO only under an XDP program",
	[END_GRO_FRAGMENTED] =
		"datagrams over the MTU arrive in fragments, which GRO does not merge",
	[END_GRO_TOO_LONG] = "two datagrams of this size do not fit one IP packet",
	[END_GRO_TCP_OVER_MTU] = "segments of this size exceed its MTU",
	[END_GRO_TCP_TOO_LONG] = "two segments of this size do not fit one IP packet",
	[END_GRO_OVER_LIMIT] =
		"two segments of this size reach its gro_max_size, or for IPv4 its gro_ipv4_max_size",
	[END_GRO_OWNER_DECLINED] =
		"a tap does GRO only if its owner asked for IFF_NAPI, and this one has not",
	[END_GRO_PEER_HAS_TSO] =
		"a veth merges these only if its peer has TSO off; --type asks about a packet that arrives large",
	[END_GRO_SEALED] = "it cannot merge what is inside these tunnel packets",
	[END_GRO_OUTER_LISTS] =
		"on this kernel, rx-gro-list keeps it from merging what is inside a UDP tunnel",
	[END_GRO_NEEDS_SOCKET] =
		"a socket here gets merged datagrams only if its program sets UDP_GRO, and then needs no flag",
	[END_GRO_KIND_UNKNOWN] = "gsoctl does not know whether this kind of device does GRO",
	[END_GRO_LOWER_UNSEEN] = "the device below it, which does the GRO, cannot be seen",
	[END_GRO_UP_TO_OWNER] = "a tap does GRO only if its owner asked for IFF_NAPI",
	[END_GRO_UP_TO_UNDERLAY] =
		"it merges nothing itself, and gsoctl cannot tell whether the card below it does",
	[END_GRO_UP_TO_DRIVER] =
		"its driver may mark a tunnel's packets, and GRO then spares the UDP inside",
	[END_GRO_UP_TO_HARDWARE] =
		"rx-gro is off, but the card itself may merge, under rx-gro-hw or rx-lro",
	[END_GRO_LOOP] = "the devices below it form a loop",
};

const char *reason_of_ending(enum ending ending)
{
	return endings[ending];
}

static void describe_ending(struct buf *out, const struct xmit_check *check)
{
	if (ending_is_drop(check->ending))
		buf_puts(out, "dropped: ");
	if (check->ending != END_TOO_LONG) {
		buf_puts(out, endings[check->ending]);
		return;
	}
	buf_printf(out, "a segment takes %" PRIu64 " bytes, and the MTU is %u",
		   packet_segment_length(&check->packet), check->dev->link.mtu);
	if (packet_is_gso(&check->packet))
		buf_puts(out, "; the packet would pass if it were still whole");
}

void fault_word(struct buf *out, const char *sentence, const struct hazard *hazard, uint32_t number,
		enum limit limit)
{
	for (const char *mark; (mark = strchr(sentence, '%')); sentence = mark + 2) {
		buf_add(out, sentence, (size_t)(mark - sentence));
		if (mark[1] == 'R')
			buf_puts(out, hazard->risk == RISK_CERTAIN ? "are" : "can be");
		else if (mark[1] == 'N')
			buf_printf(out, "%u", number);
		else if (mark[1] == 'L')
			buf_puts(out, limit_name(limit));
		else
			buf_puts(out, device_label(mark[1] == 'D' ? hazard->dev : hazard->at).text);
	}
	buf_puts(out, sentence);
}

void hazard_word(struct buf *out, const struct hazard *hazard)
{
	fault_word(out, hazard->fault->harm, hazard, 0, 0);
}

static void describe_tbf(struct buf *out, const struct xmit_check *check, const struct qdisc *tbf)
{
	const struct length_range burst = qdisc_burst(tbf);
	const uint64_t length = qdisc_wire_length(check->dev, &check->packet).least;
	const uint64_t segment = qdisc_segment_length(check->dev, &check->packet);
	const uint32_t segs = check->packet.segs;

	if (check->obstacles & O(QDISC)) {
		buf_printf(out,
			   "may not pass it whole: %" PRIu64
			   " bytes on the wire meet a burst of about %" PRIu64 " and a limit of %u",
			   length, burst.most, tbf->limit);
	} else if (segment > burst.most) {
		buf_printf(out, "drops it: one segment exceeds its burst of about %" PRIu64,
			   burst.most);
	} else if (length <= burst.most || (check->obstacles & O_QDISC) == O(QDISC_DROPS)) {
		buf_printf(out, "drops it: %" PRIu64 " bytes exceed its limit of %u", length,
			   tbf->limit);
	} else {
		buf_printf(out,
			   "splits it: %" PRIu64
			   " bytes on the wire exceed its burst of about %" PRIu64,
			   length, burst.most);
		if (check->obstacles & O(QDISC_DROPS))
			buf_printf(out,
				   ", and it drops %" PRIu64
				   " of the %u segments, which overflow its limit of %u",
				   segs - tbf->limit / segment, segs, tbf->limit);
		else if (segment > burst.least)
			buf_puts(out, ", which has barely room for one segment, if that");
	}
}

static void describe_qdisc(struct buf *out, const struct xmit_check *check)
{
	const struct qdisc_ruling ruling = qdisc_rule_on(check->dev, &check->packet, false, NULL);
	const struct qdisc *qdisc = ruling.culprit;

	buf_printf(out, "its %s qdisc ", qdisc ? qdisc->kind : check->dev->link.qdisc);
	if (qdisc && qdisc->bucket.rate)
		describe_tbf(out, check, qdisc);
	else if (!qdisc || ruling.obstacle == O(QDISC))
		buf_puts(out, "may split packets");
	else if (qdisc->netem.corrupt)
		buf_printf(out, "splits the %.3g%% of packets that it picks to corrupt",
			   qdisc_percent(qdisc->netem.corrupt));
	else if (qdisc->in_software && device_has_quirk(check->dev, QUIRK_TAPRIO_SPLITS_ALL))
		buf_puts(out, "splits every packet on this kernel, whatever its max-sdu");
	else if (qdisc->max_sdu)
		buf_printf(out,
			   "%s what exceeds %u bytes: its max-sdu, or what fits its longest gate",
			   ruling.obstacle == O(QDISC_DROPS) ? "drops" : "splits", qdisc->max_sdu);
	else
		buf_puts(out, "splits every packet (split-gso)");
	if (qdisc && qdisc->parent != TC_H_ROOT && ruling.obstacle == O(QDISC_SOMETIMES) &&
	    !qdisc->netem.corrupt)
		buf_puts(out, ", if the packet takes that class or queue");
}

static const char *describe_cause(const struct device *dev, enum known feature)
{
	const int bit = device_catalog(dev)->bit[feature];

	if (bit == NO_FEATURE)
		return " (this kernel lacks it)";
	switch (rules_why(dev, bit).reason) {
	case REASON_FIXED:
		return " (fixed)";
	case REASON_PORTS:
		return " (no port has it)";
	case REASON_LOWER:
		return " (the lower device withholds it)";
	case REASON_OWNER:
		return " (the owner has not enabled it)";
	default:
		return "";
	}
}

static void list_missing(struct buf *out, const struct obstacle_facts *facts, bool causes)
{
	for (known_set rest = facts->missing; rest;) {
		const enum known feature = __builtin_ctzll(rest);

		rest &= rest - 1;
		buf_printf(out, "%s%s", known_name(feature),
			   causes ? describe_cause(facts->dev, feature) : "");
		if (rest)
			buf_puts(out, rest & (rest - 1) ? ", " : " and ");
	}
}

static void describe_off(struct buf *out, const struct obstacle_facts *facts)
{
	const bool several = facts->missing & (facts->missing - 1);

	list_missing(out, facts, several && facts->dev);
	buf_puts(out, several ? " are off" : " is off");
	if (!several && facts->dev && facts->missing)
		buf_puts(out, describe_cause(facts->dev, __builtin_ctzll(facts->missing)));
}

static void describe_over_mtu(struct buf *out, const struct xmit_check *check)
{
	const struct packet *packet = &check->packet;
	const uint32_t mtu = xmit_mtu(check->dev, packet);

	if (check->obstacles & O(FRAGMENTED))
		buf_puts(out, "it is split, and each segment fragmented");
	else if (packet->forwarded)
		buf_puts(out, "dropped with an ICMP error");
	else
		buf_puts(out, check->is_einval ? "EINVAL" : "EMSGSIZE");
	buf_printf(out, ": a segment takes %" PRIu64 " bytes, and the %sMTU is %u",
		   packet_segment_length(packet),
		   packet->route_mtu		 ? "route's "
		   : mtu != check->dev->link.mtu ? "IPv6 "
						 : "",
		   mtu);
	if (mtu > packet->headers)
		buf_printf(out, ", which leaves %u for payload", mtu - packet->headers);
	if (packet_is_tcp(packet))
		buf_puts(out, "; TCP chooses smaller segments by itself");
}

/*
 * %F stands for the missing features, %O for the clause that they are off, and %K for the one that
 * a mask lacks them, if they are known.  %N is the amount, %L the limit, and %W who splits.
 */
static const char *const sentences[OBSTACLE_COUNT] = {
	[OBSTACLE_OVER_IP_LENGTH] = "EMSGSIZE: %N bytes do not fit one IP packet",
	[OBSTACLE_OVER_UDP_SEGMENTS] = "EINVAL: one send holds at most %N segments",
	[OBSTACLE_ENCRYPTION] =
		"%W encrypts in software, one segment at a time; nothing can change that",
	[OBSTACLE_FEATURES_OFF] = "%O",
	[OBSTACLE_OVER_SEGS] = "%N segments exceed %L",
	[OBSTACLE_OVER_SIZE] = "%N bytes reach %L",
	[OBSTACLE_UNCHECKSUMMED_SEND] =
		"EIO: this kernel refuses UDP_SEGMENT without checksum offload",
	[OBSTACLE_ENC_MASK] =
		"it does not offload this packet once encapsulated, whatever its flags say (hw_enc_features%K)",
	[OBSTACLE_VLAN_MASK] =
		"it does not offload this packet once tagged, whatever its flags say (vlan_features%K)",
	[OBSTACLE_MPLS_MASK] =
		"it does not offload this packet under MPLS, whatever its flags say (mpls_features%K)",
	[OBSTACLE_STACKED_TAGS] = "it offloads no packet with two vlan tags",
	[OBSTACLE_TUNNEL_PORT] =
		"its driver offloads a tunnel only on UDP ports that the card knows, and %N is not one",
	[OBSTACLE_UP_TO_DRIVER] =
		"many drivers refuse to offload a packet with these headers; 'gsoctl probe' shows whether this one does",
	[OBSTACLE_NEVER_BIG] = "this kernel builds no such packet over 64 KiB",
	[OBSTACLE_SUMMED] =
		"no device takes a list that a tunnel has built while the card below it does no GRO",
	[OBSTACLE_LEGACY_UFO] = "no device offloads UDP fragmentation any more",
	[OBSTACLE_ENCRYPTED_SEND] =
		"EIO: UDP_SEGMENT is refused on a route that an IPsec policy transforms",
	[OBSTACLE_OFFLOADED_IPSEC] =
		"a NIC does the encryption, and its driver decides whether it takes the packet whole",
	[OBSTACLE_VETOED] = "the driver withholds %F from these packets (ndo_features_check)",
	[OBSTACLE_WITHHELD] = "the flags, masks and limits allow them, but the kernel withholds %F",
	[OBSTACLE_UNCHECKSUMMED] = "their checksums are neither pending nor verified",
	[OBSTACLE_UNEXPLAINED] =
		"the flags, masks and limits allow them, but they are segmented before the driver gets them",
	[OBSTACLE_IN_QDISC] = "its %W qdisc segments them",
	[OBSTACLE_IN_IP_OUTPUT] =
		"a segment with %N bytes of payload exceeds the route's MTU, so each is fragmented",
	[OBSTACLE_IN_DRIVER] = "the driver segments them itself, in %W()",
	[OBSTACLE_IN_SOCKET] =
		"the receiving UDP socket does not take such packets whole; a program asks for that with UDP_GRO",
	[OBSTACLE_IN_TAP] = "its reader has not enabled the offload (TUNSETOFFLOAD)",
	[OBSTACLE_IN_FUNCTION] = "the kernel segments them in %W()",
	[OBSTACLE_SOMEWHERE] = "the kernel segments them, and does not tell where",
};

void reason_of_obstacle(struct buf *out, const struct obstacle_facts *facts)
{
	const char *rest = sentences[facts->obstacle];

	for (const char *mark; (mark = strchr(rest, '%')); rest = mark + 2) {
		buf_add(out, rest, (size_t)(mark - rest));
		if (mark[1] == 'K' && facts->missing)
			buf_puts(out, " lacks ");
		if (mark[1] == 'N')
			buf_printf(out, "%" PRIu64, facts->amount);
		else if (mark[1] == 'L')
			buf_printf(out, "%s %u", limit_name(facts->limit), facts->limit_value);
		else if (mark[1] == 'W')
			buf_puts(out, facts->who);
		else if (mark[1] == 'O')
			describe_off(out, facts);
		else
			list_missing(out, facts, false);
	}
	buf_puts(out, rest);
}

static void describe_obstacle(struct buf *out, enum obstacle obstacle,
			      const struct xmit_check *check, bool causes)
{
	const struct device *dev = check->dev;
	const struct packet *packet = &check->packet;
	const struct xmit_limits limits = xmit_limits_in_force(dev, packet);
	struct obstacle_facts facts = {
		obstacle,
		.dev = causes ? dev : NULL,
		.limit = xmit_size_limit(dev, packet),
		.limit_value = limits.size,
		.who = packet->transform ? "IPsec" : dev->link.kind,
	};

	switch (obstacle) {
	case OBSTACLE_OVER_MTU:
	case OBSTACLE_FRAGMENTED:
		describe_over_mtu(out, check);
		return;
	case OBSTACLE_FAULT_DROPS:
	case OBSTACLE_FAULT_LOSES:
	case OBSTACLE_FAULT_MAY_LOSE:
		fault_word(out, check->strike.fault->reason,
			   &(struct hazard){ .dev = check->dev,
					     .at = check->dev,
					     .risk = obstacle == OBSTACLE_FAULT_MAY_LOSE
							     ? RISK_POSSIBLE
							     : RISK_CERTAIN },
			   check->strike.number, 0);
		return;
	case OBSTACLE_TCP_RESERVE:
	case OBSTACLE_NEAR_TCP_RESERVE:
		buf_printf(out, "TCP %s smaller packets, to leave room for headers under ",
			   obstacle == OBSTACLE_TCP_RESERVE ? "builds" : "may build");
		if (limits.size > LEGACY_MAX_SIZE && !packet_family_may_be_big(dev, packet))
			buf_puts(out, "64 KiB; this kernel has BIG TCP for IPv6 only");
		else
			buf_printf(out, "%s %u", limit_name(facts.limit), limits.size);
		return;
	case OBSTACLE_QDISC:
	case OBSTACLE_QDISC_DROPS:
	case OBSTACLE_QDISC_SPLITS:
	case OBSTACLE_QDISC_SOMETIMES:
		describe_qdisc(out, check);
		return;
	case OBSTACLE_UNKNOWN_KIND:
		if (device_catalog(dev)->pasted)
			buf_puts(out, "its features allow it, but its kind and limits are unknown");
		else
			buf_printf(
				out,
				"gsoctl does not know what a device of kind %s does with a packet",
				dev->link.kind);
		return;
	case OBSTACLE_OVER_IP_LENGTH:
		facts.amount = packet_payload(packet);
		break;
	case OBSTACLE_OVER_UDP_SEGMENTS:
		facts.amount = xmit_udp_segments_max(dev);
		break;
	case OBSTACLE_TUNNEL_PORT:
		facts.amount = packet->tunnel_port;
		break;
	case OBSTACLE_FEATURES_OFF:
		facts.missing = check->off;
		break;
	case OBSTACLE_OVER_SEGS:
		facts.amount = packet->segs;
		facts.limit = LIMIT_GSO_MAX_SEGS;
		facts.limit_value = limits.segs;
		break;
	default:
		facts.amount = packet_length(dev, packet);
	}
	reason_of_obstacle(out, &facts);
}

void reason_of_check(struct buf *out, const struct xmit_check *check, bool causes)
{
	const bool is_certain = check->obstacles & (O_FAIL | O_SPLIT);
	/* Beside a certain split or failure, a doubt is not worth telling. */
	obstacle_set obstacles = check->obstacles & (is_certain ? O_FAIL | O_SPLIT : UINT64_MAX);
	const char *separator = "";

	/* One sentence tells all that a qdisc does. */
	if (obstacles & O(QDISC_DROPS))
		obstacles &= ~O(QDISC_SPLITS);
	for (; obstacles; obstacles &= obstacles - 1, separator = "; ") {
		buf_puts(out, separator);
		describe_obstacle(out, __builtin_ctzll(obstacles), check, causes);
	}
	if (check->ending && !is_certain) {
		buf_puts(out, separator);
		describe_ending(out, check);
	}
}

void reason_of_inability(struct buf *out, const struct xmit_check *check)
{
	if (!check->dev || !standby_fixed_off(check))
		return;
	buf_puts(out, out->len ? "; " : "");
	device_word_inability(out, check->dev, standby_able_port(check));
}

void reason_of_hop(struct buf *out, const struct hop *hop)
{
	const enum verdict own = xmit_check_verdict(&hop->check);

	if (hop->in_pieces && own != VERDICT_FAILS)
		buf_puts(out, hop->verdict == VERDICT_UNKNOWN
				      ? "in pieces, unless GRO has merged them again"
				      : "already in pieces");
	if (hop->in_pieces && (own == VERDICT_SPLIT || own == VERDICT_MIXED))
		buf_puts(out, "; here too, ");
	if (hop->in_pieces && own == VERDICT_UNKNOWN)
		buf_puts(out, "; besides, ");
	if (hop->verdict == VERDICT_MIXED && own == VERDICT_WHOLE)
		buf_puts(out, "some packets are already in pieces");
	if (hop->verdict == VERDICT_WHOLE && hop->check.dev->kind->is_nic)
		buf_puts(out, "as advertised");
	reason_of_check(out, &hop->check, true);
}

const char *reason_name_singles(gso_set types)
{
	return packet_types_are_tcp(types) ? "segments" : "datagrams";
}

void reason_of_path(struct buf *out, const struct path *path)
{
	const struct note *steering = steering_find(&path->way);
	const struct xmit_check *trouble = &path->way.branches.trouble;

	if (steering) {
		note_word(out, steering);
	} else if (trouble->dev) {
		buf_printf(out, "%s: ",
			   path_query_is_about_stack(&path->way.query)
				   ? trouble->dev->name
				   : device_label(trouble->dev).text);
		reason_of_check(out, trouble, true);
	} else if (trouble->ending) {
		buf_printf(out, "%s%s", ending_is_drop(trouble->ending) ? "dropped: " : "",
			   endings[trouble->ending]);
	}
}
