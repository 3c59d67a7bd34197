/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The output of ethtool -k, as it comes in a bug report.  docs/formats.md says what is accepted. */
#pragma once

#include "formats/input.h"
#include "model/net/world.h"

/* Fills an empty @world and connects it.  The caller frees it, after a failure too. */
int paste_read(struct input *input, struct world *world, struct error *err);
