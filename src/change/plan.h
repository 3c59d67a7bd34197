/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a transaction is to do, device by device, and afterwards what it did. */
#pragma once

#include "model/features/finding.h"
#include "model/policy/policy.h"

/* A device that is asked something, or that the requests to others can affect. */
struct record {
	struct device *dev;
	char name[DEVICE_NAME_SIZE]; /* when it was picked */
	struct goal goal;	     /* less whatever has been skipped */
	struct featset asked;	     /* the mask of the whole goal */
	bool target;		     /* it was picked, or decides for one that was */
	bool named;		     /* the transaction fails without it */
	bool blind;		     /* --stack ended at a tunnel whose underlay is not known */
	bool pinned; /* a temporary change holds all of @asked, not only what it alters */
	const struct record *overwriter; /* see rules_overwriter() */

	struct feature_state before, after;
	struct featset failed;	/* the requests in @before that the driver has not followed */
	struct featset retried; /* those of them that the goal needs */
	bool saved;		/* @before was read, rather than worked out afterwards */
	bool written, insisted;
	struct {
		limit_set asked;
		limit_set altered; /* those that it sets out to change, or has had to put right */
		limit_set exposed; /* the kernel overwrites them when features change below */
		struct limits before, after;
		bool saved; /* otherwise they were not read, and @after stays @before */
	} limits;
	bool astray; /* it left its namespace, changed, for a place that we cannot find */
	struct findings unmet, skipped;
	struct misses misses; /* what @unmet explains */
};

/* A zeroed plan is empty. */
struct plan {
	struct VEC(struct record *) records; /* once it is closed, uppers before their lowers */
	struct VEC(struct record *) by_id;
	struct VEC(bool) touched; /* by namespace id: it has a target */
	struct devices devices;	  /* those of the records, in the order of output */
	bool everywhere;	  /* it includes upper devices in namespaces without a target */
	bool has_limits;	  /* it asks about some */
	bool reads_limits;	  /* it does, or the kernel may change some with the features */
};

/* Asks @goal of @dev or, with @stack, of the devices that decide for it.  Later calls win. */
int plan_add(struct plan *plan, struct device *dev, const struct goal *goal, bool stack,
	     struct error *err);
/* The same, for what a section of a policy asks. */
int plan_section(struct plan *plan, const struct section *section, struct device *dev,
		 struct error *err);
/* Makes the transaction fail if @dev vanishes. */
void plan_require(struct plan *plan, struct device *dev);
/* Adds the known devices that can be affected, and puts all in order.  It can be repeated. */
void plan_close(struct plan *plan);
/* NULL if the plan has no record of @dev. */
struct record *plan_record(const struct plan *plan, const struct device *dev);
/* @record is about @dev from now on: the same device, which has moved. */
void plan_move(struct plan *plan, struct record *record, struct device *dev);
void plan_free(struct plan *plan);

/* The requests that the plan alters, and that taking it back would therefore overwrite. */
struct featset record_held(const struct record *record);
/* Whether the plan alters its overwriter, and so any of its requests. */
bool record_is_overwritten(const struct record *record);
limit_set record_held_limits(const struct record *record);
/* Whether there is any of either. */
bool record_holds(const struct record *record);
limit_set record_limit_changes(const struct record *record);
/* Whether @before and @after differ in a limit, or in the state or request of a named feature. */
bool record_has_changed(const struct record *record);
/* The changeable features that its @misses are about, and whose request is stored as asked. */
struct featset record_missed(const struct record *record);
/* Takes the device's present state for @before, and its limits too if they have been read. */
void record_save(struct record *record, bool with_limits);
/* Takes the device's present state for @after. */
void record_conclude(struct record *record);
/* Takes @before for it. */
void record_undo(struct record *record);
/* Why what a record shows may not be all that it seems. */
enum record_caveat {
	CAVEAT_NONE,
	CAVEAT_BLIND,
	CAVEAT_DRIVER, /* only of a prediction */
	CAVEAT_OWNER,  /* likewise */
};

enum record_caveat record_caveat(const struct record *record, bool predicted);
/* Fills each record's @misses from its device's present state; returns whether there are any. */
bool plan_judge(struct plan *plan);
/* Whether it changes features on a kernel that then overwrites the limits of upper devices. */
bool plan_may_overwrite_limits(const struct plan *plan);
bool plan_written(const struct plan *plan);
bool plan_changed(const struct plan *plan);

/* Whether a report tells of it. */
static inline bool record_is_listed(const struct record *record)
{
	return !record->dev->gone && (record->target || record_has_changed(record));
}
