/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Every kind of device that we know.  net/kind.h says what a kind can do. */
#pragma once

#include "base/text.h"
#include "model/net/world.h"

/* Never NULL: a name that no family has gets kind_unknown. */
const struct kind *kind_find(const char *name);
/* Whether some kernel has a kind called @suggestion->typed.  If not, it offers those there are. */
bool kind_is_heard_of(struct suggestion *suggestion);

/* The remote that @tunnel was made with; its address may be none. */
struct remote tunnel_own_remote(const struct device *tunnel);
/* What @tunnel looks up in order to reach @remote. */
struct flow tunnel_flow(const struct device *tunnel, const struct remote *remote);
