// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/kind.h"

#include "model/device.h"

#define EVERYTHING (~(known_set)0)
#define PLAIN_OFFLOADS (F(SG) | F(SG_LIST) | F(CSUM) | F(HIGHDMA) | F_SOFTWARE_TYPES)
#define MASTER_OFFLOADS (PLAIN_OFFLOADS | F_TUNNEL_TYPES)

#define STACKED(kind_name, rule)                                           \
	{                                                                  \
		kind_name, ROLE_STACKED, rule, .vlan_features = EVERYTHING \
	}
#define TUNNEL(kind_name)                                                  \
	{                                                                  \
		kind_name, ROLE_TUNNEL, .partial_features = F_TUNNEL_TYPES \
	}

static const struct kind kinds[] = {
	{ KIND_PHYSICAL, ROLE_END, .opaque = true, .vlan_features = EVERYTHING },
	{ KIND_LOOPBACK, ROLE_END, .vlan_features = 0 },
	{ "veth", ROLE_END, .has_peer = true, .vlan_features = EVERYTHING },
	{ "netkit", ROLE_END, .has_peer = true, .vlan_features = EVERYTHING },
	{ "dummy", ROLE_END, .vlan_features = 0 },
	{ "ifb", ROLE_END, .vlan_features = EVERYTHING },
	{ "tun", ROLE_END, .vlan_features = EVERYTHING,
	  .owner_grants = F(CSUM) | F(TSO) | F(TSO6) | F(TSO_ECN) | F(USO) | F(GSO_UDP_TUNNEL) |
			  F(GSO_UDP_TUNNEL_CSUM) },
	{ "bond", ROLE_MASTER, INHERIT_BOND, .vlan_features = MASTER_OFFLOADS },
	{ "team", ROLE_MASTER, INHERIT_BOND, .vlan_features = MASTER_OFFLOADS },
	{ "bridge", ROLE_MASTER, INHERIT_BRIDGE, .vlan_features = MASTER_OFFLOADS },
	STACKED("macvlan", INHERIT_MACVLAN),
	STACKED("macvtap", INHERIT_MACVLAN),
	STACKED("ipvlan", INHERIT_IPVLAN),
	STACKED("ipvtap", INHERIT_IPVLAN),
	STACKED("vlan", INHERIT_VLAN),
	{ "vxlan", ROLE_TUNNEL, .partial_features = F_TUNNEL_TYPES,
	  .vlan_features = PLAIN_OFFLOADS },
	TUNNEL("geneve"),
	TUNNEL("gre"),
	TUNNEL("gretap"),
	TUNNEL("erspan"),
	TUNNEL("ip6gre"),
	TUNNEL("ip6gretap"),
	TUNNEL("ip6erspan"),
	TUNNEL("ipip"),
	TUNNEL("sit"),
	TUNNEL("ip6tnl"),
};

const struct kind *kind_find(const char *name)
{
	static const struct kind unknown = { "", ROLE_UNKNOWN, .opaque = true,
					     .vlan_features = EVERYTHING };

	for (size_t i = 0; name && i < ARRAY_SIZE(kinds); i++)
		if (streq(kinds[i].name, name))
			return &kinds[i];
	return &unknown;
}

known_set device_vlan_features(const struct device *dev)
{
	known_set offered =
		to_known(catalog_of(dev), featset_or(dev->features.hw, dev->features.active));

	return dev->kind->vlan_features & offered;
}
