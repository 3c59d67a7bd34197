/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turning collected devices into stacks. */
#pragma once

#include "model/net/world.h"

/* After collecting: sorts, indexes names, joins uppers to lowers, and observes the rules. */
void connect_world(struct world *world);
