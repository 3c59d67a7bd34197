// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands.h"

const struct command cmd_explain = { .name = "explain", .usage = "", .summary = "Not written yet" };

int run_explain(UNUSED const struct invocation *inv, struct error *err)
{
	return fail(err, STATUS_SYSTEM, "not written yet");
}
