// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands.h"
#include "cli/helper.h"
#include "cli/run.h"

static const struct table_entry commands[] = {
	{ "Look", &cmd_show, run_show },
	{ "Look", &cmd_get, run_get },
	{ "Look", &cmd_gso, run_gso },
	{ "Look", &cmd_path, run_path },
	{ "Look", &cmd_explain, run_explain },
	{ "Look", &cmd_decode, run_decode },
	{ "Look", &cmd_snapshot, run_snapshot },
	{ "Look", &cmd_monitor, run_monitor },
	{ "Change", &cmd_set, run_set },
	{ "Change", &cmd_save, run_save },
	{ "Change", &cmd_apply, run_apply },
	{ "Change", &cmd_check, run_check },
	{ "Measure", &cmd_probe, run_traffic_helper },
	{ "Measure", &cmd_trace, run_trace_helper },
	{ "Measure", &cmd_bench, run_traffic_helper },
	{ "Measure", &cmd_sink, run_traffic_helper },
	{ "Measure", &cmd_selftest, run_traffic_helper },
	{ "In place of ethtool", &cmd_ethtool_show, run_ethtool_show },
	{ "In place of ethtool", &cmd_ethtool_set, run_ethtool_set },
	{ NULL, &cmd_complete, run_complete },
	{ 0 },
};

int main(UNUSED int argc, char **argv)
{
	return run_command_line(commands, argv);
}
