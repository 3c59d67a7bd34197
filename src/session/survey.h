/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Looking beyond the selected namespaces, for the commands that are about a whole host. */
#pragma once

#include "model/faults/fault.h"
#include "session/session.h"

/*
 * Opens every namespace that can be found, and lists its devices.  Without -A, it marks as
 * unrelated those that no links join to the selected one.  A snapshot has all that already.
 */
int survey_namespaces(struct session *session, struct error *err);
/* Once their routes are collected: coverage_mark(), and a warning for each that is left out. */
void survey_conclude(struct session *session);

/* The devices and routes of the selected namespaces, and of all that are connected to them. */
int survey_for_diagnosis(struct session *session, struct error *err);
/* After a survey: the counters, and what the file @log or, for NULL, the kernel's own log shows. */
int survey_symptoms(struct session *session, const char *log, struct error *err);

/* What the table of faults needs.  A zeroed one, with @session set, is ready for use. */
struct hazard_search {
	struct session *session;
	struct devices suspects;
	bool collected;
};

/* Fills in @suspects, the first time. */
int hazard_search_prepare(struct hazard_search *search, struct error *err);
/* The hazards that there are now.  None is sought unless one of @devices could be part of one. */
int hazard_search_around(struct session *session, const struct devices *devices,
			 struct hazards *hazards, struct error *err);
void hazard_search_free(struct hazard_search *search);
