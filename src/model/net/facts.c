// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * First, how stored tables are searched as the kernel would search its own.  Then the questions,
 * each of which goes once to those tables or to the provider.
 */
#include "model/net/facts.h"

#include <linux/fib_rules.h>
#include <linux/rtnetlink.h>

#include "model/net/index.h"

bool netns_has_address(const struct netns *ns, const struct address *address, uint32_t ifindex)
{
	AUTO_SIFTED(found) = index_addresses_in(ns, address, (uint8_t)(8 * address_len(address)));

	sifted_for_each(own_address, own, &found)
		if ((!ifindex || own->ifindex == ifindex) && address_equal(&own->address, address))
			return true;
	return false;
}

/* The number of leading bits that two addresses of one family share. */
static uint8_t common_bits(const struct address *a, const struct address *b)
{
	uint8_t bits = 0;

	while (address_in_prefix(a, b, bits + 1))
		bits++;
	return bits;
}

/* For an IPv6 source, each outweighs all that follow. */
enum {
	RANK_SCOPE = 1024,
	RANK_PREFERRED = 512,
	RANK_HERE = 256,
};

/* inet_select_addr(), and the rules of ipv6_dev_get_saddr() that decide in practice */
static int source_rank(const struct own_address *own, const struct route_answer *hop,
		       const struct address *to)
{
	const bool here = own->ifindex == hop->ifindex;
	const bool global = own->scope < RT_SCOPE_LINK;
	const struct address *near = hop->gateway.family == AF_INET ? &hop->gateway : to;

	if (own->address.family != to->family || (!here && !global))
		return -1;
	if (to->family == AF_INET)
		return here ? 1 + address_in_prefix(near, &own->address, own->prefix_len) : 0;
	return RANK_SCOPE * (global != address_needs_zone(to)) + RANK_PREFERRED * !own->deprecated +
	       RANK_HERE * here + common_bits(&own->address, to);
}

struct address netns_pick_source(const struct netns *ns, const struct route_answer *hop,
				 const struct address *to)
{
	/* No address of another device reaches that. */
	const int unbeaten = to->family == AF_INET ? 1 : RANK_SCOPE + RANK_PREFERRED + RANK_HERE;
	struct address best = { 0 };
	int best_rank = -1;

	if (!address_is_any(&hop->source))
		return hop->source;
	for (int pass = 0; pass < 2 && best_rank < unbeaten; pass++) {
		AUTO_SIFTED(found) =
			pass ? index_addresses_in(ns, to, 0) : index_addresses_on(ns, hop->ifindex);

		sifted_for_each(own_address, own, &found) {
			const int rank = source_rank(own, hop, to);

			if (rank > best_rank) {
				best = own->address;
				best_rank = rank;
			}
		}
	}
	return best;
}

struct search {
	const struct netns *ns;
	const struct flow *flow;
	struct rule_devices devices;
	uint32_t vrf_table;
	uint32_t oif;
	bool oif_is_wish; /* another device's route will do, if it is longer */
};

/* l3mdev_update_flow() */
static struct search start_search(const struct netns *ns, const struct flow *flow)
{
	const struct device *in = netns_find_ifindex(ns, flow->iif ?: LOOPBACK_IFINDEX);
	const struct device *out = netns_find_ifindex(ns, flow->oif);
	const struct device *vrf = device_vrf(out ?: in);

	return (struct search){
		.ns = ns,
		.flow = flow,
		.devices = { in ? in->name : NULL, out ? out->name : NULL, vrf ? vrf->name : NULL },
		.vrf_table = vrf ? vrf->link.vrf_table : 0,
		.oif = out && out == vrf ? 0 : flow->oif,
		/* ip6_route_output_flags() */
		.oif_is_wish = flow->to.family == AF_INET6 && !address_is_any(&flow->from) &&
			       !address_needs_zone(&flow->to),
	};
}

static bool is_bound_elsewhere(const struct search *search, const struct route *route)
{
	return search->oif && route->answer.ifindex != search->oif &&
	       route->answer.result != ROUTE_NONE;
}

static bool is_usable(const struct search *search, const struct route *route, uint32_t table)
{
	return route->table == table && !route->learned && !route->unused &&
	       (search->oif_is_wish || !is_bound_elsewhere(search, route)) &&
	       (!route->source_len ||
		address_in_prefix(&search->flow->from, &route->source, route->source_len)) &&
	       address_in_prefix(&search->flow->to, &route->prefix, route->prefix_len);
}

/* Positive if @a wins. */
static int64_t compare_routes(const struct search *search, const struct route *a,
			      const struct route *b)
{
	if (a->prefix_len != b->prefix_len)
		return a->prefix_len - b->prefix_len;
	if (a->source_len != b->source_len)
		return a->source_len - b->source_len;
	if (is_bound_elsewhere(search, a) != is_bound_elsewhere(search, b))
		return is_bound_elsewhere(search, a) ? -1 : 1;
	return (int64_t)b->priority - a->priority;
}

static const struct route *search_table(const struct search *search, uint32_t table)
{
	AUTO_SIFTED(routes) = index_routes(search->ns, table, &search->flow->to);
	const struct route *best = NULL;

	sifted_for_each(route, route, &routes)
		if (is_usable(search, route, table) &&
		    (!best || compare_routes(search, route, best) > 0))
			best = route;
	return best && !best->throws ? best : NULL;
}

static const struct route *search_usual_tables(const struct search *search)
{
	const struct route *best = search_table(search, RT_TABLE_LOCAL);

	best = best ?: search_table(search, RT_TABLE_MAIN);
	return best ?: search_table(search, RT_TABLE_DEFAULT);
}

/* fib_rules_lookup() */
static const struct route *search_rules(const struct search *search)
{
	static const struct route undecided = { .answer.result = ROUTE_BY_RULES };
	AUTO_SIFTED(rules) = index_rules(search->ns, search->flow, search->devices);
	uint32_t from_priority = 0;

	/* A snapshot without tables tells only that there are some. */
	if (!search->ns->routing.rules.len)
		return &undecided;
	sifted_for_each(policy_rule, rule, &rules) {
		const struct route *best;

		if (rule->priority < from_priority)
			continue;
		if (rule->opaque && rule->prefix.family == search->flow->to.family)
			return &undecided;
		if (!rule_matches(rule, search->flow, search->devices) ||
		    rule->action == FR_ACT_NOP)
			continue;
		if (rule->action == FR_ACT_GOTO) {
			from_priority = rule->target;
			continue;
		}
		if (rule->action != FR_ACT_TO_TBL)
			return NULL;
		best = search_table(search, rule->vrf ? search->vrf_table : rule->target);
		if (best && (best->prefix_len >= rule->shortest_prefix ||
			     best->answer.result == ROUTE_NONE))
			return best;
	}
	return NULL;
}

static void add_hop(const struct search *search, struct route_answer hop,
		    struct route_answers *hops)
{
	const struct flow *flow = search->flow;

	/* The table names the device that has the address, but packets for it take loopback. */
	if (hop.local)
		hop.ifindex = LOOPBACK_IFINDEX;
	if (!flow->iif) {
		AUTO_SIFTED(learned) = index_routes(search->ns, ROUTES_LEARNED, &flow->to);

		hop.source = netns_pick_source(search->ns, &hop, &flow->to);
		sifted_for_each(route, route, &learned)
			if (route->answer.mtu && route->answer.ifindex == hop.ifindex &&
			    address_equal(&route->prefix, &flow->to))
				hop.mtu = route->answer.mtu;
	}
	vec_push(hops, hop);
}

/* ip_route_output_key_hash_rcu() refuses a source that is not the sender's own. */
static bool has_foreign_source(const struct netns *ns, const struct flow *flow)
{
	return ns->has_tables && !flow->iif && flow->to.family == AF_INET &&
	       !address_is_any(&flow->from) && !netns_has_address(ns, &flow->from, 0);
}

/* It also takes a destination without a route to be on the link that the sender is bound to. */
static bool is_taken_on_link(const struct netns *ns, const struct search *search)
{
	const struct device *out = netns_find_ifindex(ns, search->oif);

	return out && link_is_up(&out->link) && search->flow->to.family == AF_INET;
}

static bool depends_on_source(const struct netns *ns, const struct flow *flow)
{
	AUTO_SIFTED(routes) = index_routes(ns, ROUTES_BY_SOURCE, &flow->to);

	sifted_for_each(route, route, &routes)
		if (address_is_any(&flow->from) &&
		    address_in_prefix(&flow->to, &route->prefix, route->prefix_len))
			return true;
	return false;
}

/* __mkroute_output() sends to an IPv4 group directly, unless a route for groups names a gateway. */
static struct route_answer direct_if_group(const struct route *route, const struct address *to)
{
	const uint8_t groups_prefix_len = 4;
	struct route_answer hop = route->answer;

	if (to->family == AF_INET && address_is_group(to) &&
	    (route->prefix_len < groups_prefix_len || !address_is_multicast(to)))
		hop.gateway = (struct address){ 0 };
	return hop;
}

void route_search(const struct netns *ns, const struct flow *flow, struct route_answers *hops)
{
	const struct search search = start_search(ns, flow);
	const struct route *best =
		ns->routing.custom_rules ? search_rules(&search) : search_usual_tables(&search);
	const struct route_answer *recorded = routing_recorded(&ns->routing, flow);

	if (recorded) {
		vec_push(hops, *recorded);
	} else if (has_foreign_source(ns, flow)) {
		vec_push(hops, (struct route_answer){ .result = ROUTE_NONE });
	} else if (!best || best->answer.result == ROUTE_NONE) {
		if (is_taken_on_link(ns, &search))
			add_hop(&search,
				(struct route_answer){ ROUTE_FOUND, .ifindex = search.oif }, hops);
		else
			vec_push(hops, (struct route_answer){
					       .result = !best && depends_on_source(ns, flow)
								 ? ROUTE_BY_SOURCE
								 : ROUTE_NONE });
	} else if (best->answer.result != ROUTE_MULTIPATH) {
		add_hop(&search, direct_if_group(best, &flow->to), hops);
	} else {
		AUTO_SIFTED(routes) = index_routes(ns, best->table, &flow->to);

		sifted_for_each(route, route, &routes)
			if (is_usable(&search, route, best->table) &&
			    route->answer.result == ROUTE_MULTIPATH &&
			    !compare_routes(&search, route, best))
				add_hop(&search, route->answer, hops);
		route_answers_sort(hops);
	}
}

static void search_snapshot(const struct netns *ns, const struct question *question,
			    struct fact *fact)
{
	AUTO_SIFTED(rows) = { 0 };

	switch (question->topics) {
	case TOPIC_ROUTE:
		route_search(ns, &question->flow, &fact->hops);
		break;
	case TOPIC_NEIGHBOUR:
		rows = index_neighbours(ns, question->ifindex, &question->flow.to);
		sifted_for_each(neighbour, neighbour, &rows)
			if (address_equal(&neighbour->address, &question->flow.to))
				fact->mac = neighbour->mac;
		break;
	case TOPIC_PORT:
		rows = index_bridge_entries(ns, question->ifindex, &question->mac);
		sifted_for_each(bridge_entry, entry, &rows)
			if (entry->vid == question->vid &&
			    hw_address_equal(&entry->mac, &question->mac))
				fact->port = entry->port;
		break;
	case TOPIC_SERVICES:
		vec_for_each(row, &ns->routing.services)
			if (!question->flow.port ||
			    (row->port == question->flow.port &&
			     row->protocol == question->flow.protocol &&
			     address_equal(&row->address, &question->flow.to)))
				vec_push(&fact->services, *row);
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

static struct fact *ask(const struct netns *ns, struct question question)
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

void facts_of_device(const struct device *dev, topic_set topics)
{
	if ((topics & ~dev->topics) && dev->netns->world->provider->answer)
		ask(dev->netns, (struct question){ .topics = topics, .ifindex = dev->ifindex });
}

void facts_of_netns(const struct netns *ns, topic_set topics)
{
	if ((topics & ~ns->topics) && ns->world->provider->answer)
		ask(ns, (struct question){ .topics = topics });
}

void facts_of_addresses(const struct netns *ns, uint8_t family)
{
	if (family)
		facts_of_netns(ns, family == AF_INET ? TOPIC_IPV4_ADDRESSES : TOPIC_IPV6_ADDRESSES);
}

void facts_of_ruleset(const struct netns *ns, enum ruleset_part part, uint32_t index,
		      const rule_bytes *key)
{
	if (ns->world->provider->answer)
		ask(ns, (struct question){ .topics = TOPIC_NETFILTER,
					   .part = (uint8_t)part,
					   .ifindex = index,
					   .mac = key ? *key : (rule_bytes){ 0 } });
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

uint32_t facts_open_keys(const struct netns *ns, const struct flow *flow)
{
	struct fact *fact = ask(ns, (struct question){ *flow, .topics = TOPIC_ROUTE });
	const struct route_answer *recorded;
	AUTO_SIFTED(rules) = { 0 };

	if (fact->has_open_keys)
		return fact->open_keys;
	recorded = routing_recorded(&ns->routing, flow);
	fact->open_keys = recorded ? recorded->open_keys : 0;
	rules = index_open_rules(ns, flow);
	sifted_for_each(policy_rule, rule, &rules)
		fact->open_keys |= rule_open_keys(rule, flow);
	fact->has_open_keys = fact->is_answered;
	return fact->open_keys;
}

/* A sender can choose among its own addresses only. */
static bool choose_own_source(const struct netns *ns, const struct policy_rule *rule,
			      struct flow *flow)
{
	facts_of_addresses(ns, flow->to.family);

	AUTO_SIFTED(addresses) = index_addresses_in(ns, &rule->source, rule->source_len);
	sifted_for_each(own_address, own, &addresses) {
		if (address_in_prefix(&own->address, &rule->source, rule->source_len)) {
			flow->from = own->address;
			return true;
		}
	}
	return false;
}

/* Adds @hops to those @taken, unless they are among them. */
static bool take_once(struct sieve *taken, const struct route_answers *hops)
{
	const struct address *gateway = &hops->at->gateway;
	const struct sieve_bits key = sieve_bits_of(gateway->bytes, sizeof(gateway->bytes));
	AUTO_SIFTED(alike) = { 0 };

	sieve_find(taken, hops->at->ifindex, key, &alike);
	sifted_for_each(route_answers, earlier, &alike)
		if (route_answers_equal(earlier, hops))
			return false;
	sieve_add(taken, hops->at->ifindex, key, sieve_prefix(SIEVE_BITS), hops);
	return true;
}

const struct flows *facts_other_flows(const struct netns *ns, const struct flow *flow)
{
	struct fact *fact = ask(ns, (struct question){ *flow, .topics = TOPIC_ROUTE });
	const struct error *failure = ns->world->provider->failure;
	CLEANUP(sieve_free) struct sieve taken = { 0 };
	AUTO_SIFTED(rules) = { 0 };

	if (fact->has_other_flows)
		return &fact->other_flows;
	fact->other_flows.len = 0;
	take_once(&taken, &fact->hops);
	rules = index_open_rules(ns, flow);
	sifted_for_each(policy_rule, rule, &rules) {
		struct flow other = *flow;

		rule_fill_flow(rule, &other);
		if (rule_open_keys(rule, flow) &&
		    (flow->iif || address_equal(&other.from, &flow->from) ||
		     choose_own_source(ns, rule, &other)) &&
		    take_once(&taken, facts_route(ns, &other)))
			vec_push(&fact->other_flows, other);
	}
	fact->has_other_flows = !failure || !failure->code;
	return &fact->other_flows;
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

const struct flow *facts_connection(const struct netns *ns, const struct flow *flow)
{
	const struct flow tuple = { flow->to, flow->from, flow->protocol,
				    .source_port = flow->source_port, .port = flow->port };

	return &ask(ns, (struct question){ tuple, .topics = TOPIC_CONNECTION })->translated;
}

const struct services *facts_services(const struct netns *ns, const struct flow *flow)
{
	struct question question = { .topics = TOPIC_SERVICES };

	if (flow->port)
		question.flow =
			(struct flow){ flow->to, .protocol = flow->protocol, .port = flow->port };
	return &ask(ns, question)->services;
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
