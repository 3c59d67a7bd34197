// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/helper.h"
#include "commands/measure.h"
#include "model/advice/bisect.h"

const struct command cmd_sink_test = {
	.run = helper_run_traffic,
	.name = SINK_TEST_COMMAND,
	.usage = "--to ADDR [--port N] [--seconds N]",
	.summary = "Test TCP and UDP against a sink, for bisect",
	.options = OPTIONS(&opt_to, &opt_port, &opt_seconds_long),
};
