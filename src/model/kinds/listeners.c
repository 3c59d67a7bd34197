// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/kinds/listeners.h"

#include "model/net/index.h"
#include "model/net/ip_layer.h"

#define TRIED_ANYWAY 16

/* The scopes of one list.  Each namespace has a further one, with the devices that lead to it. */
enum {
	SCOPE_ALWAYS,	 /* the devices that must be tried */
	SCOPE_ADDRESSES, /* the namespaces, under their addresses */
	SCOPE_FIRST_NETNS,
};

static bool is_plain(const struct device *dev)
{
	facts_of_device(dev, TOPIC_DEVICE);
	return link_is_live(&dev->link) && !dev->filters.len && !dev->qdiscs.len &&
	       !dev->link.filters_sources && !dev->link.drops_by_default;
}

/* The namespace whose addresses alone decide whether @dev answers, or NULL. */
static const struct netns *find_answerer(const struct device *dev, bool is_port)
{
	const struct device *end = is_port ? dev->peer : dev;

	if (!end || !(end->netns->has_tables || (end->netns->topics & TOPIC_ROUTES)))
		return NULL;
	if (!is_plain(dev) || !is_plain(end) || end->link.master || end->kind->ops->receive ||
	    (!is_port && !end->kind->ops->claims))
		return NULL;
	return facts_uppers(end, NULL)->partial || end->uppers.len || ip_may_proxy(end)
		       ? NULL
		       : end->netns;
}

static void add_addresses(struct sieve *sieve, uint64_t scope, const struct netns *ns)
{
	facts_of_addresses(ns, AF_INET);
	facts_of_addresses(ns, AF_INET6);
	vec_for_each(own, &ns->routing.addresses)
		sieve_add(sieve, scope, index_bits(&own->address), sieve_prefix(SIEVE_BITS), ns);
	vec_for_each(route, &ns->routing.routes)
		if (route->answer.local)
			sieve_add(sieve, scope, index_bits(&route->prefix),
				  sieve_prefix(route->prefix_len), ns);
}

/* The first few stay in any case, so that a request that nobody answers still ends somewhere. */
static void add_list(struct sieve *sieve, uint64_t base, const struct devices *all, bool are_ports)
{
	CLEANUP(hash_free) struct hash seen = { .key_size = sizeof(uint32_t) };

	for (size_t i = 0; i < all->len; i++) {
		const struct netns *ns = i < 3 ? NULL : find_answerer(all->at[i], are_ports);

		sieve_add(sieve, base + (ns ? SCOPE_FIRST_NETNS + ns->id : SCOPE_ALWAYS),
			  SIEVE_NONE, SIEVE_NONE, all->at[i]);
		if (ns && hash_add_new(&seen, &ns->id))
			add_addresses(sieve, base + SCOPE_ADDRESSES, ns);
	}
}

const struct devices *listeners_find(const struct device *dev, const struct devices *all,
				     const struct address *neighbour, struct devices *few)
{
	const bool are_ports = all == &dev->lowers;
	const uint64_t base = (2 * (uint64_t)dev->id + are_ports) << 32;
	AUTO_SIFTED(namespaces) = { 0 };
	AUTO_SIFTED(found) = { 0 };
	struct sieve *sieve;

	if (all->len <= TRIED_ANYWAY)
		return all;
	sieve = index_listeners(dev->netns);
	sieve_find(sieve, base + SCOPE_ALWAYS, SIEVE_NONE, &found);
	if (!found.len) {
		add_list(sieve, base, all, are_ports);
		sieve_find(sieve, base + SCOPE_ALWAYS, SIEVE_NONE, &found);
	}
	sieve_find(sieve, base + SCOPE_ADDRESSES, index_bits(neighbour), &namespaces);
	sifted_sort(&namespaces);
	for (size_t i = 0; i < namespaces.len; i++) {
		const struct netns *ns = namespaces.at[i];

		if (!i || ns != namespaces.at[i - 1])
			sieve_find(sieve, base + SCOPE_FIRST_NETNS + ns->id, SIEVE_NONE, &found);
	}
	sifted_for_each(device, each, &found)
		vec_push(few, each->netns->world->devices.at[each->id]);
	devices_sort(few);
	return few;
}
