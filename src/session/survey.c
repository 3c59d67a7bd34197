// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A device does not tell of the macvlans, vlans and tunnels that stand on it in other namespaces.
 * Only they know of the link, so we must look into every namespace to learn which are connected.
 * A diagnosis and a search for hazards both start from that, and fetch more in bulk.
 */
#include "session/survey.h"

#include "formats/kernel_log.h"
#include "kernel/health.h"
#include "kernel/host.h"
#include "kernel/namespaces.h"
#include "model/advice/coverage.h"
#include "model/advice/signs.h"
#include "model/net/facts.h"

static int open_namespaces(struct session *session, struct left_outs *left_out, struct error *err)
{
	struct host *host = &session->host;
	struct world *world = &session->world;
	const size_t listed = host_places(host)->len;

	netns_list_held(&host->places);
	host->has_mounted_places = true;
	if (host_open_all(host, left_out, err))
		return -1;
	for (size_t i = listed; i < host->places.len; i++) {
		struct netns *ns = host_find_open(host, host->places.at[i].inode);

		if (ns && !ns->selected)
			ns->unlisted = true;
	}
	/* Services with PrivateNetwork= and sandboxed programs abound, and are connected to
	 * nothing. */
	if (!session->everywhere)
		vec_keep_if(entry, left_out, !netns_has_only_loopback(entry->name));
	world->has_connected_netns = !left_out->len;
	world->has_every_netns = session->everywhere && world->has_connected_netns;
	return 0;
}

static int find_links(struct host *host, const struct netns *ns, struct error *err)
{
	vec_for_each(dev, &ns->devices) {
		if ((*dev)->gone || !(*dev)->link.foreign)
			continue;
		if (peers_find_link(host, *dev, err))
			return -1;
		/* The kernel takes a while to remove the veths of a pod that has ended. */
		if (!link_netns(*dev) && (*dev)->kind->ops->has_peer)
			(*dev)->gone = peers_has_ended(host, ns, (*dev)->link.nsid);
	}
	return 0;
}

static int survey(struct session *session, struct left_outs *left_out, struct error *err)
{
	struct host *host = &session->host;
	struct world *world = &session->world;

	session->has_survey = true;
	if (open_namespaces(session, left_out, err))
		return -1;
	vec_for_each(ns, &world->namespaces)
		if (collect_all(host, *ns, err))
			return -1;
	host->has_uppers = true;
	host->lacks_some_uppers = !world->has_connected_netns;
	/* The caller's own comes last, when the pods have told which of its veths is whose. */
	for (size_t id = 1; id < world->namespaces.len; id++)
		if (find_links(host, world->namespaces.at[id], err))
			return -1;
	if (find_links(host, world->namespaces.at[0], err))
		return -1;
	if (!session->everywhere)
		coverage_mark_unrelated(world);
	return 0;
}

int survey_namespaces(struct session *session, struct error *err)
{
	session->is_about_host = true;
	return session->live ? survey(session, &session->world.left_out, err) : 0;
}

void survey_conclude(struct session *session)
{
	coverage_mark(&session->world, session->everywhere);
	session->world.has_every_netns &= !session->world.left_out.len;
	session_warn_left_out(session);
}

static int collect_related(struct session *session, struct error *err)
{
	struct host *host = &session->host;
	AUTO_DEVICES(devices);

	vec_for_each(ns, &session->world.namespaces) {
		if ((*ns)->unrelated)
			continue;
		/* One that has a single device beside its loopback forwards nothing. */
		if (fetch_netns(host, *ns,
				TOPIC_ROUTES | ((*ns)->devices.len > 2 ? TOPIC_SETTINGS : 0),
				err) ||
		    ((*ns)->routing.routes.len && fetch_netns(host, *ns, TOPIC_IPSEC, err)))
			return -1;
		vec_for_each(dev, &(*ns)->devices)
			vec_push(&devices, *dev);
	}
	return session_fetch(session, &devices, TOPIC_UNDERLAYS | TOPIC_PEER | TOPIC_RECEIVING,
			     err);
}

int survey_for_diagnosis(struct session *session, struct error *err)
{
	if (survey_namespaces(session, err) || (session->live && collect_related(session, err)))
		return -1;
	session->host.searches_routes = true;
	survey_conclude(session);
	return 0;
}

/* The log tells nothing of a container that has only virtual devices; see advice/signs.c. */
static bool log_may_concern(const struct netns *ns)
{
	vec_for_each(dev, &ns->devices)
		if ((*dev)->kind->is_nic)
			return true;
	return ns->is_initial;
}

static int read_own_log(struct world *world, struct error *err)
{
	CLEANUP(input_close) struct input input = { 0 };
	size_t len = 0;
	AUTO_FREE char *text = health_read_log(&len);

	world->log_source = text ? LOG_OWN : LOG_DENIED;
	if (!len)
		return 0;
	input = input_of_memory("the kernel's log", text, len, 0);
	if (kernel_log_read_symptoms(&input, &world->symptoms, err))
		return -1;
	if (world->symptoms.len)
		signs_sift_log(world, NULL);
	return 0;
}

static int read_given_log(struct session *session, const char *path, struct error *err)
{
	struct world *world = &session->world;
	CLEANUP(input_close) struct input input = { 0 };
	struct logged_symptoms strays = { 0 };

	world->log_source = LOG_GIVEN;
	world->symptoms.len = 0;
	if (input_open(&input, path, err) ||
	    kernel_log_read_symptoms(&input, &world->symptoms, err))
		return -1;
	signs_sift_log(world, &strays);
	vec_for_each(stray, &strays)
		warnings_add(&session->warnings,
			     (struct warning){ WARNING_LOG_STRAY, .detail = stray->line });
	vec_free(&strays);
	return 0;
}

int survey_symptoms(struct session *session, const char *log, struct error *err)
{
	struct world *world = &session->world;
	bool needs_log = false;

	vec_for_each(ns, &world->namespaces) {
		if (!session->live || (*ns)->unrelated)
			continue;
		health_collect(&session->host, *ns);
		needs_log |= log_may_concern(*ns);
	}
	if (log ? read_given_log(session, log, err) : needs_log && read_own_log(world, err))
		return -1;
	if (world->log_source == LOG_DENIED)
		warnings_add(&session->warnings, (struct warning){ .code = WARNING_LOG_UNREAD });
	return 0;
}

/* The result of the command is not about the namespaces that this cannot enter. */
static int fetch_tunnels(struct session *session, struct error *err)
{
	struct left_outs ignored = { 0 };
	const int result = session->has_survey ? 0 : survey(session, &ignored, err);
	AUTO_DEVICES(tunnels);

	vec_free(&ignored);
	vec_for_each(dev, &session->world.devices)
		if ((*dev)->kind->ops->wrap)
			vec_push(&tunnels, *dev);
	return result ?: session_fetch(session, &tunnels, TOPIC_UNDERLAYS, err);
}

int hazard_search_prepare(struct hazard_search *search, struct error *err)
{
	if (search->collected)
		return 0;
	if (search->session->live && fetch_tunnels(search->session, err))
		return -1;
	faults_list_suspects(&search->session->world, &search->suspects);
	search->collected = true;
	return 0;
}

int hazard_search_around(struct session *session, const struct devices *devices,
			 struct hazards *hazards, struct error *err)
{
	CLEANUP(hazard_search_free) struct hazard_search search = { .session = session };

	vec_for_each(dev, devices)
		if (faults_suspect(*dev) && hazard_search_prepare(&search, err))
			return -1;
	*hazards = hazards_find(&search.suspects);
	return facts_check(&session->world, err);
}

void hazard_search_free(struct hazard_search *search)
{
	devices_free(&search->suspects);
}
