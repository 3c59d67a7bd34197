// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/path_query.h"

#include "cli/packet_options.h"

int path_query_read_packet(const struct invocation *inv, struct path_query *query,
			   struct error *err)
{
	query->ipv6 = opt_given(inv, &opt_ipv6);
	if (opt_number(inv, &opt_size, 1, UINT16_MAX, &query->size, err))
		return -1;
	return opt_number(inv, &opt_segs, 2, UINT16_MAX, &query->segs, err);
}

int path_query_route(struct session *session, const struct address *to, struct path_query *query,
		     struct error *err)
{
	const struct device *given = query->dev ? query->dev : query->ingress;
	struct netns *ns = given ? given->netns : session_netns(session, NULL, err);
	char text[INET6_ADDRSTRLEN];
	struct device *routed;

	if (query->ipv6 && to->family != AF_INET6)
		return fail(err, STATUS_USAGE, "%s is not an IPv6 address",
			    address_format(to, text));
	query->ipv6 = to->family == AF_INET6;
	if (!ns || session_route(session, ns, &(struct route_query){ .to = *to }, NEED_UNDERLAY,
				 &query->route, &routed, err))
		return -1;

	if (query->dev) {
		/* A socket bound to the device takes another route than this one. */
		if (query->route.result != ROUTE_IPSEC &&
		    (routed != query->dev || query->route.result == ROUTE_MULTIPATH))
			query->route = (struct route_answer){ .result = ROUTE_UNASKED };
		return 0;
	}
	if (query->route.result == ROUTE_NONE)
		return fail(err, STATUS_NOT_FOUND, "there is no route to %s",
			    address_format(to, text));
	if (query->route.result == ROUTE_FOUND)
		query->dev = routed;
	return 0;
}
