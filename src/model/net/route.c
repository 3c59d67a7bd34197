// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/net/route.h"

#include <linux/rtnetlink.h>

bool route_is_undecided(const struct route_answer *answer)
{
	return answer->result != ROUTE_UNASKED && answer->result != ROUTE_FOUND &&
	       answer->result != ROUTE_NONE;
}

bool route_is_default(const struct route *route)
{
	return !route->prefix_len && route->table == RT_TABLE_MAIN &&
	       route->answer.result != ROUTE_NONE;
}

static bool same_hop(const struct route_answer *a, const struct route_answer *b)
{
	return a->result == b->result && a->ifindex == b->ifindex && a->mtu == b->mtu &&
	       address_equal(&a->gateway, &b->gateway) &&
	       address_equal(&a->encap.remote, &b->encap.remote);
}

static int compare_hops(const void *left, const void *right)
{
	const struct route_answer *a = left, *b = right;

	if (a->ifindex != b->ifindex)
		return a->ifindex < b->ifindex ? -1 : 1;
	return memcmp(&a->gateway, &b->gateway, sizeof(a->gateway))
		       ?: memcmp(&a->encap.remote, &b->encap.remote, sizeof(a->encap.remote));
}

void route_answers_sort(struct route_answers *hops)
{
	vec_sort(hops, compare_hops);
}

bool route_answers_equal(const struct route_answers *a, const struct route_answers *b)
{
	for (size_t i = 0; i < a->len && i < b->len; i++)
		if (!same_hop(&a->at[i], &b->at[i]))
			return false;
	return a->len == b->len;
}

const struct route_answer *routing_recorded(const struct routing *routing, const struct flow *flow)
{
	vec_for_each(recorded, &routing->recorded) {
		struct flow marked = *flow;

		marked.has_mark = recorded->flow.has_mark;
		marked.mark = recorded->flow.mark;
		if (flow->of_tunnel && !memcmp(&marked, &recorded->flow, sizeof(marked)))
			return &recorded->answer;
	}
	return NULL;
}

uint32_t routing_open_keys(const struct routing *routing, const struct flow *flow)
{
	const struct route_answer *recorded = routing_recorded(routing, flow);
	uint32_t keys = recorded ? recorded->open_keys : 0;

	vec_for_each(rule, &routing->rules)
		keys |= rule_open_keys(rule, flow);
	return keys;
}

bool routing_has_tc_hook(const struct routing *routing, uint32_t ifindex, bool ingress)
{
	vec_for_each(hook, &routing->tc_hooks)
		if (hook->ifindex == ifindex && (ingress || !hook->ingress_only))
			return true;
	return false;
}

bool routing_has_address(const struct routing *routing, const struct address *address,
			 uint32_t ifindex)
{
	vec_for_each(own, &routing->addresses)
		if ((!ifindex || own->ifindex == ifindex) && address_equal(&own->address, address))
			return true;
	return false;
}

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
	return 1024 * (global != address_needs_zone(to)) + 512 * !own->deprecated + 256 * here +
	       address_common_bits(&own->address, to);
}

struct address routing_pick_source(const struct routing *routing, const struct route_answer *hop,
				   const struct address *to)
{
	struct address best = { 0 };
	int best_rank = -1;

	if (!address_is_any(&hop->source))
		return hop->source;
	vec_for_each(own, &routing->addresses) {
		const int rank = source_rank(own, hop, to);

		if (rank > best_rank) {
			best = own->address;
			best_rank = rank;
		}
	}
	return best;
}

void routing_free(struct routing *routing)
{
	vec_free(&routing->routes);
	vec_free(&routing->rules);
	vec_free(&routing->recorded);
	vec_free(&routing->addresses);
	vec_free(&routing->proxied);
	vec_free(&routing->tc_hooks);
	ipsec_free(&routing->ipsec);
	*routing = (struct routing){ 0 };
}
