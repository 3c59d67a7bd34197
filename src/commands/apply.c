// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/change.h"
#include "cli/source.h"
#include "cli/temporary.h"
#include "formats/policy.h"
#include "session/sections.h"

static const struct cli_option opt_device = {
	.name = "device",
	.value = "DEV",
	.kind = WORD_DEVICE,
	.help = "only this device, and only the sections that match it",
};

static command_fn run;

const struct command cmd_apply = {
	.run = run,
	.name = "apply",
	.usage = "[FILE...]",
	.summary = "Apply a policy, as one transaction",
	.details =
		"With no FILE, it reads " POLICY_DIRECTORY "/*.conf; '-' is stdin.\n"
		"With no policy it exits 2. It refuses a FILE that has an unsafe setting; of the\n"
		"installed policy it leaves those out, and exits 1. See gsoctl.conf(5).",
	.examples = WORDS("apply", "apply router.conf --dry-run", "apply --device eth0"),
	.options = OPTIONS(&opt_dry_run, &opt_device, &opt_skip_unsupported, &opt_force,
			   &opt_revert_after, &opt_if_policy, SOURCE_OPTIONS),
	.max_operands = ANY_NUMBER,
	.first_operand = WORD_FILE,
	.later_operands = WORD_FILE,
};

static int run(const struct invocation *inv, struct error *err)
{
	CLEANUP(policy_free) struct policy policy = { 0 };
	AUTO_SESSION(session);

	if (change_open(&session, inv, err) || source_load_policy(&session, inv, 0, &policy, err))
		return -1;
	if (!opt_given(inv, &opt_device) && !opt_given(inv, &opt_if_policy) &&
	    sections_require(&policy, inv->operands.len, err))
		return -1;
	vec_for_each(section, &policy.sections)
		section->force |= opt_given(inv, &opt_force);
	return change_run(&session, inv, &policy, opt_value(inv, &opt_device), err);
}
