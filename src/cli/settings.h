/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The FEATURE VALUE words of a set command, and after a refusal, other words that would work. */
#pragma once

#include "change/review.h"
#include "cli/command.h"
#include "model/policy/policy.h"

/* Names and values by turns, from "gro on" or "gro=on".  A missing value is empty. */
struct strings settings_split(const struct invocation *inv);
int settings_to_goal(const struct strings *settings, const struct catalog *catalog,
		     struct goal *goal, struct error *err);

/*
 * @section is what was asked, and @refused the plan that came of it.  Returns a shell command
 * that succeeds on the model, or NULL.  The caller frees it.
 */
char *retry_hint_find(struct review *review, const struct invocation *inv,
		      const struct section *section, const struct plan *refused);
