// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/helper.h"

#include <errno.h>
#include <libgen.h>
#include <unistd.h>

#include "base/alloc.h"

static int try_exec(const char *directory, const char *program, char **argv)
{
	AUTO_FREE char *path = xasprintf("%s/%s", directory, program);

	execv(path, argv);
	return errno;
}

int helper_exec(const char *program, char **argv)
{
	AUTO_FREE char *self = realpath("/proc/self/exe", NULL);

	/* Beside us in the build tree, then in a tree that was moved whole, then as configured. */
	if (self) {
		const char *here = dirname(self);
		AUTO_FREE char *moved = xasprintf("%s/../libexec/%s", here, PACKAGE);

		try_exec(here, program, argv);
		try_exec(moved, program, argv);
	}
	return try_exec(PKGLIBEXECDIR, program, argv);
}
