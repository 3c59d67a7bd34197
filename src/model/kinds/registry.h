/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Every family of kinds. */
#pragma once

#include "base/words.h"
#include "model/net/kind.h"

/* Never NULL: a name that no family has gets kind_unknown. */
const struct kind *kind_find(const char *name);
/* Whether some kernel has a kind called @suggestion->typed.  If not, it offers those there are. */
bool kind_is_heard_of(struct suggestion *suggestion);
