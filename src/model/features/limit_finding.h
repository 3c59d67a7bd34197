/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Why a limit cannot have some value, or does not do what it promises. */
#pragma once

#include "model/features/finding.h"

/* How far @limit of @dev can go; or, if it is among the surprises, what is wrong with it. */
struct finding limit_finding_of(struct device *dev, enum limit limit);
/* For a @miss that is about a limit. */
struct finding limit_finding_of_miss(const struct device *dev, const struct miss *miss);
/* Adds one for each of @limits that is higher than one below it. */
void limit_findings_add_surprises(struct findings *findings, struct device *dev, limit_set limits);
/*
 * Adds what is wrong with the limits of @dev that have just changed from @before: the surprises,
 * an upper device that is still higher, and an IPv4 twin that was not @asked about.
 */
void limit_findings_add_of_change(struct findings *findings, struct device *dev,
				  const struct limits *before, limit_set asked);
/* For a limit that is above one below it: the steps that lower the one and leave the other. */
struct fix_steps limit_finding_lowering(const struct finding *finding);
