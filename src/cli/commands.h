/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include "cli/command.h"

extern const struct command cmd_show, cmd_get, cmd_gso, cmd_path, cmd_explain, cmd_decode,
	cmd_snapshot, cmd_monitor, cmd_set, cmd_save, cmd_apply, cmd_check, cmd_probe, cmd_trace,
	cmd_bench, cmd_sink, cmd_selftest, cmd_ethtool_show, cmd_ethtool_set, cmd_complete;

command_fn run_show, run_get, run_gso, run_path, run_explain, run_decode, run_snapshot, run_monitor,
	run_set, run_save, run_apply, run_check, run_ethtool_show, run_ethtool_set, run_complete;
