/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The table of faults, and the search for them.  See fault.h. */
#pragma once

#include "model/faults/fault.h"
#include "model/net/world.h"

/* Whether a row names that change to @dev, on this kernel. */
bool faults_name(const struct device *dev, struct setting_change change);
/* Whether @dev can be the subject of a hazard.  On most machines, only the tunnels can. */
bool faults_suspect(const struct device *dev);
void faults_list_suspects(const struct world *world, struct devices *suspects);
/* Whether it may crash the kernel of @dev to split a list that has gained headers. */
bool faults_lists_may_crash(const struct device *dev);

/*
 * These need every device, with the underlays of the tunnels.  Their results mean nothing if they
 * leave facts wanted.
 */
struct hazards hazards_find(const struct devices *suspects);
/* Whether @hazard is there in the model's present state.  @cache may be NULL. */
bool hazard_holds(const struct hazard *hazard, struct route_cache *cache);
/* The steps of its cure number @index; none if that does not end it. */
struct fix_steps hazard_cure(const struct hazard *hazard, size_t index);

void hazards_free(struct hazards *hazards);
