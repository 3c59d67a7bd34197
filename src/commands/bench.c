// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/helper.h"
#include "commands/measure.h"

const struct cli_option opt_list = {
	.name = "list",
	.help = "name the scenarios and their variants",
};
const struct cli_option opt_variant = {
	.name = "variant",
	.value = "NAME,...",
	.help = "run only these variants",
};
const struct cli_option opt_rounds = {
	.name = "rounds",
	.value = "N",
	.help = "divide each variant's time into that many turns (5)",
};
const struct cli_option opt_cmsg = {
	.name = "cmsg",
	.help = "give UDP_SEGMENT as a control message, not as a socket option",
};
const struct cli_option opt_compare = {
	.name = "compare",
	.value = "DEV",
	.kind = WORD_DEVICE,
	.help = "measure with FEATURE off and on at DEV, then restore it",
};

const struct command cmd_bench = {
	.run = helper_run_traffic,
	.name = "bench",
	.usage = "[SCENARIO...] | [--compare DEV FEATURE] (--to ADDR | -- COMMAND...)",
	.summary = "Measure what the offloads are worth on this machine",
	.details =
		"The scenarios run in namespaces of their own, each variant for --seconds (1). With --to,\n"
		"UDP and TCP go to a 'gsoctl sink' at that address instead. --compare sends the traffic that\n"
		"FEATURE acts on, or runs COMMAND. A variant's gain is verified bytes, or runs of COMMAND,\n"
		"per CPU second, relative to the first variant.",
	.examples = WORDS("bench", "bench udp-gso tunnel --seconds 3", "bench --to 192.0.2.2",
			  "bench --to 192.0.2.2 --compare eth0 tso",
			  "bench --compare eth0 gro -- curl -so /dev/null http://192.0.2.2/big"),
	.options = OPTIONS(&opt_list, &opt_variant, &opt_seconds_long, &opt_rounds, &opt_size,
			   &opt_segs, &opt_cmsg, &opt_ipv6, &opt_to, &opt_port, &opt_compare,
			   &opt_netns),
	.takes_command = true,
	.max_operands = ANY_NUMBER,
	.first_operand = WORD_OTHER,
	.later_operands = WORD_OTHER,
	.operand_choices =
		WORDS("udp-gso", "virtual", "virtual/macvlan", "virtual/bond", "virtual/team",
		      "forward", "tunnel", "tunnel/vxlan", "tunnel/gre-fou", "tunnel/ipip-fou",
		      "tunnel/sit-fou", "pasta", "big-tcp"),
};
