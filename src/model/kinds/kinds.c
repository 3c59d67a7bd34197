// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/kinds/kinds.h"

#include "model/kinds/family.h"

static const struct kind *const families[] = { end_kinds,    pair_kinds,   stacked_kinds,
					       master_kinds, bridge_kinds, tunnel_kinds,
					       crypto_kinds };

/* The aliases of the families, and the kernel's rtnl_link_ops that have no row. */
static const char *const other_names[] = {
	"tap",	"tunnel",    "amt",	 "bareudp", "batadv", "can",   "dsa",  "gtp",
	"hsr",	"ipoib",     "lowpan",	 "nlmon",   "ovpn",   "pfcp",  "ppp",  "rmnet",
	"vcan", "virt_wifi", "vsockmon", "vti",	    "vti6",   "vxcan", "wwan",
};

const struct kind *kind_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(families); i++)
		for (const struct kind *kind = families[i]; kind->name; kind++)
			if (*kind->name == *name && streq(kind->name, name))
				return kind;
	return &kind_unknown;
}

bool kind_is_heard_of(struct suggestion *suggestion)
{
	for (size_t i = 0; i < ARRAY_SIZE(families); i++)
		for (const struct kind *kind = families[i]; kind->name; kind++)
			suggestion_offer(suggestion, kind->name);
	for (size_t i = 0; i < ARRAY_SIZE(other_names); i++)
		suggestion_offer(suggestion, other_names[i]);
	return suggestion->best && !suggestion->distance;
}

/* Any other kind.  What the kernel links to it lies below it, and we claim nothing more. */

static enum way_down way_down(UNUSED const struct device *dev)
{
	return WAY_KIND_UNKNOWN;
}

static enum gro_site gro_site(UNUSED const struct device *dev)
{
	return GRO_SITE_UNKNOWN;
}

static uint64_t obstacles(UNUSED const struct device *dev, UNUSED known_set off)
{
	return O(UNKNOWN_KIND);
}

static void send_on(struct stepper *s, const struct position *at)
{
	step_end(s, at, END_OPEN, at->dev);
}

static void take_in(struct stepper *s, const struct position *at, struct device *master)
{
	step_end(s, at, END_UNKNOWN_MASTER, master);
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
