// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/helper.h"

#include <errno.h>

#include "base/child.h"
#include "base/text.h"
#include "model/advice/bisect.h"

static int run_helper(const struct invocation *inv, const char *program, struct error *err)
{
	const char *name = inv->entry->command->name;
	const int errnum = helper_exec(program, inv->argv);

	if (errnum == ENOENT)
		return fail(err, STATUS_SYSTEM,
			    "%s needs %s/%s, which is not built or not installed",
			    streq(name, SINK_TEST_COMMAND) ? "bisect without a COMMAND" : name,
			    PKGLIBEXECDIR, program);
	return fail_errno(err, errnum, "cannot run %s/%s", PKGLIBEXECDIR, program);
}

int helper_run_traffic(const struct invocation *inv, struct error *err)
{
	return run_helper(inv, HELPER_TRAFFIC, err);
}

int helper_run_trace(const struct invocation *inv, struct error *err)
{
	return run_helper(inv, HELPER_TRACE, err);
}
