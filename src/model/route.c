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

struct route_answer routing_search(const struct routing *routing, const struct address *to)
{
	static const uint32_t tables[] = { RT_TABLE_LOCAL, RT_TABLE_MAIN, RT_TABLE_DEFAULT };
	const struct route *best = NULL;

	if (routing->custom_rules)
		return (struct route_answer){ .result = ROUTE_BY_RULES };
	for (size_t i = 0; !best && i < ARRAY_SIZE(tables); i++)
		vec_for_each(route, &routing->routes)
			if (route->table == tables[i] &&
			    address_in_prefix(to, &route->prefix, route->prefix_len) &&
			    (!best || outranks(route, best)))
				best = route;
	return best ? best->answer : (struct route_answer){ .result = ROUTE_NONE };
}

void routing_free(struct routing *routing)
{
	vec_free(&routing->routes);
	*routing = (struct routing){ 0 };
}
