/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The commands that gsoctl describes and its helper programs run, and their options. */
#pragma once

#include "cli/packet_options.h"

extern const struct command cmd_probe, cmd_trace, cmd_bench, cmd_sink, cmd_sink_test, cmd_selftest;

extern const struct cli_option opt_probe_proto, opt_splits, opt_interval;
extern const struct cli_option opt_port, opt_listen, opt_no_gro;
extern const struct cli_option opt_list, opt_variant, opt_rounds, opt_cmsg, opt_compare;
