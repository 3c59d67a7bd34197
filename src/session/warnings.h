/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Doubts about a run as a whole, which do not stop it.  output/ words them. */
#pragma once

#include "model/faults/fault.h"
#include "model/net/world.h"

enum warning_code {
	WARNING_LEFT_OUT,	  /* the namespace @subject, behind the barrier @number */
	WARNING_UNKNOWN_KIND,	  /* @subject, by which @detail may have been meant */
	WARNING_PARTLY_OFF,	  /* the feature @number of @dev; see leftover.h */
	WARNING_PASTED,		  /* the file @subject is the output of ethtool -k */
	WARNING_EXCERPT,	  /* and only a part of it */
	WARNING_GUESSED,	  /* where a group's line was taken for the feature @detail */
	WARNING_EMPTY_POLICY,	  /* the file @subject */
	WARNING_NETNS_GONE,	  /* as the error message @detail says */
	WARNING_NETNS_UNVERIFIED, /* the process @subject, in the file @detail */
	WARNING_DEVICE_MISSING,	  /* @subject of a saved section; @number unless it is optional */
	WARNING_DEVICE_RENAMED,	  /* the same, which is now @dev */
	WARNING_PAIRED,		  /* the device @subject is compared with @detail */
	WARNING_TEMPORARY,	  /* the setting @subject of @dev; without @dev, any may be */
	WARNING_NOT_COMPARED,	  /* the file @detail lacks @subject, of @number namespaces */
	WARNING_POLICY_UNREAD,	  /* the installed one, as the error message @detail says */
	WARNING_AGAINST_POLICY,	  /* @step, which set has taken */
	/* These are about the fixes in a result, and in text they follow it.  See review.h. */
	WARNING_FIX_UNWANTED,	   /* for its @step */
	WARNING_FIX_UNSAFE,	   /* @hazard */
	WARNING_FIX_GUARDED,	   /* by @step, against @hazard */
	WARNING_MAY_BE_WORKAROUND, /* what @step undoes */
};

static inline bool warning_is_about_fix(enum warning_code code)
{
	return code >= WARNING_FIX_UNWANTED;
}

struct warning {
	enum warning_code code;
	const char *subject, *detail;
	const struct device *dev;
	int number;
	struct fix_step step;
	struct hazard hazard;
};

struct warnings {
	struct VEC(struct warning) list;
	/* If set, it hears of each as it is added, after @earlier others. */
	void (*listener)(const struct warning *warning, size_t earlier);
};

/* It copies the strings.  A warning that only repeats the last is dropped. */
void warnings_add(struct warnings *warnings, struct warning warning);
/* One for each of @leftovers. */
void warnings_add_partly_off(struct warnings *warnings, const struct device *dev,
			     struct featset leftovers);
void warnings_drop_about_fixes(struct warnings *warnings);
void warnings_free(struct warnings *warnings);
/* Why, and what it would take: for the warning, and for the error where a warning will not do. */
const char *warnings_barrier_text(enum barrier barrier);
