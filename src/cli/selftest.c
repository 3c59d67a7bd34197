// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands.h"

const struct command cmd_selftest = { .name = "selftest",
				      .usage = "",
				      .summary = "Not written yet" };
