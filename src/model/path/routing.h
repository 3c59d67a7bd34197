/* SPDX-License-Identifier: GPL-2.0-or-later */
/* STAGE_ROUTE: what an IP layer does with a packet of its own, or one that has come in. */
#pragma once

#include "model/path/step.h"

void routing_step(struct stepper *s, const struct position *from);
/* The same for a packet that is to leave through @dev, wherever its route leads. */
void routing_send_through(struct stepper *s, const struct position *from, struct device *dev);
/* Encrypts it as the policies for the xfrm device @if_id say, and routes the result. */
void routing_encrypt(struct stepper *s, const struct position *at, uint32_t if_id);

void routing_note_netfilter(struct stepper *s, const struct netns *ns);

/* What the IP layer of @dev would do with a packet for @flow that came in there; NULL if unread. */
const struct route_answers *routing_peek(const struct device *dev, const struct flow *flow);
bool routing_forwards(const struct device *dev, uint8_t family);
/* Fills in the frame that @dev would build for @next_hop.  False if a fact is lacking. */
bool routing_address_frame(const struct device *dev, const struct address *next_hop,
			   struct frame *frame);
/* Whether @dev is known to have an address of @family that is not link-local. */
bool routing_is_addressed(const struct device *dev, uint8_t family);
