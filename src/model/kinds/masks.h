/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The masks by which the kernel narrows a device's features for some packets, and does not show. */
#pragma once

#include "model/net/world.h"

/* Those of @features that @mask of @dev leaves.  A card's counts as full unless it was read. */
known_set masks_keep(const struct device *dev, enum hidden_mask mask, known_set features);

/* These two judge a packet, and so ask for the masks of a card that matters; see path/facts.h. */

/* Those of @features that serve a packet to which @mask applies. */
known_set masks_pass(const struct device *dev, enum hidden_mask mask, known_set features);
/* The types that @dev has only through tx-gso-partial. */
known_set masks_partial(const struct device *dev);
