/* SPDX-License-Identifier: GPL-2.0-or-later */
/* After a refused set: the command that would work. */
#pragma once

#include "change/review.h"
#include "cli/command.h"
#include "model/policy/policy.h"
#include "session/session.h"

/*
 * @section is what was asked, and @refused the plan that came of it.  Returns a shell command
 * that succeeds on the model, or NULL.  The caller frees it.
 */
char *retry_hint_find(struct review *review, const struct invocation *inv,
		      const struct section *section, const struct plan *refused);
