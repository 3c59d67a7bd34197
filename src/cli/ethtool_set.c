// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands.h"

const struct command cmd_ethtool_set = { .name = "ethtool_set",
					 .usage = "",
					 .summary = "Not written yet" };

int run_ethtool_set(UNUSED const struct invocation *inv, struct error *err)
{
	return fail(err, STATUS_SYSTEM, "not written yet");
}
