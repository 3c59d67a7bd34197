// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/net/catalog.h"

#include "base/text.h"

static const char *const known_names[KNOWN_COUNT] = {
	[K_SG] = "tx-scatter-gather",
	[K_SG_LIST] = "tx-scatter-gather-fraglist",
	[K_CSUM] = "tx-checksum-ip-generic",
	[K_CSUM_IPV4] = "tx-checksum-ipv4",
	[K_CSUM_IPV6] = "tx-checksum-ipv6",
	[K_CSUM_SCTP] = "tx-checksum-sctp",
	[K_CSUM_FCOE] = "tx-checksum-fcoe-crc",
	[K_HIGHDMA] = "highdma",
	[K_NOCACHE_COPY] = "tx-nocache-copy",
	[K_VLAN_CHALLENGED] = "vlan-challenged",
	[K_VLAN_TX] = "tx-vlan-hw-insert",
	[K_VLAN_STAG_TX] = "tx-vlan-stag-hw-insert",
	[K_VLAN_FILTER] = "rx-vlan-filter",
	[K_VLAN_STAG_FILTER] = "rx-vlan-stag-filter",
	[K_GSO] = "tx-generic-segmentation",
	[K_TSO] = "tx-tcp-segmentation",
	[K_TSO6] = "tx-tcp6-segmentation",
	[K_TSO_ECN] = "tx-tcp-ecn-segmentation",
	[K_TSO_ACCECN] = "tx-tcp-accecn-segmentation",
	[K_TSO_MANGLEID] = "tx-tcp-mangleid-segmentation",
	[K_GSO_ROBUST] = "tx-gso-robust",
	[K_GSO_FCOE] = "tx-fcoe-segmentation",
	[K_GSO_GRE] = "tx-gre-segmentation",
	[K_GSO_GRE_CSUM] = "tx-gre-csum-segmentation",
	[K_GSO_IPXIP4] = "tx-ipxip4-segmentation",
	[K_GSO_IPXIP6] = "tx-ipxip6-segmentation",
	[K_GSO_UDP_TUNNEL] = "tx-udp_tnl-segmentation",
	[K_GSO_UDP_TUNNEL_CSUM] = "tx-udp_tnl-csum-segmentation",
	[K_GSO_REMCSUM] = "tx-tunnel-remcsum-segmentation",
	[K_GSO_PARTIAL] = "tx-gso-partial",
	[K_GSO_SCTP] = "tx-sctp-segmentation",
	[K_GSO_ESP] = "tx-esp-segmentation",
	[K_GSO_LIST] = "tx-gso-list",
	[K_USO] = "tx-udp-segmentation",
	[K_RX_CSUM] = "rx-checksum",
	[K_RX_FCS] = "rx-fcs",
	[K_GRO] = "rx-gro",
	[K_GRO_LIST] = "rx-gro-list",
	[K_GRO_FORWARDING] = "rx-udp-gro-forwarding",
	[K_GRO_HW] = "rx-gro-hw",
	[K_LRO] = "rx-lro",
	[K_TLS_TX] = "tls-hw-tx-offload",
	[K_TLS_RX] = "tls-hw-rx-offload",
	[K_TUNNEL_PORTS] = "rx-udp_tunnel-port-offload",
};

/* The rest of netdev_features_strings[], in any kernel from 5.7 on. */
static const char *const other_names[] = {
	"esp-hw-offload",
	"esp-tx-csum-hw-offload",
	"fcoe-mtu",
	"hsr-dup-offload",
	"hsr-fwd-offload",
	"hsr-tag-ins-offload",
	"hsr-tag-rm-offload",
	"hw-tc-offload",
	"l2-fwd-offload",
	"loopback",
	"macsec-hw-offload",
	"netns-local",
	"rx-all",
	"rx-hashing",
	"rx-ntuple-filter",
	"rx-vlan-hw-parse",
	"rx-vlan-stag-hw-parse",
	"tls-hw-record",
	"tx-lockless",
};

const char *known_name(enum known known)
{
	return known_names[known];
}

int catalog_find(const struct catalog *catalog, const char *name)
{
	/* A saved policy has hundreds of thousands of names, all spelled the kernel's way. */
	for (int bit = 0; *name && bit < catalog->count; bit++)
		if (streq(catalog->name[bit], name))
			return bit;
	for (int bit = 0; *name && bit < catalog->count; bit++)
		if (word_eq(catalog->name[bit], name))
			return bit;
	return NO_FEATURE;
}

int catalog_find_lacking(const struct catalog *catalog, const char *name)
{
	for (int bit = catalog->count; bit < FEATURES_MAX && *catalog->name[bit]; bit++)
		if (word_eq(catalog->name[bit], name))
			return bit;
	return NO_FEATURE;
}

static void put_name(struct catalog *catalog, int bit, const char *name)
{
	if (bit < FEATURES_MAX)
		memcpy(catalog->name[bit], name, strlen(name) + 1);
}

/* Most of the other names are this kernel's too, where catalog_find() comes to them first. */
static void name_lacking(struct catalog *catalog)
{
	int bit = catalog->count;

	for (int known = 0; known < KNOWN_COUNT; known++)
		if (catalog->bit[known] == NO_FEATURE)
			put_name(catalog, bit++, known_names[known]);
	for (size_t i = 0; i < ARRAY_SIZE(other_names); i++)
		put_name(catalog, bit++, other_names[i]);
}

static void index_digits(struct catalog *catalog)
{
	memset(catalog->known_by_digit, 0, sizeof(catalog->known_by_digit));
	for (int known = 0; known < KNOWN_COUNT; known++) {
		const int bit = catalog->bit[known];

		for (int digit = 0; bit != NO_FEATURE && digit < 16; digit++)
			if (digit & BIT(bit % 4))
				catalog->known_by_digit[bit / 4][digit] |= (known_set)1 << known;
	}
}

/* Every run starts with this, and the lengths spare it most of the comparisons. */
static void find_known(struct catalog *catalog)
{
	uint8_t lengths[FEATURES_MAX];

	for (int bit = 0; bit < catalog->count; bit++)
		lengths[bit] = (uint8_t)strlen(catalog->name[bit]);
	for (int known = 0; known < KNOWN_COUNT; known++) {
		const size_t length = strlen(known_names[known]);
		const uint8_t *at = lengths + catalog->count;

		do
			at = memrchr(lengths, (int)length, at - lengths);
		while (at && !streq(catalog->name[at - lengths], known_names[known]));
		catalog->bit[known] = at ? (int)(at - lengths) : NO_FEATURE;
	}
}

void catalog_index(struct catalog *catalog)
{
	find_known(catalog);
	for (int bit = 0; bit < catalog->count; bit++)
		featset_put(&catalog->named, bit, *catalog->name[bit]);
	catalog->known = known_bits(catalog, ~(known_set)0);
	index_digits(catalog);
	name_lacking(catalog);
	for (int bit = 0; bit < FEATURES_MAX; bit++)
		if (*catalog->name[bit] &&
		    (skip_prefix(catalog->name[bit], "rx-") || strstr(catalog->name[bit], "-rx-")))
			featset_put(&catalog->receive, bit, true);
}

void catalog_of_any_kernel(struct catalog *catalog)
{
	catalog_index(catalog);
	catalog->count = KNOWN_COUNT + ARRAY_SIZE(other_names);
	catalog_index(catalog);
}

known_set known_of(const struct catalog *catalog, struct featset set)
{
	known_set known = 0;

	for (int word = 0; word * 32 < catalog->count; word++)
		for (uint32_t digit = word * 8, rest = set.word[word]; rest; digit++, rest >>= 4)
			known |= catalog->known_by_digit[digit][rest & 15];
	return known;
}

struct featset known_bits(const struct catalog *catalog, known_set known)
{
	struct featset set = { 0 };

	for (known &= ((known_set)1 << KNOWN_COUNT) - 1; known; known &= known - 1)
		featset_put(&set, catalog->bit[__builtin_ctzll(known)], true);
	return set;
}
