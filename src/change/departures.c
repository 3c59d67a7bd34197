// SPDX-License-Identifier: GPL-2.0-or-later
#include "change/departures.h"

#include <errno.h>

#include "kernel/collect.h"
#include "kernel/moves.h"
#include "kernel/peers.h"
#include "kernel/presence.h"

static bool is_listening(const struct host *host, const struct netns *ns)
{
	return host_side(host, ns)->sockets[SOCKET_LINK_EVENTS].socket;
}

int departures_listen(struct host *host, const struct plan *plan, struct error *err)
{
	vec_for_each(record, &plan->records) {
		const struct netns *ns = (*record)->dev->netns;

		if (record_holds(*record) && !is_listening(host, ns) && moves_listen(host, ns, err))
			return -1;
	}
	return 0;
}

/* Whether its device may have a change of ours, and is no longer where it was. */
static bool is_missed(struct host *host, const struct record *record)
{
	struct link_report now;
	struct error err;

	if (!record || !record_holds(record) || (record->dev->gone && !record->written))
		return false;
	return presence_identify(host, record->dev, NULL, &now, &err) &&
	       (err.errnum == ENODEV || err.errnum == ESTALE);
}

/* The device that @move led to, unless we cannot get there, or it has moved on. */
static struct device *find_arrival(struct host *host, const struct device *dev,
				   const struct move *move)
{
	struct device *arrival = NULL;
	struct netns *peer = NULL;
	struct error ignored;

	if (peers_find(host, dev->netns, move->nsid, &peer, &ignored))
		return NULL;
	if (collect_ifindex(host, peer, move->new_ifindex, &arrival, &ignored) || !arrival)
		return NULL;
	if (collect_link(host, arrival, &ignored) || !streq(arrival->link.kind, dev->link.kind))
		return NULL;
	/* The number may have gone to a later namespace, so something more must be the same. */
	if (streq(arrival->name, dev->name) || arrival->ifindex == dev->ifindex ||
	    hw_address_equal(&arrival->link.address, &dev->link.address))
		return arrival;
	return NULL;
}

static bool ended_with_netns(struct host *host, const struct device *dev, uint32_t nsid)
{
	return !dev->kind->outlives_netns && peers_has_ended(host, dev->netns, nsid);
}

/* Unlike netns_find_ifindex(), it finds a device that is known to be gone. */
static struct record *find_record(const struct plan *plan, const struct netns *ns, uint32_t ifindex)
{
	const struct device *dev = netns_find_ifindex(ns, ifindex);

	if (dev)
		return plan_record(plan, dev);
	vec_for_each(each, &ns->devices)
		if ((*each)->ifindex == ifindex)
			return plan_record(plan, *each);
	return NULL;
}

static void follow(struct host *host, struct plan *plan, struct netns *ns, const struct move *move)
{
	struct record *record = find_record(plan, ns, move->ifindex);
	struct device *arrival;

	if (!is_missed(host, record))
		return;
	arrival = find_arrival(host, record->dev, move);
	record->astray = !arrival && !ended_with_netns(host, record->dev, move->nsid);
	if (arrival && !plan_record(plan, arrival))
		plan_move(plan, record, arrival);
}

/* Once we have missed some moves, a device that is gone may not have been deleted. */
static void suspect_the_missing(struct host *host, struct plan *plan, const struct netns *ns)
{
	vec_for_each(dev, &ns->devices) {
		struct record *record = plan_record(plan, *dev);

		if (is_missed(host, record))
			record->astray = true;
	}
}

void departures_follow(struct host *host, struct plan *plan, struct netns *ns)
{
	CLEANUP(moves_free) struct moves moves = moves_read(host, ns);

	/* A device that came back and left again is where it went last. */
	for (size_t i = moves.heard.len; i--;)
		follow(host, plan, ns, &moves.heard.at[i]);
	if (moves.overrun)
		suspect_the_missing(host, plan, ns);
}

void departures_follow_written(struct host *host, struct plan *plan)
{
	host_forget_places(host);
	vec_for_each(each, &plan->records) {
		struct record *record = *each;

		if (!record->written || !record->dev->gone)
			continue;
		if (is_listening(host, record->dev->netns))
			departures_follow(host, plan, record->dev->netns);
		else
			record->astray = true;
	}
}
