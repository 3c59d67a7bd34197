// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/net/facts.h"

#include "model/net/route_search.h"

static void search_tables(const struct netns *ns, struct fact *fact)
{
	const struct question *question = &fact->question;

	switch (question->topic) {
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
	fact->answered = true;
}

static const struct fact *ask(const struct netns *ns, struct question question)
{
	struct world *world = ns->world;
	struct fact *fact;
	bool is_new;

	question.netns_id = ns->id;
	fact = question_file(&world->facts, &question, &is_new);
	if (is_new && world->live)
		vec_push(&world->facts.wanted, fact);
	else if (is_new)
		search_tables(ns, fact);
	return fact->answered ? fact : NULL;
}

static bool is_filled_in(const struct netns *ns, enum topic topic, uint32_t ifindex)
{
	return !ns->world->live ||
	       ask(ns, (struct question){ .topic = (uint8_t)topic, .ifindex = ifindex });
}

/* Commands that judge every device fetch all this beforehand, and must not pay for questions. */
static bool was_fetched(const struct device *dev, enum topic topic)
{
	if (topic == TOPIC_PEER)
		return dev->peer && dev->peer->peer == dev && dev->peer->has_features;
	return (topic == TOPIC_DEVICE && dev->has_details) ||
	       ((topic == TOPIC_STACK || topic == TOPIC_UNDERLAYS) && dev->has_underlays);
}

bool facts_of_device(const struct device *dev, enum topic topic)
{
	return was_fetched(dev, topic) || is_filled_in(dev->netns, topic, dev->ifindex);
}

bool facts_of_netns(const struct netns *ns, enum topic topic)
{
	return (topic == TOPIC_IPSEC && ns->routing.ipsec.asked) || is_filled_in(ns, topic, 0);
}

bool facts_of_addresses(const struct netns *ns, uint8_t family)
{
	return !ns->world->live ||
	       ask(ns, (struct question){ .topic = TOPIC_ADDRESSES, .flow.to.family = family });
}

struct device *facts_device(const struct netns *ns, uint32_t ifindex)
{
	struct device *dev = netns_find_ifindex(ns, ifindex);

	if (dev && dev->has_details)
		return dev;
	return ifindex && is_filled_in(ns, TOPIC_DEVICE, ifindex) ? dev : NULL;
}

const struct route_answers *facts_route(const struct netns *ns, const struct flow *flow)
{
	const struct fact *fact = ask(ns, (struct question){ *flow, .topic = TOPIC_ROUTE });

	return fact ? &fact->hops : NULL;
}

const struct fact *facts_neighbour(const struct device *dev, const struct address *address)
{
	return ask(dev->netns, (struct question){ .topic = TOPIC_NEIGHBOUR,
						  .ifindex = dev->ifindex,
						  .flow.to = *address });
}

const struct fact *facts_port(const struct device *bridge, const struct hw_address *mac,
			      uint16_t vid)
{
	return ask(bridge->netns, (struct question){ .topic = TOPIC_PORT,
						     .ifindex = bridge->ifindex,
						     .mac = *mac,
						     .vid = vid });
}

const struct fact *facts_uppers(const struct device *lower, const struct hw_address *mac)
{
	struct question question = { .topic = TOPIC_UPPERS, .ifindex = lower->ifindex };

	if (mac)
		question.mac = *mac;
	return ask(lower->netns, question);
}
