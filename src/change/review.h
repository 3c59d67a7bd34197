/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What every fix must pass before a command offers it.  One that would undo an intended setting is
 * withheld.  One that would be unsafe gets the steps that make it safe, or is withheld too.  The
 * reader is told either through the session's warnings.
 *
 * The policy is read, and the machine surveyed, only when some fix calls for it.
 */
#pragma once

#include "base/hash.h"
#include "change/plan.h"
#include "model/advice/path.h"
#include "model/features/fix.h"
#include "session/survey.h"

struct review {
	struct hazard_search search;
	struct warnings *told;	  /* the session's, unless the caller chooses others */
	const struct plan *about; /* if set, only what it asks need be looked up in the policy */
	struct policy policy;
	struct plan plan;
	bool has_read, is_unreadable; /* the policy */
	uint32_t said;		      /* a BIT() for each warning that is given only once */
	struct hash precedents;	      /* of review_findings() */
};

#define AUTO_REVIEW(name, session) CLEANUP(review_free) struct review name = review_new(session)

struct review review_new(struct session *session);
/* From now on, it goes by review->policy as the caller has filled it in, not the installed one. */
int review_adopt_policy(struct review *review, struct error *err);
/* Whether there is one that asks anything of a device here. */
bool review_has_policy(struct review *review);
struct intent review_intent(struct review *review);
/* These empty a fix that must not be offered, or that they fail to examine. */
int review_fix(struct review *review, struct path_fix *fix, struct error *err);
int review_fix_of(struct review *review, const struct finding *finding, struct path_fix *fix,
		  struct error *err);
int review_path(struct review *review, struct path *path, struct error *err);
/* Thousands of devices may share a fix, which is examined once: no setting may change meanwhile. */
int review_findings(struct review *review, struct findings *findings, struct error *err);
void review_free(struct review *review);
