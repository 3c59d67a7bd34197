/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What people know a namespace by, where its name is a pid, a path or a UUID. */
#pragma once

#include "model/net/world.h"

/* Before the address, in a name that -n takes. */
#define ADDRESS_PREFIX "ip:"

/* Whether its name is a pid, or a path that has one. */
bool netns_goes_by_pid(const struct netns *ns);
/* Whether its name tells people nothing.  If so, it has its process and addresses from now on. */
bool netns_needs_alias(const struct netns *ns);
/* The first global one among those at hand, with IPv4 before IPv6; or NULL. */
const struct address *netns_main_address(const struct netns *ns);
/* The one namespace that has the address @text among those at hand. */
struct netns *world_find_address(const struct world *world, const char *text, struct error *err);
