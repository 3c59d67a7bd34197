// SPDX-License-Identifier: GPL-2.0-or-later
/* Tunnels: their ends and their options. */
#include "kernel/kinds/parser.h"

#include <linux/if_tunnel.h>
#include <linux/ip6_tunnel.h>
#include <linux/rtnetlink.h>

#include "kernel/compat.h"
#include "kernel/tables.h"
#include "kernel/xfrm.h"

/* Where a family keeps its endpoints; 0 if it has no such attribute. */
struct end_attrs {
	uint16_t link, metadata;
	uint16_t local[2], remote[2];
};

static struct address either_address(const struct nlattr *const *data, const uint16_t types[2])
{
	return attr_address(data[types[0]] ? data[types[0]] : data[types[1]]);
}

static struct tunnel *parse_ends(const struct nlattr *const *data, const struct end_attrs *where,
				 struct link *link)
{
	/* A byte for vxlan, a flag for the others. */
	const struct nlattr *metadata = data[where->metadata];

	link->lower = attr_u32(data[where->link]);
	link->tunnel.local = either_address(data, where->local);
	link->tunnel.remote = either_address(data, where->remote);
	link->tunnel.metadata = metadata && (!attr_len(metadata) || attr_u8(metadata));
	return &link->tunnel;
}

static void parse_vxlan(const struct nlattr *const *data, struct link *link)
{
	static const struct end_attrs ends = { IFLA_VXLAN_LINK,
					       IFLA_VXLAN_COLLECT_METADATA,
					       { IFLA_VXLAN_LOCAL, IFLA_VXLAN_LOCAL6 },
					       { IFLA_VXLAN_GROUP, IFLA_VXLAN_GROUP6 } };
	struct tunnel *tunnel = parse_ends(data, &ends, link);

	tunnel->checksum = tunnel->remote.family == AF_INET6 || tunnel->local.family == AF_INET6
				   ? !attr_u8(data[IFLA_VXLAN_UDP_ZERO_CSUM6_TX])
				   : attr_u8(data[IFLA_VXLAN_UDP_CSUM]);
	tunnel->remote_checksum = attr_u8(data[IFLA_VXLAN_REMCSUM_TX]);
	tunnel->port = ntohs(attr_u16(data[IFLA_VXLAN_PORT]));
	tunnel->sets_df = attr_u8(data[IFLA_VXLAN_DF]) == VXLAN_DF_SET;
	tunnel->inherits_df = attr_u8(data[IFLA_VXLAN_DF]) == VXLAN_DF_INHERIT;
	tunnel->id = attr_u32(data[IFLA_VXLAN_ID]);
	tunnel->takes_zero_checksum = attr_u8(data[IFLA_VXLAN_UDP_ZERO_CSUM6_RX]);
	tunnel->is_plain = !data[IFLA_VXLAN_GBP] && !data[IFLA_VXLAN_GPE] &&
			   !attr_u8(data[VXLAN_ATTR_VNIFILTER]) && !tunnel->remote_checksum &&
			   !attr_u8(data[IFLA_VXLAN_REMCSUM_RX]);
}

static void parse_geneve(const struct nlattr *const *data, struct link *link)
{
	static const struct end_attrs ends = {
		0, IFLA_GENEVE_COLLECT_METADATA, { 0 }, { IFLA_GENEVE_REMOTE, IFLA_GENEVE_REMOTE6 }
	};
	struct tunnel *tunnel = parse_ends(data, &ends, link);

	tunnel->checksum = tunnel->remote.family == AF_INET6
				   ? !attr_u8(data[IFLA_GENEVE_UDP_ZERO_CSUM6_TX])
				   : attr_u8(data[IFLA_GENEVE_UDP_CSUM]);
	tunnel->port = ntohs(attr_u16(data[IFLA_GENEVE_PORT]));
	tunnel->sets_df = attr_u8(data[IFLA_GENEVE_DF]) == GENEVE_DF_SET;
	tunnel->inherits_df = attr_u8(data[IFLA_GENEVE_DF]) == GENEVE_DF_INHERIT;
	tunnel->id = attr_u32(data[IFLA_GENEVE_ID]);
	tunnel->takes_zero_checksum = attr_u8(data[IFLA_GENEVE_UDP_ZERO_CSUM6_RX]);
	tunnel->is_plain = !data[GENEVE_ATTR_INNER_PROTO_INHERIT];
}

static void parse_encap(const struct nlattr *type, const struct nlattr *flags,
			struct tunnel *tunnel)
{
	const uint16_t checksum = tunnel->remote.family == AF_INET6 ? TUNNEL_ENCAP_FLAG_CSUM6
								    : TUNNEL_ENCAP_FLAG_CSUM;

	tunnel->fou = attr_u16(type) == TUNNEL_ENCAP_FOU;
	tunnel->gue = attr_u16(type) == TUNNEL_ENCAP_GUE;
	tunnel->encap_checksum = attr_u16(flags) & checksum;
	tunnel->remote_checksum = tunnel->gue && (attr_u16(flags) & TUNNEL_ENCAP_FLAG_REMCSUM);
}

static void parse_gre(const struct nlattr *const *data, struct link *link)
{
	static const struct end_attrs ends = {
		IFLA_GRE_LINK, IFLA_GRE_COLLECT_METADATA, { IFLA_GRE_LOCAL }, { IFLA_GRE_REMOTE }
	};
	struct tunnel *tunnel = parse_ends(data, &ends, link);
	const uint16_t flags = attr_u16(data[IFLA_GRE_OFLAGS]);

	tunnel->checksum = flags & GRE_CSUM;
	tunnel->key = flags & GRE_KEY;
	tunnel->sequence = flags & GRE_SEQ;
	tunnel->encap_limit = data[IFLA_GRE_ENCAP_LIMIT] &&
			      !(attr_u32(data[IFLA_GRE_FLAGS]) & IP6_TNL_F_IGN_ENCAP_LIMIT);
	tunnel->mark = attr_u32(data[IFLA_GRE_FWMARK]);
	parse_encap(data[IFLA_GRE_ENCAP_TYPE], data[IFLA_GRE_ENCAP_FLAGS], tunnel);
	tunnel->id = ntohl(attr_u32(data[IFLA_GRE_OKEY]));
	tunnel->is_plain = (streq(link->kind, "gre") || streq(link->kind, "gretap")) &&
			   attr_u16(data[IFLA_GRE_IFLAGS]) == flags &&
			   attr_u32(data[IFLA_GRE_IKEY]) == attr_u32(data[IFLA_GRE_OKEY]) &&
			   !tunnel->sequence && !tunnel->fou && !tunnel->gue && !tunnel->metadata;
}

static void parse_ip_tunnel(const struct nlattr *const *data, struct link *link)
{
	static const struct end_attrs ends = { IFLA_IPTUN_LINK,
					       IFLA_IPTUN_COLLECT_METADATA,
					       { IFLA_IPTUN_LOCAL },
					       { IFLA_IPTUN_REMOTE } };
	struct tunnel *tunnel = parse_ends(data, &ends, link);

	tunnel->encap_limit = data[IFLA_IPTUN_ENCAP_LIMIT] &&
			      !(attr_u32(data[IFLA_IPTUN_FLAGS]) & IP6_TNL_F_IGN_ENCAP_LIMIT);
	tunnel->mark = attr_u32(data[IFLA_IPTUN_FWMARK]);
	parse_encap(data[IFLA_IPTUN_ENCAP_TYPE], data[IFLA_IPTUN_ENCAP_FLAGS], tunnel);
	tunnel->is_plain = streq(link->kind, "ipip") && !tunnel->fou && !tunnel->gue;
}

static void parse_xfrm(const struct nlattr *const *data, struct link *link)
{
	link->tunnel.if_id = attr_u32(data[IFLA_XFRM_IF_ID]);
}

static int collect_xfrm(struct host *host, struct device *dev, UNUSED struct error *err)
{
	if (link_netns(dev))
		xfrm_collect(host, link_netns(dev));
	return 0;
}

const struct link_parser tunnel_parsers[] = {
	{ "vxlan", parse_vxlan, .collect = tables_collect_remotes },
	{ "geneve", .parse = parse_geneve },
	{ "gre", .parse = parse_gre },
	{ "gretap", .parse = parse_gre },
	{ "erspan", .parse = parse_gre },
	{ "ip6gre", .parse = parse_gre },
	{ "ip6gretap", .parse = parse_gre },
	{ "ip6erspan", .parse = parse_gre },
	{ "ipip", .parse = parse_ip_tunnel },
	{ "sit", .parse = parse_ip_tunnel },
	{ "ip6tnl", .parse = parse_ip_tunnel },
	{ "xfrm", parse_xfrm, .collect = collect_xfrm },
	{ 0 },
};
