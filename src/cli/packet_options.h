/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Options of the commands that follow, send or count packets. */
#pragma once

#include "cli/command.h"

extern const struct cli_option opt_to, opt_size, opt_segs, opt_ipv6, opt_seconds_long;
