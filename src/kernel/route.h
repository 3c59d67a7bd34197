/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Routes and nexthop objects, over rtnetlink.  A route is one entry for each of its next hops. */
#pragma once

#include "kernel/host.h"

/* Appends each next hop that @flow may take to the empty @hops. */
int route_ask(struct host *host, struct netns *ns, const struct flow *flow,
	      struct route_answers *hops, struct error *err);
/* These two replace the routes of @ns. */
int route_collect_all(struct host *host, struct netns *ns, struct error *err);
int route_collect_defaults(struct host *host, struct netns *ns, struct error *err);
/* The routes that lead through @dev. */
int route_dump_through(struct host *host, const struct device *dev, struct routing *routing,
		       struct error *err);
/* Replaces each route that names a nexthop object with that object's next hops. */
int route_resolve_nexthops(struct host *host, const struct netns *ns, struct routing *routing,
			   struct error *err);
/* Whether the notification @message may outdate @defaults. */
bool route_event_affects_defaults(const struct nlmsghdr *message, const struct routing *defaults);
