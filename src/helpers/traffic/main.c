// SPDX-License-Identifier: GPL-2.0-or-later
/* gsoctl-traffic: the commands that send or receive packets. */
#include "cli/run.h"
#include "commands/measure.h"
#include "helpers/traffic/commands.h"
#include "helpers/traffic/probe/probe.h"

static const struct table_entry commands[] = {
	{ "Measure", &cmd_probe, probe_run },	 { "Measure", &cmd_bench, bench_run },
	{ "Measure", &cmd_sink, sink_run },	 { "Measure", &cmd_selftest, selftest_run },
	{ NULL, &cmd_sink_test, sink_test_run }, { 0 },
};

int main(UNUSED int argc, char **argv)
{
	return run_command_line(commands, argv);
}
