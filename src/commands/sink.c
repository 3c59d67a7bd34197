// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/helper.h"
#include "commands/measure.h"

const struct cli_option opt_port = {
	.name = "port",
	.value = "N",
	.help = "the sink's UDP and TCP port (7471)",
};
const struct cli_option opt_listen = {
	.name = "listen",
	.value = "ADDR",
	.help = "listen on that address; :: is every address of both families",
};
const struct cli_option opt_no_gro = {
	.name = "no-gro",
	.help = "read single datagrams, as a socket without UDP_GRO does",
};

const struct command cmd_sink = {
	.run = helper_run_traffic,
	.name = "sink",
	.usage = "[--listen ADDR] [--port N]",
	.summary = "Receive, check and count the traffic of bench and bisect",
	.details =
		"It takes UDP and TCP, on loopback unless told otherwise, and sends data back when asked;\n"
		"over UDP never more than it got. When interrupted, or after --seconds, it prints its totals.",
	.examples = WORDS("sink --listen ::", "sink -n blue --listen 192.0.2.2 --seconds 60 -j"),
	.options = OPTIONS(&opt_listen, &opt_port, &opt_no_gro, &opt_seconds_long, &opt_netns),
};
