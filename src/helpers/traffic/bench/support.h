/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether this kernel can do what a variant is meant to measure.  If not, STATUS_NOT_FOUND. */
#pragma once

#include "helpers/traffic/bench/scenarios.h"
#include "model/features/limit.h"

/* Each asks about a device of the current namespace. */
int support_require_feature(const char *device, const char *feature, struct error *err);
/* @veth must be as it was created. */
int support_require_veth_gro(const char *veth, struct error *err);
int support_require_limit(const char *device, enum limit limit, uint32_t value, struct error *err);
