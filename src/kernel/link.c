// SPDX-License-Identifier: GPL-2.0-or-later
#include "kernel/link.h"

#include <linux/if_arp.h>
#include <linux/ip.h>
#include <linux/ipv6.h>
#include <linux/rtnetlink.h>
#include <stdio.h>

#include "kernel/compat.h"
#include "kernel/kinds.h"
#include "model/kinds/kinds.h"

static void parse_kind_data(const struct nlattr *const *info, struct link *link)
{
	const struct link_parser *own = link_parser_find(link->kind);
	const struct link_parser *master =
		link_parser_find(attr_string(info[IFLA_INFO_SLAVE_KIND]));
	const struct nlattr *data[DATA_ATTR_COUNT];

	if (own->parse && info[IFLA_INFO_DATA]) {
		attr_parse_nest(info[IFLA_INFO_DATA], data);
		data[0] = NULL;
		own->parse(data, link);
	}
	if (master->parse_port && info[IFLA_INFO_SLAVE_DATA]) {
		attr_parse_nest(info[IFLA_INFO_SLAVE_DATA], data);
		master->parse_port(data, link);
	}
}

static void parse_xdp(const struct nlattr *nest, struct link *link)
{
	const struct nlattr *xdp[IFLA_XDP_MAX + 1];

	attr_parse_nest(nest, xdp);
	link->generic_xdp = xdp[IFLA_XDP_SKB_PROG_ID];
	link->native_xdp = xdp[IFLA_XDP_DRV_PROG_ID];
}

/* Each family's settings are an array of numbers. */
static uint32_t setting_at(const struct nlattr *conf, size_t index)
{
	uint32_t value = 0;

	if (conf && attr_len(conf) >= (index + 1) * sizeof(value))
		memcpy(&value, (const char *)attr_data(conf) + index * sizeof(value),
		       sizeof(value));
	return value;
}

static void parse_ip_settings(const struct nlattr *nest, struct link *link)
{
	struct ip_settings *ip = &link->ip;
	const struct nlattr *families[AF_INET6 + 1], *ipv4[IFLA_INET_CONF + 1];
	const struct nlattr *ipv6[IFLA_INET6_CONF + 1];

	attr_parse_nest(nest, families);
	attr_parse_nest(families[AF_INET], ipv4);
	attr_parse_nest(families[AF_INET6], ipv6);
	ip->forwards_ipv4 = setting_at(ipv4[IFLA_INET_CONF], IPV4_DEVCONF_FORWARDING - 1);
	ip->proxies_arp = setting_at(ipv4[IFLA_INET_CONF], IPV4_DEVCONF_PROXY_ARP - 1);
	ip->accepts_own_sources = setting_at(ipv4[IFLA_INET_CONF], IPV4_DEVCONF_ACCEPT_LOCAL - 1);
	ip->rp_filter = (uint8_t)setting_at(ipv4[IFLA_INET_CONF], IPV4_DEVCONF_RP_FILTER - 1);
	ip->proxies_ndp = setting_at(ipv6[IFLA_INET6_CONF], DEVCONF_PROXY_NDP);
	ip->arp_ignore = (uint8_t)setting_at(ipv4[IFLA_INET_CONF], IPV4_DEVCONF_ARP_IGNORE - 1);
	ip->skips_ipsec[0] = setting_at(ipv4[IFLA_INET_CONF], IPV4_DEVCONF_NOPOLICY - 1);
	ip->skips_ipsec[1] = setting_at(ipv6[IFLA_INET6_CONF], DEVCONF_DISABLE_POLICY);
	ip->ipv6_mtu = setting_at(ipv6[IFLA_INET6_CONF], DEVCONF_MTU6);
	if (ip->ipv6_mtu == link->mtu)
		ip->ipv6_mtu = 0;
	ip->forwards_ipv6 = setting_at(ipv6[IFLA_INET6_CONF], IPV6_CONF_FORCE_FORWARDING);
}

static void parse_attributes(const struct nlattr *const *attrs, struct link *link)
{
	const struct nlattr *info[IFLA_INFO_MAX + 1];

	attr_parse_nest(attrs[IFLA_LINKINFO], info);
	attr_copy_string(info[IFLA_INFO_KIND], link->kind, sizeof(link->kind));
	if (!*link->kind)
		snprintf(link->kind, sizeof(link->kind), "%s",
			 link->type == ARPHRD_LOOPBACK ? KIND_LOOPBACK : KIND_PHYSICAL);
	link->mtu = attr_u32(attrs[IFLA_MTU]);
	link->master = attr_u32(attrs[IFLA_MASTER]);
	link->promiscuous = attr_u32(attrs[IFLA_PROMISCUITY]);
	link->lower = attr_u32(attrs[IFLA_LINK]);
	link->foreign = attrs[IFLA_LINK_NETNSID];
	link->nsid = attr_u32(attrs[IFLA_LINK_NETNSID]);
	link->address = attr_hw_address(attrs[IFLA_ADDRESS]);
	link->permanent_address = attr_hw_address(attrs[IFLA_PERM_ADDRESS]);
	link->gso_max_segs = attr_u32(attrs[IFLA_GSO_MAX_SEGS]);
	link->gso_max_size = attr_u32(attrs[IFLA_GSO_MAX_SIZE]);
	link->gso_ipv4_max_size = attr_u32(attrs[ATTR_GSO_IPV4_MAX_SIZE]);
	link->tso_max_segs = attr_u32(attrs[ATTR_TSO_MAX_SEGS]);
	link->tso_max_size = attr_u32(attrs[ATTR_TSO_MAX_SIZE]);
	link->gro_max_size = attr_u32(attrs[ATTR_GRO_MAX_SIZE]);
	link->gro_ipv4_max_size = attr_u32(attrs[ATTR_GRO_IPV4_MAX_SIZE]);
	link->limits_gro = attrs[ATTR_GRO_MAX_SIZE];
	parse_ip_settings(attrs[IFLA_AF_SPEC], link);
	attr_copy_string(attrs[IFLA_QDISC], link->qdisc, sizeof(link->qdisc));
	parse_xdp(attrs[IFLA_XDP], link);
	parse_kind_data(info, link);
}

bool link_parse(const struct nlmsghdr *message, struct link_report *report)
{
	const struct ifinfomsg *header = attr_message_header(message, sizeof(*header));
	const struct nlattr *attrs[LINK_ATTR_COUNT];

	/* A bridge announces its ports under AF_BRIDGE, with the same message types. */
	if ((message->nlmsg_type != RTM_NEWLINK && message->nlmsg_type != RTM_DELLINK) || !header ||
	    header->ifi_family != AF_UNSPEC || header->ifi_index <= 0)
		return false;
	attr_parse_message(message, sizeof(*header), attrs);
	*report = (struct link_report){
		.ifindex = header->ifi_index,
		.link = { .type = header->ifi_type, .flags = header->ifi_flags },
		.properties = attrs[IFLA_PROP_LIST],
	};
	attr_copy_string(attrs[IFLA_IFNAME], report->name, sizeof(report->name));
	parse_attributes(attrs, &report->link);
	return true;
}

void link_store(const struct link_report *report, struct device *dev)
{
	const struct link fetched = dev->link;
	const struct nlattr *property = NULL;

	memcpy(dev->name, report->name, sizeof(dev->name));
	dev->link = report->link;
	/* What a link message does not carry outlives a second reading. */
	dev->link.tunnel.route = fetched.tunnel.route;
	dev->link.details = fetched.details;
	if (!dev->kind || !streq(dev->kind->name, dev->link.kind))
		dev->kind = kind_find(dev->link.kind);
	dev->has_link = true;
	strings_free(&dev->alt_names);
	while ((property = attr_next(report->properties, property)))
		if (mnl_attr_get_type(property) == IFLA_ALT_IFNAME && attr_string(property))
			vec_push(&dev->alt_names, xstrdup(attr_string(property)));
}

struct reader {
	link_handler *handler;
	void *context;
};

static void on_link(const struct nlmsghdr *message, void *context)
{
	const struct reader *reader = context;
	struct link_report report;

	if (link_parse(message, &report))
		reader->handler(&report, reader->context);
}

int link_read(struct host *host, const struct netns *ns, struct link_filter filter,
	      link_handler *handler, void *context, struct error *err)
{
	struct netlink_request request;
	struct nlmsghdr *message = netlink_start(
		&request, RTM_GETLINK, filter.ifindex ? 0 : NLM_F_DUMP, sizeof(struct ifinfomsg));
	struct ifinfomsg *header = mnl_nlmsg_get_payload(message);

	header->ifi_index = (int)filter.ifindex;
	mnl_attr_put_u32(message, IFLA_EXT_MASK, RTEXT_FILTER_SKIP_STATS);
	if (filter.master)
		mnl_attr_put_u32(message, IFLA_MASTER, filter.master);
	if (filter.kind) {
		struct nlattr *info = mnl_attr_nest_start(message, IFLA_LINKINFO);

		mnl_attr_put_strz(message, IFLA_INFO_KIND, filter.kind);
		mnl_attr_nest_end(message, info);
	}
	if (host_ask(host, ns, message, on_link, &(struct reader){ handler, context }, err))
		return fail_prefix(err, "cannot read links");
	return 0;
}

int link_set_limits(struct nl *nl, uint32_t ifindex, const struct link *now,
		    const struct limits *values, limit_set mask, struct error *err)
{
	static const uint16_t types[LIMIT_COUNT] = {
		[LIMIT_GSO_MAX_SIZE] = IFLA_GSO_MAX_SIZE,
		[LIMIT_GSO_IPV4_MAX_SIZE] = ATTR_GSO_IPV4_MAX_SIZE,
		[LIMIT_GSO_MAX_SEGS] = IFLA_GSO_MAX_SEGS,
		[LIMIT_GRO_MAX_SIZE] = ATTR_GRO_MAX_SIZE,
		[LIMIT_GRO_IPV4_MAX_SIZE] = ATTR_GRO_IPV4_MAX_SIZE,
	};
	struct netlink_request request;
	struct nlmsghdr *message =
		netlink_start(&request, RTM_SETLINK, NLM_F_ACK, sizeof(struct ifinfomsg));
	struct ifinfomsg *header = mnl_nlmsg_get_payload(message);
	limit_set sent = mask;

	/* Up to 64 KiB, a size overwrites its IPv4 twin, which do_setlink() sets afterwards. */
	limit_for_each(limit, mask)
		sent |= BIT(limit_for_ipv4(now, limit));
	header->ifi_index = (int)ifindex;
	limit_for_each(limit, sent)
		mnl_attr_put_u32(message, types[limit],
				 mask & BIT(limit) ? values->of[limit] : limit_get(now, limit));
	return netlink_talk(nl, message, NULL, NULL, err);
}
