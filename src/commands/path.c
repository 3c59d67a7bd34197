// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/path.h"

#include <linux/if_ether.h>

#include "base/text.h"
#include "change/review.h"
#include "cli/expect.h"
#include "cli/packet_options.h"
#include "cli/source.h"
#include "model/walk/arrival.h"
#include "session/destination.h"

#define VLAN_ID_MAX 4094

static const struct cli_option opt_inbound = {
	.name = "inbound",
	.help = "the packet arrives from outside, by the route to --source or the default one",
};
static const struct cli_option opt_ingress = {
	.name = "ingress",
	.value = "DEV",
	.kind = WORD_DEVICE,
	.help = "the packet arrives on DEV: as GRO merges it, or large with --type",
};
static const struct cli_option opt_type = {
	.name = "type",
	.value = "T,...",
	.kind = WORD_GSO_TYPE,
	.help = "the packet's gso types (UDP_L4)",
};
static const struct cli_option opt_proto = {
	.name = "proto",
	.value = "PROTO",
	.help = "udp or tcp, in place of --type",
};
static const struct cli_option opt_to_mac = {
	.name = "to-mac",
	.value = "MAC",
	.help = "with --ingress, the frame's destination",
};
static const struct cli_option opt_vlan = {
	.name = "vlan",
	.value = "ID",
	.help = "with --ingress, the frame's tag",
};

static command_fn run;

const struct command cmd_path = {
	.run = run,
	.name = "path",
	.usage = "[DEV]",
	.summary = "Say where a super-packet gets split, why, and how to fix it",
	.details =
		"The packet is the largest that its sender builds. With --to it is followed to its "
		"end, through other namespaces, and a device that is down drops it. Without, DEV's "
		"stack is judged as if it were up. The exit status is 0 only if the packet stays "
		"whole, or as --expect says. Nothing is sent. gsoctl-stack(7) explains the subject.",
	.examples = WORDS("-n pod path --to 10.244.1.5 --proto tcp", "path vx0",
			  "path --to 192.0.2.7 --size 1200 --segs 40", "path bond0 --type TCPV6",
			  "path --inbound --to 10.244.0.7 --proto tcp", "path eth1 --ingress eth0",
			  "path --ingress tap0 --proto tcp", "path mv0 --expect split:eth0"),
	.options = OPTIONS(&opt_to, FLOW_OPTIONS, &opt_inbound, &opt_ingress, &opt_to_mac,
			   &opt_vlan, &opt_type, &opt_proto, &opt_size, &opt_segs, &opt_ipv6,
			   &opt_expect, &opt_exact, SOURCE_OPTIONS),
	.max_operands = 1,
	.first_operand = WORD_DEVICE,
};

static int read_types(const struct invocation *inv, const struct destination *to,
		      struct path_query *query, struct error *err)
{
	const char *text = opt_value(inv, &opt_type), *protocol = opt_value(inv, &opt_proto);
	int bases = 0;

	if (text && protocol)
		return fail(err, STATUS_USAGE,
			    "--proto and --type both name the packet's type; give one");
	if (protocol && !word_eq(protocol, "tcp") && !word_eq(protocol, "udp"))
		return fail(err, STATUS_USAGE, "--proto takes tcp or udp, not '%s'", protocol);
	if (protocol && word_eq(protocol, "udp"))
		query->types = BIT(GSO_UDP_L4);
	if (protocol && word_eq(protocol, "tcp"))
		query->types =
			BIT(query->ipv6 || to->address.family == AF_INET6 ? GSO_TCPV6 : GSO_TCPV4);
	if (!text)
		return 0;
	if (gso_types_parse(text, &query->types, err))
		return -1;
	for (int type = 0; type < GSO_TYPE_COUNT; type++)
		bases += (query->types & BIT(type)) && gso_types[type].role == GSO_ROLE_BASE;
	if (bases > 1)
		return fail(err, STATUS_USAGE, "'%s' names several protocols, and a packet has one",
			    text);
	return 0;
}

static int read_frame(const struct invocation *inv, struct path_query *query, struct error *err)
{
	const char *mac = opt_value(inv, &opt_to_mac);
	uint32_t vlan = 0;

	if (!mac && !opt_given(inv, &opt_vlan))
		return 0;
	if (!opt_given(inv, &opt_ingress) && !opt_given(inv, &opt_inbound))
		return fail(err, STATUS_USAGE, "--%s describes a frame that arrives; add --ingress",
			    mac ? opt_to_mac.name : opt_vlan.name);
	if (mac && (!hw_address_parse(mac, &query->to_mac) || query->to_mac.len != ETH_ALEN))
		return fail(err, STATUS_USAGE, "'%s' is not an Ethernet address", mac);
	if (opt_number(inv, &opt_vlan, 1, VLAN_ID_MAX, &vlan, err))
		return -1;
	query->vlan = (uint16_t)vlan;
	return 0;
}

/* Inside a tunnel, TCP may be of the other family. */
static int check_family(const struct path_query *query, bool family_given, struct error *err)
{
	const gso_set wrong = BIT(query->ipv6 ? GSO_TCPV4 : GSO_TCPV6);

	if (family_given && (query->types & wrong) && !(gso_needs(query->types) & F_TUNNEL_TYPES))
		return fail(err, STATUS_USAGE, "an IPv%c packet cannot be %s",
			    query->ipv6 ? '6' : '4', query->ipv6 ? "TCPV4" : "TCPV6");
	return 0;
}

static int lack_way(struct error *err)
{
	return fail(err, STATUS_USAGE,
		    "name the device that transmits, or a destination with --to");
}

/* A NIC is handed no large UDP packet, so only its GRO can build one. */
static bool is_typed_large(const struct invocation *inv, const struct path_query *query)
{
	return opt_given(inv, &opt_type) &&
	       (query->types != BIT(GSO_UDP_L4) || gro_is_needless(query->ingress));
}

static int find_ingress(const struct invocation *inv, struct session *session,
			struct path_query *query, struct error *err)
{
	const char *name = opt_value(inv, &opt_ingress);

	if (!name)
		return 0;
	query->ingress = session_device(session, name, TOPIC_UNDERLAYS | TOPIC_RECEIVING, err);
	if (!query->ingress)
		return -1;
	/* Only a master can find a way for a frame that has no destination. */
	if (!inv->operands.len && !opt_given(inv, &opt_to) && !query->ingress->link.master)
		return lack_way(err);
	query->arrives_large = is_typed_large(inv, query) || arrival_is_written_large(query);
	return 0;
}

static int find_inbound(const struct invocation *inv, struct session *session,
			const struct destination *to, struct path_query *query, struct error *err)
{
	const char *source = opt_value(inv, &opt_source);
	const struct device *routed;

	query->netns = path_query_netns(query) ?: session_netns(session, NULL, err);
	if (!query->netns)
		return -1;
	query->ipv6 |= to->address.family == AF_INET6;
	routed = arrival_choose(query, &to->address);
	if (facts_check(&session->world, err))
		return -1;
	if (!routed && source)
		return fail(
			err, STATUS_NOT_FOUND,
			"no route leads out to %s; name the device that receives with --ingress",
			source);
	if (!routed)
		return fail(
			err, STATUS_NOT_FOUND,
			"there is no default route; name the sender with --source, or the device that receives with --ingress");
	if (!query->ingress)
		return fail(
			err, STATUS_NOT_FOUND,
			"%s has not learned which port leads to the sender; name it with --ingress",
			routed->name);
	query->arrives_large |= is_typed_large(inv, query);
	return 0;
}

static int read_options(const struct invocation *inv, struct destination *destination,
			struct path_query *query, struct error *err)
{
	const char *to = opt_value(inv, &opt_to);
	const bool has_start = inv->operands.len || opt_given(inv, &opt_ingress);

	if (opt_given(inv, &opt_inbound) && opt_given(inv, &opt_ingress))
		return fail(
			err, STATUS_USAGE,
			"--inbound and --ingress both choose the device that receives; give one");
	if (opt_given(inv, &opt_inbound) && !to)
		return fail(err, STATUS_USAGE, "--inbound needs a destination; add --to");
	if (!has_start && !to && !opt_given(inv, &opt_follow))
		return lack_way(err);
	if (!has_start && opt_given(inv, &opt_all_netns))
		return fail(err, STATUS_USAGE,
			    "each namespace has its own routes; choose one with -n");
	if (packet_options_read(inv, 1, 1, query, err))
		return -1;
	if (to && destination_parse(to, destination, err))
		return -1;
	if (read_types(inv, destination, query, err))
		return -1;
	return read_frame(inv, query, err);
}

static int read_query(const struct invocation *inv, struct session *session,
		      struct path_query *query, struct error *err)
{
	const char *name = invocation_operand(inv, 0, NULL);
	struct destination to = { 0 };

	if (read_options(inv, &to, query, err))
		return -1;
	if (source_open(session, inv, err))
		return -1;
	if (session_refuse_pasted(session, "a device's kind, limits or routes", err))
		return -1;
	if (find_ingress(inv, session, query, err))
		return -1;
	if (name)
		query->dev = session_device(session, name, to.text ? TOPIC_DEVICE : TOPIC_UNDERLAYS,
					    err);
	if (name && !query->dev)
		return -1;
	if (opt_given(inv, &opt_inbound) && find_inbound(inv, session, &to, query, err))
		return -1;
	if (to.text && destination_set(session, &to, query, err))
		return -1;
	return check_family(query, to.text || query->ipv6, err);
}

static int run(const struct invocation *inv, struct error *err)
{
	struct path_query query = { .heeds_rules = true };
	struct expectation expected;
	AUTO_SESSION(session);
	AUTO_REVIEW(review, &session);
	AUTO_PATH(path);

	if (expect_read(inv, &expected, err) || read_query(inv, &session, &query, err))
		return -1;
	if (destination_follow(&session, &query, &path, err))
		return -1;
	if (expect_locate(&expected, &session, &path, err) || review_path(&review, &path, err))
		return -1;
	output_write(&inv->output, &(struct result){ path_columns, &path, path_print, &session });
	return expect_judge(&expected, &path, &inv->output);
}
