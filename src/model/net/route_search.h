/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the kernel would answer to a route lookup, as far as a namespace's tables tell. */
#pragma once

#include "model/net/world.h"

/* Appends at least one answer to the empty @hops. */
void route_search(const struct netns *ns, const struct flow *flow, struct route_answers *hops);
