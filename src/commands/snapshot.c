// SPDX-License-Identifier: GPL-2.0-or-later
#include "formats/snapshot.h"

#include "cli/source.h"
#include "kernel/claim.h"
#include "kernel/masks.h"
#include "session/survey.h"

static command_fn run;

const struct command cmd_snapshot = {
	.run = run,
	.name = "snapshot",
	.usage = "",
	.summary = "Print all that the read-only commands use, for --from or a bug report",
	.details =
		"A snapshot holds the host's name, device names, addresses, routes and neighbours, and the kernel's complaints about offloads, but no keys. It covers each namespace that is connected to this one; -A adds the others.",
	.examples = WORDS("snapshot > host.json", "--from host.json path vx0"),
	.options = OPTIONS(&opt_exact, SOURCE_OPTIONS),
};

static void warn_of_leases(struct session *session)
{
	vec_for_each(ns, &session->world.namespaces)
		if (!(*ns)->unrelated && claim_is_contested(&session->host, *ns, CLAIM_LEASE))
			warnings_add(&session->warnings,
				     (struct warning){ .code = WARNING_TEMPORARY });
}

/* A snapshot is JSON whatever the format. */
static int run(const struct invocation *inv, struct error *err)
{
	AUTO_SESSION(session);

	if (source_open(&session, inv, err))
		return -1;
	if (survey_namespaces(&session, err) || session_collect_all(&session, err))
		return -1;
	if (session.live) {
		/* Any later question may rest on them. */
		masks_collect(&session.host);
		warn_of_leases(&session);
		survey_conclude(&session);
		if (survey_symptoms(&session, NULL, err))
			return -1;
	}
	session_warn_left_out(&session);
	if (inv->output.format && snapshot_write(inv->output.stream, &session.world, err))
		return -1;
	return STATUS_OK;
}
