/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Snapshots: a world as JSON.  docs/formats.md describes the format. */
#pragma once

#include "formats/input.h"
#include "model/net/world.h"

#define SNAPSHOT_VERSION 1

/* If snapshot_read() would refuse it for its size, it fails and writes nothing. */
int snapshot_write(FILE *stream, const struct world *world, struct error *err);
/* These fill an empty @world and connect it.  The caller frees it, after a failure too. */
int snapshot_read(struct input *input, struct world *world, struct error *err);
/* The file may also be pasted output of ethtool -k. */
int snapshot_load(const char *path, struct world *world, struct error *err);
