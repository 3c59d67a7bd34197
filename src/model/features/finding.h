/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Why a feature is in its state, and what would change it. */
#pragma once

#include "model/faults/fault.h"
#include "model/features/goal.h"
#include "model/features/rules.h"

/* A comment names the members of struct finding that go with the detail. */
enum finding_detail {
	DETAIL_AS_REQUESTED,
	DETAIL_AS_REQUESTED_YET_ON_BELOW, /* @gro */
	DETAIL_FIXED,			  /* @other decides in its place, if set */
	DETAIL_NEEDS,			  /* any of @features */
	DETAIL_APPEARS_TO_NEED,
	DETAIL_CONFLICTS, /* with @features */
	DETAIL_LOWER_UNSEEN,
	DETAIL_FOLLOWS_LOWER, /* @other */
	DETAIL_NOT_INHERITED, /* from @other */
	DETAIL_PORTS,	      /* @having of @ports */
	DETAIL_UPPER,	      /* @other */
	DETAIL_OWNER,
	DETAIL_DRIVER,
	DETAIL_HAZARD, /* @hazard */
	DETAIL_SENDS_REFUSED,
	/* Only for a miss. */
	DETAIL_REMOVED_FROM_KERNEL,
	DETAIL_NOT_IN_KERNEL,
	DETAIL_STORES_NO_REQUEST,
	DETAIL_REQUEST_NOT_KEPT,
	DETAIL_REFUSED_TOGETHER,
	DETAIL_DETACHED,
	/* It has no effect. */
	DETAIL_GRO_IS_BELOW, /* @gro */
	DETAIL_ON_BELOW,     /* @gro */
	DETAIL_GRO_OFF,
	DETAIL_LIST_TAKES_ALL,
	DETAIL_NO_CHECKSUM,
	/* It is off, and @features carry on. */
	DETAIL_ONLY_IPV4,
	DETAIL_ONLY_IPV6,
	DETAIL_NIC_MERGES,
	DETAIL_GENERIC_COVERS,
	/* Only for a limit. */
	DETAIL_CEILING,	       /* @bound, which comes from @other */
	DETAIL_KERNEL_CEILING, /* @bound */
	DETAIL_UNDER_FLOOR,
	DETAIL_LOWER_LIMIT, /* @other has @bound */
	DETAIL_UPPER_LIMIT, /* likewise */
	DETAIL_IPV4_APART,  /* the twin of @limit is @bound */
	DETAIL_READ_ONLY,
	DETAIL_COUNT
};

#define FINDING_GRO_NAMED 4

struct finding_echo {
	const struct device *dev;
	const char *feature;
};

/* It holds the facts of the moment, since a rollback may come before they are told. */
struct finding {
	const struct device *dev;
	const char *feature; /* or the name of @limit */
	bool active;	     /* of a limit: the kernel has it */
	enum reason reason;
	enum finding_detail detail;
	struct featset features;
	const struct device *other;
	const struct device *able; /* see finding_seek_able_port() */
	size_t having, ports;
	struct {
		const struct device *first[FINDING_GRO_NAMED];
		size_t count;
	} gro; /* the devices that do its GRO */
	enum limit limit;
	uint32_t value, bound;
	struct hazard hazard;
	struct fix_steps fix;
	struct VEC(struct finding_echo) also; /* what else has the same cause */
};

struct findings VEC(struct finding);

/* The fix leads to what was requested or, if the state is as requested, to the opposite. */
struct finding finding_of_feature(struct device *dev, int bit);
/* Why @dev's present state does not meet a @miss that is about a feature. */
struct finding finding_of_miss(struct device *dev, const struct miss *miss);
/* Adds one for each feature that is as @goal asks, to no effect. */
void findings_add_futile(struct findings *findings, struct device *dev, const struct goal *goal);
/* Adds one if @dev, whose features were @before, has come to refuse UDP_SEGMENT sends. */
void findings_add_refused_sends(struct findings *findings, const struct device *dev,
				const struct feature_state *before);
/* Those that are requested but inactive, kept on by the driver, or active but ineffective. */
struct featset finding_surprises(struct device *dev);
/* If a feature is fixed off on a port of @master, sets @able to another port that offers it. */
void finding_seek_able_port(struct finding *finding, const struct device *master);

void findings_free(struct findings *findings);
