// SPDX-License-Identifier: GPL-2.0-or-later
/* gsoctl-traffic: the commands that send or receive packets. */
#include "helpers/traffic/main.h"

#include <errno.h>
#include <sched.h>
#include <sys/signalfd.h>

#include "base/descriptors.h"
#include "base/signals.h"
#include "cli/run.h"
#include "commands/measure.h"
#include "kernel/alias.h"
#include "kernel/namespaces.h"

int process_catch_stop_signals(struct error *err)
{
	int fd;

	signals_block();
	signals_bound_output();
	fd = signalfd(-1, signals_stop_set(), SFD_CLOEXEC);
	return fd < 0 ? fail_errno(err, errno, "cannot watch for signals") : fd;
}

int process_enter_netns(const char *name, struct error *err)
{
	AUTO_FREE char *meant = NULL;
	AUTO_CLOSE int fd = -1;
	ino_t inode;

	if (alias_resolve(name, &meant, err))
		return -1;
	if (!meant)
		return 0;
	fd = netns_open(meant, &inode, err);
	if (fd < 0)
		return -1;
	if (setns(fd, CLONE_NEWNET))
		return fail_errno(err, errno, "cannot enter the namespace %s", name);
	return 0;
}

static const struct table_entry commands[] = {
	{ "Measure", &cmd_probe, probe_run },	 { "Measure", &cmd_bench, bench_run },
	{ "Measure", &cmd_sink, sink_run },	 { "Measure", &cmd_selftest, selftest_run },
	{ NULL, &cmd_sink_test, sink_test_run }, { 0 },
};

int main(UNUSED int argc, char **argv)
{
	return run_command_line(commands, argv);
}
