// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/checkup.h"

#include "kernel/ip.h"
#include "kernel/route.h"
#include "kernel/xfrm.h"
#include "model/net/facts.h"
#include "model/net/route_search.h"
#include "session/survey.h"

/* The kernel finds a route among more than these faster than route_search() does. */
#define ROUTES_SEARCHED_MAX 128
#define SCOUTS 8

/* One that has a single device beside its loopback forwards nothing. */
static int collect_namespace(struct host *host, struct netns *ns, struct error *err)
{
	if (route_collect_all(host, ns, err))
		return -1;
	if (ns->routing.routes.len)
		xfrm_collect(host, ns);
	return ns->devices.len > 2 ? ip_collect_settings(host, ns, err) : 0;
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

static void take_if_plain(struct fact *fact, const struct route_answers *hops)
{
	fact->answered = hops->len == 1 && hops->at->result == ROUTE_FOUND;
	if (fact->answered)
		vec_push(&fact->hops, *hops->at);
}

/* Without rules, all that is forwarded to one IPv4 address shares a route, so it is sought once. */
static void answer_forwarded(const struct netns *ns, struct fact *fact)
{
	const struct question any_sender = { .flow.to = fact->question.flow.to,
					     .netns_id = ns->id,
					     .ifindex = LOOPBACK_IFINDEX, /* as no walk would ask */
					     .topic = TOPIC_ROUTE };
	bool is_new;
	struct fact *shared = question_file(&ns->world->facts, &any_sender, &is_new);

	if (is_new)
		route_search(ns, &fact->question.flow, &shared->hops);
	take_if_plain(fact, &shared->hops);
}

/* The routes are at hand, so the kernel need not be asked unless rules or hashes have a say. */
static int answer_plain_route(struct host *host, struct fact *fact, struct error *err)
{
	struct netns *ns = host->world->namespaces.at[fact->question.netns_id];
	const struct flow *flow = &fact->question.flow;
	struct route_answers hops = { 0 };

	if (!host_side(host, ns)->has_routes || ns->routing.custom_rules)
		return 0;
	if (flow->iif && flow->to.family == AF_INET) {
		answer_forwarded(ns, fact);
		return 0;
	}
	if (ns->routing.routes.len > ROUTES_SEARCHED_MAX || !address_is_any(&flow->from))
		return 0;
	if (ip_collect_addresses(host, ns, flow->to.family, err))
		return -1;
	route_search(ns, flow, &hops);
	take_if_plain(fact, &hops);
	vec_free(&hops);
	return 0;
}

static int answer(struct session *session, struct error *err)
{
	vec_for_each(fact, &session->world.facts.wanted)
		if ((*fact)->question.topic == TOPIC_ROUTE &&
		    answer_plain_route(&session->host, *fact, err))
			return -1;
	return session_answer(session, err);
}

/* Each round answers the questions of all senders at once. */
static int diagnose(struct session *session, const struct traffic *traffic,
		    const struct intent *intent, struct diagnosis *diagnosis, struct error *err)
{
	for (;;) {
		diagnosis_free(diagnosis);
		*diagnosis = diagnosis_make(&session->world, traffic, intent);
		if (!facts_are_wanted(&session->world))
			return 0;
		if (answer(session, err))
			return -1;
	}
}

/* A few samples go first, so that not all are walked again for each fact on the way they share. */
int checkup_diagnose(struct session *session, const struct traffic *traffic,
		     const struct intent *intent, struct diagnosis *diagnosis, struct error *err)
{
	if (session->live && traffic->samples.len > SCOUTS) {
		const struct traffic scouts = {
			.samples = { &traffic->samples.at[traffic->samples.len - SCOUTS],
				     .len = SCOUTS }
		};

		if (diagnose(session, &scouts, intent, diagnosis, err))
			return -1;
	}
	return diagnose(session, traffic, intent, diagnosis, err);
}
