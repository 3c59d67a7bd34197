// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/hazard_search.h"

#include "model/net/facts.h"
#include "session/survey.h"

static int collect(struct session *session, struct error *err)
{
	AUTO_DEVICES(tunnels);

	if (survey_quietly(session, err))
		return -1;
	vec_for_each(dev, &session->world.devices)
		if ((*dev)->kind->ops->wrap)
			vec_push(&tunnels, *dev);
	return session_fetch(session, &tunnels, NEED_UNDERLAY, err);
}

int hazard_search_run(struct hazard_search *search, hazard_search_fn *examine, void *context,
		      struct error *err)
{
	struct session *session = search->session;

	if (!search->collected) {
		if (session->live && collect(session, err))
			return -1;
		faults_list_suspects(&session->world, &search->suspects);
		search->collected = true;
	}
	examine(&search->suspects, context);
	return facts_check(&session->world, err);
}

static void find_hazards(const struct devices *suspects, void *hazards)
{
	*(struct hazards *)hazards = hazards_find(suspects);
}

int hazard_search_around(struct session *session, const struct devices *devices,
			 struct hazards *hazards, struct error *err)
{
	CLEANUP(hazard_search_free) struct hazard_search search = { .session = session };

	vec_for_each(dev, devices)
		if (faults_suspect(*dev))
			return hazard_search_run(&search, find_hazards, hazards, err);
	return 0;
}

void hazard_search_free(struct hazard_search *search)
{
	devices_free(&search->suspects);
}
