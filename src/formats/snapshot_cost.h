/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The most memory that the parts of a snapshot take once it is read.  That is all that limits a
 * snapshot, and the writer counts as the reader does, so that what one writes the other opens.
 */
#pragma once

#include "base/error.h"
#include "formats/snapshot_fields.h"
#include "model/net/world.h"

/* These leave out the lists that the part has in turn. */
uint64_t snapshot_cost_of_name(const char *name);
uint64_t snapshot_cost_of_list(const struct field *field, size_t length);
uint64_t snapshot_cost_of_device(void);
uint64_t snapshot_cost_of_netns(const struct netns *ns);

uint64_t snapshot_cost_of_world(const struct world *world);
/* Fails if @cost is over the limit. */
int snapshot_check_cost(uint64_t cost, struct error *err);
