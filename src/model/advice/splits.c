// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/advice/splits.h"

#include <fnmatch.h>
#include <stdio.h>
#include <sys/param.h>

#include "model/kinds/kinds.h"

bool hooks_see(const struct hooks *hooks, enum verdict_cause cause)
{
	switch (cause) {
	case CAUSE_NONE:
		return false;
	case CAUSE_DRIVER:
		return hooks->fexit;
	case CAUSE_MTU:
	case CAUSE_QDISC:
	case CAUSE_ENCRYPTION:
	case CAUSE_SOCKET:
		return hooks->names_functions;
	default:
		return true;
	}
}

uint32_t hooks_gso_mask(const struct hooks *hooks, const char *name)
{
	for (int bit = 0; bit < GSO_BIT_COUNT; bit++)
		if (streq(hooks->bit_names[bit], name))
			return BIT(bit);
	return 0;
}

/* The place */

/* Which of these show depends on what the compiler has inlined, so callers are listed too. */
static const struct {
	const char *function;
	enum place place;
	const char *name;
} splitters[] = {
	{ "validate_xmit_skb*", .place = PLACE_DEVICE },
	{ "tbf_*", PLACE_QDISC, "tbf" },
	{ "cake_enqueue", PLACE_QDISC, "cake" },
	{ "netem_*", PLACE_QDISC, "netem" },
	{ "taprio_enqueue*", PLACE_QDISC, "taprio" },
	{ "dualpi2_qdisc_enqueue", PLACE_QDISC, "dualpi2" },
	{ "*ip_finish_output", .place = PLACE_IP_OUTPUT },
	{ "ip_finish_output_gso", .place = PLACE_IP_OUTPUT },
	{ "*ip6_finish_output", .place = PLACE_IP_OUTPUT },
	{ "ip6_finish_output_gso*", .place = PLACE_IP_OUTPUT },
	{ "xfrm_output", PLACE_IPSEC, "IPsec" },
	{ "xfrm_output_gso", PLACE_IPSEC, "IPsec" },
	{ "iptfs_output_collect", PLACE_IPSEC, "IPsec" },
	{ "validate_xmit_xfrm", PLACE_IPSEC_AT_DEVICE, "IPsec" },
	{ "wg_xmit", PLACE_VPN, "wireguard" },
	{ "ovpn_net_xmit", PLACE_VPN, "ovpn" },
	{ "udp_rcv_segment", .place = PLACE_SOCKET },
	{ "udp_queue_rcv_skb", .place = PLACE_SOCKET },
	{ "udpv6_queue_rcv_skb", .place = PLACE_SOCKET },
	{ "tap_handle_frame", .place = PLACE_TAP_READER },
};

static bool is_hooked(const char *function)
{
	return !fnmatch("*skb_gso_segment", function, 0) || !fnmatch("*consume_skb", function, 0);
}

static bool matches_any(const char *function, const char *const *patterns)
{
	for (; *patterns; patterns++)
		if (!fnmatch(*patterns, function, 0))
			return true;
	return false;
}

/* What lies between a program and the function that we are after. */
static bool is_plumbing(const char *function)
{
	static const char *const patterns[] = {
		"", "0x*", "bpf_*", "__bpf_*", "ftrace_*", "__traceiter_*", NULL,
	};

	return matches_any(function, patterns) || is_hooked(function);
}

/* Without the module's name, or a suffix such as ".isra.0". */
static struct symbol bare(struct symbol symbol)
{
	symbol.name[sizeof(symbol.name) - 1] = '\0';
	symbol.name[strcspn(symbol.name, ". ")] = '\0';
	return symbol;
}

static struct call_site site_at(enum place place, const char *name)
{
	struct call_site site = { .place = place };

	snprintf(site.name, sizeof(site.name), "%s", name ?: "");
	return site;
}

/* A driver segments in its ndo_start_xmit(), or in a function that this calls. */
static bool is_in_driver(const struct symbol stack[TRACE_FRAMES], size_t caller)
{
	for (size_t i = caller + 1; i <= caller + 2 && i < TRACE_FRAMES; i++)
		if (streq(bare(stack[i]).name, "dev_hard_start_xmit"))
			return true;
	return false;
}

/*
 * The names below the hooked function cannot be trusted.  A trampoline that has been freed is gone
 * from kallsyms, and so seems to be part of whichever module precedes it.
 */
static size_t first_trusted(const struct symbol stack[TRACE_FRAMES])
{
	for (size_t frame = 0; frame < TRACE_FRAMES; frame++)
		if (is_hooked(bare(stack[frame]).name))
			return frame;
	return 0;
}

static struct call_site site_of_frame(const struct symbol stack[TRACE_FRAMES], size_t frame)
{
	const struct symbol caller = bare(stack[frame]);

	for (size_t i = 0; i < ARRAY_SIZE(splitters); i++)
		if (!fnmatch(splitters[i].function, caller.name, 0))
			return site_at(splitters[i].place, splitters[i].name);
	return site_at(is_in_driver(stack, frame) ? PLACE_DRIVER : PLACE_UNKNOWN, caller.name);
}

struct call_site site_of_stack(const struct symbol stack[TRACE_FRAMES])
{
	for (size_t frame = first_trusted(stack); frame < TRACE_FRAMES; frame++) {
		const struct symbol caller = bare(stack[frame]);
		struct call_site site;

		if (is_plumbing(caller.name))
			continue;
		site = site_of_frame(stack, frame);
		site.function = caller;
		return site;
	}
	return site_at(PLACE_UNKNOWN, NULL);
}

/* The reason */

struct featset featset_from_word(uint64_t features)
{
	return (struct featset){ { (uint32_t)features, (uint32_t)(features >> 32) } };
}

struct masks split_masks(const struct split *split)
{
	return (struct masks){
		.known = true,
		.vlan = featset_from_word(split->state.vlan_features),
		.encapsulated = featset_from_word(split->state.hw_enc_features),
		.gso_partial = featset_from_word(split->state.gso_partial_features),
		.mpls = featset_from_word(split->state.mpls_features),
	};
}

/* The device as it was at that moment.  It may have changed since, or gone. */
static struct device device_then(const struct split *split, const struct split_value *value,
				 struct netns *ns)
{
	struct device dev = {
		.netns = ns,
		.kind = kind_find(value->kind[0] ? value->kind : KIND_PHYSICAL),
		.features = { .hw = featset_from_word(split->state.hw_features),
			      .active = featset_from_word(split->state.features) },
		.masks = split_masks(split),
		.link = { .type = value->device_type },
	};

	/* A macsec device has a checksum only from a NIC that encrypts for it. */
	dev.link.nic_encrypts = device_active(&dev) & F_CSUMS;
	return dev;
}

static struct packet packet_then(const struct split_key *key, struct packet_size size,
				 const struct device *dev)
{
	const struct packet_traits *traits = &key->traits;
	const uint32_t below_ip = packet_link_header(dev) + TAG_SIZE * traits->frame_tags;
	uint32_t unnamed;

	return (struct packet){
		.types = gso_types_from_kernel(device_catalog(dev), key->gso_type, &unnamed),
		.size = size.size,
		.segs = MAX(size.segs, 2),
		.headers = size.headers > below_ip ? size.headers - below_ip : 0,
		.frame_tags = traits->frame_tags,
		.outer_tag = traits->outer_tag,
		.ipv6 = traits->ipv6,
		.encapsulated = traits->encapsulated,
		.chained = traits->chained,
	};
}

/* What the packet needs of a device, and @features lack. */
static known_set lacking(const struct xmit_check *check, uint64_t features)
{
	struct device dev = *check->dev;

	dev.features.active = featset_from_word(features);
	dev.masks.gso_partial = (struct featset){ 0 };
	dev.kind = kind_find(KIND_PHYSICAL);
	return xmit_check_run(&dev, &check->packet, false).off;
}

/* gso_features_check() has rules of its own about IP IDs and IPv6 extension headers. */
static bool is_veto(const struct xmit_check *check, const struct split_key *key, known_set withheld)
{
	return check->dev->kind->is_nic && key->state.checks_features &&
	       withheld != F(TSO_MANGLEID) &&
	       !(key->traits.ipv6_options && (device_active(check->dev) & F(CSUM_IPV6)));
}

/* validate_xmit_skb().  Returns false if GSO partial only prepared the packet. */
static bool judge_at_device(struct split *split, struct device *dev, const struct split_key *key)
{
	const obstacle_set by_model = O(ENCRYPTION) | O(FEATURES_OFF) | O(ENC_MASK) | O(VLAN_MASK) |
				      O(STACKED_TAGS) | O(LEGACY_UFO);
	const struct xmit_check check = xmit_check_run(dev, &split->packet, false);
	const struct packet_traits *traits = &key->traits;
	const struct device_state *state = &key->state;
	const known_set partial = device_partial_features(dev);
	const known_set withheld = key->evidence == EVIDENCE_SEGMENTED
					   ? lacking(&check, key->features_used) & ~partial
					   : 0;
	const known_set missing[OBSTACLE_COUNT] = {
		[OBSTACLE_FEATURES_OFF] = check.off,
		[OBSTACLE_ENC_MASK] = lacking(&check, state->hw_enc_features),
		[OBSTACLE_VLAN_MASK] = lacking(&check, state->vlan_features),
		[OBSTACLE_MPLS_MASK] = traits->mpls ? lacking(&check, state->mpls_features) : 0,
		[OBSTACLE_VETOED] = withheld,
		[OBSTACLE_WITHHELD] = withheld,
	};
	obstacle_set obstacles = check.obstacles & by_model;

	obstacles |= missing[OBSTACLE_MPLS_MASK] ? O(MPLS_MASK) : 0;
	/* The model's packet has no short last segment, so the limits were compared on the spot. */
	obstacles |=
		(traits->over_segs ? O(OVER_SEGS) : 0) | (traits->over_size ? O(OVER_SIZE) : 0);
	if (withheld)
		obstacles |= is_veto(&check, key, withheld) ? O(VETOED) : O(WITHHELD);
	if (!obstacles && (gso_needs(split->packet.types) & partial))
		return false;
	obstacles |= traits->unchecksummed ? O(UNCHECKSUMMED) : O(UNEXPLAINED);

	split->obstacle = __builtin_ctzll(obstacles);
	split->missing = missing[split->obstacle];
	split->limit = split->obstacle == OBSTACLE_OVER_SEGS   ? state->max_segs
		       : split->obstacle == OBSTACLE_OVER_SIZE ? state->max_size
							       : 0;
	split->site = site_at(PLACE_DEVICE, dev->kind->name);
	return true;
}

/* Many functions free a super-packet, and a driver does so once it has sent it whole. */
static bool shows_split(enum evidence evidence, enum place place, const struct hooks *hooks)
{
	/* xfrm_output_gso() frees the packet as though it were dropping it.  fexit has seen that.
	 */
	if (evidence == EVIDENCE_DROPPED)
		return place == PLACE_IPSEC && !hooks->fexit;
	if (evidence == EVIDENCE_CONSUMED)
		return place == PLACE_IP_OUTPUT || place == PLACE_IPSEC || place == PLACE_VPN ||
		       place == PLACE_SOCKET || place == PLACE_TAP_READER;
	return true;
}

static bool is_on_receive(enum evidence evidence, enum place place)
{
	return place == PLACE_SOCKET || place == PLACE_TAP_READER ||
	       (place == PLACE_UNKNOWN && evidence == EVIDENCE_SEGMENTED_RX);
}

bool split_is_above_device(const struct split *split)
{
	return split->site.place == PLACE_IP_OUTPUT || split->site.place == PLACE_IPSEC;
}

bool split_judge(const struct split_key *key, const struct split_value *value,
		 struct call_site site, const struct hooks *hooks, struct netns *ns,
		 struct split *split)
{
	static const enum obstacle obstacles[] = {
		[PLACE_UNKNOWN] = OBSTACLE_IN_FUNCTION,	       [PLACE_QDISC] = OBSTACLE_IN_QDISC,
		[PLACE_IP_OUTPUT] = OBSTACLE_IN_IP_OUTPUT,     [PLACE_IPSEC] = OBSTACLE_ENCRYPTION,
		[PLACE_IPSEC_AT_DEVICE] = OBSTACLE_ENCRYPTION, [PLACE_VPN] = OBSTACLE_ENCRYPTION,
		[PLACE_DRIVER] = OBSTACLE_IN_DRIVER,	       [PLACE_SOCKET] = OBSTACLE_IN_SOCKET,
		[PLACE_TAP_READER] = OBSTACLE_IN_TAP,
	};
	const bool at_device = site.place == PLACE_DEVICE ||
			       (key->evidence == EVIDENCE_UNSENT && site.place == PLACE_UNKNOWN);
	const bool received = is_on_receive(key->evidence, site.place);
	struct device dev;

	if (!value->volume.packets || !shows_split(key->evidence, site.place, hooks))
		return false;
	*split = (struct split){
		.direction = received ? DIRECTION_RX : DIRECTION_TX,
		.site = site,
		.volume = value->volume,
		.length = value->longest.length,
		.state = key->state,
	};
	dev = device_then(split, value, ns);
	split->packet = packet_then(key, value->longest, &dev);
	split->bypasses_count = !received || dev.kind->ops->receives_unseen;
	if (split_is_above_device(split))
		split->volume.bytes += split->volume.packets * packet_link_header(&dev);
	if (!at_device) {
		split->obstacle = site.place == PLACE_UNKNOWN && !*site.name
					  ? OBSTACLE_SOMEWHERE
					  : obstacles[site.place];
	} else if (split->packet.types & BIT(GSO_ESP)) {
		split->site = site_at(PLACE_IPSEC_AT_DEVICE, "IPsec");
		split->obstacle = OBSTACLE_ENCRYPTION;
	} else if (!judge_at_device(split, &dev, key)) {
		return false;
	}
	split->cause = verdict_cause_of((obstacle_set)1 << split->obstacle, END_NONE);
	return true;
}

/* Drops */

static void name_reason(const struct hooks *hooks, uint32_t value, struct drop *drop)
{
	if (!hooks->drop_has_reason)
		return;
	/* Those of a module are not in the kernel's own BTF. */
	snprintf(drop->reason, sizeof(drop->reason), "REASON_%u", value);
	vec_for_each(known, &hooks->drop_reasons)
		if (known->value == value)
			memcpy(drop->reason, known->name, sizeof(drop->reason));
}

static bool lacks_reason(const struct drop *drop)
{
	return !*drop->reason || streq(drop->reason, "NOT_SPECIFIED");
}

/* Full queues, closed sockets, TCP's duplicates and flooded frames are part of healthy traffic. */
static bool is_routine(const struct drop *drop)
{
	static const char *const reasons[] = {
		"QDISC_*",     "FQ_*",	    "CAKE_*",	"DUALPI2_*", "CPU_BACKLOG", "FULL_RING",
		"QUEUE_PURGE", "NO_SOCKET", "SOCKET_*", "TCP_*",     "OTHERHOST",   NULL,
	};
	/* A socket also refuses what is damaged or forbidden. */
	static const char *const refusals[] = {
		"*_CSUM", "*_FILTER", "TCP_MD5*", "TCP_AO*", "TCP_MINTTL", NULL,
	};
	/* Older kernels give no reason, but these show that the packet had come all the way. */
	static const char *const sockets[] = {
		"tcp_*", "__udp[46]_lib_rcv", "udp*_queue_rcv*", "sk_stream_kill_queues", NULL,
	};

	if (lacks_reason(drop))
		return matches_any(drop->function, sockets);
	return matches_any(drop->reason, reasons) && !matches_any(drop->reason, refusals);
}

/* The drivers of many cards free what they have sent as though they were dropping it. */
static bool may_have_been_sent(const struct split_key *key, const struct split_value *value,
			       const struct drop *drop)
{
	static const char *const above_driver[] = {
		"nf_hook_slow*",
		"ip_*",
		"ip6_*",
		"*neigh_*",
		"arp_*",
		"br_*",
		"*dev_queue_xmit",
		"__dev_xmit_skb",
		"*qdisc*",
		"kfree_skb_list*",
		"validate_xmit_skb*",
		NULL,
	};

	return key->drop_direction == DIRECTION_TX && !value->kind[0] && lacks_reason(drop) &&
	       !matches_any(drop->function, above_driver);
}

bool drop_judge(const struct split_key *key, const struct split_value *value, struct call_site site,
		const struct hooks *hooks, struct drop *drop)
{
	/* NFQUEUE frees a packet that it has split, and a capture its own copy. */
	static const char *const harmless[] = { "nfqnl_enqueue_packet", "*packet_rcv*", NULL };

	if (!value->volume.packets || key->evidence != EVIDENCE_DROPPED ||
	    site.place == PLACE_IPSEC || matches_any(site.function.name, harmless))
		return false;
	*drop = (struct drop){ .packets = value->volume.packets };
	memcpy(drop->function, site.function.name, sizeof(drop->function));
	name_reason(hooks, key->drop_reason, drop);
	drop->is_routine = is_routine(drop);
	return !may_have_been_sent(key, value, drop);
}
