/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Turning collected devices into stacks: joining uppers to lowers, and observing where their
 * features depart from the rules.
 */
#pragma once

#include "model/net/world.h"

/* After collecting.  It also sorts each namespace, and indexes the names. */
void connect_world(struct world *world);
/*
 * For @devices that are new, or that more is known of, in a world that was connected before.  It
 * takes no time for the others, and a simulation may be under way.
 */
void connect_devices(const struct devices *devices);
