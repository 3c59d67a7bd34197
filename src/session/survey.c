// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A device does not tell of the macvlans, vlans and tunnels that stand on it in other namespaces.
 * Only they know of the link, so we must look into every namespace to learn which are connected.
 */
#include "session/survey.h"

#include "kernel/host.h"
#include "kernel/namespaces.h"
#include "model/advice/coverage.h"

/* Services with PrivateNetwork= and sandboxed programs abound, and are connected to nothing. */
static void forget_isolated(struct world *world)
{
	size_t kept = 0;

	vec_for_each(entry, &world->left_out)
		if (!netns_has_only_loopback(entry->name))
			world->left_out.at[kept++] = *entry;
	world->left_out.len = kept;
}

static int open_namespaces(struct session *session, struct error *err)
{
	struct host *host = &session->host;
	struct world *world = &session->world;
	const size_t listed = host_places(host)->len;

	netns_list_held(&host->places);
	host->has_mounted_places = true;
	if (host_open_all(host, err))
		return -1;
	for (size_t i = listed; i < host->places.len; i++) {
		struct netns *ns = host_find_open(host, host->places.at[i].inode);

		if (ns && !ns->selected)
			ns->unlisted = true;
	}
	if (!session->everywhere)
		forget_isolated(world);
	world->has_connected_netns = !world->left_out.len;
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

int survey_namespaces(struct session *session, struct error *err)
{
	struct host *host = &session->host;
	struct world *world = &session->world;

	session->surveyed = true;
	if (!session->live)
		return 0;
	if (open_namespaces(session, err))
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

int survey_quietly(struct session *session, struct error *err)
{
	struct world *world = &session->world;
	const __typeof__(world->left_out) reported = world->left_out;
	int result;

	if (session->surveyed || session->host.has_surveyed)
		return 0;
	memset(&world->left_out, 0, sizeof(reported));
	result = survey_namespaces(session, err);
	session->surveyed = false;
	session->host.has_surveyed = true;
	vec_free(&world->left_out);
	world->left_out = reported;
	return result;
}

void survey_conclude(struct session *session)
{
	coverage_mark(&session->world, session->everywhere);
	session->world.has_every_netns &= !session->world.left_out.len;
	session_warn_left_out(session);
}
