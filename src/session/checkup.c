// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/checkup.h"

#include "model/net/facts.h"
#include "session/survey.h"

/* One that has a single device beside its loopback forwards nothing. */
static int collect_namespace(struct host *host, struct netns *ns, struct error *err)
{
	if (fetch_netns(host, ns, TOPIC_ROUTES | (ns->devices.len > 2 ? TOPIC_SETTINGS : 0), err))
		return -1;
	return ns->routing.routes.len ? fetch_netns(host, ns, TOPIC_IPSEC, err) : 0;
}

static int collect_related(struct session *session, struct error *err)
{
	AUTO_DEVICES(devices);

	vec_for_each(ns, &session->world.namespaces) {
		if ((*ns)->unrelated)
			continue;
		if (collect_namespace(&session->host, *ns, err))
			return -1;
		vec_for_each(dev, &(*ns)->devices)
			vec_push(&devices, *dev);
	}
	return session_fetch(session, &devices, NEED_UNDERLAY | NEED_PEER | NEED_RECEIVING, err);
}

int checkup_collect(struct session *session, struct error *err)
{
	if (survey_namespaces(session, err) || (session->live && collect_related(session, err)))
		return -1;
	survey_conclude(session);
	return 0;
}

int checkup_diagnose(struct session *session, const struct traffic *traffic,
		     const struct intent *intent, struct diagnosis *diagnosis, struct error *err)
{
	session->host.searches_routes = true;
	*diagnosis = diagnosis_make(&session->world, traffic, intent);
	return facts_check(&session->world, err);
}
