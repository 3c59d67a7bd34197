/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A fix is a list of steps, each of which sets one feature or limit of one device.  Here is the
 * search for the steps that lead to a given state, and the test of a fix against a policy.
 */
#pragma once

#include "base/hash.h"
#include "model/features/goal.h"
#include "model/features/rules.h"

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
bool fix_steps_equal(const struct fix_steps *a, const struct fix_steps *b);
void fix_steps_assign(struct fix_steps *steps, const struct fix_steps *others);
void fix_steps_free(struct fix_steps *steps);

/* A zeroed one is empty.  Until fix_search_free(), the model shows the state after the steps. */
struct fix_search {
	struct fix_steps steps;
	struct simulation simulation;
	unsigned int attempts; /* within one fix_search_turn() */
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

/*
 * Any device on a card can take LRO away from it, so the search for that looks at them all.  Those
 * that are alike have the same fix, each with its own name in it, which a memo keeps.  A zeroed one
 * is empty.  It serves for one request, and no setting may change while it is in use.
 */
struct fix_memo {
	struct hash fixes;
};

/* Whether it has the @steps for @dev. */
bool fix_memo_recall(const struct fix_memo *memo, struct device *dev, struct fix_steps *steps);
void fix_memo_keep(struct fix_memo *memo, const struct device *dev, const struct fix_steps *steps);
void fix_memo_free(struct fix_memo *memo);

#define AUTO_FIX_MEMO(name) CLEANUP(fix_memo_free) struct fix_memo name = { 0 }

/* The settings that are intended: a policy asks for them, and so no fix may undo them. */
struct intent {
	const struct goal *(*goal_of)(void *context, const struct device *dev); /* or NULL */
	void *context;
};

/* The first of @steps that goes against a policy, or NULL. */
const struct fix_step *intent_find_breach(const struct intent *intent,
					  const struct fix_steps *steps);
