/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A request for a neighbour goes to every port of a bridge, and to every macvlan of a card.  Most
 * of those lead straight to an IP layer that answers only for its own addresses, so a walk need not
 * try each of a thousand.
 */
#pragma once

#include "model/net/facts.h"

/*
 * Those of @all that are worth asking for @neighbour, in their order.  @all are the ports or
 * the uppers of @dev, and must be final.  The result is @all itself, or else @few, filled in.
 */
const struct devices *listeners_find(const struct device *dev, const struct devices *all,
				     const struct address *neighbour, struct devices *few);
