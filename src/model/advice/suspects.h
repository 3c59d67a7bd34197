/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The settings that may be what breaks traffic, and the order in which to blame them. */
#pragma once

#include "model/advice/path.h"

/* Whether rules that we cannot read may send the packet elsewhere. */
bool suspects_way_is_open(const struct path *path);
/* Appends the devices that @path passes, and that the answer passes on its way back.  If the way is
 * open, that takes all the devices of its namespaces, and their default routes. */
void suspects_add_way(const struct path *path, struct devices *devices);
/* Appends what lies below each of @devices, except for a bridge's ports unless @all_ports. */
void suspects_add_stacks(struct devices *devices, bool all_ports);
/* For devices that are not those of one way.  It needs the default routes. */
void suspects_sort_from_wire(struct devices *devices);
/*
 * A step for each offload of @devices that can be turned off and on again, and for each raised
 * limit.  The narrowest come first, and among equals the workarounds of known faults, and then
 * those of the first device.
 */
struct fix_steps suspects_list(const struct devices *devices);
/* Leaves each device where it first stands, and none that has gone. */
void suspects_drop_repeats(struct devices *devices);
