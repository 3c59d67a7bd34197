/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The facts that the table of faults needs; see model/faults/fault.h. */
#pragma once

#include "model/faults/fault.h"
#include "session/session.h"

/* A zeroed one, with @session set, is ready for use. */
struct hazard_search {
	struct session *session;
	struct devices suspects;
	bool collected;
};

/* It may read the model, and has to leave that as it was. */
typedef void hazard_search_fn(const struct devices *suspects, void *context);

/* Calls @examine, once the suspects are known. */
int hazard_search_run(struct hazard_search *search, hazard_search_fn *examine, void *context,
		      struct error *err);
/* The hazards that there are now.  None is sought unless one of @devices could be part of one. */
int hazard_search_around(struct session *session, const struct devices *devices,
			 struct hazards *hazards, struct error *err);
void hazard_search_free(struct hazard_search *search);
