// SPDX-License-Identifier: GPL-2.0-or-later
#include "kernel/route.h"

#include <errno.h>
#include <linux/rtnetlink.h>

#include "kernel/encap.h"
#include "kernel/ip.h"
#include "kernel/nexthop.h"
#include "model/net/route_search.h"

static void parse_next_hop(const struct nlattr *const *attrs, struct route_answer *hop)
{
	const size_t via_len = attr_len(attrs[RTA_VIA]);

	hop->gateway = attr_address(attrs[RTA_GATEWAY]);
	if (via_len > sizeof(struct rtvia))
		hop->gateway =
			address_from_bytes((const struct rtvia *)attr_data(attrs[RTA_VIA]) + 1,
					   via_len - sizeof(struct rtvia));
	hop->encap = encap_parse(attrs[RTA_ENCAP_TYPE], attrs[RTA_ENCAP]);
}

static void add_next_hops(const struct nlattr *nest, struct route route, struct routing *routing)
{
	const char *at = attr_data(nest);
	const bool unused = route.unused;
	size_t left = attr_len(nest);

	route.answer.result = ROUTE_MULTIPATH;
	while (left >= sizeof(struct rtnexthop)) {
		const struct rtnexthop *hop = (const void *)at;
		const size_t len = RTNH_ALIGN(hop->rtnh_len);
		const struct nlattr *attrs[RTA_MAX + 1];

		if (len < sizeof(*hop) || len > left)
			return;
		attr_parse(hop + 1, len - sizeof(*hop), attrs, ARRAY_SIZE(attrs));
		parse_next_hop(attrs, &route.answer);
		route.answer.ifindex = hop->rtnh_ifindex;
		route.unused = unused || (hop->rtnh_flags & RTNH_F_DEAD);
		vec_push(&routing->routes, route);
		at += len;
		left -= len;
	}
}

void route_parse(const struct nlmsghdr *message, struct routing *routing)
{
	const struct rtmsg *header = attr_message_header(message, sizeof(*header));
	const struct nlattr *attrs[RTA_MAX + 1], *metrics[RTAX_MAX + 1];
	struct route route = { .answer.result = ROUTE_FOUND };

	if ((message->nlmsg_type != RTM_NEWROUTE && message->nlmsg_type != RTM_DELROUTE) ||
	    !header || (header->rtm_family != AF_INET && header->rtm_family != AF_INET6))
		return;
	attr_parse_message(message, sizeof(*header), attrs);
	attr_parse_nest(attrs[RTA_METRICS], metrics);
	route.prefix.family = header->rtm_family;
	attr_copy(attrs[RTA_DST], route.prefix.bytes, address_len(&route.prefix));
	route.prefix_len = header->rtm_dst_len;
	route.table = attrs[RTA_TABLE] ? attr_u32(attrs[RTA_TABLE]) : header->rtm_table;
	route.priority = attr_u32(attrs[RTA_PRIORITY]);
	route.nexthop_id = attr_u32(attrs[RTA_NH_ID]);
	route.learned = header->rtm_flags & RTM_F_CLONED;
	route.throws = header->rtm_type == RTN_THROW;
	route.unused = header->rtm_tos || (header->rtm_flags & RTNH_F_DEAD);
	route.source = attr_address(attrs[RTA_SRC]);
	route.source_len = header->rtm_src_len;
	route.answer.ifindex = attr_u32(attrs[RTA_OIF]);
	route.answer.mtu = attr_u32(metrics[RTAX_MTU]);
	route.answer.local = header->rtm_type == RTN_LOCAL || header->rtm_type == RTN_ANYCAST;
	route.answer.group = header->rtm_type == RTN_BROADCAST;
	route.answer.source = attr_address(attrs[RTA_PREFSRC]);
	parse_next_hop(attrs, &route.answer);
	if (header->rtm_type >= RTN_BLACKHOLE)
		route.answer.result = ROUTE_NONE;
	else if (attrs[RTA_ENCAP] && !route.nexthop_id)
		route.answer.result = ROUTE_ENCAPSULATED;

	if (attrs[RTA_MULTIPATH] && !route.nexthop_id)
		add_next_hops(attrs[RTA_MULTIPATH], route, routing);
	else
		vec_push(&routing->routes, route);
}

static void on_route(const struct nlmsghdr *message, void *routing)
{
	route_parse(message, routing);
}

static void on_default_route(const struct nlmsghdr *message, void *routing)
{
	const struct rtmsg *header = attr_message_header(message, sizeof(*header));

	if (header && !header->rtm_dst_len)
		route_parse(message, routing);
}

static void put_flow(struct nlmsghdr *message, const struct flow *flow)
{
	/* An input lookup insists on a source.  RFC 7600 sets this one aside for want of a real
	 * one. */
	static const struct address nobody = { AF_INET, { 192, 0, 0, 8 } };
	const bool borrows = flow->iif && flow->to.family == AF_INET && address_is_any(&flow->from);
	const struct address *from = borrows ? &nobody : &flow->from;
	struct rtmsg *header = mnl_nlmsg_get_payload(message);
	const size_t len = address_len(&flow->to);

	header->rtm_family = flow->to.family;
	header->rtm_dst_len = (uint8_t)(8 * len);
	mnl_attr_put(message, RTA_DST, len, flow->to.bytes);
	if (!address_is_any(from)) {
		header->rtm_src_len = header->rtm_dst_len;
		mnl_attr_put(message, RTA_SRC, len, from->bytes);
	}
	if (flow->iif)
		mnl_attr_put_u32(message, RTA_IIF, flow->iif);
	if (flow->oif)
		mnl_attr_put_u32(message, RTA_OIF, flow->oif);
	if (flow->mark)
		mnl_attr_put_u32(message, RTA_MARK, flow->mark);
	if (flow->protocol)
		mnl_attr_put_u8(message, RTA_IP_PROTO, flow->protocol);
	if (flow->port)
		mnl_attr_put_u16(message, RTA_DPORT, htons(flow->port));
	if (flow->source_port)
		mnl_attr_put_u16(message, RTA_SPORT, htons(flow->source_port));
}

/* Unreachable, prohibit and blackhole routes answer with an errno each, as do refused sources. */
static bool means_no_route(int errnum)
{
	return errnum == ENETUNREACH || errnum == EHOSTUNREACH || errnum == EACCES ||
	       errnum == EINVAL || errnum == ENODEV || errnum == EOPNOTSUPP || errnum == EXDEV ||
	       errnum == EAGAIN;
}

/* Leaves @found empty if there is no route. */
static int look_up(struct nl *nl, const struct flow *flow, uint32_t flags, struct routing *found,
		   struct error *err)
{
	struct netlink_request request;
	struct nlmsghdr *message = netlink_start(&request, RTM_GETROUTE, 0, sizeof(struct rtmsg));
	struct rtmsg *header = mnl_nlmsg_get_payload(message);

	header->rtm_flags = flags;
	put_flow(message, flow);
	if (netlink_talk(nl, message, on_route, found, err) && !means_no_route(err->errnum))
		return fail_prefix(err, "cannot look up a route");
	if (nexthops_resolve(nl, found, err))
		return -1;
	if (found->routes.len && found->routes.at[0].answer.result == ROUTE_NONE)
		found->routes.len = 0;
	return 0;
}

/*
 * fib_multipath_hash().  IPv6 hashes a flow label that the sender draws at random.  Where ports
 * count, a hash that a socket, a queue or a NIC has given the packet is used in their place.
 */
static bool settles_next_hop(struct host *host, const struct netns *ns, const struct flow *flow)
{
	if (flow->to.family != AF_INET || address_is_any(&flow->from) || !flow->port ||
	    !flow->source_port)
		return false;
	return !flow->iif || flow->lacks_hash ||
	       !ip_read_sysctl(host, ns, "ipv4/fib_multipath_hash_policy");
}

/*
 * The kernel's answer is one flow's next hop, with what it has learned about the path, and older
 * kernels leave the encapsulation out.  The table's own entry tells the rest.
 */
static void combine(const struct flow *flow, struct route_answer taken, const struct routing *entry,
		    bool settled, struct route_answers *hops)
{
	vec_for_each(route, &entry->routes) {
		struct route_answer hop = route->answer;
		const bool is_taken =
			hop.ifindex == taken.ifindex && address_equal(&hop.gateway, &taken.gateway);

		if (route->unused || taken.local || taken.group ||
		    (entry->routes.len > 1 &&
		     (flow->oif ? hop.ifindex != taken.ifindex && taken.ifindex == flow->oif
				: settled && !is_taken)))
			continue;
		/* A redirect may have changed the gateway, and a bound socket needs no route. */
		if (entry->routes.len == 1) {
			hop.ifindex = taken.ifindex;
			hop.gateway = taken.gateway;
			hop.source = taken.source;
		}
		if (!flow->iif && (is_taken || entry->routes.len == 1))
			hop.mtu = taken.mtu;
		vec_push(hops, hop);
	}
	if (!hops->len)
		vec_push(hops, taken);
}

static int ask_kernel(struct host *host, struct netns *ns, const struct flow *flow,
		      struct route_answers *hops, struct error *err)
{
	CLEANUP(routing_free) struct routing taken = { 0 };
	CLEANUP(routing_free) struct routing entry = { 0 };
	struct nl *nl = host_socket(host, ns, SOCKET_ROUTE, err);

	if (!nl || look_up(nl, flow, 0, &taken, err))
		return -1;
	if (!taken.routes.len)
		return 0;
	if (look_up(nl, flow, RTM_F_FIB_MATCH, &entry, err))
		return -1;
	combine(flow, taken.routes.at[0].answer, &entry,
		entry.routes.len > 1 && settles_next_hop(host, ns, flow), hops);
	route_answers_sort(hops);
	if (hops->len < 2 || flow->iif)
		return 0;
	if (ip_collect_addresses(host, ns, flow->to.family, err))
		return -1;
	vec_for_each(hop, hops)
		hop->source = routing_pick_source(&ns->routing, hop, &flow->to);
	return 0;
}

int route_ask(struct host *host, struct netns *ns, const struct flow *flow,
	      struct route_answers *hops, struct error *err)
{
	if (ip_collect_rules(host, ns, err) || ask_kernel(host, ns, flow, hops, err))
		return -1;
	/* An input lookup also fails for its source, or if forwarding is off.  The model judges
	 * those. */
	if (!hops->len && ((flow->iif && ns->routing.custom_rules) ||
			   (flow->to.family == AF_INET6 && address_is_any(&flow->from)))) {
		if (route_collect_all(host, ns, err))
			return -1;
		route_search(ns, flow, hops);
	}
	if (!hops->len && flow->iif &&
	    ask_kernel(host, ns, &(struct flow){ .to = flow->to }, hops, err))
		return -1;
	if (!hops->len)
		vec_push(hops, (struct route_answer){ .result = ROUTE_NONE });
	return 0;
}

static int dump(struct nl *nl, uint32_t ifindex, netlink_handler *handler, struct routing *routing,
		struct error *err)
{
	struct netlink_request request;
	struct nlmsghdr *message =
		netlink_start(&request, RTM_GETROUTE, NLM_F_DUMP, sizeof(struct rtmsg));

	if (ifindex)
		mnl_attr_put_u32(message, RTA_OIF, ifindex);
	if (!nl || (netlink_talk(nl, message, handler, routing, err) && err->errnum != EOPNOTSUPP &&
		    err->errnum != ENODEV))
		return fail_prefix(err, "cannot read routes");
	return 0;
}

int route_dump_defaults(struct host *host, struct netns *ns, struct routing *routing,
			struct error *err)
{
	struct nl *nl = host_socket(host, ns, SOCKET_ROUTE, err);

	routing->routes.len = 0;
	return dump(nl, 0, on_default_route, routing, err) ?: nexthops_resolve(nl, routing, err);
}

int route_dump_through(struct host *host, const struct device *dev, struct routing *routing,
		       struct error *err)
{
	struct nl *nl = host_socket(host, dev->netns, SOCKET_ROUTE, err);

	return dump(nl, dev->ifindex, on_route, routing, err) ?: nexthops_resolve(nl, routing, err);
}

/* inet_dump_fib().  A filtered dump has the routes or what the kernel has learned, but not both. */
static int dump_with_learned(struct nl *nl, struct routing *routing, struct error *err)
{
	int result;

	netlink_filter_dumps(nl, false);
	result = dump(nl, 0, on_route, routing, err);
	netlink_filter_dumps(nl, true);
	return result;
}

int route_collect_all(struct host *host, struct netns *ns, struct error *err)
{
	struct host_netns *side = host_side(host, ns);
	struct nl *nl;

	if (side->has_routes)
		return 0;
	side->has_routes = side->has_default_routes = true;
	ns->routing.routes.len = 0;
	nl = host_socket(host, ns, SOCKET_ROUTE, err);
	if (!nl)
		return fail_prefix(err, "cannot read routes");
	if (dump_with_learned(nl, &ns->routing, err) || nexthops_resolve(nl, &ns->routing, err))
		return -1;
	return ip_collect_rules(host, ns, err);
}
