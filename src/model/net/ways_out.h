/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A destination for each way in which a namespace's routes lead out of the machine. */
#pragma once

#include "model/net/world.h"

struct way_out {
	struct address to;
	struct device *dev;
	const struct route *route;
};

struct ways_out VEC(struct way_out);

/* The routes and the devices of @ns must have been collected. */
struct ways_out ways_out_find(const struct netns *ns);
/* The device of a @route of @ns that leads beyond its own link, or NULL. */
struct device *ways_out_device_onward(const struct netns *ns, const struct route *route);
/* Makes up an address that takes @route.  It fails if other routes cover those that it tries. */
bool ways_out_destination(const struct netns *ns, const struct route *route, struct address *to);
/* The other namespace that a @route of @ns hands its packets to for routing on, or NULL. */
struct netns *ways_out_next_netns(const struct netns *ns, const struct route *route);
/* Whether @route is in use, and leads to other hosts' routable addresses. */
bool ways_out_is_unicast(const struct route *route);
/* Whether a pod or a guest is at the other end of @dev, rather than a wire. */
bool ways_out_faces_inward(const struct device *dev);
/* Whether that goes for every port of @bridge. */
bool ways_out_has_only_tenants(const struct device *bridge);
/* The bridge or the datapath that @port belongs to.  NULL for none, and for a NULL @port. */
const struct device *ways_out_bridge_of(const struct device *port);
/* Whether @port leads away from the tenants of its bridge, which @has_wire or has only tenants. */
bool ways_out_port_leads_out(const struct device *port, bool has_wire);
