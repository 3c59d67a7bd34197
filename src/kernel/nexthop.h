/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Nexthop objects.  With nexthop_compat_mode off, a route that uses one tells only its id. */
#pragma once

#include "kernel/netlink.h"
#include "model/net/route.h"

/* Replaces each route that uses one with one entry per next hop, in the same order. */
int nexthops_resolve(struct nl *nl, struct routing *routing, struct error *err);
/* Whether @message is about a nexthop object, and any of the routes could depend on that. */
bool nexthop_event_affects(const struct nlmsghdr *message, const struct routing *routing);
