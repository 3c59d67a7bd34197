/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which devices of a stack decide what a feature does to packets: the meaning of --stack. */
#pragma once

#include "model/net/device.h"

struct stack_target {
	struct device *dev;
	struct featset bits;
};

struct stack_targets VEC(struct stack_target);

/*
 * Appends the devices, @top or below, that decide the features in @mask, when these are to be
 * set as in @value.  A device that is reached twice may appear twice.
 */
void stack_targets_find(struct device *top, struct featset mask, struct featset value,
			struct stack_targets *targets);
/* If @top has no say in a feature or a group: one that has, and where its state is the opposite. */
const struct device *stack_targets_overruling(struct device *top, struct featset main);
/* Lists @top and all below it, each once.  If @descends is set, it says where to go on. */
void stack_targets_list(struct device *top, bool (*descends)(const struct device *dev),
			struct devices *devices);
