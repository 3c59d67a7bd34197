// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/net/facts.h"

#include "model/net/route_search.h"

static void search_snapshot(const struct netns *ns, const struct question *question,
			    struct fact *fact)
{
	switch (question->topics) {
	case TOPIC_ROUTE:
		route_search(ns, &question->flow, &fact->hops);
		break;
	case TOPIC_NEIGHBOUR:
		vec_for_each(neighbour, &ns->neighbours)
			if (neighbour->ifindex == question->ifindex &&
			    address_equal(&neighbour->address, &question->flow.to))
				fact->mac = neighbour->mac;
		break;
	case TOPIC_PORT:
		vec_for_each(entry, &ns->bridge_entries)
			if (entry->bridge == question->ifindex && entry->vid == question->vid &&
			    hw_address_equal(&entry->mac, &question->mac))
				fact->port = entry->port;
		break;
	case TOPIC_UPPERS:
		fact->partial = !ns->world->has_connected_netns;
		break;
	default:
		break;
	}
}

/* After one failure the result is void, so the kernel is left alone until facts_check(). */
static bool ask_kernel(struct provider *provider, struct netns *ns, const struct question *question,
		       struct fact *fact)
{
	struct error err;

	if (provider->failure->code)
		return false;
	if (!provider->answer(provider->context, ns, question, fact, &err))
		return !provider->failure->code;
	if (!provider->failure->code)
		*provider->failure = err;
	return false;
}

static const struct fact *ask(const struct netns *ns, struct question question)
{
	struct provider *provider = ns->world->provider;
	struct fact **slot, *fact;

	question.netns_id = ns->id;
	slot = hash_add(&provider->facts, &question);
	fact = *slot = *slot ?: xcalloc(1, sizeof(*fact));
	if (fact->is_answered)
		return fact;
	fact->hops.len = 0;
	if (!provider->answer)
		search_snapshot(ns, &question, fact);
	fact->is_answered = !provider->answer ||
			    ask_kernel(provider, ns->world->namespaces.at[ns->id], &question, fact);
	if (question.topics == TOPIC_ROUTE && !fact->hops.len)
		vec_push(&fact->hops, (struct route_answer){ .result = ROUTE_NONE });
	return fact;
}

bool facts_of_device(const struct device *dev, topic_set topics)
{
	if ((topics & ~dev->topics) && dev->netns->world->provider->answer)
		ask(dev->netns, (struct question){ .topics = topics, .ifindex = dev->ifindex });
	return true;
}

bool facts_of_netns(const struct netns *ns, topic_set topics)
{
	if ((topics & ~ns->topics) && ns->world->provider->answer)
		ask(ns, (struct question){ .topics = topics });
	return true;
}

bool facts_of_addresses(const struct netns *ns, uint8_t family)
{
	if (family)
		facts_of_netns(ns, family == AF_INET ? TOPIC_IPV4_ADDRESSES : TOPIC_IPV6_ADDRESSES);
	return true;
}

struct device *facts_device(const struct netns *ns, uint32_t ifindex)
{
	struct device *dev = netns_find_ifindex(ns, ifindex);

	if (!ifindex || !ns->world->provider->answer || (dev && !(TOPIC_DEVICE & ~dev->topics)))
		return dev;
	ask(ns, (struct question){ .topics = TOPIC_DEVICE, .ifindex = ifindex });
	return netns_find_ifindex(ns, ifindex);
}

const struct route_answers *facts_route(const struct netns *ns, const struct flow *flow)
{
	return &ask(ns, (struct question){ *flow, .topics = TOPIC_ROUTE })->hops;
}

const struct fact *facts_neighbour(const struct device *dev, const struct address *address)
{
	return ask(dev->netns, (struct question){ .topics = TOPIC_NEIGHBOUR,
						  .ifindex = dev->ifindex,
						  .flow.to = *address });
}

const struct fact *facts_port(const struct device *bridge, const struct hw_address *mac,
			      uint16_t vid)
{
	return ask(bridge->netns, (struct question){ .topics = TOPIC_PORT,
						     .ifindex = bridge->ifindex,
						     .mac = *mac,
						     .vid = vid });
}

const struct fact *facts_uppers(const struct device *lower, const struct hw_address *mac)
{
	struct question question = { .topics = TOPIC_UPPERS, .ifindex = lower->ifindex };

	if (mac)
		question.mac = *mac;
	return ask(lower->netns, question);
}

int facts_check(const struct world *world, struct error *err)
{
	struct error *failure = world->provider->failure;

	if (!failure || !failure->code)
		return 0;
	*err = *failure;
	failure->code = STATUS_OK;
	return -1;
}
