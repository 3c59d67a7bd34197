// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/net/index.h"

/* The one selector under which a rule is filed. */
enum selector {
	BY_NOTHING,
	BY_DESTINATION,
	BY_INGRESS,
	BY_SOURCE,
	BY_MARK,
	BY_PORT,
	SELECTOR_COUNT /* plus one of the last three: each rule that is filed under that */
};

#define BITS_OF(object) sieve_bits_of(&(object), sizeof(object))

struct sieve_bits index_bits(const struct address *address)
{
	return sieve_bits_of(address->bytes, address_len(address));
}

static struct sieve_bits bits_of_name(const char *name)
{
	return sieve_bits_of(name, strnlen(name, DEVICE_NAME_SIZE));
}

/* It is empty unless it was made of these very @rows. */
static struct sieve *sieve_of(const struct netns *ns, enum indexed table, const void *rows,
			      size_t count)
{
	struct netns *owner = ns->world->namespaces.at[ns->id];
	struct table_index *index;

	owner->indexes = owner->indexes ?: xcalloc(INDEXED_COUNT, sizeof(*owner->indexes));
	index = &owner->indexes[table];
	if (index->rows != rows || index->count != count) {
		sieve_free(&index->sieve);
		*index = (struct table_index){ .rows = rows, .count = count };
	}
	return &index->sieve;
}

#define SIEVE_OF(ns, table, vec) sieve_of(ns, table, (vec).at, (vec).len)

static struct sifted find(const struct sieve *sieve, uint64_t scope, struct sieve_bits value)
{
	struct sifted found = { 0 };

	sieve_find(sieve, scope, value, &found);
	sifted_sort(&found);
	return found;
}

static void add_route(struct sieve *sieve, const struct route *route)
{
	const struct sieve_bits prefix = index_bits(&route->prefix);
	const struct sieve_bits mask =
		sieve_prefix(route->learned ? SIEVE_BITS : route->prefix_len);

	sieve_add(sieve, route->learned ? ROUTES_LEARNED : route->table, prefix, mask, route);
	if (route->source_len)
		sieve_add(sieve, ROUTES_BY_SOURCE, prefix, mask, route);
}

struct sifted index_routes(const struct netns *ns, uint64_t table, const struct address *to)
{
	struct sieve *sieve = SIEVE_OF(ns, INDEXED_ROUTES, ns->routing.routes);

	if (!sieve->entries.len)
		vec_for_each(route, &ns->routing.routes)
			add_route(sieve, route);
	return find(sieve, table, index_bits(to));
}

static void add_rule(struct sieve *sieve, const struct policy_rule *rule)
{
	struct sieve_bits value = { 0 }, mask = sieve_prefix(SIEVE_BITS);
	enum selector by = BY_NOTHING;

	if (rule->inverted || rule->opaque) {
		/* It may apply to any flow. */
	} else if (rule->prefix_len > rule->source_len) {
		by = BY_DESTINATION;
		value = index_bits(&rule->prefix);
		mask = sieve_prefix(rule->prefix_len);
	} else if (rule->source_len) {
		by = BY_SOURCE;
		value = index_bits(&rule->source);
		mask = sieve_prefix(rule->source_len);
	} else if (rule->mark_mask) {
		by = BY_MARK;
		value = BITS_OF(rule->mark);
		mask = BITS_OF(rule->mark_mask);
	} else if (rule->ports.last && rule->ports.first == rule->ports.last) {
		by = BY_PORT;
		value = BITS_OF(rule->ports.first);
	} else if (*rule->iif && rule->keys == BIT(FLOW_INGRESS)) {
		by = BY_INGRESS;
		value = bits_of_name(rule->iif);
	}
	sieve_add(sieve, by, value, mask, rule);
	if (by >= BY_SOURCE)
		sieve_add(sieve, SELECTOR_COUNT + by, SIEVE_NONE, sieve_prefix(SIEVE_BITS), rule);
}

/* With @is_open, a key that @flow lacks may have any value. */
static struct sifted find_rules(const struct netns *ns, const struct flow *flow,
				struct rule_devices devices, bool is_open)
{
	const struct {
		bool is_lacking;
		struct sieve_bits value;
	} keys[SELECTOR_COUNT] = {
		[BY_DESTINATION] = { false, index_bits(&flow->to) },
		[BY_INGRESS] = { false, bits_of_name(devices.iif ?: "") },
		[BY_SOURCE] = { address_is_any(&flow->from), index_bits(&flow->from) },
		[BY_MARK] = { !flow->has_mark, BITS_OF(flow->mark) },
		[BY_PORT] = { !flow->port, BITS_OF(flow->port) },
	};
	struct sieve *sieve = SIEVE_OF(ns, INDEXED_RULES, ns->routing.rules);
	struct sifted found = { 0 };

	if (!sieve->entries.len)
		vec_for_each(rule, &ns->routing.rules)
			add_rule(sieve, rule);
	for (enum selector by = 0; by < SELECTOR_COUNT; by++)
		if (is_open && keys[by].is_lacking)
			sieve_find(sieve, SELECTOR_COUNT + by, SIEVE_NONE, &found);
		else
			sieve_find(sieve, by, keys[by].value, &found);
	if (devices.vrf)
		sieve_find(sieve, BY_INGRESS, bits_of_name(devices.vrf), &found);
	sifted_sort(&found);
	return found;
}

struct sifted index_rules(const struct netns *ns, const struct flow *flow,
			  struct rule_devices devices)
{
	return find_rules(ns, flow, devices, false);
}

struct sifted index_open_rules(const struct netns *ns, const struct flow *flow)
{
	if (!ns->routing.rules.len)
		return (struct sifted){ 0 };
	return find_rules(ns, flow, (struct rule_devices){ 0 }, true);
}

struct sifted index_addresses_on(const struct netns *ns, uint32_t ifindex)
{
	struct sieve *sieve = SIEVE_OF(ns, INDEXED_ADDRESSES_BY_DEVICE, ns->routing.addresses);

	if (!sieve->entries.len)
		vec_for_each(own, &ns->routing.addresses)
			sieve_add(sieve, own->ifindex, SIEVE_NONE, SIEVE_NONE, own);
	return find(sieve, ifindex, SIEVE_NONE);
}

/* Each length that is asked for is a scope, which has every address. */
struct sifted index_addresses_in(const struct netns *ns, const struct address *prefix,
				 uint8_t prefix_len)
{
	struct sieve *sieve = SIEVE_OF(ns, INDEXED_ADDRESSES, ns->routing.addresses);
	const struct sieve_bits mask = sieve_prefix(prefix_len);
	bool is_filed = false;

	vec_for_each(other, &sieve->masks)
		is_filed |= !memcmp(other, &mask, sizeof(mask));
	if (!is_filed)
		vec_for_each(own, &ns->routing.addresses)
			sieve_add(sieve, prefix_len, index_bits(&own->address), mask, own);
	return find(sieve, prefix_len, index_bits(prefix));
}

struct sifted index_neighbours(const struct netns *ns, uint32_t ifindex,
			       const struct address *address)
{
	struct sieve *sieve = SIEVE_OF(ns, INDEXED_NEIGHBOURS, ns->neighbours);

	if (!sieve->entries.len)
		vec_for_each(row, &ns->neighbours)
			sieve_add(sieve, row->ifindex, index_bits(&row->address),
				  sieve_prefix(SIEVE_BITS), row);
	return find(sieve, ifindex, index_bits(address));
}

struct sifted index_bridge_entries(const struct netns *ns, uint32_t bridge,
				   const struct hw_address *mac)
{
	struct sieve *sieve = SIEVE_OF(ns, INDEXED_BRIDGE_ENTRIES, ns->bridge_entries);

	if (!sieve->entries.len)
		vec_for_each(row, &ns->bridge_entries)
			sieve_add(sieve, row->bridge, sieve_bits_of(row->mac.bytes, row->mac.len),
				  sieve_prefix(SIEVE_BITS), row);
	return find(sieve, bridge, sieve_bits_of(mac->bytes, mac->len));
}

struct sieve *index_listeners(const struct netns *ns)
{
	return sieve_of(ns, INDEXED_LISTENERS, NULL, 0);
}
