/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How the kernel turns requests into active features: __netdev_update_features().  The one
 * computation both predicts a device's state and says which step decided a feature.
 */
#pragma once

#include "model/features/settling.h"

const char *reason_name(enum reason reason);

/* What @dev's requests and its neighbours' present state would make active. */
struct featset rules_settle(const struct device *dev);
/* The same, but blind to the devices above, which can only take LRO away. */
struct featset rules_settle_from_below(const struct device *dev);
/* Why feature @bit of @dev is in its present state. */
struct cause rules_why(const struct device *dev, int bit);
/* Notes where the real state departs from the rules, so that predictions keep the departure. */
void rules_observe(struct device *dev);
/* The features on which requests to @dev have no bearing, because it only passes packets on. */
struct featset rules_delegated(const struct device *dev);
/* The pending requests of @dev for which the driver is the only one to blame. */
struct featset rules_failed(const struct device *dev);
/* Whether LRO that @upper does not have is taken from its lower devices too. */
bool rules_lro_reaches(const struct device *upper);

/* The features that are not as they are requested. */
static inline struct featset rules_pending(const struct feature_state *state)
{
	return featset_and(state->hw, featset_xor(state->wanted, state->active));
}
