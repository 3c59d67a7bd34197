/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What set and apply share: a policy becomes one transaction, and a report. */
#pragma once

#include "change/resolve.h"
#include "cli/command.h"

extern const struct cli_option opt_dry_run, opt_force;

/* Opens the session, for a command that writes unless it is a dry run. */
int change_open(struct session *session, const struct invocation *inv, struct error *err);
/* Returns the exit status.  @device is as in struct resolve_options. */
int change_run(struct session *session, const struct invocation *inv, const struct policy *policy,
	       const char *device, struct error *err);
