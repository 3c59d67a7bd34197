// SPDX-License-Identifier: GPL-2.0-or-later
#include "kernel/collect.h"

#include <errno.h>
#include <unistd.h>

#include "kernel/presence.h"
#include "model/kinds/kinds.h"

/* A request for one device costs about as much as this many entries of a dump. */
#define ENTRIES_PER_REQUEST 3

struct arrival {
	struct netns *ns;
	struct device *dev;  /* the last whose features arrived */
	struct devices *all; /* optional */
	bool keeps_known;    /* a link that has been read stays as it is */
	bool only_stacked;
};

static void store_features(const struct features_report *report, struct device *dev)
{
	dev->name_slipped |= *dev->name && !streq(dev->name, report->name);
	memcpy(dev->name, report->name, sizeof(dev->name));
	dev->features = report->state;
	dev->has_features = true;
	dev->is_stale = false;
}

struct device *collect_report(struct netns *ns, const struct features_report *report)
{
	struct device *dev = netns_add_device(ns, report->ifindex);

	store_features(report, dev);
	return dev;
}

static void on_features(const struct features_report *report, void *context)
{
	struct arrival *arrival = context;

	arrival->dev = collect_report(arrival->ns, report);
}

static void on_known_features(const struct features_report *report, void *ns)
{
	struct device *dev = netns_find_ifindex(ns, report->ifindex);

	if (dev)
		store_features(report, dev);
}

static bool takes_frames(const struct kind *kind)
{
	return kind->ops->claims || kind->ops->tag_of;
}

static void on_link(const struct link_report *report, void *context)
{
	const struct arrival *arrival = context;
	struct device *dev;

	if (arrival->only_stacked && !takes_frames(kind_find(report->link.kind)))
		return;
	dev = netns_add_device(arrival->ns, report->ifindex);
	if (!arrival->keeps_known || !dev->has_link) {
		dev->name_slipped |= *dev->name && !streq(dev->name, report->name);
		link_store(report, dev);
	}
	if (arrival->all)
		vec_push(arrival->all, dev);
}

static int ask_features(struct host *host, struct netns *ns, uint32_t ifindex, const char *name,
			features_handler *handler, void *context, struct error *err)
{
	struct nl *nl = host_socket(host, ns, SOCKET_ETHTOOL, err);

	return nl ? ethtool_get(nl, &host->ethtool, ifindex, name, handler, context, err) : -1;
}

/* Turns the failure of a request about @dev into the news that it is gone, if that is why. */
static int unless_gone(int result, struct device *dev, const struct error *err)
{
	if (!result || err->errnum != ENODEV)
		return result;
	if (dev)
		dev->gone = true;
	return 0;
}

static int ask_known_features(struct host *host, struct netns *ns, uint32_t ifindex,
			      struct error *err)
{
	return ask_features(host, ns, ifindex, NULL, on_known_features, ns, err);
}

static int read_link(struct host *host, struct device *dev, struct error *err)
{
	return unless_gone(link_read(host, dev->netns,
				     (struct link_filter){ .ifindex = dev->ifindex }, on_link,
				     &(struct arrival){ .ns = dev->netns }, err),
			   dev, err);
}

int collect_name(struct host *host, struct netns *ns, const char *name, struct device **dev,
		 struct error *err)
{
	struct arrival arrival = { .ns = ns };

	if (unless_gone(ask_features(host, ns, 0, name, on_features, &arrival, err), NULL, err))
		return -1;
	*dev = arrival.dev;
	if (*dev && !(*dev)->has_link && !streq((*dev)->name, name))
		vec_push(&(*dev)->alt_names, xstrdup(name));
	return 0;
}

int collect_ifindex(struct host *host, struct netns *ns, uint32_t ifindex, struct device **dev,
		    struct error *err)
{
	struct arrival arrival = { .ns = ns, .dev = netns_find_ifindex(ns, ifindex) };

	if (ns && ifindex && !(arrival.dev && arrival.dev->has_features) &&
	    !(ns->complete && host->is_answering) &&
	    unless_gone(ask_features(host, ns, ifindex, NULL, on_features, &arrival, err),
			arrival.dev, err))
		return -1;
	*dev = arrival.dev && !arrival.dev->gone ? arrival.dev : NULL;
	return 0;
}

/*
 * A dump is no snapshot, so whatever it missed is asked for by itself.  Features that come under
 * another name may be a successor's, which needs a link of its own.
 */
static int complete_dumped(struct host *host, const struct devices *devices, struct error *err)
{
	vec_for_each(each, devices) {
		struct device *dev = *each;

		if (!dev->gone && !dev->has_features &&
		    unless_gone(ask_known_features(host, dev->netns, dev->ifindex, err), dev, err))
			return -1;
		if (!dev->gone && dev->name_slipped && read_link(host, dev, err))
			return -1;
	}
	return 0;
}

int collect_all(struct host *host, struct netns *ns, struct error *err)
{
	if (ns->complete)
		return 0;
	if (link_read(host, ns, (struct link_filter){ 0 }, on_link, &(struct arrival){ .ns = ns },
		      err))
		return -1;
	if (ask_known_features(host, ns, 0, err))
		return -1;
	if (complete_dumped(host, &ns->devices, err))
		return -1;
	ns->complete = true;
	return 0;
}

static void on_known_limits(const struct link_report *report, void *ns)
{
	struct device *dev = netns_find_ifindex(ns, report->ifindex);
	const struct limits values = limits_get(&report->link);

	if (!dev)
		return;
	limits_put(&dev->link, &values, LIMITS_ALL);
	dev->is_stale = false;
}

/* Of one device, or of all for an @ifindex of 0. */
static int ask_limits(struct host *host, struct netns *ns, uint32_t ifindex, struct error *err)
{
	return link_read(host, ns, (struct link_filter){ .ifindex = ifindex }, on_known_limits, ns,
			 err);
}

/* Each answer clears is_stale.  A dump comes first where that is cheaper than a request each. */
static int read_again(struct host *host, const struct devices *devices,
		      int (*ask)(struct host *host, struct netns *ns, uint32_t ifindex,
				 struct error *err),
		      struct error *err)
{
	vec_for_each(dev, devices)
		(*dev)->is_stale = true;
	for (size_t first = 0, end = 0; first < devices->len; first = end) {
		struct netns *ns = devices->at[first]->netns;

		while (end < devices->len && devices->at[end]->netns == ns)
			end++;
		if (ns->complete && !host_side(host, ns)->released &&
		    (end - first) * ENTRIES_PER_REQUEST > ns->devices.len && ask(host, ns, 0, err))
			return -1;
	}
	vec_for_each(dev, devices)
		if (!(*dev)->gone && (*dev)->is_stale &&
		    unless_gone(ask(host, (*dev)->netns, (*dev)->ifindex, err), *dev, err))
			return -1;
	return 0;
}

int collect_again(struct host *host, const struct devices *devices, struct error *err)
{
	return read_again(host, devices, ask_known_features, err);
}

int collect_limits_again(struct host *host, const struct devices *devices, struct error *err)
{
	return read_again(host, devices, ask_limits, err);
}

int collect_link(struct host *host, struct device *dev, struct error *err)
{
	return dev->has_link ? 0 : read_link(host, dev, err);
}

/* The links that pass @filter, and then their features. */
static int collect_some(struct host *host, struct link_filter filter, struct arrival arrival,
			struct error *err)
{
	arrival.keeps_known = host->is_answering;
	if (link_read(host, arrival.ns, filter, on_link, &arrival, err))
		return -1;
	return complete_dumped(host, arrival.all, err);
}

int collect_ports(struct host *host, struct device *master, struct devices *ports,
		  struct error *err)
{
	return collect_some(host, (struct link_filter){ .master = master->ifindex },
			    (struct arrival){ master->netns, .all = ports }, err);
}

int collect_vlans(struct host *host, struct netns *ns, struct devices *vlans, struct error *err)
{
	if (ns->complete || (ns->topics & TOPIC_VLANS))
		return 0;
	ns->topics |= TOPIC_VLANS;
	/* Without the vlan driver the kernel would ignore the filter, and list every device. */
	if (access("/proc/net/vlan", F_OK) && !access("/proc/net", F_OK))
		return 0;
	return collect_some(host, (struct link_filter){ .kind = "vlan" },
			    (struct arrival){ ns, .all = vlans }, err);
}

int collect_driver(struct host *host, struct device *dev, bool wait, struct error *err)
{
	struct nl *nl = host_socket(host, dev->netns, SOCKET_ETHTOOL, err);
	int64_t deadline = 0;

	if (!nl)
		return -1;
	while (ethtool_driver(mnl_socket_get_fd(nl->socket), dev, err)) {
		if (err->errnum != ENODEV)
			return -1;
		if (!wait || host->spares_detached)
			break;
		if (presence_await(dev->name, &deadline, err))
			return fail_prefix(err, "cannot tell which devices have that driver");
	}
	return 0;
}

int collect_port_table(struct host *host, struct device *dev, struct error *err)
{
	struct nl *nl;

	if (!(device_offered(dev) & F(TUNNEL_PORTS)))
		return 0;
	nl = host_socket(host, dev->netns, SOCKET_ETHTOOL, err);
	return nl ? ethtool_port_table(nl, &host->ethtool, dev, err) : -1;
}

int collect_stacked(struct host *host, struct netns *ns, struct devices *stacked, struct error *err)
{
	AUTO_DEVICES(dumped);

	if (!ns->complete &&
	    collect_some(host, (struct link_filter){ 0 },
			 (struct arrival){ ns, .all = &dumped, .only_stacked = true }, err))
		return -1;
	vec_for_each(dev, &ns->devices)
		if (takes_frames((*dev)->kind))
			vec_push(stacked, *dev);
	return 0;
}
