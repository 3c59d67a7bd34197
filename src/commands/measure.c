// SPDX-License-Identifier: GPL-2.0-or-later
/* The options and the help of the commands that run in src/helpers. */
#include "commands/measure.h"

#include "cli/expect.h"
#include "cli/run.h"
#include "model/advice/bisect.h"

const struct cli_option opt_probe_proto = {
	.name = "proto",
	.value = "PROTO",
	.help = "udp, or tcp to follow a connection to --dport (udp)",
};

const struct command cmd_probe = {
	.run = helper_run_traffic,
	.name = "probe",
	.usage = "--to ADDR",
	.summary = "Send one super-packet, and see where it really gets split",
	.details =
		"It sends the largest UDP_SEGMENT packet to the discard port of ADDR, watches every\n"
		"device in every namespace for up to --seconds (3), and tells where the packet really\n"
		"went, also under netfilter, BPF and Open vSwitch. It compares that with 'gsoctl path'.\n"
		"With --proto tcp it opens a connection, sends nothing, and judges a full-size packet\n"
		"along the way that the SYN took. That also needs CAP_NET_ADMIN.\n"
		"The exit status is 0 only if the packet stayed whole, or as --expect says.\n"
		"Needs CAP_NET_RAW.",
	.examples = WORDS("probe --to 192.0.2.7", "probe --to 2001:db8::7 --size 1200 --segs 40",
			  "-n pod probe --to 10.244.1.5 --expect split:flannel.1",
			  "-n pod probe --proto tcp --to 10.96.0.10 --dport 80"),
	.options = OPTIONS(&opt_to, &opt_probe_proto, &opt_size, &opt_segs, FLOW_OPTIONS,
			   &opt_expect, &opt_seconds_long, &opt_netns),
};

const struct cli_option opt_splits = {
	.name = "splits",
	.help = "only rows with splits or drops; exit 1 unless all are routine",
};

const struct cli_option opt_interval = {
	.name = "interval",
	.value = "SECONDS",
	.help = "report the totals that often, as a service",
};

const struct command cmd_trace = {
	.run = helper_run_trace,
	.name = "trace",
	.usage = "[SELECTOR] [-- COMMAND...]",
	.summary = "Count live packets by device and gso_type, and how many were split",
	.details =
		"Counts until --seconds have passed, COMMAND has ended, or it is interrupted.\n"
		"A transmitted packet counts as it is queued to the device, and a received one\n"
		"after GRO. It counts as SPLIT if software segments it, and each split comes\n"
		"with its cause and, where there is one, the fix. A dropped super-packet comes\n"
		"with the kernel's reason. --to and --dport count one flow, before and after NAT\n"
		"and inside tunnels, in the order of its way.\n"
		"Needs root, and a kernel with BTF.",
	.examples = WORDS("trace", "trace eth0 --seconds 10",
			  "-j trace 'vx*' -- iperf3 -c 192.0.2.1", "-A trace --splits --seconds 10",
			  "-A trace --to 10.96.0.10 --dport 443", "-A -j trace --interval 60",
			  "-A trace --interval 60 --format prometheus --output trace.prom"),
	.options = OPTIONS(&opt_to, &opt_dport, &opt_seconds_long, &opt_splits, &opt_interval,
			   METRICS_OPTIONS, &opt_netns, &opt_all_netns),
	.max_operands = 1,
	.first_operand = WORD_SELECTOR,
	.takes_command = true,
};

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

const struct command cmd_sink_test = {
	.run = helper_run_traffic,
	.name = SINK_TEST_COMMAND,
	.usage = "--to ADDR [--port N] [--seconds N]",
	.summary = "Test TCP and UDP against a sink, for bisect",
	.options = OPTIONS(&opt_to, &opt_port, &opt_seconds_long),
};

const struct command cmd_selftest = {
	.run = helper_run_traffic,
	.name = "selftest",
	.usage = "",
	.summary = "Check this kernel's UDP_SEGMENT at its boundaries",
	.details =
		"Each case is sent over IPv4 and IPv6, with the segment size as a socket option and as a\n"
		"control message, connected and not, corked and not, between namespaces of its own.\n"
		"The exit status is 1 if any fails.",
	.examples = WORDS("selftest", "selftest -j"),
};
