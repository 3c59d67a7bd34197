// SPDX-License-Identifier: GPL-2.0-or-later
/* Stacked devices, taps and netkits, tunnels, masters and WireGuard, and then the table of them. */
#include "kernel/kinds.h"

#include <linux/if.h>
#include <linux/if_bonding.h>
#include <linux/if_bridge.h>
#include <linux/if_ether.h>
#include <linux/if_link.h>
#include <linux/if_team.h>
#include <linux/if_tun.h>
#include <linux/if_tunnel.h>
#include <linux/ip6_tunnel.h>
#include <linux/openvswitch.h>
#include <linux/rtnetlink.h>

#include "kernel/compat.h"
#include "kernel/netlink.h"
#include "kernel/procfs.h"
#include "kernel/tables.h"
#include "model/net/facts.h"

static void parse_vlan(const struct nlattr *const *data, struct link *link)
{
	link->service_tag = attr_u16(data[IFLA_VLAN_PROTOCOL]) == htons(ETH_P_8021AD);
	link->vlan_id = attr_u16(data[IFLA_VLAN_ID]);
}

static void parse_macvlan(const struct nlattr *const *data, struct link *link)
{
	link->reaches_siblings = attr_u32(data[IFLA_MACVLAN_MODE]) == MACVLAN_MODE_BRIDGE;
	link->filters_sources = attr_u32(data[IFLA_MACVLAN_MODE]) == MACVLAN_MODE_SOURCE;
	link->takes_all = attr_u32(data[IFLA_MACVLAN_MODE]) == MACVLAN_MODE_PASSTHRU;
}

static void parse_ipvlan(const struct nlattr *const *data, struct link *link)
{
	link->reaches_siblings = !attr_u16(data[IFLA_IPVLAN_FLAGS]);
	link->routes_itself = attr_u16(data[IFLA_IPVLAN_MODE]) != IPVLAN_MODE_L2;
}

static void parse_macsec(const struct nlattr *const *data, struct link *link)
{
	link->nic_encrypts = attr_u8(data[MACSEC_ATTR_OFFLOAD]);
}

static void parse_tun(const struct nlattr *const *data, struct link *link)
{
	link->single_writes = !attr_u8(data[IFLA_TUN_VNET_HDR]);
}

/* tun_flags_show() */
static void collect_napi(struct host *host, struct device *dev)
{
	unsigned long flags;

	if (sysfs_read_number(host, dev, "tun_flags", &flags))
		dev->link.details.napi = flags & IFF_NAPI ? NAPI_ON : NAPI_OFF;
}

static void parse_netkit(const struct nlattr *const *data, struct link *link)
{
	link->is_primary = attr_u8(data[NETKIT_ATTR_PRIMARY]);
	link->drops_by_default = attr_u32(data[NETKIT_ATTR_POLICY]) == NETKIT_POLICY_DROP;
}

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
			   !attr_u8(data[IFLA_VXLAN_REMCSUM_RX]) &&
			   !attr_u8(data[IFLA_VXLAN_PROXY]);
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
	tunnel->is_plain = streq(link->kind, "ipip") && !tunnel->fou && !tunnel->gue &&
			   attr_u8(data[IFLA_IPTUN_PROTO]) != IPPROTO_MPLS;
}

static void parse_xfrm(const struct nlattr *const *data, struct link *link)
{
	link->tunnel.if_id = attr_u32(data[IFLA_XFRM_IF_ID]);
}

static int collect_xfrm(UNUSED struct host *host, struct device *dev, UNUSED struct error *err)
{
	if (link_netns(dev))
		facts_of_netns(link_netns(dev), TOPIC_IPSEC);
	return 0;
}

/* bond_slave_can_tx() */
static void parse_bond_port(const struct nlattr *const *data, struct link *link)
{
	link->idle_port = attr_u8(data[IFLA_BOND_SLAVE_STATE]) != BOND_STATE_ACTIVE ||
			  attr_u8(data[IFLA_BOND_SLAVE_MII_STATUS]) != BOND_LINK_UP;
}

/* should_deliver() and br_flood() */
static void parse_bridge_port(const struct nlattr *const *data, struct link *link)
{
	link->idle_port = attr_u8(data[IFLA_BRPORT_STATE]) != BR_STATE_FORWARDING;
	link->filters_sources |= attr_u8(data[BRIDGE_PORT_ATTR_LOCKED]);
	link->port = (struct port){
		.hairpin = attr_u8(data[IFLA_BRPORT_MODE]),
		.isolated = attr_u8(data[IFLA_BRPORT_ISOLATED]),
		.no_learning = !attr_u8(data[IFLA_BRPORT_LEARNING]),
		.no_flood = !attr_u8(data[IFLA_BRPORT_UNICAST_FLOOD]),
		.no_broadcast = !attr_u8(data[IFLA_BRPORT_BCAST_FLOOD]),
		.no_multicast = !attr_u8(data[IFLA_BRPORT_MCAST_FLOOD]),
		.proxies_arp = attr_u8(data[IFLA_BRPORT_PROXYARP]),
		.maps_vlans = attr_u8(data[IFLA_BRPORT_VLAN_TUNNEL]),
	};
}

static void parse_bridge(const struct nlattr *const *data, struct link *link)
{
	link->never_learns = data[IFLA_BR_AGEING_TIME] && !attr_u32(data[IFLA_BR_AGEING_TIME]);
	link->filters_vlans = attr_u8(data[IFLA_BR_VLAN_FILTERING]);
	link->service_tag = attr_u16(data[IFLA_BR_VLAN_PROTOCOL]) == htons(ETH_P_8021AD);
	link->ip.filters_bridged[0] = attr_u8(data[IFLA_BR_NF_CALL_IPTABLES]);
	link->ip.filters_bridged[1] = attr_u8(data[IFLA_BR_NF_CALL_IP6TABLES]);
}

static int collect_bridge(struct host *host, struct device *bridge, struct error *err)
{
	return bridge->link.filters_vlans ? tables_collect_vlans(host, bridge->netns, err) : 0;
}

static void parse_vrf(const struct nlattr *const *data, struct link *link)
{
	link->vrf_table = attr_u32(data[IFLA_VRF_TABLE]);
}

/* A request to a generic family, about one device. */
struct family_request {
	const char *family;
	uint8_t version, command;
	uint16_t flags;
	size_t header_size; /* of the family's own, which is zeroed */
	uint16_t attr;
	bool by_name; /* that attribute has the device's name, and not its ifindex */
};

/* Whether it was answered.  The families that we ask want CAP_NET_ADMIN, so a refusal is no error.
 */
static bool ask_family(struct host *host, const struct device *dev, struct family_request what,
		       netlink_handler *handler, void *context)
{
	struct netlink_request request;
	struct genl_family family;
	struct nlmsghdr *message;
	struct error ignored;
	struct nl *nl = host_socket(host, dev->netns, SOCKET_ETHTOOL, &ignored);

	if (!nl || genl_find(nl, what.family, NULL, &family, &ignored))
		return false;
	message = genl_start(&request, family.id, what.version, what.command, what.flags);
	mnl_nlmsg_put_extra_header(message, what.header_size);
	if (what.by_name)
		mnl_attr_put_strz(message, what.attr, dev->name);
	else
		mnl_attr_put_u32(message, what.attr, dev->ifindex);
	return !netlink_talk(nl, message, handler, context, &ignored);
}

static void on_vport(const struct nlmsghdr *message, void *context)
{
	const struct {
		struct genlmsghdr genl;
		struct ovs_header ovs;
	} *header = attr_message_header(message, sizeof(*header));
	struct device *dev = context;

	if (header && (uint32_t)header->ovs.dp_ifindex != dev->ifindex)
		dev->link.details.datapath = header->ovs.dp_ifindex;
}

/* An internal port has no link to its datapath.  Without an answer, it has nothing below it. */
static int collect_ovs(struct host *host, struct device *dev, UNUSED struct error *err)
{
	const struct family_request request = { OVS_VPORT_FAMILY,
						OVS_VPORT_VERSION,
						OVS_VPORT_CMD_GET,
						.header_size = sizeof(struct ovs_header),
						.attr = OVS_VPORT_ATTR_NAME,
						.by_name = true };

	ask_family(host, dev, request, on_vport, dev);
	return 0;
}

static void on_team_options(const struct nlmsghdr *message, void *context)
{
	const struct nlattr *attrs[TEAM_ATTR_MAX + 1], *option[TEAM_ATTR_OPTION_MAX + 1];
	const struct nlattr *item = NULL;
	struct link *link = context;

	attr_parse_message(message, GENL_HDRLEN, attrs);
	while ((item = attr_next(attrs[TEAM_ATTR_LIST_OPTION], item))) {
		const char *name;

		attr_parse_nest(item, option);
		name = attr_string(option[TEAM_ATTR_OPTION_NAME]);
		if (name && streq(name, "activeport"))
			link->details.active_port = attr_u32(option[TEAM_ATTR_OPTION_DATA]);
	}
}

/* The reply may have several parts, so it takes an ack to end it. */
static int collect_team(struct host *host, struct device *team, UNUSED struct error *err)
{
	const struct family_request request = { TEAM_GENL_NAME, TEAM_GENL_VERSION,
						TEAM_CMD_OPTIONS_GET, NLM_F_ACK,
						.attr = TEAM_ATTR_TEAM_IFINDEX };

	team->link.details.ports_unread =
		!ask_family(host, team, request, on_team_options, &team->link);
	return 0;
}

/* The reply holds keys too, which we pass over. */
struct wireguard_reading {
	struct device *dev;
	struct remote peer; /* a long list of prefixes goes on in the next message */
};

static void parse_endpoint(const struct nlattr *attr, struct remote *peer)
{
	union {
		struct sockaddr_in in;
		struct sockaddr_in6 in6;
	} endpoint;

	attr_copy(attr, &endpoint, sizeof(endpoint));
	*peer = (struct remote){ .port = ntohs(endpoint.in.sin_port) };
	if (endpoint.in.sin_family == AF_INET)
		peer->address = address_from_bytes(&endpoint.in.sin_addr, sizeof(struct in_addr));
	else if (endpoint.in.sin_family == AF_INET6)
		peer->address =
			address_from_bytes(&endpoint.in6.sin6_addr, sizeof(struct in6_addr));
}

static void parse_peer(const struct nlattr *nest, struct wireguard_reading *reading)
{
	const struct nlattr *attrs[WG_PEER_ATTR_COUNT], *allowed[WG_ALLOWED_ATTR_COUNT],
		*each = NULL;

	attr_parse_nest(nest, attrs);
	if (attrs[WG_PEER_ATTR_PROTOCOL_VERSION])
		parse_endpoint(attrs[WG_PEER_ATTR_ENDPOINT], &reading->peer);
	while ((each = attr_next(attrs[WG_PEER_ATTR_ALLOWEDIPS], each))) {
		attr_parse_nest(each, allowed);
		reading->peer.prefix = attr_address(allowed[WG_ALLOWED_ATTR_IPADDR]);
		reading->peer.prefix_len = attr_u8(allowed[WG_ALLOWED_ATTR_CIDR_MASK]);
		vec_push(&reading->dev->remotes, reading->peer);
	}
}

static void on_wireguard(const struct nlmsghdr *message, void *context)
{
	const struct nlattr *attrs[WG_DEVICE_ATTR_COUNT], *peer = NULL;
	struct wireguard_reading *reading = context;

	attr_parse_message(message, GENL_HDRLEN, attrs);
	if (attrs[WG_DEVICE_ATTR_LISTEN_PORT]) {
		reading->dev->remotes.len = 0;
		reading->dev->link.details.listen_port =
			attr_u16(attrs[WG_DEVICE_ATTR_LISTEN_PORT]);
		reading->dev->link.details.mark = attr_u32(attrs[WG_DEVICE_ATTR_FWMARK]);
	}
	while ((peer = attr_next(attrs[WG_DEVICE_ATTR_PEERS], peer)))
		parse_peer(peer, reading);
}

static int collect_wireguard(struct host *host, struct device *dev, UNUSED struct error *err)
{
	const struct family_request request = { WG_GENL_NAME, WG_GENL_VERSION, WG_GET_DEVICE,
						NLM_F_DUMP, .attr = WG_DEVICE_ATTR_IFINDEX };

	dev->link.details.remotes_read = ask_family(host, dev, request, on_wireguard,
						    &(struct wireguard_reading){ .dev = dev });
	return 0;
}

static const struct link_parser parsers[] = {
	{ "bond", .parse_port = parse_bond_port },
	{ "team", .collect = collect_team },
	{ "bridge", parse_bridge, parse_bridge_port, .collect = collect_bridge },
	{ "vrf", .parse = parse_vrf },
	{ "openvswitch", .collect = collect_ovs },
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
	{ "macsec", .parse = parse_macsec },
	{ "vlan", .parse = parse_vlan },
	{ "macvlan", .parse = parse_macvlan },
	{ "macvtap", .parse = parse_macvlan },
	{ "ipvlan", .parse = parse_ipvlan },
	{ "ipvtap", .parse = parse_ipvlan },
	{ "tun", parse_tun, .collect_receiving = collect_napi },
	{ "netkit", .parse = parse_netkit },
	{ "wireguard", .collect = collect_wireguard },
};

const struct link_parser *link_parser_find(const char *kind)
{
	static const struct link_parser none;

	for (size_t i = 0; kind && i < ARRAY_SIZE(parsers); i++)
		if (*parsers[i].kind == *kind && streq(parsers[i].kind, kind))
			return &parsers[i];
	return &none;
}
