/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The problems of incoming traffic that show without a walk, whoever sends it: GRO that is off or
 * held down, settings of GRO that do nothing, and taps with part of their offloads turned off.
 */
#pragma once

#include "model/advice/problem.h"

/* Appends those of the covered namespaces, and of what comes in by @inlets. */
void receiving_examine(const struct world *world, const struct doors *inlets,
		       const struct intent *intent, struct problems *problems);
/* The features of @dev for which that reports it, if it is a tap. */
known_set receiving_turned_off_on_tap(const struct device *dev);
