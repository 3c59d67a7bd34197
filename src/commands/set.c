// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/change.h"
#include "cli/settings.h"
#include "cli/source.h"
#include "cli/temporary.h"

static const struct cli_option opt_stack = {
	.name = "stack",
	.help = "write to the devices, this one or below, that decide the outcome",
};

static command_fn run;

const struct command cmd_set = {
	.run = run,
	.name = "set",
	.usage = "SELECTOR FEATURE VALUE... [-- COMMAND...]",
	.summary = "Change features on every selected device, or on none",
	.details =
		"Exit 0 means that the state was read back and is what was asked. A VALUE is on or off;\n"
		"request-on and request-off store the request without needing it to take effect now.\n"
		"A limit, such as gso_max_size, takes a number (196608, 192k) or max.\n"
		"A change that is known to lose packets, or to crash this kernel, is refused.\n"
		"With a COMMAND, the change lasts while that runs.",
	.examples = WORDS("set eth0 uso on gro-list off", "set bond0 rx-gro-list on --stack",
			  "set 'veth*' tso=off --dry-run", "set eth0 tso off --revert-after 30",
			  "set bond0 gso_max_size 192k gso_ipv4_max_size 192k --stack",
			  "set eth0 gro off -- tcpdump -i eth0 -c 100"),
	.options = OPTIONS(&opt_dry_run, &opt_stack, &opt_skip_unsupported, &opt_force,
			   &opt_revert_after, SOURCE_OPTIONS),
	.min_operands = 2,
	.max_operands = ANY_NUMBER,
	.first_operand = WORD_SELECTOR,
	.later_operands = WORD_SETTING,
	.takes_command = true,
	.lends_stdout = true,
};

static int run(const struct invocation *inv, struct error *err)
{
	CLEANUP(policy_free) struct policy policy = { 0 };
	CLEANUP(strings_free) struct strings settings = settings_split(inv);
	AUTO_SESSION(session);

	vec_push(&policy.sections,
		 (struct section){
			 .selector = selector_parse(inv->operands.at[0], true),
			 .stack = opt_given(inv, &opt_stack),
			 .force = opt_given(inv, &opt_force),
			 .skip_unsupported = opt_given(inv, &opt_skip_unsupported),
		 });
	if (change_open(&session, inv, err) ||
	    settings_to_goal(&settings, &session.world.catalog, &policy.sections.at[0].goal, err))
		return -1;
	return change_run(&session, inv, &policy, NULL, err);
}
