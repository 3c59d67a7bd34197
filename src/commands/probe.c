// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/helper.h"
/* The command runs in gsoctl-traffic; see src/helpers/traffic/probe. */
#include "cli/packet_options.h"

const struct command cmd_probe = {
	.run = helper_run_traffic,
	.name = "probe",
	.usage = "--to ADDR",
	.summary = "Send one super-packet, and see where it really gets split",
	.details =
		"It sends the largest UDP_SEGMENT packet to the discard port of ADDR, watches every\n"
		"device in every namespace for up to --seconds (3), and tells where the packet really\n"
		"went, also under netfilter, BPF and Open vSwitch. It compares that with 'gsoctl path'.\n"
		"The exit status is 0 only if the packet stayed whole. Needs CAP_NET_RAW.",
	.examples = WORDS("probe --to 192.0.2.7", "probe --to 2001:db8::7 --size 1200 --segs 40",
			  "-n pod probe --to 10.244.1.5"),
	.options =
		OPTIONS(&opt_to, &opt_size, &opt_segs, FLOW_OPTIONS, &opt_seconds_long, &opt_netns),
};
