// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/route.h"

#include <linux/rtnetlink.h>

bool route_is_default(const struct route *route)
{
	return !route->prefix_len && route->table == RT_TABLE_MAIN &&
	       route->answer.result != ROUTE_NONE;
}

static bool outranks(const struct route *a, const struct route *b)
{
	if (a->prefix_len != b->prefix_len)
		return a->prefix_len > b->prefix_len;
	return a->priority < b->priority;
}

void ipsec_apply(const struct ipsec *ipsec, const struct address *to, struct route_answer *answer)
{
	if (answer->result != ROUTE_FOUND)
		return;
	answer->ipsec_unread = ipsec->unread;
	vec_for_each(policy, &ipsec->policies)
		if (address_in_prefix(to, &policy->prefix, policy->prefix_len))
			answer->result = ROUTE_IPSEC;
}

struct route_answer routing_search(const struct routing *routing, const struct address *to)
{
	static const uint32_t tables[] = { RT_TABLE_LOCAL, RT_TABLE_MAIN, RT_TABLE_DEFAULT };
	struct route_answer answer = { .result = ROUTE_NONE };
	const struct route *best = NULL;

	if (routing->custom_rules)
		return (struct route_answer){ .result = ROUTE_BY_RULES };
	for (size_t i = 0; !best && i < ARRAY_SIZE(tables); i++)
		vec_for_each(route, &routing->routes)
			if (route->table == tables[i] &&
			    address_in_prefix(to, &route->prefix, route->prefix_len) &&
			    (!best || outranks(route, best)))
				best = route;
	if (best)
		answer = best->answer;
	ipsec_apply(&routing->ipsec, to, &answer);
	return answer;
}

void routing_free(struct routing *routing)
{
	vec_free(&routing->routes);
	vec_free(&routing->ipsec.policies);
	*routing = (struct routing){ 0 };
}
