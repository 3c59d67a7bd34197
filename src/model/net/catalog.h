/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The kernel's list of features, and sets of them.  Bit numbers move between kernels, so the
 * features that our rules mention have numbers of our own, and the catalog translates by name.
 */
#pragma once

#include "base/util.h"

#define FEATURES_MAX 256
#define FEATSET_WORDS (FEATURES_MAX / 32)
#define NO_FEATURE (-1)

/*
 * By the running kernel's bit numbers, laid out as a compact ethtool bitset.  The kernel says how
 * many there are; FEATURES_MAX only lets a set be a plain value.
 */
struct featset {
	uint32_t word[FEATSET_WORDS];
};

static inline bool featset_has(struct featset set, int bit)
{
	return bit >= 0 && (set.word[bit / 32] & BIT(bit % 32));
}

static inline void featset_put(struct featset *set, int bit, bool on)
{
	if (bit < 0)
		return;
	set->word[bit / 32] &= ~BIT(bit % 32);
	set->word[bit / 32] |= on ? BIT(bit % 32) : 0;
}

static inline struct featset featset_of(int bit)
{
	struct featset set = { 0 };

	featset_put(&set, bit, true);
	return set;
}

#define FEATSET_OPERATION(name, op)                                           \
	static inline struct featset name(struct featset a, struct featset b) \
	{                                                                     \
		for (int i = 0; i < FEATSET_WORDS; i++)                       \
			a.word[i] = a.word[i] op b.word[i];                   \
		return a;                                                     \
	}

FEATSET_OPERATION(featset_and, &)
FEATSET_OPERATION(featset_or, |)
FEATSET_OPERATION(featset_xor, ^)
FEATSET_OPERATION(featset_without, &~)

/* @base, with the bits in @mask taken from @value. */
static inline struct featset featset_blend(struct featset base, struct featset value,
					   struct featset mask)
{
	return featset_or(featset_without(base, mask), featset_and(value, mask));
}

static inline bool featset_equal(struct featset a, struct featset b)
{
	return memcmp(&a, &b, sizeof(a)) == 0;
}

static inline bool featset_any(struct featset set)
{
	return !featset_equal(set, (struct featset){ 0 });
}

static inline bool featset_overlap(struct featset a, struct featset b)
{
	return featset_any(featset_and(a, b));
}

/* The lowest bit from @from upward, or NO_FEATURE. */
static inline int featset_next(struct featset set, int from)
{
	for (; from < FEATURES_MAX; from = (from | 31) + 1) {
		uint32_t rest = set.word[from / 32] >> (from % 32);

		if (rest)
			return from + __builtin_ctz(rest);
	}
	return NO_FEATURE;
}

#define featset_for_each(bit, set) \
	for (int(bit) = featset_next(set, 0); (bit) >= 0; (bit) = featset_next(set, (bit) + 1))

#define FEATURE_NAME_SIZE 33

enum known {
	K_SG,
	K_SG_LIST,
	K_CSUM,
	K_CSUM_IPV4,
	K_CSUM_IPV6,
	K_CSUM_SCTP,
	K_CSUM_FCOE,
	K_HIGHDMA,
	K_NOCACHE_COPY,
	K_VLAN_CHALLENGED,
	K_VLAN_TX,
	K_VLAN_STAG_TX,
	K_VLAN_FILTER,
	K_VLAN_STAG_FILTER,
	K_GSO,
	K_TSO,
	K_TSO6,
	K_TSO_ECN,
	K_TSO_ACCECN,
	K_TSO_MANGLEID,
	K_GSO_ROBUST,
	K_GSO_FCOE,
	K_GSO_GRE,
	K_GSO_GRE_CSUM,
	K_GSO_IPXIP4,
	K_GSO_IPXIP6,
	K_GSO_UDP_TUNNEL,
	K_GSO_UDP_TUNNEL_CSUM,
	K_GSO_REMCSUM,
	K_GSO_PARTIAL,
	K_GSO_SCTP,
	K_GSO_ESP,
	K_GSO_LIST,
	K_USO,
	K_RX_CSUM,
	K_RX_FCS,
	K_GRO,
	K_GRO_LIST,
	K_GRO_FORWARDING,
	K_GRO_HW,
	K_LRO,
	K_TLS_TX,
	K_TLS_RX,
	K_TUNNEL_PORTS,
	KNOWN_COUNT
};

/* A set of enum known, for use in tables and rules. */
typedef uint64_t known_set;

#define F(name) ((known_set)1 << K_##name)

#define F_IP_CSUMS (F(CSUM_IPV4) | F(CSUM_IPV6))
#define F_CSUMS (F(CSUM) | F_IP_CSUMS)
#define F_TSO_FAMILY (F(TSO) | F(TSO6) | F(TSO_ECN) | F(TSO_MANGLEID))
/* NETIF_F_GSO_SOFTWARE */
#define F_SOFTWARE_TYPES (F_TSO_FAMILY | F(TSO_ACCECN) | F(GSO_SCTP) | F(USO) | F(GSO_LIST))
#define F_UDP_TUNNEL_TYPES (F(GSO_UDP_TUNNEL) | F(GSO_UDP_TUNNEL_CSUM))
/* NETIF_F_GSO_ENCAP_ALL */
#define F_TUNNEL_TYPES \
	(F(GSO_GRE) | F(GSO_GRE_CSUM) | F(GSO_IPXIP4) | F(GSO_IPXIP6) | F_UDP_TUNNEL_TYPES)
/* NETIF_F_GSO_MASK */
#define F_GSO_TYPES                                                                         \
	(F_SOFTWARE_TYPES | F_TUNNEL_TYPES | F(GSO_ROBUST) | F(GSO_FCOE) | F(GSO_REMCSUM) | \
	 F(GSO_PARTIAL) | F(GSO_ESP))
/* NETIF_F_ONE_FOR_ALL and NETIF_F_ALL_FOR_ALL */
#define F_FROM_ANY_PORT (F_SOFTWARE_TYPES | F(GSO_ROBUST) | F(SG) | F(SG_LIST) | F(HIGHDMA))
#define F_FROM_EVERY_PORT (F(NOCACHE_COPY) | F(GSO_FCOE))
#define F_GRO_MODES (F(GRO_LIST) | F(GRO_FORWARDING))

struct catalog {
	int count;
	bool pasted; /* from the output of ethtool -k, so the bit numbers are not a kernel's */
	struct featset in_part; /* pasted, and too few of their group to tell whether that is on */
	char name[FEATURES_MAX][FEATURE_NAME_SIZE]; /* some are empty */
	struct featset named;
	struct featset known;	/* those in enum known */
	struct featset receive; /* those that act on incoming packets */
	int bit[KNOWN_COUNT];	/* NO_FEATURE if this kernel lacks it */
	/* For known_of(): what each value of each hexadecimal digit of a set stands for. */
	known_set known_by_digit[FEATURES_MAX / 4][16];
};

/* Derives the rest from @count and @name. */
void catalog_index(struct catalog *catalog);
/* Fills an empty @catalog with every name that we know of any kernel. */
void catalog_of_any_kernel(struct catalog *catalog);
/* The bit with that kernel name, in any letter case, or NO_FEATURE. */
int catalog_find(const struct catalog *catalog, const char *name);
/* The same for a name that only other kernels have. */
int catalog_find_lacking(const struct catalog *catalog, const char *name);

/*
 * The names that other kernels have follow this kernel's own, so that one policy can serve them
 * all.  No device has those bits, which makes them features that are fixed off.
 */
static inline bool catalog_lacks(const struct catalog *catalog, int bit)
{
	return bit >= catalog->count;
}

const char *known_name(enum known known);
known_set known_of(const struct catalog *catalog, struct featset set);
struct featset known_bits(const struct catalog *catalog, known_set known);
