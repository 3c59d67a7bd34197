// SPDX-License-Identifier: GPL-2.0-or-later
/* gsoctl-trace: trace, the hidden masks, and the commands that take --exact.  All need libbpf. */
#include "cli/run.h"
#include "cli/source.h"
#include "commands/measure.h"
#include "helpers/trace/exact/exact.h"
#include "helpers/trace/trace.h"
#include "kernel/masks.h"

extern const struct command cmd_show, cmd_gso, cmd_path, cmd_explain, cmd_doctor, cmd_snapshot;

/* The first command is the default one, as in gsoctl. */
static const struct table_entry commands[] = {
	{ "Look", .command = &cmd_show },     { "Look", .command = &cmd_gso },
	{ "Look", .command = &cmd_path },     { "Look", .command = &cmd_explain },
	{ "Look", .command = &cmd_doctor },   { "Look", .command = &cmd_snapshot },
	{ "Measure", &cmd_trace, trace_run }, { 0 },
};

int main(int argc, char **argv)
{
	if (argc > 1 && streq(argv[1], MASKS_OPTION))
		return exact_write_masks(&argv[2]);
	source_exact_reader = exact_read;
	return run_command_line(commands, argv);
}
