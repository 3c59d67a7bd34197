/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Trying requests on the model instead of the kernel.  The devices' features and limits change in
 * place, so that every other part of the model sees the outcome, until the simulation is undone.
 */
#pragma once

#include "model/features/limit.h"
#include "model/net/device.h"

struct simulation_step {
	struct device *dev;
	struct feature_state before;
	struct limits limits;
};

/* A zeroed one is ready for use. */
struct simulation {
	struct VEC(struct simulation_step);
	/*
	 * If set, only this device and those below it are sure to be kept up to date, so that the
	 * cost does not grow with the number of devices that share a lower one.
	 */
	struct device *focus;
	/* Other devices bear on the focus only by taking LRO away, which is left out unless set. */
	bool guards_lro;
	/* The last master recomputed, if it has no LRO to gain, to lose or to take away. */
	const struct device *calm_master;
};

/* What FEATURES_SET would do to @dev, and to the devices above and below it. */
void simulation_request(struct simulation *simulation, struct device *dev, struct featset value,
			struct featset mask);
/* Sets those limits in @mask that the kernel would take.  No other device inherits them. */
void simulation_set_limits(struct simulation *simulation, struct device *dev,
			   const struct limits *values, limit_set mask);
/* Puts @dev in @state, and touches no other device. */
void simulation_put(struct simulation *simulation, struct device *dev, struct feature_state state);
/* Recomputes @dev from its neighbours, and passes any change on. */
void simulation_update(struct simulation *simulation, struct device *dev);
/* Goes back to when simulation->len was @len. */
void simulation_rewind(struct simulation *simulation, size_t len);
/* Goes back to the start, and frees the simulation. */
void simulation_undo(struct simulation *simulation);

#define AUTO_SIMULATION(name) CLEANUP(simulation_undo) struct simulation name = { 0 }
