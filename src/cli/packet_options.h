/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Options of the commands that follow, send or count packets. */
#pragma once

#include "cli/command.h"
#include "model/advice/path.h"

extern const struct cli_option opt_to, opt_size, opt_segs, opt_ipv6, opt_seconds_long;
extern const struct cli_option opt_follow, opt_no_follow, opt_source, opt_sport, opt_dport,
	opt_mark;

#define FLOW_OPTIONS &opt_follow, &opt_no_follow, &opt_source, &opt_sport, &opt_dport, &opt_mark

/* Reads --size, which must be at least @size_min, --segs, -6 and the FLOW_OPTIONS. */
int packet_options_read(const struct invocation *inv, uint32_t size_min, uint32_t segs_min,
			struct path_query *query, struct error *err);
