/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finding the commands that would put a feature or a limit into a given state. */
#pragma once

#include "model/features/simulation.h"

struct fix_step {
	struct device *dev;
	int bit;
	bool on;
	bool request_only; /* it takes effect through a later step */
	enum limit limit;  /* if set, this goes to @value, and @bit is NO_FEATURE */
	uint32_t value;
};

struct fix_steps VEC(struct fix_step);

/* The name of its feature or its limit. */
const char *fix_step_setting(const struct fix_step *step);
/* Whether they turn one feature the same way, or set one limit to whatever values. */
bool fix_steps_match(const struct fix_step *a, const struct fix_step *b);
void fix_step_simulate(struct simulation *simulation, const struct fix_step *step);
void fix_steps_simulate(struct simulation *simulation, const struct fix_steps *steps);
/* Whether its device has that request, or that limit, already. */
bool fix_step_is_in_force(const struct fix_step *step);
void fix_steps_free(struct fix_steps *steps);

/* A zeroed one is empty.  Until fix_search_free(), the model shows the state after the steps. */
struct fix_search {
	struct fix_steps steps;
	struct simulation simulation;
};

/*
 * An empty fix for @dev and the devices below it, which spares itself the effects on others.
 * @turned_on holds the features that fix_search_turn() will be asked to turn on.
 */
struct fix_search fix_search_for(struct device *dev, struct featset turned_on);
/*
 * Adds the steps that turn @bit of @dev on or off: first whatever it depends on, here or on
 * other devices.  If the rules know no way, it adds nothing and returns false.
 */
bool fix_search_turn(struct fix_search *fix, struct device *dev, int bit, bool on);
/* The same for a limit. */
bool fix_search_set_limit(struct fix_search *fix, struct device *dev, enum limit limit,
			  uint32_t value);
/* Hands the steps to the caller. */
struct fix_steps fix_search_take_steps(struct fix_search *fix);
void fix_search_free(struct fix_search *fix);
