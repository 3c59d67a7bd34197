/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What differs between two machines.  What either side does not know is no difference. */
#pragma once

#include "model/net/world.h"

enum aspect {
	ASPECT_KERNEL,
	ASPECT_NETNS,  /* only one side has it */
	ASPECT_DEVICE, /* likewise */
	ASPECT_NAME,   /* of two that are compared since each is alone */
	ASPECT_KIND,
	ASPECT_DRIVER,
	ASPECT_DRIVER_VERSION,
	ASPECT_FIRMWARE_VERSION,
	ASPECT_STATE,
	ASPECT_MTU,
	ASPECT_MASTER,
	ASPECT_LOWER,
	ASPECT_ACTIVE,
	ASPECT_QDISC,
	ASPECT_FEATURE,
	ASPECT_LIMIT,
};

/* Neither text nor a number, if that side has no such thing. */
struct diff_value {
	char *text;
	bool is_number;
	uint32_t number;
	const struct device *dev; /* for a feature, with its @bit */
	int bit;
};

struct difference {
	enum aspect aspect;
	const char *setting;	  /* the name of a feature or a limit */
	const struct netns *ns;	  /* NULL for the kernel */
	const struct device *dev; /* of either side; NULL for the kernel and a namespace */
	struct diff_value a, b;
};

struct differences VEC(struct difference);

/* Compares the selected namespaces, by name unless each side has one.  False if none match. */
bool diff_worlds(const struct world *a, const struct world *b, struct differences *found);
/* How many selected namespaces of @world are passed over, since @other may just not record them. */
size_t diff_count_uncompared(const struct world *world, const struct world *other,
			     const struct netns **first);
/* Whether each side has one device but lo, under another name, so that those two are compared. */
bool diff_pairs_up(const struct netns *a, const struct netns *b, const struct device *pair[2]);
/* Whether any feature can be compared, which between two excerpts none may. */
bool diff_shares_features(const struct world *a, const struct world *b);
/* The selected namespace of @world, or NULL if there are several. */
const struct netns *diff_sole_netns(const struct world *world);
void diff_free(struct differences *found);
