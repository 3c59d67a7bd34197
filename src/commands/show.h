/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A device's features as a JSON object, whose keys are the kernel's names. */
#pragma once

#include "model/net/world.h"

/* The text holds until the next call. */
const char *feature_map_json(const struct device *dev, struct featset shown);
