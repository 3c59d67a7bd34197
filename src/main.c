// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/run.h"
#include "commands/ethtool.h"

extern const struct command cmd_show, cmd_get, cmd_gso, cmd_path, cmd_explain, cmd_decode,
	cmd_snapshot, cmd_monitor, cmd_set, cmd_save, cmd_apply, cmd_check, cmd_probe, cmd_trace,
	cmd_bench, cmd_sink, cmd_selftest, cmd_ethtool_show, cmd_ethtool_set, cmd_complete,
	cmd_doctor, cmd_diff, cmd_export, cmd_bisect, cmd_sink_test;

static const struct table_entry commands[] = {
	{ "Look", .command = &cmd_show },
	{ "Look", .command = &cmd_doctor },
	{ "Look", .command = &cmd_get },
	{ "Look", .command = &cmd_gso },
	{ "Look", .command = &cmd_path },
	{ "Look", .command = &cmd_explain },
	{ "Look", .command = &cmd_decode },
	{ "Look", .command = &cmd_snapshot },
	{ "Look", .command = &cmd_diff },
	{ "Look", .command = &cmd_monitor },
	{ "Change", .command = &cmd_set },
	{ "Change", .command = &cmd_save },
	{ "Change", .command = &cmd_apply },
	{ "Change", .command = &cmd_check },
	{ "Change", .command = &cmd_export },
	{ "Measure", .command = &cmd_bisect },
	{ "Measure", .command = &cmd_probe },
	{ "Measure", .command = &cmd_trace },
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
