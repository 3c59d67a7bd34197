/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The words for a symptom that doctor has found. */
#pragma once

#include "model/advice/signs.h"

/* @lead, and the commands of hazard_workaround(); or nothing, if there are none. */
void sign_word_workaround(struct buf *out, const char *lead, const struct hazard *hazard,
			  bool wider);
/* @with_age, the words change as time passes, which scripts do not expect. */
void sign_word(struct buf *out, const struct sign *sign, bool with_age);
/* The bisect command for it, which ends with @arguments. */
char *sign_bisect_command(const struct sign *sign, const char *arguments);
