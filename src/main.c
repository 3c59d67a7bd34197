// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/run.h"
#include "commands/ethtool.h"

extern const struct command cmd_show, cmd_get, cmd_gso, cmd_path, cmd_explain, cmd_decode,
	cmd_snapshot, cmd_monitor, cmd_set, cmd_save, cmd_apply, cmd_check, cmd_probe, cmd_trace,
	cmd_bench, cmd_sink, cmd_selftest, cmd_ethtool_show, cmd_ethtool_set, cmd_complete,
	cmd_doctor, cmd_diff, cmd_export, cmd_bisect, cmd_sink_test;

static const struct table_entry commands[] = {
	{ "See the state", .command = &cmd_show },
	{ "See the state", .command = &cmd_get },
	{ "See the state", .command = &cmd_gso },
	{ "See the state", .command = &cmd_explain },
	{ "See the state", .command = &cmd_monitor },
	{ "Change it", .command = &cmd_set },
	{ "Keep it", .command = &cmd_save },
	{ "Keep it", .command = &cmd_apply },
	{ "Keep it", .command = &cmd_check },
	{ "Keep it", .command = &cmd_export },
	{ "Find what does harm", .command = &cmd_doctor },
	{ "Find what does harm", .command = &cmd_bisect },
	{ "Find what does harm", .command = &cmd_decode },
	{ "Find what does harm", .command = &cmd_snapshot },
	{ "Find what does harm", .command = &cmd_diff },
	{ "Follow a packet", .command = &cmd_path },
	{ "Follow a packet", .command = &cmd_probe },
	{ "Follow a packet", .command = &cmd_trace },
	{ "Measure", .command = &cmd_bench },
	{ "Measure", .command = &cmd_sink },
	{ "Measure", .command = &cmd_selftest },
	{ "In place of ethtool", .command = &cmd_ethtool_show },
	{ "In place of ethtool", .command = &cmd_ethtool_set },
	{ NULL, .command = &cmd_complete },
	{ NULL, .command = &cmd_sink_test },
	{ 0 },
};

int main(UNUSED int argc, char **argv)
{
	if (ethtool_is_meant(argv))
		return ethtool_hand_over(argv);
	return run_command_line(commands, argv);
}
