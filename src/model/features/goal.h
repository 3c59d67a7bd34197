/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is asked of one device's features and limits, and whether its state meets that. */
#pragma once

#include "model/features/feature.h"
#include "model/net/world.h"

#define LIMIT_WORD_MOST "max"

/* A zeroed one asks nothing. */
struct limit_goal {
	limit_set mask;
	limit_set most; /* these are to be as high as the device allows */
	limit_set skippable;
	struct limits values; /* of the others */
};

/* Reads @word as the value of @limit, over whatever @goal said of that before. */
int limit_goal_add(struct limit_goal *goal, enum limit limit, const char *word, struct error *err);
/* Lays @later over @goal. */
void limit_goal_merge(struct limit_goal *goal, const struct limit_goal *later);
/* The number that @goal comes to on @dev. */
uint32_t limit_goal_value(const struct limit_goal *goal, const struct device *dev,
			  enum limit limit);
/* @values, with what @goal asks in their place wherever @dev can have that. */
struct limits limit_goal_reach(const struct limit_goal *goal, const struct device *dev,
			       struct limits values);

enum demand {
	DEMAND_NONE,
	DEMAND_OFF,
	DEMAND_ON,
	DEMAND_REQUEST_OFF, /* store the wish, whether or not it takes effect */
	DEMAND_REQUEST_ON,
};

/* A zeroed goal asks nothing. */
struct goal {
	struct featset mask, value; /* the requests to store, wherever they can be */
	struct featset exact;	    /* these must also be active exactly as requested */
	struct featset stored;	    /* these must be changeable */
	struct featset skippable;
	struct {
		uint8_t demand; /* enum demand */
		bool skippable;
	} group[GROUP_COUNT];
	struct limit_goal limits;
};

/* One thing that a device's state does not meet. */
struct miss {
	int bit; /* for a group, the member that says most; NO_FEATURE if it has none */
	enum group group;
	bool on;
	bool wish_only; /* the request itself is what is missing */
	bool skippable;
	enum limit limit; /* if set, it is not at @value, and there is no feature or group */
	uint32_t value;
};

struct misses VEC(struct miss);

/* Reads one feature or limit and its value into @goal, over whatever it said of them before. */
int goal_add(struct goal *goal, const struct catalog *catalog, const char *name, const char *value,
	     struct error *err);
bool goal_is_empty(const struct goal *goal);
void goal_allow_skipping(struct goal *goal);
/* Lays the part of @later that concerns the features in @bits over @goal. */
void goal_merge(struct goal *goal, const struct goal *later, const struct catalog *catalog,
		struct featset bits);

void goal_judge(const struct goal *goal, const struct device *dev, struct misses *misses);
/*
 * Whether @dev has the value that a @goal of one setting names; if not, @miss says what it lacks.
 * Unlike goal_judge(), on and off are about the state alone, whatever is requested.  Only the
 * features in @main count.  A group is on if it works for each IP family that @dev offers it for.
 */
bool goal_holds(const struct goal *goal, const struct device *dev, struct featset main,
		struct miss *miss);
/* Stops asking for what @miss is about. */
void goal_give_up(struct goal *goal, const struct catalog *catalog, const struct miss *miss);
const char *miss_feature(const struct catalog *catalog, const struct miss *miss);
