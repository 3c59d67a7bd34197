// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/advice/coverage.h"

#include "model/net/ways_out.h"

struct ids VEC(uint32_t);

/* Namespaces, by id, with arrows from one to another. */
struct graph {
	const struct world *world;
	struct ids *arrows;
};

static struct graph graph_new(const struct world *world)
{
	return (struct graph){ world, xcalloc(world->namespaces.len, sizeof(struct ids)) };
}

static void graph_free(struct graph *graph)
{
	vec_for_each(ns, &graph->world->namespaces)
		vec_free(&graph->arrows[(*ns)->id]);
	free(graph->arrows);
}

static void graph_add(struct graph *graph, const struct netns *from, const struct netns *to)
{
	vec_push(&graph->arrows[from->id], to->id);
}

/* For each namespace, whether arrows lead there from a selected one.  The caller frees it. */
static bool *graph_reach(const struct graph *graph)
{
	bool *reached = xcalloc(graph->world->namespaces.len, sizeof(*reached));
	struct ids pending = { 0 };

	vec_for_each(ns, &graph->world->namespaces)
		if ((*ns)->selected)
			vec_push(&pending, (*ns)->id);
	while (pending.len) {
		const uint32_t id = pending.at[--pending.len];

		if (!reached[id])
			vec_for_each(next, &graph->arrows[id])
				vec_push(&pending, *next);
		reached[id] = true;
	}
	vec_free(&pending);
	return reached;
}

/* The other namespace that @dev hands its packets to, or NULL. */
static const struct netns *far_side(const struct device *dev)
{
	const struct netns *ns = dev->gone ? NULL : link_netns(dev);

	return ns && ns != dev->netns && ns->complete ? ns : NULL;
}

/*
 * WireGuard and geneve do not tell where their sockets are.  If a namespace has no other device
 * that is up, they must be elsewhere, and people make such tunnels in the host's own.
 */
static bool has_only_moved_tunnels(const struct netns *ns)
{
	bool has_tunnel = false;

	vec_for_each(dev, &ns->devices) {
		if ((*dev)->gone || (*dev)->ifindex == LOOPBACK_IFINDEX ||
		    !link_is_up(&(*dev)->link))
			continue;
		if (!(*dev)->kind->hides_netns || (*dev)->link.foreign)
			return false;
		has_tunnel = true;
	}
	return has_tunnel;
}

static void add_moved_tunnels(struct graph *graph)
{
	vec_for_each(ns, &graph->world->namespaces)
		if (has_only_moved_tunnels(*ns))
			graph_add(graph, graph->world->namespaces.at[0], *ns);
}

void coverage_mark_unrelated(struct world *world)
{
	CLEANUP(graph_free) struct graph graph = graph_new(world);
	AUTO_FREE bool *reached = NULL;

	vec_for_each(dev, &world->devices) {
		const struct netns *other = far_side(*dev);

		if (other) {
			graph_add(&graph, other, (*dev)->netns);
			graph_add(&graph, (*dev)->netns, other);
		}
	}
	add_moved_tunnels(&graph);
	reached = graph_reach(&graph);
	vec_for_each(ns, &world->namespaces)
		(*ns)->unrelated = !reached[(*ns)->id];
}

/*
 * For each device, whether its namespace reaches a gateway through it.  A bridge that has a wire
 * is taken to have its gateway there, and not in a pod.  The caller frees it.
 */
static bool *find_exits(const struct world *world)
{
	bool *is_exit = xcalloc(world->devices.len, sizeof(*is_exit));
	AUTO_DEVICES(pending);

	vec_for_each(ns, &world->namespaces)
		vec_for_each(route, &(*ns)->routing.routes)
			if (ways_out_device_onward(*ns, route))
				vec_push(&pending, ways_out_device_onward(*ns, route));
	while (pending.len) {
		const struct device *dev = pending.at[--pending.len];
		bool has_wire;

		if (is_exit[dev->id])
			continue;
		is_exit[dev->id] = true;
		has_wire = dev->kind->ops->choose_port && !ways_out_has_only_tenants(dev);
		vec_for_each(lower, &dev->lowers)
			if (!has_wire || !ways_out_faces_inward(*lower))
				vec_push(&pending, *lower);
	}
	return is_exit;
}

/*
 * Whether the namespace at the other end of the pair @dev sends through @dev's.  A pod does through
 * its host, but not the other way round.  If routes do not tell which is which, the caller's own
 * namespace is the host.
 */
static bool has_tenant(const struct device *dev, const bool *is_exit)
{
	if (dev->peer && is_exit[dev->peer->id])
		return true;
	return !is_exit[dev->id] && (!link_netns(dev) || link_netns(dev)->name);
}

static void leave_out_missing(struct world *world, const bool *is_exit)
{
	const enum barrier barrier =
		world->has_connected_netns ? BARRIER_UNFOUND : BARRIER_UNRECORDED;

	vec_for_each(each, &world->devices) {
		const struct device *dev = *each;
		const char *netns = dev->netns->name;
		AUTO_FREE char *name = NULL;

		if (!dev->netns->covered || dev->gone || !dev->kind->ops->has_peer ||
		    !dev->link.foreign || !link_is_live(&dev->link) || far_side(dev) ||
		    !has_tenant(dev, is_exit))
			continue;
		name = xasprintf("%s%s%s", netns ?: "", netns ? "/" : "", dev->name);
		vec_push(&world->left_out, left_out_new(name, barrier));
	}
}

void coverage_mark(struct world *world, bool everywhere)
{
	CLEANUP(graph_free) struct graph graph = graph_new(world);
	AUTO_FREE bool *is_exit = find_exits(world);
	AUTO_FREE bool *reached = NULL;

	vec_for_each(dev, &world->devices) {
		const struct netns *other = far_side(*dev);

		if (other && !(*dev)->kind->ops->has_peer)
			graph_add(&graph, other, (*dev)->netns);
		else if (other && has_tenant(*dev, is_exit))
			graph_add(&graph, (*dev)->netns, other);
	}
	add_moved_tunnels(&graph);
	reached = graph_reach(&graph);
	vec_for_each(ns, &world->namespaces)
		(*ns)->covered = reached[(*ns)->id] || (everywhere && (*ns)->complete);
	/* Otherwise the missing ones are among those that we were not let into. */
	if (!world->left_out.len)
		leave_out_missing(world, is_exit);
}
