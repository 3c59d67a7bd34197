// SPDX-License-Identifier: GPL-2.0-or-later
/* Any other kind.  What the kernel links to it lies below it, and we claim nothing more. */
#include "model/path/step.h"

static enum way_down way_down(UNUSED const struct device *dev)
{
	return WAY_KIND_UNKNOWN;
}

static enum gro_site gro_site(UNUSED const struct device *dev)
{
	return GRO_SITE_UNKNOWN;
}

static uint32_t obstacles(UNUSED const struct device *dev, UNUSED known_set off)
{
	return OBSTACLE_UNKNOWN_KIND;
}

static void send_on(struct stepper *s, const struct position *at)
{
	step_end(s, at, END_OPEN, at->dev);
}

static bool take_in(struct stepper *s, const struct position *at, struct device *master)
{
	step_end(s, at, END_UNKNOWN_MASTER, master);
	return true;
}

static const struct kind_ops ops = {
	.has_lower = true,
	.has_ports = true,
	.way_down = way_down,
	.obstacles = obstacles,
	.send = send_on,
	.gro_site = gro_site,
	.take_in = take_in,
};

const struct kind kind_unknown = { "", &ops, UNMASKED, .opaque = true };
