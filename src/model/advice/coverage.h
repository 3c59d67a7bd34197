/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which namespaces concern the selected ones, going by the links between them. */
#pragma once

#include "model/net/world.h"

/* Sets @unrelated of each namespace that no chain of links joins to a selected one. */
void coverage_mark_unrelated(struct world *world);
/*
 * Sets @covered of the selected namespaces and of those whose traffic passes through them or,
 * @everywhere, of all.  It needs their routes.  If world->left_out is empty, that gets the devices
 * behind which such a namespace is missing.
 */
void coverage_mark(struct world *world, bool everywhere);
