/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Changes that are taken back: set --revert-after, and set ... -- COMMAND. */
#pragma once

#include "change/guarded.h"
#include "change/resolve.h"
#include "cli/command.h"

extern const struct cli_option opt_revert_after;

/* Right after the commit, before any output that could block: @ms is the time to confirm. */
void temporary_arm(const struct guarded *change, int64_t ms);

/* These follow a successful commit, and end the change. */

/* Succeeds if the user keeps the change within @ms; otherwise it reverts, and says why. */
int temporary_confirm(struct guarded *change, int64_t ms, struct error *err);
/* Runs @argv, reverts, and returns the command's exit status. */
int temporary_run_command(struct guarded *change, char **argv, int netns_fd, struct error *err);

/* What set and apply share: a policy becomes one transaction, and a report. */

extern const struct cli_option opt_dry_run, opt_force;

/* Opens the session, for a command that writes unless it is a dry run. */
int change_open(struct session *session, const struct invocation *inv, struct error *err);
/* Returns the exit status.  @device is as in struct resolve_options. */
int change_run(struct session *session, const struct invocation *inv, const struct policy *policy,
	       const char *device, struct error *err);
