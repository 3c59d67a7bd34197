/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The stages of enum stage.  Each adds the positions that follow @at to the stepper's. */
#pragma once

#include "model/walk/walk.h"

typedef void stage_fn(struct stepper *s, const struct position *at);

stage_fn start_step, gro_step, ingress_step, receive_step, netfilter_step, route_step, encrypt_step,
	socket_step, unwrap_step, translate_step;

/* Transmitting makes a hop, and so has parts that the walk calls one by one. */
struct xmit_check transmit_check(const struct walker *w, const struct position *at);
/* Whether a fault would drop the packet at @at, if GRO had made it whole and big again. */
bool transmit_may_drop_merged(const struct walker *w, const struct position *at);
enum verdict transmit_verdict(const struct position *at, const struct xmit_check *check);
struct extent transmit_extent(const struct position *at);
void transmit_step(struct walker *w, const struct position *at, const struct xmit_check *check);
void transmit_note(struct notes *notes, const struct position *at, const struct xmit_check *check);

/*
 * The packet of @at meets the hooks of its device: those of egress if @resume is STAGE_TRANSMIT.
 * Returns whether a redirect has taken it; an ifb then hands it back at @resume.
 */
bool hooks_meet(struct stepper *s, struct position *at, enum stage resume);
/* Whether a redirect takes the packet before the device of @at can transmit it. */
bool hooks_divert(const struct position *at);

/* The addresses and ports that the packet leaves with, if conntrack knows its flow; or NULL. */
const struct flow *translate_tracked(const struct stepper *s, const struct position *at);

/* Routes a packet that is to leave through @dev, wherever its route leads. */
void route_through(struct stepper *s, const struct position *from, struct device *dev);

/* Asks whether a rule at the prerouting or the output hook may steer the packet, which it may mark.
 */
void netfilter_ask(struct stepper *s, struct position *at, bool nat_is_settled);
/* The same for a frame that bridge @at->dev passes from port to port. */
void netfilter_ask_bridged(struct stepper *s, const struct position *at);
/* And at the hooks of @at->dev itself. */
void netfilter_ask_ingress(struct stepper *s, struct position *at);
void netfilter_ask_egress(struct stepper *s, const struct position *at);
