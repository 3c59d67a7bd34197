/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The faults of routers and bridges: their parts of the rows in table.c. */
#pragma once

#include "model/faults/fault.h"

#define ROUTES_CACHED 4

/* The few routes of a namespace that matter to one fault, each through a device of its own. */
struct route_cache {
	const struct netns *netns;
	size_t count;
	struct cached_route {
		const struct route *route;
		struct device *dev;
		struct device *splitter; /* of a list */
	} at[ROUTES_CACHED];
};

bool jumbo_names(const struct device *dev, struct setting_change change);
bool jumbo_match(struct hazard *hazard, struct route_cache *cache);
void jumbo_lower(struct fix_search *fix, const struct hazard *hazard);

bool list_split_names(const struct device *dev, struct setting_change change);
bool list_split_match(struct hazard *hazard, struct route_cache *cache);
void list_split_forgo(struct fix_search *fix, const struct hazard *hazard);
