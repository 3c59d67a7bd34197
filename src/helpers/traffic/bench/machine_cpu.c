// SPDX-License-Identifier: GPL-2.0-or-later
#include "helpers/traffic/bench/machine_cpu.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/alloc.h"
#include "helpers/traffic/sample.h"

/* The columns of /proc/stat. */
enum {
	USER,
	NICE,
	SYSTEM,
	IDLE,
	IOWAIT,
	IRQ,
	SOFTIRQ,
	STEAL,
	COLUMNS
};

/*
 * Busy time is all that was not idle or stolen.  The kernel measures idle time exactly, but only
 * samples the rest at each tick, and an idle CPU that handles packets in between has no tick.
 */
int machine_cpu_read(struct machine_cpu *cpu, struct error *err)
{
	const double tick = 1 / (double)sysconf(_SC_CLK_TCK);
	FILE *file = fopen("/proc/stat", "re");
	double seconds[COLUMNS] = { 0 };
	char line[512];
	int cpus = 0;

	if (!file)
		return fail_errno(err, errno, "cannot read /proc/stat");
	/* The sums come first, and then a line for each CPU. */
	while (fgets(line, sizeof(line), file) && strncmp(line, "cpu", 3) == 0) {
		char *rest = line + 3;

		if (*rest != ' ')
			cpus++;
		else
			for (int i = 0; i < COLUMNS; i++)
				seconds[i] = (double)strtoull(rest, &rest, 10) * tick;
	}
	fclose(file);
	cpu->busy = cpus * clock_seconds(CLOCK_MONOTONIC) - seconds[IDLE] - seconds[IOWAIT] -
		    seconds[STEAL];
	cpu->kernel = cpu->busy - seconds[USER] - seconds[NICE];
	return 0;
}
