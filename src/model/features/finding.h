/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Why a feature or a limit is in its state, whether it has any effect, and what would change it. */
#pragma once

#include "model/features/fix.h"
#include "model/features/rules.h"

enum risk {
	RISK_CERTAIN,
	RISK_POSSIBLE, /* it depends on what we cannot see, such as a card's firmware */
	RISK_SHAPED,   /* a qdisc splits the packets in time, but no change to that is checked */
};

/* A row of the table of faults (see faults/fault.h) that is set up at one device. */
struct hazard {
	const struct fault *fault;
	struct device *dev; /* see faults_suspect() */
	struct device *at;  /* the other device that it takes, or else @dev */
	enum risk risk;
};

/* A comment names the members of struct finding that go with the detail. */
enum finding_detail {
	DETAIL_AS_REQUESTED,
	DETAIL_AS_REQUESTED_YET_BELOW, /* @gro */
	DETAIL_FIXED,		       /* @other decides in its place, if set */
	DETAIL_NEEDS,		       /* any of @features */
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
	DETAIL_GRO_IS_BELOW,	   /* @gro */
	DETAIL_ON_BELOW,	   /* @gro */
	DETAIL_POLICY_STOPS_ABOVE, /* @gro; here @active is what the policy asks */
	DETAIL_DECIDED_BELOW,	   /* by @other, which has the opposite */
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
	DETAIL_LOWER_LIMIT, /* @other has @bound for @other_limit */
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
	} gro; /* the devices that do its GRO; @having of them have the feature on */
	enum limit limit, other_limit;
	uint32_t value, bound;
	struct hazard hazard;
	struct fix_steps fix;
	struct VEC(struct finding_echo) also; /* what else has the same cause */
};

struct findings VEC(struct finding);

/*
 * The fix leads to what was requested or, if the state is as requested, to the opposite.  A @memo
 * serves for all the devices that are asked about in one state, and may be NULL.
 */
struct finding finding_of_feature(struct device *dev, int bit, struct fix_memo *memo);
/* Why @dev's present state does not meet @miss. */
struct finding finding_of_miss(struct device *dev, const struct miss *miss, struct fix_memo *memo);
/* Adds one for each of @bits whose state has no effect, or is not that of the devices which decide.
 */
void findings_add_futile(struct findings *findings, struct device *dev, struct featset bits);
/* Whether that can depend on what kind of device it is, or on those below.  It reads only flags. */
bool finding_may_be_futile(const struct device *dev, struct featset bits);
/*
 * Whether the GRO that @intent asks of @dev, @bit being @on, is done by devices below it that have
 * the opposite, and of which @intent asks nothing.  The fix of @finding then changes those.
 */
bool finding_of_futile_policy(struct finding *finding, struct device *dev, int bit, bool on,
			      const struct intent *intent);
/* Adds one if @dev, whose features were @before, has come to refuse UDP_SEGMENT sends. */
void findings_add_refused_sends(struct findings *findings, const struct device *dev,
				const struct feature_state *before);
/* Those that are requested but inactive, kept on by the driver, or active but ineffective. */
struct featset finding_surprises(struct device *dev);
/* If a feature is fixed off on a port of @master, sets @able to another port that offers it. */
void finding_seek_able_port(struct finding *finding, const struct device *master);

void findings_free(struct findings *findings);

/* A leftover is a feature that is off, while another goes on with its work or with half of it. */

/* Those among @asked, unless the other feature is among @obvious. */
struct featset leftovers_among(const struct device *dev, struct featset asked,
			       struct featset obvious);
/* Those that are worth a word although nobody asked: somebody has turned them off. */
struct featset leftovers_unasked(const struct device *dev);
/* The finding for one of them, without a fix. */
struct finding leftover_describe(const struct device *dev, int bit);
/* Adds one, with a fix, for each that @goal asks about. */
void leftovers_add_of_goal(struct findings *findings, struct device *dev, const struct goal *goal);

struct finding_list VEC(struct finding *);
/* The findings told so far, by the id of the device where their fix begins.  It starts zeroed. */
struct surprises_told VEC(struct finding_list);

/*
 * What is worth telling about @dev when no feature was asked about, without the kernel's defaults
 * that nothing can fix.  One with the same fix as a finding in @told joins that one's @also
 * instead, so those must not have been freed.
 */
struct findings surprises_find(struct device *dev, struct surprises_told *told,
			       struct fix_memo *memo);
void surprises_forget(struct surprises_told *told);

/* How far @limit of @dev can go; or, if it is higher than one below it, that. */
struct finding limit_finding_of(struct device *dev, enum limit limit);
/* Adds one for each of @limits that is higher than one below it. */
void limit_findings_add_surprises(struct findings *findings, struct device *dev, limit_set limits);
/*
 * Adds what is wrong with the limits of @dev that have just changed from @before: the surprises,
 * an upper device that is still higher, and an IPv4 twin that was not @asked about.
 */
void limit_findings_add_of_change(struct findings *findings, struct device *dev,
				  const struct limits *before, limit_set asked);
/* For a limit that is above one below it: the steps that lower the one and leave the other. */
struct fix_steps limit_finding_lowering(const struct finding *finding);
