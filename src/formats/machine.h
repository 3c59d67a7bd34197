/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A file that describes a machine: a snapshot, or pasted output of ethtool -k. */
#pragma once

#include "formats/input.h"
#include "model/net/world.h"

/* These fill an empty @world and connect it.  The caller frees it, after a failure too. */
int machine_read(struct input *input, struct world *world, struct error *err);
int machine_load(const char *path, struct world *world, struct error *err);
