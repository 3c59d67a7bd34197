// SPDX-License-Identifier: GPL-2.0-or-later
/* The notes on a way, in words. */
#include "output/device.h"
#include "output/reason.h"
#include "output/shell_words.h"

#define SEE_PROBE "; 'gsoctl probe' shows where it really goes"

/* Scripts see the codes.  A note with facts has its sentence in word_facts(). */
static const struct {
	const char *code, *text;
} kinds[NOTE_KIND_COUNT] = {
	[NOTE_MERGES_BURSTS] = { "gro",
				 "a veth merges only what arrives in a burst, and what its peer forwards only if the peer has TSO off" },
	[NOTE_UNDERLAY_MERGES] = { "gro",
				   "gsoctl cannot tell whether the card below it merges first" },
	[NOTE_UNDERLAY_ASSUMED] = { "underlay",
				    "it names no remote, so its packets are taken to come in by the default route's device" },
	[NOTE_LAST_HOP] = { "last-hop",
			    "only this last hop is judged, and not the way to its peer; ask in the peer's namespace for that" },
	[NOTE_SPLITS_CHAINS] = { .code = "gro" },
	[NOTE_SPLITS_IF_MERGED] = { "fix",
				    "it would split whatever GRO merged, so there is no fix" },
	[NOTE_MERGES_FEWER] = { .code = "gro" },
	[NOTE_SINGLE_WRITES] = { "owner",
				 "its owner has not asked for IFF_VNET_HDR, and so writes no super-packets now" },
	[NOTE_GATEWAY_ASSUMED] = { "route",
				   "the frame is taken to be addressed to this host, as its router; --to-mac says otherwise" },
	[NOTE_SHRUNK_TO_MTU] = { .code = "shrunk" },
	[NOTE_SHRUNK_TO_LENGTH] = { .code = "shrunk" },
	[NOTE_ROUTE_BRANCHES] = { .code = "policy-rules" },
	[NOTE_MULTIPATH] = { "multipath",
			     "the route has several next hops, and each is judged; over IPv4, --source, --sport and --dport can choose one" },
	[NOTE_MAY_STEER] = { .code = "netfilter" },
	[NOTE_RULES_UNREAD] = { .code = "netfilter" },
	[NOTE_FLOWTABLE] = { "netfilter",
			     "a flowtable may send established flows past it, and then its features do not count" },
	[NOTE_NEAR_IPSEC_MTU] = { "mtu",
				  "with IPsec's headers a segment may exceed the MTU, and then be dropped or fragmented" },
	[NOTE_UNDERLAY_BY_ROUTES] = { "underlay",
				      "it is judged on the remotes that routes name; others may come with a packet" },
	[NOTE_LACKS_TTL] = { "underlay",
			     "its route sets no ttl, so its packets leave with 0, and the first router drops them" },
	[NOTE_TRANSLATED] = { "nat", "conntrack translates this flow's destination to" },
	[NOTE_SOURCE_TRANSLATED] = { "nat", "conntrack translates this flow's source to" },
	[NOTE_BALANCED] = { "nat", "IPVS's service is judged on the way to its real server" },
	[NOTE_FLOODS] = { "flooding",
			  "it has not learned the frame's address, so each of these ports gets a copy" },
	[NOTE_UNRESOLVED] = { .code = "flooding" },
	[NOTE_SWITCH_RULES] = { "openvswitch",
				"the rules of Open vSwitch cannot be predicted, so each way out of the datapath is judged; they may also add tags, use an internal port, or split a flow's first packet" SEE_PROBE },
	[NOTE_SIBLINGS_UNSEEN] = { "unprivileged",
				   "a sibling in a namespace that cannot be seen may take the packet instead of its lower device" },
	[NOTE_PEERS_UNREAD] = { "unprivileged",
				"its peers could not be read, which takes CAP_NET_ADMIN, so the segments are not followed" },
	[NOTE_UNTESTED_QDISC] = { "untested",
				  "what its qdisc does is a guess from the kernel's source, which no test has confirmed" },
	[NOTE_ASK_FROM_HOST] = { .code = "continues" },
	[NOTE_MERGES_AGAIN] = { "gro", "its GRO merges the segments again" },
	[NOTE_MAY_MERGE_AGAIN] = { "gro", "its GRO may merge some of the segments again" },
	[NOTE_SOCKET_MAY_SPLIT] = { "socket",
				    "a UDP socket here gets the packet in one read only if it has set UDP_GRO" },
	[NOTE_READER_MAY_SPLIT] = { "socket",
				    "the packet is split for its reader, unless that has enabled the offload; its flags do not tell" },
	[NOTE_NO_ROUTE] = { "route", "there is no route to the destination" },
	[NOTE_ROUTED_ELSEWHERE] = { .code = "route" },
	[NOTE_ROUTE_RULES] = { .code = "policy-rules" },
	[NOTE_ROUTE_IPSEC_UNREAD] = { "unprivileged",
				      "it takes CAP_NET_ADMIN to learn whether IPsec covers the route" },
	[NOTE_DOWN] = { "not-transmitting", "it is down, and transmits nothing now" },
	[NOTE_NO_CARRIER] = { "not-transmitting", "it has no carrier, and transmits nothing now" },
	[NOTE_NO_PORTS] = { "not-transmitting", "it has no ports, so the packet goes no further" },
	[NOTE_PORTS_IDLE] = { "not-transmitting",
			      "none of its ports can transmit now, so all of them are judged" },
	[NOTE_PORTS_UNREAD] = { "unprivileged",
				"it takes CAP_NET_ADMIN to learn whether some ports are backups" },
	[NOTE_FILTERS_VLANS] = { "vlan-filtering",
				 "it filters vlans, and the tags that it adds or strips are not followed" },
	[NOTE_UNDERLAY_BOUND] = { "underlay",
				  "no route names its underlay, so the device it is bound to is judged" },
	[NOTE_UNDERLAY_MOVED] = { "underlay",
				  "if it was moved here, its underlay is in the namespace that it came from; the kernel does not tell" },
	[NOTE_UNDERLAY_IPSEC_UNREAD] = { "unprivileged",
					 "it takes CAP_NET_ADMIN to learn whether IPsec covers its packets" },
	[NOTE_UNDERLAY_RULES] = { .code = "policy-rules" },
	[NOTE_NESTED_DEEP] = { "nesting",
			       "recent kernels drop what enters a tunnel this deep in a stack" },
	[NOTE_OVER_MTU] = { .code = "mtu" },
	[NOTE_BLACK_HOLE] = { .code = "mtu" },
	[NOTE_OWNER_MAY_GRANT] = { .code = "owner" },
	[NOTE_FAULT] = { .code = "kernel-defect" },
	[NOTE_ADVERTISED] = { "as-advertised",
			      "its driver is taken to offload what it advertises" },
	[NOTE_ADVERTISED_TAGGED] = { "as-advertised",
				     "its driver does not tell which offloads it keeps for tagged packets" },
	[NOTE_ADVERTISED_ENCAPSULATED] = { "as-advertised",
					   "its driver does not tell which offloads it keeps for encapsulated packets" },
	[NOTE_ADVERTISED_PORT] = { "as-advertised",
				   "its driver may offload a tunnel only on certain UDP ports, which are not known" },
	[NOTE_CONTINUES] = { "continues",
			     "the packet is not followed beyond it, and may be split there" },
	[NOTE_GUESS] = { .code = "guessed-from-release" },
	[NOTE_FIX_SPARES] = { .code = "fix" },
	[NOTE_FIX_LEAVES_CHAINS] = { .code = "fix" },
};

static void word_keys(struct buf *out, uint32_t open_keys)
{
	static const char *const names[FLOW_KEY_COUNT] = {
		[FLOW_SOURCE] = "source address",
		[FLOW_INGRESS] = "incoming device",
		[FLOW_MARK] = "mark",
		[FLOW_PROTOCOL] = "protocol",
		[FLOW_SOURCE_PORT] = "source port",
		[FLOW_PORT] = "destination port",
		[FLOW_TOS] = "TOS",
		[FLOW_LABEL] = "flow label",
		[FLOW_USER] = "user",
		[FLOW_TUNNEL_ID] = "tunnel id",
	};
	AUTO_BUF(keys);

	for (enum flow_key key = 0; key < FLOW_KEY_COUNT; key++)
		if (open_keys & BIT(key))
			buf_join(&keys, ", ", names[key]);
	buf_puts(out, buf_str(&keys));
}

static void word_guess(struct buf *out, enum quirk quirk)
{
	static const char *const claims[QUIRK_COUNT] = {
		[QUIRK_SEND_NEEDS_CHECKSUM] = "UDP_SEGMENT needs checksum offload",
		[QUIRK_SEND_TAKES_128] = "one send holds over 64 segments",
		[QUIRK_OVER_MTU_IS_EMSGSIZE] = "the error is EMSGSIZE or EINVAL",
		[QUIRK_BOND_TAGS_TUNNELS] = "a bond or team offloads tagged tunnel packets",
		[QUIRK_BOND_TAGS_OWN_CHECKSUM] = "a bond or team offloads checksums under any tag",
		[QUIRK_BOND_ENC_FOLLOWS_PORTS] = "a bond's ports limit its offloads for tunnels",
		[QUIRK_TEAM_ENC_FOLLOWS_PORTS] = "a team's ports limit its offloads for tunnels",
		[QUIRK_BRIDGE_TAKES_TUNNELS] = "a bridge offloads encapsulated packets",
		[QUIRK_BRIDGE_MASKS_FOLLOW_PORTS] =
			"a bridge's ports limit its offloads for tags and tunnels",
		[QUIRK_VETH_DOES_GRO] = "a veth does GRO without XDP",
		[QUIRK_TCP_LIST_GRO] = "rx-gro-list applies to TCP",
		[QUIRK_LISTS_OUTER_UDP] = "rx-gro-list chains a tunnel's outer datagrams",
		[QUIRK_LISTS_KEEP_SUM] = "a tunnel's lists are split when the card does no GRO",
		[QUIRK_CELLS_JOIN] = "a tunnel joins what the card has merged in part",
		[QUIRK_CELLS_FIX_ID] = "a tunnel adds TCP_FIXEDID to what the card has merged",
		[QUIRK_QUEUE_COUNTS_SEGS] = "a guest's segments are counted against gso_max_segs",
		[QUIRK_TAPRIO_SPLITS_ALL] = "taprio splits every packet",
		[QUIRK_JUMBO_HEADER] = "IPv6 gains a jumbo header",
		[QUIRK_BIG_UDP_TUNNELS] = "a UDP tunnel carries packets over 64 KiB",
	};

	buf_printf(out, "whether %s is a guess from the kernel's release",
		   claims[quirk] ?: quirk_name(quirk));
}

static void word_steering(struct buf *out, const struct note *note)
{
	static const char *const texts[] = {
		[STEER_DNAT] = "may translate the destination",
		[STEER_REDIRECT] = "may redirect the packet to a local socket",
		[STEER_FORWARD] = "may forward the packet to another device",
		[STEER_MARK] = "may set a mark that a routing rule reads",
		[STEER_REWRITE] = "may rewrite the destination",
		[STEER_HEADER] = "may rewrite a field that a routing rule reads",
		[STEER_SOURCE] =
			"netfilter may change the source, which a routing rule or an IPsec policy reads",
		[STEER_TANGLE] = "leads to more rules than can be tried",
		[STEER_TC] = "a tc filter may redirect the packet",
		[STEER_TC_MARK] = "a tc filter may set a mark that a routing rule reads",
		[STEER_PROGRAM] = "a BPF program may redirect the packet",
		[STEER_IPVS] = "IPVS may send the packet to a real server",
	};
	const struct ruleset *rules = &note->netns->routing.ruleset;
	const uint32_t chain = note->steering.chain - 1;
	const struct rule_table *table = ruleset_table_of(rules, chain);

	if (table)
		/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): such a note has a netns */
		buf_printf(out, "a rule in chain %s of table %s ", rules->chains.at[chain].name,
			   table->name);
	else if (note->steering.by == STEER_DNAT)
		buf_puts(out, "conntrack ");
	buf_puts(out, texts[note->steering.by]);
}

static void word_unread(struct buf *out, enum unread_rules why)
{
	static const char *const texts[] = {
		[UNREAD_DENIED] =
			"it takes CAP_NET_ADMIN to read the rules that could steer the packet",
		[UNREAD_LEGACY] =
			"the rules of legacy iptables, which could steer the packet, are not read",
		[UNREAD_FILTERS] =
			"the snapshot lacks its tc filters, which could steer the packet",
		[UNREAD_GAPS] = "some rules could not be read, as happens while they are replaced",
		[UNREAD_UNRECORDED] = "the snapshot lacks the rules that could steer the packet",
	};

	buf_puts(out, texts[why]);
}

static void word_facts(struct buf *out, const struct note *note)
{
	char address[INET6_ADDRSTRLEN];

	switch (note->kind) {
	case NOTE_SPLITS_CHAINS:
		buf_printf(
			out,
			"without %s, it splits packets merged from more than %d %s, or from buffers that are not pages",
			known_name(K_SG_LIST), GRO_FRAGMENTS_MAX, reason_name_singles(note->types));
		break;
	case NOTE_FIX_LEAVES_CHAINS:
		buf_printf(
			out,
			"after the fix, packets of up to %d segments stay whole, and longer ones are still split",
			GRO_FRAGMENTS_MAX);
		break;
	case NOTE_MERGES_FEWER:
		buf_printf(out, "GRO merges at most %u such %s into one packet, not %u",
			   note->number, reason_name_singles(note->types), note->asked);
		break;
	case NOTE_ROUTED_ELSEWHERE:
		buf_printf(out, "the route to the destination leads through %s instead",
			   note->other->name);
		break;
	case NOTE_ROUTE_RULES:
	case NOTE_UNDERLAY_RULES:
		buf_printf(
			out,
			"policy rules may choose another %s, by what the lookup could not tell them: ",
			note->kind == NOTE_ROUTE_RULES ? "route" : "underlay");
		word_keys(out, note->number);
		break;
	case NOTE_ROUTE_BRANCHES:
		buf_puts(
			out,
			"each route that policy rules could choose is judged; --source, --sport, --dport or --mark settles what they go by: ");
		word_keys(out, note->number);
		break;
	case NOTE_SHRUNK_TO_MTU:
		buf_printf(
			out,
			"segments of %u bytes are judged, as path MTU discovery makes them for this device; the sender's own MTU allows %u",
			note->number, note->asked);
		break;
	case NOTE_SHRUNK_TO_LENGTH:
		buf_printf(
			out,
			"segments of %u bytes are judged, and not of %u, so that this many fit 64 KiB",
			note->number, note->asked);
		break;
	case NOTE_TRANSLATED:
	case NOTE_SOURCE_TRANSLATED:
	case NOTE_BALANCED:
		buf_printf(out, "%s %s, port %u", kinds[note->kind].text,
			   address_format(&note->address, address), note->number);
		break;
	case NOTE_UNRESOLVED:
		buf_printf(
			out,
			"the neighbour %s is not resolved, so it may be behind any of these ports",
			address_format(&note->address, address));
		break;
	case NOTE_ASK_FROM_HOST:
		buf_printf(
			out,
			"the packet goes on; ask again as root on the host and, if this is a container, with the id of a process in it, as in: gsoctl -n PID path --to %s",
			address_format(&note->address, address));
		break;
	case NOTE_OVER_MTU:
		buf_printf(
			out,
			"segments exceed its MTU of %u; nothing checks that until they are cut, and then they may be dropped",
			note->number);
		break;
	case NOTE_BLACK_HOLE:
		buf_printf(
			out,
			"its MTU is %u, so it drops a single packet of %u bytes, and tells no sender; only super-packets get past it",
			note->number, note->asked);
		break;
	case NOTE_OWNER_MAY_GRANT:
		buf_puts(out, "if the program behind it accepts the offload, this turns it on: ");
		shell_words_turn(out, note->dev, note->features, true);
		break;
	case NOTE_FAULT:
		fault_word(out, note->fault->threat, &(struct hazard){ 0 }, note->number,
			   note->limit);
		break;
	case NOTE_FIX_SPARES:
		buf_puts(out, note->fault->spared);
		break;
	case NOTE_MAY_STEER:
		word_steering(out, note);
		break;
	case NOTE_RULES_UNREAD:
		word_unread(out, note->number);
		break;
	case NOTE_GUESS:
		word_guess(out, note->quirk);
		break;
	default:
		buf_puts(out, kinds[note->kind].text);
		break;
	}
}

void note_word(struct buf *out, const struct note *note)
{
	if (note->dev)
		buf_printf(out, "%s: ",
			   note->names_netns ? device_label(note->dev).text : note->dev->name);
	else if (note->netns && note->netns->name)
		buf_printf(out, "netns %s: ", netns_text(note->netns).text);
	word_facts(out, note);
}

static GETTER(get_code)
{
	const struct note *note = row;
	const enum steered_by by = note->steering.by;
	const bool of_tc = by == STEER_TC || by == STEER_TC_MARK || by == STEER_PROGRAM ||
			   (note->kind == NOTE_RULES_UNREAD && note->number == UNREAD_FILTERS);

	cell->text = of_tc ? "tc" : kinds[note->kind].code;
}

static GETTER(get_text)
{
	note_word(&cell->own, row);
}

const struct column note_columns[] = {
	{ "code", NULL, CELL_TEXT, .get = get_code },
	{ "text", NULL, CELL_TEXT, .get = get_text },
	{ 0 },
};

struct strings note_caveats(const struct notes *notes)
{
	struct strings caveats = { 0 };
	AUTO_BUF(text);

	vec_for_each(note, notes) {
		if (note->routine)
			continue;
		note_word(&text, note);
		vec_push(&caveats, buf_take(&text));
	}
	return caveats;
}
