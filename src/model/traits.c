// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/traits.h"

#include "model/world.h"

static bool release_at_least(const char *release, unsigned long major, unsigned long minor)
{
	char *rest;
	unsigned long found = strtoul(release, &rest, 10);

	if (found != major)
		return found > major;
	return *rest == '.' && strtoul(rest + 1, NULL, 10) >= minor;
}

struct traits traits_of(const struct world *world)
{
	const struct featset uso = from_known(&world->catalog, F(USO));
	const struct featset checksums = from_known(&world->catalog, F_CSUMS);
	struct traits traits = {
		.uso_needs_checksum = release_at_least(world->release, 6, 11),
		.masters_gate_esp = release_at_least(world->release, 6, 19),
		.masks_follow_ports = release_at_least(world->release, 6, 12),
		.bridges_take_tunnels = release_at_least(world->release, 6, 19),
	};

	vec_for_each(dev, &world->devices) {
		struct featset active = (*dev)->features.active;

		if (featset_overlap(active, uso) && !featset_overlap(active, checksums))
			traits.uso_needs_checksum = false;
	}
	return traits;
}
