// SPDX-License-Identifier: GPL-2.0-or-later
#include "kernel/route.h"

#include <arpa/inet.h>
#include <errno.h>
#include <linux/lwtunnel.h>
#include <linux/nexthop.h>
#include <linux/rtnetlink.h>

#include "kernel/procfs.h"
#include "model/net/facts.h"

/* TUNNEL_CSUM, in the host's byte order. */
#define CHECKSUM_FLAG 0x01

/* The lightweight tunnel of a route or a nexthop.  IPv6's attributes have the same numbers. */
static struct route_encap encap_parse(const struct nlattr *type, const struct nlattr *nest)
{
	const struct nlattr *attrs[LWTUNNEL_IP_FLAGS + 1];

	if (attr_u16(type) != LWTUNNEL_ENCAP_IP && attr_u16(type) != LWTUNNEL_ENCAP_IP6)
		return (struct route_encap){ .present = nest };
	attr_parse_nest(nest, attrs);
	return (struct route_encap){ true, attr_address(attrs[LWTUNNEL_IP_DST]),
				     ntohs(attr_u16(attrs[LWTUNNEL_IP_FLAGS])) & CHECKSUM_FLAG,
				     !attr_u8(attrs[LWTUNNEL_IP_TTL]) };
}

/* With nexthop_compat_mode off, a route that uses a nexthop object tells only its id. */
struct nexthop {
	uint32_t ifindex; /* 0 for a group, a blackhole, or one that has just been deleted */
	struct address gateway;
	struct route_encap encap;
	struct VEC(uint32_t) members; /* of a group; groups do not nest */
};

/* A router has few nexthops for its many routes, so each is asked for once. */
struct resolver {
	struct host *host;
	const struct netns *ns;
	struct hash known; /* from an id to its struct nexthop */
	struct routing resolved;
};

static void resolver_free(struct resolver *resolver)
{
	for (size_t i = 0; i < resolver->known.count; i++)
		vec_free(&((struct nexthop *)hash_value(&resolver->known, i))->members);
	hash_free(&resolver->known);
	routing_free(&resolver->resolved);
}

static void on_nexthop(const struct nlmsghdr *message, void *context)
{
	const struct nlattr *attrs[NHA_ENCAP + 1];
	const struct nexthop_grp *group;
	struct nexthop *nexthop = context;

	if (message->nlmsg_type != RTM_NEWNEXTHOP)
		return;
	attr_parse_message(message, sizeof(struct nhmsg), attrs);
	nexthop->ifindex = attr_u32(attrs[NHA_OIF]);
	nexthop->gateway = attr_address(attrs[NHA_GATEWAY]);
	nexthop->encap = encap_parse(attrs[NHA_ENCAP_TYPE], attrs[NHA_ENCAP]);
	group = attr_data(attrs[NHA_GROUP]);
	for (size_t i = 0; i < attr_len(attrs[NHA_GROUP]) / sizeof(*group); i++)
		vec_push(&nexthop->members, group[i].id);
}

/* It gives a copy, since the table may move. */
static int find_nexthop(struct resolver *resolver, uint32_t id, struct nexthop *copy,
			struct error *err)
{
	struct nexthop *nexthop = hash_find(&resolver->known, &id);

	if (!nexthop) {
		struct netlink_request request;
		struct nlmsghdr *message =
			netlink_start(&request, RTM_GETNEXTHOP, 0, sizeof(struct nhmsg));

		nexthop = hash_add(&resolver->known, &id);
		mnl_attr_put_u32(message, NHA_ID, id);
		if (host_ask(resolver->host, resolver->ns, message, on_nexthop, nexthop, err) &&
		    err->errnum != ENOENT)
			return -1;
	}
	*copy = *nexthop;
	return 0;
}

static void add_hop(struct resolver *resolver, struct route route, const struct nexthop *hop)
{
	route.answer.ifindex = hop->ifindex;
	route.answer.gateway = hop->gateway;
	route.answer.encap = hop->encap;
	if (!hop->ifindex)
		route.answer.result = ROUTE_NONE;
	else if (hop->encap.present && route.answer.result == ROUTE_FOUND)
		route.answer.result = ROUTE_ENCAPSULATED;
	vec_push(&resolver->resolved.routes, route);
}

/* What fib_dump_info() and rt6_fill_node() add in compatibility mode. */
static int resolve(struct resolver *resolver, struct route route, struct error *err)
{
	struct nexthop nexthop, member;

	if (find_nexthop(resolver, route.nexthop_id, &nexthop, err))
		return -1;
	if (!nexthop.members.len)
		add_hop(resolver, route, &nexthop);
	if (nexthop.members.len > 1)
		route.answer.result = ROUTE_MULTIPATH;
	vec_for_each(id, &nexthop.members) {
		if (find_nexthop(resolver, *id, &member, err))
			return -1;
		add_hop(resolver, route, &member);
	}
	return 0;
}

static bool uses_nexthops(const struct routing *routing)
{
	vec_for_each(route, &routing->routes)
		if (route->nexthop_id)
			return true;
	return false;
}

int route_resolve_nexthops(struct host *host, const struct netns *ns, struct routing *routing,
			   struct error *err)
{
	CLEANUP(resolver_free)
	struct resolver resolver = {
		host, ns, .known = { sizeof(uint32_t), .value_size = sizeof(struct nexthop) }
	};

	if (!uses_nexthops(routing))
		return 0;
	vec_for_each(route, &routing->routes) {
		if (!route->nexthop_id || route->answer.result == ROUTE_NONE)
			vec_push(&resolver.resolved.routes, *route);
		else if (resolve(&resolver, *route, err))
			return fail_prefix(err, "cannot read a nexthop");
	}
	vec_free(&routing->routes);
	routing->routes = resolver.resolved.routes;
	resolver.resolved = (struct routing){ 0 };
	return 0;
}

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

/* Appends one entry per next hop, or one for a nexthop object; nothing for another message. */
static void on_route(const struct nlmsghdr *message, void *context)
{
	struct routing *routing = context;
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

static void on_default_route(const struct nlmsghdr *message, void *routing)
{
	const struct rtmsg *header = attr_message_header(message, sizeof(*header));

	if (header && !header->rtm_dst_len)
		on_route(message, routing);
}

/* A change to a group's member is announced under the member's id alone. */
bool route_event_affects_defaults(const struct nlmsghdr *message, const struct routing *defaults)
{
	CLEANUP(routing_free) struct routing changed = { 0 };

	if (message->nlmsg_type == RTM_NEWNEXTHOP || message->nlmsg_type == RTM_DELNEXTHOP)
		return uses_nexthops(defaults);
	on_default_route(message, &changed);
	return changed.routes.len;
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
static int look_up(struct host *host, const struct netns *ns, const struct flow *flow,
		   uint32_t flags, struct routing *found, struct error *err)
{
	struct netlink_request request;
	struct nlmsghdr *message = netlink_start(&request, RTM_GETROUTE, 0, sizeof(struct rtmsg));
	struct rtmsg *header = mnl_nlmsg_get_payload(message);

	header->rtm_flags = flags;
	put_flow(message, flow);
	if (host_ask(host, ns, message, on_route, found, err) && !means_no_route(err->errnum))
		return fail_prefix(err, "cannot look up a route");
	if (route_resolve_nexthops(host, ns, found, err))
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
	       !procfs_sysctl(host, ns, "ipv4/fib_multipath_hash_policy");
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

	if (look_up(host, ns, flow, 0, &taken, err))
		return -1;
	if (!taken.routes.len)
		return 0;
	if (look_up(host, ns, flow, RTM_F_FIB_MATCH, &entry, err))
		return -1;
	combine(flow, taken.routes.at[0].answer, &entry,
		entry.routes.len > 1 && settles_next_hop(host, ns, flow), hops);
	route_answers_sort(hops);
	if (hops->len < 2 || flow->iif)
		return 0;
	facts_of_addresses(ns, flow->to.family);
	vec_for_each(hop, hops)
		hop->source = netns_pick_source(ns, hop, &flow->to);
	return 0;
}

int route_ask(struct host *host, struct netns *ns, const struct flow *flow,
	      struct route_answers *hops, struct error *err)
{
	facts_of_netns(ns, TOPIC_RULES);
	if (ask_kernel(host, ns, flow, hops, err))
		return -1;
	/* An input lookup also fails for its source, or without forwarding.  The model judges
	 * those. */
	if (!hops->len && ((flow->iif && ns->routing.custom_rules) ||
			   (flow->to.family == AF_INET6 && address_is_any(&flow->from)))) {
		facts_of_netns(ns, TOPIC_ROUTES);
		route_search(ns, flow, hops);
	}
	if (!hops->len && flow->iif &&
	    ask_kernel(host, ns, &(struct flow){ .to = flow->to }, hops, err))
		return -1;
	return 0;
}

static int dump(struct host *host, const struct netns *ns, uint32_t ifindex,
		netlink_handler *handler, struct routing *routing, struct error *err)
{
	struct netlink_request request;
	struct nlmsghdr *message =
		netlink_start(&request, RTM_GETROUTE, NLM_F_DUMP, sizeof(struct rtmsg));

	if (ifindex)
		mnl_attr_put_u32(message, RTA_OIF, ifindex);
	routing->routes.len = 0;
	if (host_ask(host, ns, message, handler, routing, err) && err->errnum != EOPNOTSUPP &&
	    err->errnum != ENODEV)
		return fail_prefix(err, "cannot read routes");
	return 0;
}

int route_collect_defaults(struct host *host, struct netns *ns, struct error *err)
{
	netns_drop_indexes(ns);
	return dump(host, ns, 0, on_default_route, &ns->routing, err)
		       ?: route_resolve_nexthops(host, ns, &ns->routing, err);
}

int route_dump_through(struct host *host, const struct device *dev, struct routing *routing,
		       struct error *err)
{
	return dump(host, dev->netns, dev->ifindex, on_route, routing, err)
		       ?: route_resolve_nexthops(host, dev->netns, routing, err);
}

/* inet_dump_fib().  A filtered dump has the routes or what the kernel has learned, but not both. */
int route_collect_all(struct host *host, struct netns *ns, struct error *err)
{
	struct nl *nl = host_socket(host, ns, SOCKET_ROUTE, err);
	int result;

	if (!nl)
		return fail_prefix(err, "cannot read routes");
	netns_drop_indexes(ns);
	netlink_filter_dumps(nl, false);
	result = dump(host, ns, 0, on_route, &ns->routing, err);
	netlink_filter_dumps(nl, true);
	return result ?: route_resolve_nexthops(host, ns, &ns->routing, err);
}
