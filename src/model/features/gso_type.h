/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The SKB_GSO_* types, and the feature that each one needs: net_gso_ok(). */
#pragma once

#include "base/alloc.h"
#include "base/error.h"
#include "model/net/catalog.h"

/* Our numbers, which are not always the kernel's: see gso_types_from_kernel(). */
enum gso_type {
	GSO_TCPV4,
	GSO_DODGY,
	GSO_TCP_ECN,
	GSO_TCP_FIXEDID,
	GSO_TCPV6,
	GSO_FCOE,
	GSO_GRE,
	GSO_GRE_CSUM,
	GSO_IPXIP4,
	GSO_IPXIP6,
	GSO_UDP_TUNNEL,
	GSO_UDP_TUNNEL_CSUM,
	GSO_PARTIAL,
	GSO_TUNNEL_REMCSUM,
	GSO_SCTP,
	GSO_ESP,
	GSO_UDP,
	GSO_UDP_L4,
	GSO_FRAGLIST,
	GSO_TCP_ACCECN,
	GSO_TCP_FIXEDID_INNER,
	GSO_TYPE_COUNT
};

/* A set of enum gso_type: BIT(GSO_UDP_L4) | BIT(GSO_FRAGLIST). */
typedef uint32_t gso_set;

enum gso_role {
	GSO_ROLE_BASE,	   /* names the protocol that is segmented */
	GSO_ROLE_MODIFIER, /* rides on a base type */
	GSO_ROLE_TUNNEL,   /* added by an encapsulation */
	GSO_ROLE_MARKER,   /* rides on a base type, and never causes a split itself */
};

struct gso_type_info {
	const char *name;  /* without SKB_GSO_ */
	known_set feature; /* empty if the kernel names none */
	enum gso_role role;
};

extern const struct gso_type_info gso_types[GSO_TYPE_COUNT];

/* The kernel's bit for the type's feature, or NO_FEATURE. */
int gso_type_feature(const struct catalog *catalog, enum gso_type type);
/* What a device must have to take such a packet whole, checksums aside: skb_gso_ok(). */
known_set gso_needs(gso_set types);
/* Reads one name, in any letter case, with or without SKB_GSO_. */
bool gso_type_find(const char *word, enum gso_type *type);
/* Reads "UDP_L4,FRAGLIST" or "udp_l4|fraglist". */
int gso_types_parse(const char *text, gso_set *types, struct error *err);
/* Names, the base type first.  The caller frees them. */
struct strings gso_type_names(gso_set types);
/* The bit of tx-udp-fragmentation, which only kernels before 4.14 have, or NO_FEATURE. */
int gso_ufo_feature(const struct catalog *catalog);
/* The bit of gso_type that needs the kernel's @feature: the same, less NETIF_F_GSO_SHIFT.  Or 0. */
uint32_t gso_kernel_mask(const struct catalog *catalog, int feature);
/* Translates a value of skb_shinfo()->gso_type; bits without a name are left in @rest. */
gso_set gso_types_from_kernel(const struct catalog *catalog, uint32_t value, uint32_t *rest);
