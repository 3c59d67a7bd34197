// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/netfilter/nfnetlink.h>
#include <linux/netfilter/nfnetlink_conntrack.h>

#include "kernel/netlink.h"
#include "kernel/procfs.h"
#include "kernel/translations.h"

struct lookup {
	const struct flow *flow;
	struct flow *translated;
};

static struct flow parse_tuple(const struct nlattr *nest)
{
	const struct nlattr *tuple[CTA_TUPLE_PROTO + 1], *ip[CTA_IP_V6_DST + 1],
		*ports[CTA_PROTO_DST_PORT + 1];

	attr_parse_nest(nest, tuple);
	attr_parse_nest(tuple[CTA_TUPLE_IP], ip);
	attr_parse_nest(tuple[CTA_TUPLE_PROTO], ports);
	return (struct flow){
		.to = attr_address(ip[CTA_IP_V4_DST] ?: ip[CTA_IP_V6_DST]),
		.from = attr_address(ip[CTA_IP_V4_SRC] ?: ip[CTA_IP_V6_SRC]),
		.source_port = ntohs(attr_u16(ports[CTA_PROTO_SRC_PORT])),
		.port = ntohs(attr_u16(ports[CTA_PROTO_DST_PORT])),
	};
}

/* nf_nat_manip_pkt() makes a packet the reverse of what the other direction expects. */
static void on_connection(const struct nlmsghdr *message, void *context)
{
	const struct nlattr *attrs[CTA_TUPLE_REPLY + 1];
	const struct lookup *lookup = context;
	const struct flow *flow = lookup->flow;
	struct flow other;

	attr_parse_message(message, sizeof(struct nfgenmsg), attrs);
	other = parse_tuple(attrs[CTA_TUPLE_ORIG]);
	if (address_equal(&other.to, &flow->to) && address_equal(&other.from, &flow->from) &&
	    other.port == flow->port && other.source_port == flow->source_port)
		other = parse_tuple(attrs[CTA_TUPLE_REPLY]);
	if (other.to.family == flow->to.family && other.from.family == flow->to.family)
		*lookup->translated =
			(struct flow){ other.from, other.to, .source_port = other.port,
				       .port = other.source_port };
}

/* The kernel finds a connection by the tuple of either direction. */
static void put_tuple(struct nlmsghdr *message, const struct flow *flow)
{
	const bool ipv4 = flow->to.family == AF_INET;
	const size_t len = address_len(&flow->to);
	struct nlattr *tuple = mnl_attr_nest_start(message, CTA_TUPLE_ORIG);
	struct nlattr *part = mnl_attr_nest_start(message, CTA_TUPLE_IP);

	mnl_attr_put(message, ipv4 ? CTA_IP_V4_SRC : CTA_IP_V6_SRC, len, flow->from.bytes);
	mnl_attr_put(message, ipv4 ? CTA_IP_V4_DST : CTA_IP_V6_DST, len, flow->to.bytes);
	mnl_attr_nest_end(message, part);
	part = mnl_attr_nest_start(message, CTA_TUPLE_PROTO);
	mnl_attr_put_u8(message, CTA_PROTO_NUM, flow->protocol);
	mnl_attr_put_u16(message, CTA_PROTO_SRC_PORT, htons(flow->source_port));
	mnl_attr_put_u16(message, CTA_PROTO_DST_PORT, htons(flow->port));
	mnl_attr_nest_end(message, part);
	mnl_attr_nest_end(message, tuple);
}

void conntrack_ask(struct host *host, const struct netns *ns, const struct flow *flow,
		   struct flow *translated)
{
	struct netlink_request request;
	struct nlmsghdr *message =
		netlink_start(&request, NFNL_SUBSYS_CTNETLINK << 8 | IPCTNL_MSG_CT_GET, 0,
			      sizeof(struct nfgenmsg));
	struct error ignored;
	struct nl *nl;

	if (!(procfs_protocols(host) & BIT(NETLINK_NETFILTER)) ||
	    !modules_would_load_none("nf_conntrack_netlink"))
		return;
	((struct nfgenmsg *)mnl_nlmsg_get_payload(message))->nfgen_family = flow->to.family;
	put_tuple(message, flow);
	nl = host_socket(host, ns, SOCKET_NETFILTER, &ignored);
	if (nl)
		netlink_talk(nl, message, on_connection, &(struct lookup){ flow, translated },
			     &ignored);
}
