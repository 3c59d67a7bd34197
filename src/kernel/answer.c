// SPDX-License-Identifier: GPL-2.0-or-later
#include "kernel/answer.h"

#include "kernel/fetch.h"
#include "kernel/hooks.h"
#include "kernel/ip.h"
#include "kernel/masks.h"
#include "kernel/route.h"
#include "kernel/sysfs.h"
#include "kernel/tables.h"
#include "kernel/xfrm.h"

/* The devices that are to be fetched together, by what they need. */
struct batch {
	struct host *host;
	struct devices details, stacks, underlays, peers;
	bool masks;
};

static void batch_free(struct batch *batch)
{
	devices_free(&batch->details);
	devices_free(&batch->stacks);
	devices_free(&batch->underlays);
	devices_free(&batch->peers);
}

static int add_stacked(struct batch *batch, struct netns *ns, struct error *err)
{
	struct host_netns *side = host_side(batch->host, ns);
	AUTO_DEVICES(stacked);

	if (side->has_uppers)
		return 0;
	side->has_uppers = true;
	if (collect_stacked(batch->host, ns, &stacked, err))
		return -1;
	vec_for_each(dev, &stacked)
		vec_push(&batch->details, *dev);
	return 0;
}

/* A device does not tell its uppers, and they may be in any namespace. */
static int find_all_uppers(struct batch *batch, struct error *err)
{
	struct host *host = batch->host;
	const struct netns_places *places = host_places(host);

	host->has_uppers = true;
	vec_for_each(place, places) {
		struct netns *ns = host_netns_at(host, place, err);

		host->lacks_some_uppers |= !ns && err->code == STATUS_DENIED;
		if (!ns && err->code == STATUS_SYSTEM)
			return -1;
	}
	host->lacks_some_uppers |= host_has_strangers(host);
	for (size_t id = 0; id < host->world->namespaces.len; id++)
		if (add_stacked(batch, host->world->namespaces.at[id], err))
			return -1;
	return 0;
}

static int answer_uppers(struct batch *batch, const struct device *lower, struct fact *fact,
			 struct error *err)
{
	struct host *host = batch->host;
	bool listens = true;

	/* A vxlan's or a bridge's table has other entries than its own addresses. */
	if (fact->question.mac.len && !lower->kind->ops->has_underlay &&
	    !lower->kind->ops->choose_port &&
	    tables_ask_listens(host, lower, &fact->question.mac, &listens, err))
		return -1;
	if (listens && !host->has_uppers && find_all_uppers(batch, err))
		return -1;
	fact->partial = listens && host->lacks_some_uppers;
	return 0;
}

/* A link message counts the queues that a device could have, and not those in use. */
static bool has_queue(struct host *host, const struct device *dev, const char *attribute)
{
	return sysfs_read_number(host, dev, attribute, &(unsigned long){ 0 });
}

static int answer_on_device(struct batch *batch, struct netns *ns, struct fact *fact,
			    struct error *err)
{
	struct device *dev;

	if (collect_ifindex(batch->host, ns, fact->question.ifindex, &dev, err))
		return -1;
	if (!dev)
		return 0;
	switch (fact->question.topic) {
	case TOPIC_STACK:
		vec_push(&batch->stacks, dev);
		return 0;
	case TOPIC_UNDERLAYS:
		vec_push(&batch->underlays, dev);
		return 0;
	case TOPIC_PEER:
		vec_push(&batch->peers, dev);
		return 0;
	case TOPIC_PROGRAMS:
		hooks_collect_programs(batch->host, dev);
		return 0;
	case TOPIC_QUEUES:
		dev->link.details.has_one_queue =
			has_queue(batch->host, dev, "queues/tx-0/tx_timeout") &&
			!has_queue(batch->host, dev, "queues/tx-1/tx_timeout");
		return 0;
	case TOPIC_UPPERS:
		return answer_uppers(batch, dev, fact, err);
	default:
		vec_push(&batch->details, dev);
		return 0;
	}
}

static int answer(struct batch *batch, struct fact *fact, struct error *err)
{
	struct host *host = batch->host;
	struct netns *ns = host->world->namespaces.at[fact->question.netns_id];

	switch (fact->question.topic) {
	case TOPIC_SETTINGS:
		return ip_collect_settings(host, ns, err);
	case TOPIC_ROUTES:
		return route_collect_all(host, ns, err);
	case TOPIC_NETFILTER:
		hooks_collect_netfilter(host, ns);
		return 0;
	case TOPIC_IPSEC:
		xfrm_collect(host, ns);
		return 0;
	case TOPIC_ADDRESSES:
		return ip_collect_addresses(host, ns, fact->question.flow.to.family, err);
	case TOPIC_MASKS:
		batch->masks = true;
		return 0;
	case TOPIC_ROUTE:
		return route_ask(host, ns, &fact->question.flow, &fact->hops, err);
	case TOPIC_NEIGHBOUR:
		return tables_ask_neighbour(host, ns, fact, err);
	case TOPIC_PORT:
		return tables_ask_port(host, ns, fact, err);
	default:
		return answer_on_device(batch, ns, fact, err);
	}
}

static int fetch(struct host *host, const struct devices *devices, needs needed, struct error *err)
{
	return devices->len ? fetch_related(host, devices, needed, err) : 0;
}

int answer_wanted(struct host *host, struct error *err)
{
	CLEANUP(batch_free) struct batch batch = { .host = host };
	struct facts *facts = &host->world->facts;

	vec_for_each(fact, &facts->wanted) {
		if (!(*fact)->answered && answer(&batch, *fact, err))
			return -1;
		(*fact)->answered = true;
	}
	facts->wanted.len = 0;
	if (fetch(host, &batch.underlays, NEED_UNDERLAY, err))
		return -1;
	if (fetch(host, &batch.stacks, NEED_LOWERS, err))
		return -1;
	if (fetch(host, &batch.peers, NEED_PEER, err))
		return -1;
	if (fetch(host, &batch.details, NEED_DETAILS, err))
		return -1;
	if (batch.masks)
		masks_collect(host);
	return 0;
}
