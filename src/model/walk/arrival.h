/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Where packets from outside come in, and where GRO merges them.  A tunnel's packets have two
 * chances: at the card, still wrapped, and then in the tunnel's own cells.  Each place goes by its
 * own flags and limits alone.  No device between the two transmits, so a walk starts after both.
 */
#pragma once

#include "model/kinds/step.h"

/*
 * Has the packet of @query arrive in @query->netns by the device that routes its source, or else
 * by the default route's.  Returns that device, or NULL if there is no such route.  If it is a
 * bridge, the ingress is the port that leads there; it stays NULL if several may.  For a pod
 * to which the caller's namespace passes packets for @to, it is that namespace's device instead.
 */
struct device *arrival_choose(struct path_query *query, const struct address *to);
/* Whether @dev gets packets as its peer or its guest has them, and GRO has no part in that. */
bool arrival_is_large(const struct device *dev);
/* Whether a guest is behind the ingress of @query, and writes such packets large. */
bool arrival_is_written_large(const struct path_query *query);
/* Fills the stepper's merges with the points that the segments of @packet meet, in that order. */
void arrival_find_points(struct stepper *s, const struct packet *packet);
