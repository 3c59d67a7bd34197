/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The options that say where a command's facts come from, and what it reads as a policy. */
#pragma once

#include "cli/command.h"
#include "model/policy/policy.h"
#include "session/session.h"

/* For the commands that can answer from anywhere. */
#define SOURCE_OPTIONS &opt_netns, &opt_all_netns, &opt_from

extern const struct cli_option opt_skip_unsupported, opt_exact;

/* Only the helper that has BPF sets this.  Elsewhere, source_open() hands --exact over to that. */
extern exact_reader *source_exact_reader;

struct session_options source_options(const struct invocation *inv);
int source_open(struct session *session, const struct invocation *inv, struct error *err);
/* After an operand has been refused: rewords @err if devices stand in place of settings.  Fails. */
int source_hint_at_selector(struct session *session, const struct invocation *inv,
			    struct error *err);
/* sections_load() of the operands from @first on, under --skip-unsupported if that was given. */
int source_load_policy(struct session *session, const struct invocation *inv, size_t first,
		       struct policy *policy, struct error *err);
