// SPDX-License-Identifier: GPL-2.0-or-later
#include "kernel/fetch.h"

#include "kernel/hooks.h"
#include "kernel/identity.h"
#include "kernel/ip.h"
#include "kernel/kinds/parser.h"
#include "kernel/peers.h"
#include "kernel/qdisc.h"
#include "kernel/route.h"
#include "kernel/tables.h"
#include "kernel/underlay.h"
#include "kernel/xfrm.h"
#include "model/features/connect.h"

#define IMPLY_LINK                                                                                 \
	(NEED_LOWERS | NEED_UNDERLAY | NEED_MASTERS | NEED_PEER | NEED_NEIGHBOURS | NEED_DETAILS | \
	 NEED_RECEIVING)

struct visit {
	struct device *dev;
	needs needed;
};

struct fetch {
	struct host *host;
	struct VEC(struct visit) queue;
	struct VEC(needs) met; /* by device id */
};

static void enqueue(struct fetch *fetch, struct device *dev, needs needed)
{
	if (!dev || dev->gone)
		return;
	while (fetch->met.len <= dev->id)
		vec_push(&fetch->met, 0);
	if (needed & ~fetch->met.at[dev->id])
		vec_push(&fetch->queue, (struct visit){ dev, needed });
	fetch->met.at[dev->id] |= needed;
}

static int enqueue_ifindex(struct fetch *fetch, struct netns *ns, uint32_t ifindex, needs needed,
			   struct error *err)
{
	struct device *dev;

	if (collect_ifindex(fetch->host, ns, ifindex, &dev, err))
		return -1;
	enqueue(fetch, dev, needed);
	return 0;
}

static int enqueue_ports(struct fetch *fetch, struct device *master, needs needed,
			 struct error *err)
{
	struct world *world = fetch->host->world;
	AUTO_DEVICES(dumped);
	const struct devices *ports = &dumped;

	if (master->netns->complete) {
		if (!master->netns->connected)
			connect_world(world);
		ports = &master->lowers;
	} else if (collect_ports(fetch->host, master, &dumped, err)) {
		return -1;
	}
	vec_for_each(port, ports)
		enqueue(fetch, *port, needed);
	return 0;
}

/* Their lower devices tell which of them stand on the devices that we are about. */
static int enqueue_vlans(struct fetch *fetch, struct netns *ns, struct error *err)
{
	AUTO_DEVICES(vlans);

	if (collect_vlans(fetch->host, ns, &vlans, err))
		return -1;
	vec_for_each(vlan, &vlans)
		enqueue(fetch, *vlan, NEED_LOWERS);
	return 0;
}

/* The facts about a packet's way that a link message lacks. */
static int fetch_details(struct host *host, struct device *dev, struct error *err)
{
	const struct link_parser *parser = link_parser_find(dev->link.kind);

	if (dev->has_details)
		return 0;
	dev->has_details = true;
	if (!dev->kind->ops->has_peer && peers_find_link(host, dev, err))
		return -1;
	return parser->collect ? parser->collect(host, dev, err) : 0;
}

static void fetch_receiving(struct host *host, struct device *dev)
{
	const struct link_parser *parser = link_parser_find(dev->link.kind);

	if (parser->collect_receiving)
		parser->collect_receiving(host, dev);
}

static int fetch_tables(struct host *host, struct device *dev, struct error *err)
{
	struct netns *ns = dev->netns;

	hooks_collect_programs(host, dev);
	if (ns->has_tables || !ns->complete)
		return 0;
	ns->has_tables = true;
	xfrm_collect(host, ns);
	hooks_collect_netfilter(host, ns);
	if (route_collect_all(host, ns, err) || ip_collect_settings(host, ns, err))
		return -1;
	if (ip_collect_addresses(host, ns, AF_INET, err) ||
	    ip_collect_addresses(host, ns, AF_INET6, err))
		return -1;
	return tables_collect_all(host, ns, err);
}

/* Routing needs to know whether its master is a vrf. */
static int fetch_one(struct fetch *fetch, struct device *dev, needs needed, struct error *err)
{
	if (!(needed & NEED_NO_QDISCS) && qdisc_collect(fetch->host, dev, err))
		return -1;
	if (fetch_details(fetch->host, dev, err))
		return -1;
	if (enqueue_ifindex(fetch, dev->netns, dev->link.master, NEED_LINK, err))
		return -1;
	if (!dev->kind->ops->has_lower && !dev->kind->ops->has_underlay)
		return 0;
	return enqueue_ifindex(fetch, link_netns(dev), link_below(&dev->link), NEED_LINK, err);
}

static int descend(struct fetch *fetch, struct device *dev, needs needed, struct error *err)
{
	const struct kind_ops *ops = dev->kind->ops;
	const bool all_ways = needed & NEED_UNDERLAY;
	const bool leaves = ops->has_lower || (ops->has_underlay && all_ways) ||
			    (dev->kind->is_upper_of_underlay && dev->link.lower);

	if (leaves && peers_find_link(fetch->host, dev, err))
		return -1;
	if (all_ways && fetch_one(fetch, dev, needed, err))
		return -1;
	if (all_ways && ops->has_underlay && !dev->has_underlays &&
	    underlay_collect(fetch->host, dev, err))
		return -1;
	dev->has_lowers = true;
	dev->has_underlays |= all_ways;
	if (ops->has_ports && enqueue_ports(fetch, dev, needed, err))
		return -1;
	if (!leaves)
		return 0;
	vec_for_each(underlay, &dev->underlays)
		if (enqueue_ifindex(fetch, link_netns(dev), underlay->ifindex, needed, err))
			return -1;
	return enqueue_ifindex(fetch, link_netns(dev), link_below(&dev->link), needed, err);
}

static int visit(struct fetch *fetch, struct device *dev, needs needed, struct error *err)
{
	struct host *host = fetch->host;

	if ((needed & NEED_NEIGHBOURS) && !dev->netns->complete &&
	    collect_all(host, dev->netns, err))
		return -1;
	if ((needed & (NEED_LINK | IMPLY_LINK)) && collect_link(host, dev, err))
		return -1;
	if (dev->gone)
		return 0;
	if ((needed & NEED_DRIVER) &&
	    (needed & NEED_ATTACHED ? collect_driver : collect_driver_if_attached)(host, dev, err))
		return -1;
	if ((needed & NEED_TABLES) && fetch_tables(host, dev, err))
		return -1;
	if ((needed & NEED_DEFAULT_ROUTES) && collect_default_routes(host, dev->netns, err))
		return -1;
	if (needed & NEED_RECEIVING)
		fetch_receiving(host, dev);
	if ((needed & NEED_DETAILS) && fetch_one(fetch, dev, needed, err))
		return -1;
	if ((needed & NEED_MASTERS) &&
	    enqueue_ifindex(fetch, dev->netns, dev->link.master, NEED_MASTERS, err))
		return -1;
	if ((needed & NEED_IDENTITY) && dev->netns->name &&
	    netns_name_is_fleeting(dev->netns->name) && identity_collect(host, dev->netns, err))
		return -1;
	if ((needed & NEED_VLANS) && enqueue_vlans(fetch, dev->netns, err))
		return -1;
	if ((needed & (NEED_PEER | NEED_RECEIVING)) && dev->kind->ops->has_peer &&
	    (peers_find_link(host, dev, err) ||
	     enqueue_ifindex(fetch, link_netns(dev), dev->link.lower, NEED_LINK, err)))
		return -1;
	return needed & (NEED_LOWERS | NEED_UNDERLAY) ? descend(fetch, dev, needed, err) : 0;
}

int fetch_related(struct host *host, const struct devices *devices, needs needed, struct error *err)
{
	struct fetch fetch = { .host = host };
	int result = 0;

	vec_for_each(dev, devices)
		enqueue(&fetch, *dev, needed);
	for (size_t next = 0; !result && next < fetch.queue.len; next++)
		result = visit(&fetch, fetch.queue.at[next].dev, fetch.queue.at[next].needed, err);
	vec_free(&fetch.queue);
	vec_free(&fetch.met);
	connect_world(host->world);
	return result;
}

needs fetch_needs_of(const struct selector *selector)
{
	return NEED_LINK | (selector_has(selector, TERM_DRIVER) ? NEED_DRIVER | NEED_ATTACHED : 0) |
	       (selector_has(selector, TERM_DEFAULT_ROUTE) ? NEED_DEFAULT_ROUTES : 0);
}
