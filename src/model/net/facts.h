/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The facts that a step of the walk needs.  A snapshot has its tables, and answers at once.  On a
 * live machine a new question is only noted in world->facts.wanted, and the function returns false
 * or NULL; the session then asks the kernel, and repeats the walk.
 */
#pragma once

#include "model/net/world.h"

/* A topic that fills in the world: of @dev, or of @ns. */
bool facts_of_device(const struct device *dev, enum topic topic);
bool facts_of_netns(const struct netns *ns, enum topic topic);
bool facts_of_addresses(const struct netns *ns, uint8_t family);
/* With TOPIC_DEVICE.  It is NULL too if there is no such device. */
struct device *facts_device(const struct netns *ns, uint32_t ifindex);

const struct route_answers *facts_route(const struct netns *ns, const struct flow *flow);
const struct fact *facts_neighbour(const struct device *dev, const struct address *address);
const struct fact *facts_port(const struct device *bridge, const struct hw_address *mac,
			      uint16_t vid);
/* @mac may be NULL. */
const struct fact *facts_uppers(const struct device *lower, const struct hw_address *mac);

static inline bool facts_are_wanted(const struct world *world)
{
	return world->facts.wanted.len;
}
