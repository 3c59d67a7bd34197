/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the IP layer of a namespace makes of the packets and requests that come in by a device. */
#pragma once

#include "model/net/facts.h"

/* The key by which it looks up a packet of @flow that has come in by @dev. */
struct flow ip_flow_from(const struct device *dev, struct flow flow);
/* Where it would send that packet. */
const struct route_answer *ip_route_from(const struct device *dev, const struct flow *flow);
bool ip_forwards(const struct device *dev, uint8_t family);
/* Whether @dev has an address of @family that is not link-local. */
bool ip_is_addressed(const struct device *dev, uint8_t family);
/* Whether it answers on @dev when a neighbour asks for @address. */
bool ip_answers_for(const struct device *dev, const struct address *address);
/* Whether it may do so for an address that is not its namespace's own. */
bool ip_may_proxy(const struct device *dev);
