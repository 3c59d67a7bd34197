// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/packet_options.h"
#include "base/text.h"

const struct cli_option opt_to = {
	.name = "to",
	.value = "ADDR",
	.help = "the destination, an IPv4 or IPv6 address",
};
const struct cli_option opt_size = {
	.name = "size",
	.value = "BYTES",
	.help = "the payload of one segment",
};
const struct cli_option opt_segs = {
	.name = "segs",
	.value = "N",
	.help = "the number of segments in a super-packet",
};
const struct cli_option opt_ipv6 = {
	.name = "ipv6",
	.letter = '6',
	.help = "use IPv6",
};
const struct cli_option opt_follow = {
	.name = "follow",
	.help = "insist on the end of the way, even behind a veth that leads out of sight",
};
const struct cli_option opt_no_follow = {
	.name = "no-follow",
	.help = "stop at this namespace's last device",
};
const struct cli_option opt_source = {
	.name = "source",
	.value = "ADDR",
	.help = "the source address",
};
const struct cli_option opt_sport = {
	.name = "sport",
	.value = "N",
	.help = "the source port",
};
const struct cli_option opt_dport = {
	.name = "dport",
	.value = "N",
	.help = "the destination port",
};
const struct cli_option opt_mark = {
	.name = "mark",
	.value = "N",
	.help = "the packet's mark, in the namespace where it starts",
};
const struct cli_option opt_seconds_long = {
	.name = "seconds",
	.value = "N",
	.help = "how long to measure",
};

static int read_port(const struct invocation *inv, const struct cli_option *option, uint16_t *port,
		     struct error *err)
{
	uint32_t number = *port;

	if (opt_number(inv, option, 1, UINT16_MAX, &number, err))
		return -1;
	*port = (uint16_t)number;
	return 0;
}

/* ip and nft print marks in hexadecimal. */
static int read_mark(const char *text, struct flow *flow, struct error *err)
{
	const char *hex = skip_prefix(text, "0x"), *digits = hex ?: text;
	const size_t len = strspn(digits, hex ? "0123456789abcdefABCDEF" : "0123456789");
	const unsigned long long mark = strtoull(digits, NULL, hex ? 16 : 10);

	if (!len || digits[len] || mark > UINT32_MAX)
		return fail(err, STATUS_USAGE,
			    "--mark takes a number from 0 to 0xffffffff, not '%s'", text);
	flow->mark = (uint32_t)mark;
	flow->has_mark = true;
	return 0;
}

static int read_flow(const struct invocation *inv, struct flow *flow, struct error *err)
{
	const char *source = opt_value(inv, &opt_source), *mark = opt_value(inv, &opt_mark);

	if (source && address_parse(source, &flow->from, err))
		return -1;
	flow->from = address_unmapped(&flow->from);
	if (read_port(inv, &opt_sport, &flow->source_port, err))
		return -1;
	if (read_port(inv, &opt_dport, &flow->port, err))
		return -1;
	return mark ? read_mark(mark, flow, err) : 0;
}

int packet_options_read(const struct invocation *inv, uint32_t size_min, uint32_t segs_min,
			struct path_query *query, struct error *err)
{
	const char *segs = opt_value(inv, &opt_segs);

	for (const struct cli_option *const *option = OPTIONS(FLOW_OPTIONS); *option; option++)
		if (*option != &opt_no_follow && opt_given(inv, *option) &&
		    !opt_given(inv, &opt_to))
			return fail(err, STATUS_USAGE, "--%s needs a destination; add --to",
				    (*option)->name);
	if (opt_given(inv, &opt_follow) && opt_given(inv, &opt_no_follow))
		return fail(err, STATUS_USAGE, "--follow and --no-follow contradict each other");
	if (opt_given(inv, &opt_follow))
		query->follow = FOLLOW_TO_END;
	if (opt_given(inv, &opt_no_follow))
		query->follow = FOLLOW_NOT;
	query->ipv6 = opt_given(inv, &opt_ipv6);
	if (read_flow(inv, &query->flow, err))
		return -1;
	if (opt_number(inv, &opt_size, size_min, UINT16_MAX, &query->size, err))
		return -1;
	if (!segs || !word_eq(segs, "max"))
		return opt_number(inv, &opt_segs, segs_min, UINT16_MAX, &query->segs, err);
	query->segs = SEGS_MOST;
	return 0;
}
