// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/net/sanity.h"

#include <sys/param.h>

#include "base/log.h"

/* Heights are kept by device id, and count from 1. */
#define UNSEEN 0
#define UNDER_WAY UINT8_MAX

static enum way_down way_down(UNUSED const struct device *dev)
{
	return WAY_KNOWN;
}

/* With no rules, nothing follows its lowers but a packet, which expects loops from tunnels. */
static const struct kind_ops no_rules = { .has_lower = true,
					  .has_ports = true,
					  .way_down = way_down };
static const struct kind impossible = { "", &no_rules, UNMASKED };

/* The levels of devices with rules from @dev down. */
static unsigned int height_of(struct device *dev, uint8_t *heights, unsigned int depth)
{
	unsigned int below = 0;

	if (!dev->kind->ops->settle)
		return 0;
	if (heights[dev->id] != UNSEEN)
		return heights[dev->id];
	if (depth > STACK_DEPTH_MAX)
		return UNDER_WAY;
	heights[dev->id] = UNDER_WAY;
	vec_for_each(lower, &dev->lowers) {
		const unsigned int height = height_of(*lower, heights, depth + 1);

		below = MAX(below, height);
	}
	if (below < STACK_DEPTH_MAX)
		return heights[dev->id] = (uint8_t)(below + 1);
	log_debug(DEBUG_MODEL, "%s: no kernel builds such a stack", dev->name);
	dev->kind = &impossible;
	return 0;
}

void sanity_check_stacks(struct world *world)
{
	AUTO_FREE uint8_t *heights = xcalloc(world->devices.len, sizeof(*heights));

	vec_for_each(dev, &world->devices)
		height_of(*dev, heights, 0);
}
