/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What may be asked of a device's limits, and which device decides that. */
#pragma once

#include "model/features/limit.h"
#include "model/net/device.h"

enum limit_obstacle {
	LIMIT_REACHABLE,
	LIMIT_NOT_IN_KERNEL,
	LIMIT_OVER_CEILING,
	LIMIT_UNDER_FLOOR,
};

enum limit_obstacle limit_rules_judge(const struct device *dev, enum limit limit, uint32_t value);
/* The highest value that meets no obstacle, and that @dev can use: the meaning of "max". */
uint32_t limit_rules_most(const struct device *dev, enum limit limit);
/* The device, @dev or one below it, from which @dev has its ceiling on @limit. */
const struct device *limit_rules_ceiling_source(const struct device *dev, enum limit limit);
/*
 * The limits of @dev that the kernel overwrites when the features of a lower device change, and in
 * @values what with.  Only kernels without ceilings do that.
 */
limit_set limit_rules_inherit(const struct device *dev, struct limits *values);
