// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands.h"

const struct command cmd_trace = { .name = "trace", .usage = "", .summary = "Not written yet" };
