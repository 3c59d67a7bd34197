// SPDX-License-Identifier: GPL-2.0-or-later
#include "kernel/watch.h"

#include <errno.h>
#include <linux/rtnetlink.h>
#include <search.h>
#include <sys/param.h>

#include "base/clock.h"
#include "kernel/alias.h"
#include "kernel/kinds.h"
#include "kernel/link.h"
#include "kernel/route.h"

/* Long enough for what a link event sets off, such as a master's new ceiling. */
#define SETTLE_MS 50
/* However many devices there are, polling takes one part in this many of our time. */
#define POLL_SHARE 20

struct tracked {
	struct device dev;
	uint32_t sweep; /* the last in which it was seen */
	bool announced;
	/* As of the last dump, which unlike a notification shows all ports at one moment. */
	uint32_t master;
	bool idle;
	struct port_choices ports;
};

struct entries VEC(struct tracked *);

/* One pass over notifications or dumps. */
struct reading {
	struct watch *watch;
	struct error *err;
	bool failed, routes_changed;
};

static int compare_entries(const void *a, const void *b)
{
	const uint32_t left = ((const struct tracked *)a)->dev.ifindex;
	const uint32_t right = ((const struct tracked *)b)->dev.ifindex;

	return (left > right) - (left < right);
}

static struct tracked *find(const struct watch *watch, uint32_t ifindex)
{
	struct tracked **node =
		tfind(&(struct tracked){ .dev.ifindex = ifindex }, &watch->tree, compare_entries);

	return node ? *node : NULL;
}

/* twalk() passes no context. */
static struct entries listed;

static void list_node(const void *node, VISIT visit, UNUSED int depth)
{
	if (visit == postorder || visit == leaf)
		vec_push(&listed, *(struct tracked *const *)node);
}

static struct entries list(const struct watch *watch)
{
	listed = (struct entries){ 0 };
	twalk(watch->tree, list_node);
	return listed;
}

static void deliver(const struct watch *watch, struct event event)
{
	event.netns = watch->netns;
	event.inode = host_side(&watch->host, watch->netns)->inode;
	if (watch->handler)
		watch->handler(&event, watch->context);
}

static void emit(const struct watch *watch, enum event_type type, const struct device *dev,
		 const struct device *before)
{
	deliver(watch, (struct event){ type, .dev = dev, .before = before });
}

static void drop(struct watch *watch, struct tracked *entry)
{
	if (entry->announced)
		emit(watch, EVENT_REMOVED, &entry->dev, NULL);
	tdelete(entry, &watch->tree, compare_entries);
	strings_free(&entry->dev.alt_names);
	vec_free(&entry->ports);
	free(entry);
}

static void on_features(const struct features_report *report, void *context)
{
	const struct watch *watch = context;
	struct tracked *entry = find(watch, report->ifindex);
	struct device before;

	if (!entry)
		return;
	before = entry->dev;
	entry->dev.features = report->state;
	entry->dev.has_features = true;
	if (before.has_features &&
	    featset_overlap(feature_state_diff(&before.features, &report->state),
			    watch->world.catalog.named))
		emit(watch, EVENT_CHANGED, &entry->dev, &before);
}

static int read_features(struct watch *watch, uint32_t ifindex, struct error *err)
{
	struct nl *nl = host_socket(&watch->host, watch->netns, SOCKET_ETHTOOL, err);

	if (!nl)
		return -1;
	if (ethtool_get(nl, &watch->host.ethtool, ifindex, NULL, on_features, watch, err))
		return err->errnum == ENODEV ? 0 : -1;
	return 0;
}

static int read_links(struct watch *watch, uint32_t ifindex, link_handler *handler,
		      struct error *err)
{
	return link_read(&watch->host, watch->netns, (struct link_filter){ .ifindex = ifindex },
			 handler, watch, err);
}

/* A device that is gone by now is announced all the same: its removal is next in the queue. */
static int announce(struct watch *watch, struct tracked *entry, struct error *err)
{
	struct device *dev = &entry->dev;

	if (!dev->has_features && read_features(watch, dev->ifindex, err))
		return -1;
	if ((watch->needed & TOPIC_DRIVER) && collect_driver(&watch->host, dev, false, err))
		return -1;
	entry->announced = true;
	emit(watch, EVENT_ADDED, dev, NULL);
	return 0;
}

static struct tracked *store_link(struct watch *watch, const struct link_report *report)
{
	struct tracked *entry = find(watch, report->ifindex);
	struct limits polled;
	struct device before;

	if (!entry) {
		entry = xcalloc(1, sizeof(*entry));
		entry->dev = (struct device){ .netns = watch->netns, .ifindex = report->ifindex };
		if (!tsearch(entry, &watch->tree, compare_entries))
			fatal_out_of_memory();
	}
	before = entry->dev;
	link_store(report, &entry->dev);
	entry->sweep = watch->sweep;
	if (!entry->announced)
		return entry;
	/* A notification may be older than the last poll. */
	polled = limits_get(&before.link);
	limits_put(&entry->dev.link, &polled, LIMITS_ALL);
	if (before.link.master != report->link.master ||
	    before.alt_names.len != entry->dev.alt_names.len ||
	    before.link.flags != report->link.flags ||
	    !hw_address_equal(&before.link.address, &report->link.address))
		emit(watch, EVENT_MOVED, NULL, NULL);
	before.alt_names = (struct strings){ 0 };
	if (!streq(before.name, report->name))
		emit(watch, EVENT_RENAMED, &entry->dev, &before);
	return entry;
}

static void note_port(struct tracked *entry, const struct link *link)
{
	entry->master = link->master;
	entry->idle = link->idle_port;
}

/* @idle is the port's link.idle_port.  A port without a carrier is chosen until that is noticed. */
static struct port_choice failover_choice(const struct device *master, const struct device *port,
					  bool idle)
{
	const uint32_t only = master->link.details.active_port;
	struct port_choice choice = { port->ifindex,
				      .chosen = only ? port->ifindex == only : !idle };

	memcpy(choice.name, port->name, sizeof(choice.name));
	return choice;
}

static bool is_chosen(const struct port_choices *ports, uint32_t ifindex)
{
	vec_for_each(port, ports)
		if (port->ifindex == ifindex)
			return port->chosen;
	return false;
}

/* Whether a port was given up, or taken into use.  One that has only just joined is no news. */
static bool failover_between(const struct port_choices *before, const struct port_choices *after)
{
	vec_for_each(port, before)
		if (port->chosen != is_chosen(after, port->ifindex))
			return true;
	return false;
}

static int review_master(struct watch *watch, struct tracked *master, const struct entries *entries,
			 struct error *err)
{
	const struct link_parser *parser = link_parser_find(master->dev.link.kind);
	struct port_choices before = master->ports, now = { 0 };

	if (parser->collect && parser->collect(&watch->host, &master->dev, err))
		return -1;
	vec_for_each(port, entries)
		if ((*port)->master == master->dev.ifindex)
			vec_push(&now, failover_choice(&master->dev, &(*port)->dev, (*port)->idle));
	master->ports = now;
	if (failover_between(&before, &now))
		deliver(watch, (struct event){ EVENT_FAILOVER, .dev = &master->dev,
					       .ports_before = &before, .ports = &now });
	vec_free(&before);
	return 0;
}

static int review_masters(struct watch *watch, struct error *err)
{
	struct entries entries = list(watch);
	int result = 0;

	for (size_t i = 0; !result && i < entries.len; i++)
		if (entries.at[i]->dev.kind->ops->fails_over)
			result = review_master(watch, entries.at[i], &entries, err);
	vec_free(&entries);
	return result;
}

static void on_dumped_link(const struct link_report *report, void *watch)
{
	note_port(store_link(watch, report), &report->link);
}

static void on_polled_link(const struct link_report *report, void *context)
{
	const struct watch *watch = context;
	struct tracked *entry = find(watch, report->ifindex);
	const struct limits now = limits_get(&report->link);
	struct limits earlier;
	struct device before;

	if (!entry || !entry->announced)
		return;
	note_port(entry, &report->link);
	before = entry->dev;
	earlier = limits_get(&before.link);
	limits_put(&entry->dev.link, &now, LIMITS_ALL);
	if (limits_diff(&earlier, &now) & LIMITS_CEILINGS)
		emit(watch, EVENT_CEILING, &entry->dev, NULL);
	if (limits_diff(&earlier, &now) & LIMITS_SETTABLE)
		emit(watch, EVENT_CHANGED, &entry->dev, &before);
}

int watch_poll(struct watch *watch, struct error *err)
{
	const int64_t start = now_ms();

	if (read_links(watch, 0, on_polled_link, err))
		return -1;
	if (review_masters(watch, err))
		return -1;
	watch->poll_rested = start + POLL_SHARE * (now_ms() - start);
	watch->poll_due = MAX(start + WATCH_POLL_MS, watch->poll_rested);
	return 0;
}

static void poll_soon(struct watch *watch)
{
	const int64_t soon = MAX(now_ms() + SETTLE_MS, watch->poll_rested);

	watch->poll_due = MIN(watch->poll_due, soon);
}

static void on_link_event(const struct nlmsghdr *message, void *context)
{
	struct reading *reading = context;
	struct link_report report;
	struct tracked *entry;

	reading->routes_changed |=
		route_event_affects_defaults(message, &reading->watch->netns->routing);
	if (reading->failed || !link_parse(message, &report))
		return;
	poll_soon(reading->watch);
	if (message->nlmsg_type == RTM_DELLINK) {
		entry = find(reading->watch, report.ifindex);
		if (entry)
			drop(reading->watch, entry);
		return;
	}
	entry = store_link(reading->watch, &report);
	reading->failed = !entry->announced && announce(reading->watch, entry, reading->err);
	/* IPv4 routes go without a word when their device goes down. */
	reading->routes_changed |= entry->dev.has_default_route;
}

static void on_feature_event(const struct nlmsghdr *message, void *watch)
{
	struct features_report report;

	if (ethtool_parse_features(message, &report))
		on_features(&report, watch);
}

static int read_routes(struct watch *watch, struct error *err)
{
	struct routing *routing = &watch->netns->routing;

	if (!(watch->needed & TOPIC_DEFAULT_ROUTES))
		return 0;
	for (int pass = 0; pass < 2; pass++) {
		/* First unmark the devices of the old routes, then mark those of the new. */
		if (pass && route_collect_defaults(&watch->host, watch->netns, err))
			return -1;
		vec_for_each(route, &routing->routes) {
			struct tracked *entry = find(watch, route->answer.ifindex);

			if (entry && route_is_default(route))
				entry->dev.has_default_route = pass;
		}
	}
	emit(watch, EVENT_MOVED, NULL, NULL);
	return 0;
}

/* An interrupted dump can miss a device, so each that it missed is asked after. */
static int settle_entry(struct watch *watch, struct tracked *entry, struct error *err)
{
	if (entry->sweep != watch->sweep &&
	    read_links(watch, entry->dev.ifindex, on_dumped_link, err)) {
		if (err->errnum != ENODEV)
			return -1;
		drop(watch, entry);
		return 0;
	}
	return entry->announced ? 0 : announce(watch, entry, err);
}

static int read_everything(struct watch *watch, struct error *err)
{
	struct entries entries;
	int result = 0;

	watch->sweep++;
	if (read_links(watch, 0, on_dumped_link, err))
		return -1;
	if (read_routes(watch, err))
		return -1;
	if (read_features(watch, 0, err))
		return -1;
	entries = list(watch);
	for (size_t i = 0; !result && i < entries.len; i++)
		result = settle_entry(watch, entries.at[i], err);
	vec_free(&entries);
	return result ? -1 : review_masters(watch, err);
}

/* New sockets start with empty queues, which is what a full reading needs. */
static int subscribe(struct watch *watch, struct error *err)
{
	static const uint32_t route_groups[] = { RTNLGRP_IPV4_ROUTE, RTNLGRP_IPV6_ROUTE,
						 RTNLGRP_NEXTHOP };
	struct nl *links, *features;

	netlink_close(host_nl(&watch->host, watch->netns, SOCKET_LINK_EVENTS));
	netlink_close(host_nl(&watch->host, watch->netns, SOCKET_FEATURE_EVENTS));
	links = host_socket(&watch->host, watch->netns, SOCKET_LINK_EVENTS, err);
	features =
		links ? host_socket(&watch->host, watch->netns, SOCKET_FEATURE_EVENTS, err) : NULL;
	if (!features || netlink_subscribe(links, RTNLGRP_LINK, err) ||
	    netlink_subscribe(features, watch->host.ethtool.monitor_group, err))
		return -1;
	if (!(watch->needed & TOPIC_DEFAULT_ROUTES))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(route_groups); i++)
		if (netlink_subscribe(links, route_groups[i], err))
			return -1;
	return 0;
}

int watch_open(struct watch *watch, const char *name, topic_set needed, bool announce_existing,
	       event_handler *handler, void *context, struct error *err)
{
	watch->needed = needed;
	watch->context = context;
	watch->handler = announce_existing ? handler : NULL;
	if (host_open(&watch->host, &watch->world, err))
		return -1;
	alias_provide(&watch->host);
	watch->netns = host_netns(&watch->host, name, err);
	if (!watch->netns || subscribe(watch, err))
		return -1;
	if (read_everything(watch, err))
		return -1;
	watch->handler = handler;
	watch->poll_due = now_ms() + WATCH_POLL_MS;
	return 0;
}

int watch_read(struct watch *watch, struct error *err)
{
	struct reading reading = { .watch = watch, .err = err };
	struct nl *features = host_nl(&watch->host, watch->netns, SOCKET_FEATURE_EVENTS);
	bool overrun = false;

	/* Links first, so that a new device is known by the time of its first change. */
	if (netlink_drain(host_nl(&watch->host, watch->netns, SOCKET_LINK_EVENTS), on_link_event,
			  &reading, &overrun, err))
		return -1;
	if (reading.failed)
		return -1;
	if (reading.routes_changed && read_routes(watch, err))
		return -1;
	if (netlink_drain(features, on_feature_event, watch, &overrun, err))
		return -1;
	if (!overrun)
		return 0;
	emit(watch, EVENT_RESYNC, NULL, NULL);
	poll_soon(watch);
	return subscribe(watch, err) ? -1 : read_everything(watch, err);
}

void watch_close(struct watch *watch, bool announce_removal)
{
	struct entries entries = list(watch);

	if (!announce_removal)
		watch->handler = NULL;
	vec_for_each(entry, &entries)
		drop(watch, *entry);
	vec_free(&entries);
	host_close(&watch->host);
	world_free(&watch->world);
}
