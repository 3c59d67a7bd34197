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
	for (;;) {
		examine(&search->suspects, context);
		if (!facts_are_wanted(&session->world))
			return 0;
		if (session_answer(session, err))
			return -1;
	}
}

static void find_hazards(const struct devices *suspects, void *context)
{
	struct hazards *hazards = context;

	hazards_free(hazards);
	*hazards = hazards_find(suspects);
	/* Whoever asks for a cure later must not lack its facts. */
	vec_for_each(hazard, hazards) {
		for (size_t i = 0; i < FAULT_CURES_MAX; i++) {
			struct fix_steps cure = hazard_cure(hazard, i);

			fix_steps_free(&cure);
		}
	}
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
