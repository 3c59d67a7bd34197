// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands.h"
#include "cli/session.h"
#include "format/json.h"
#include "format/policy.h"

const struct command cmd_save = {
	.name = "save",
	.usage = "[SELECTOR]",
	.summary = "Print a policy that restores today's requests",
	.details = "Under -A, each section names its namespace.",
	.examples = WORDS("save > before.conf", "save kind:physical"),
	.options = OPTIONS(SESSION_OPTIONS),
	.max_operands = 1,
	.first_operand = WORD_SELECTOR,
};

static void print_json(const struct devices *devices, bool name_namespaces)
{
	AUTO_FREE char *text = NULL;
	size_t len;
	FILE *memory = open_memstream(&text, &len);
	struct jw jw;

	if (!memory)
		out_of_memory();
	policy_write(memory, devices, name_namespaces);
	if (ferror(memory) | fclose(memory))
		out_of_memory();
	jw = jw_begin(stdout);
	jw_string(&jw, "policy", text);
	jw_finish(&jw);
}

int run_save(const struct invocation *inv, struct error *err)
{
	AUTO_SESSION(session);
	AUTO_DEVICES(devices);

	if (session_open(&session, inv, err) ||
	    session_select(&session, operand(inv, 0, NULL), 0, &devices, err))
		return -1;
	if (inv->json)
		print_json(&devices, opt_given(inv, &opt_all_netns));
	else if (inv->text)
		policy_write(stdout, &devices, opt_given(inv, &opt_all_netns));
	return STATUS_OK;
}
