// SPDX-License-Identifier: GPL-2.0-or-later
#include "kernel/link_info.h"

#include <linux/if_arp.h>
#include <linux/if_tunnel.h>
#include <linux/rtnetlink.h>
#include <stdio.h>
#include <sys/param.h>

#include "kernel/attr.h"
#include "kernel/route.h"

#define DATA_ATTR_COUNT 48

/* Where a family of tunnels keeps its endpoints; 0 if it has no such attribute. */
struct tunnel_attrs {
	const char *const *kinds;
	uint16_t link, metadata;
	uint16_t local[2], remote[2];
};

#define KINDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

static const struct tunnel_attrs tunnel_attrs[] = {
	{ KINDS("vxlan"),
	  IFLA_VXLAN_LINK,
	  IFLA_VXLAN_COLLECT_METADATA,
	  { IFLA_VXLAN_LOCAL, IFLA_VXLAN_LOCAL6 },
	  { IFLA_VXLAN_GROUP, IFLA_VXLAN_GROUP6 } },
	{ KINDS("geneve"),
	  0,
	  IFLA_GENEVE_COLLECT_METADATA,
	  { 0 },
	  { IFLA_GENEVE_REMOTE, IFLA_GENEVE_REMOTE6 } },
	{ KINDS("gre", "gretap", "erspan", "ip6gre", "ip6gretap", "ip6erspan"),
	  IFLA_GRE_LINK,
	  IFLA_GRE_COLLECT_METADATA,
	  { IFLA_GRE_LOCAL },
	  { IFLA_GRE_REMOTE } },
	{ KINDS("ipip", "sit", "ip6tnl"),
	  IFLA_IPTUN_LINK,
	  IFLA_IPTUN_COLLECT_METADATA,
	  { IFLA_IPTUN_LOCAL },
	  { IFLA_IPTUN_REMOTE } },
};

static const struct tunnel_attrs *find_tunnel_attrs(const char *kind)
{
	for (size_t i = 0; i < ARRAY_SIZE(tunnel_attrs); i++)
		for (const char *const *name = tunnel_attrs[i].kinds; *name; name++)
			if (streq(*name, kind))
				return &tunnel_attrs[i];
	return NULL;
}

static struct address either_address(const struct nlattr *const *data, const uint16_t types[2])
{
	const struct nlattr *attr = data[types[0]] ? data[types[0]] : data[types[1]];

	return address_from_bytes(attr_data(attr), attr_len(attr));
}

static void parse_tunnel(const struct nlattr *nest, struct link *link)
{
	const struct tunnel_attrs *where = nest ? find_tunnel_attrs(link->kind) : NULL;
	const struct nlattr *data[DATA_ATTR_COUNT], *metadata;

	if (!where)
		return;
	parse_nest(nest, data);
	data[0] = NULL;
	link->lower = attr_u32(data[where->link]);
	link->tunnel.local = either_address(data, where->local);
	link->tunnel.remote = either_address(data, where->remote);
	/* A byte for vxlan, a flag for the others. */
	metadata = data[where->metadata];
	link->tunnel.metadata = metadata && (!attr_len(metadata) || attr_u8(metadata));
}

static void parse_hw_address(const struct nlattr *attr, struct hw_address *address)
{
	address->len = (uint8_t)MIN(attr_len(attr), sizeof(address->bytes));
	attr_copy(attr, address->bytes, sizeof(address->bytes));
}

void link_info_parse(const struct nlattr *const attrs[LINK_ATTR_COUNT], struct link *link)
{
	const struct nlattr *info[IFLA_INFO_MAX + 1];

	parse_nest(attrs[IFLA_LINKINFO], info);
	attr_copy_string(info[IFLA_INFO_KIND], link->kind, sizeof(link->kind));
	if (!*link->kind)
		snprintf(link->kind, sizeof(link->kind), "%s",
			 link->type == ARPHRD_LOOPBACK ? KIND_LOOPBACK : KIND_PHYSICAL);
	link->mtu = attr_u32(attrs[IFLA_MTU]);
	link->master = attr_u32(attrs[IFLA_MASTER]);
	link->lower = attr_u32(attrs[IFLA_LINK]);
	link->foreign = attrs[IFLA_LINK_NETNSID];
	link->nsid = attr_u32(attrs[IFLA_LINK_NETNSID]);
	parse_hw_address(attrs[IFLA_ADDRESS], &link->address);
	parse_hw_address(attrs[IFLA_PERM_ADDRESS], &link->permanent_address);
	link->gso_max_segs = attr_u32(attrs[IFLA_GSO_MAX_SEGS]);
	link->gso_max_size = attr_u32(attrs[IFLA_GSO_MAX_SIZE]);
	parse_tunnel(info[IFLA_INFO_DATA], link);
}

int link_info_collect(struct host *host, struct device *dev, struct error *err)
{
	struct tunnel *tunnel = &dev->link.tunnel;
	struct netns *ns = link_netns(dev);
	const struct route_query query = { tunnel->remote, tunnel->local, dev->link.lower };

	if (!ns || tunnel->metadata || address_is_any(&tunnel->remote))
		return 0;
	return route_ask(host, ns, &query, &tunnel->route, err);
}
