/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which devices of a stack decide what a feature does to packets: the meaning of --stack. */
#pragma once

#include "model/device.h"

struct decider {
	struct device *dev;
	struct featset bits;
};

struct deciders VEC(struct decider);

/* Whether @dev runs GRO on what it receives, rather than being handed merged packets. */
bool device_does_gro(const struct device *dev);
/*
 * Appends the devices, @top or below, that decide the features in @mask, when these are to be
 * set as in @value.  A device that is reached twice may appear twice.
 */
void find_deciders(struct device *top, struct featset mask, struct featset value,
		   struct deciders *deciders);
