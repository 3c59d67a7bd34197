// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/features/gso_type.h"

#include <strings.h>

#include "base/text.h"

const struct gso_type_info gso_types[GSO_TYPE_COUNT] = {
	[GSO_TCPV4] = { "TCPV4", F(TSO), GSO_ROLE_BASE },
	[GSO_DODGY] = { "DODGY", F(GSO_ROBUST), GSO_ROLE_MARKER },
	[GSO_TCP_ECN] = { "TCP_ECN", F(TSO_ECN), GSO_ROLE_MODIFIER },
	[GSO_TCP_FIXEDID] = { "TCP_FIXEDID", F(TSO_MANGLEID), GSO_ROLE_MODIFIER },
	[GSO_TCPV6] = { "TCPV6", F(TSO6), GSO_ROLE_BASE },
	[GSO_FCOE] = { "FCOE", F(GSO_FCOE), GSO_ROLE_BASE },
	[GSO_GRE] = { "GRE", F(GSO_GRE), GSO_ROLE_TUNNEL },
	[GSO_GRE_CSUM] = { "GRE_CSUM", F(GSO_GRE_CSUM), GSO_ROLE_TUNNEL },
	[GSO_IPXIP4] = { "IPXIP4", F(GSO_IPXIP4), GSO_ROLE_TUNNEL },
	[GSO_IPXIP6] = { "IPXIP6", F(GSO_IPXIP6), GSO_ROLE_TUNNEL },
	[GSO_UDP_TUNNEL] = { "UDP_TUNNEL", F(GSO_UDP_TUNNEL), GSO_ROLE_TUNNEL },
	[GSO_UDP_TUNNEL_CSUM] = { "UDP_TUNNEL_CSUM", F(GSO_UDP_TUNNEL_CSUM), GSO_ROLE_TUNNEL },
	[GSO_PARTIAL] = { "PARTIAL", F(GSO_PARTIAL), GSO_ROLE_MARKER },
	[GSO_TUNNEL_REMCSUM] = { "TUNNEL_REMCSUM", F(GSO_REMCSUM), GSO_ROLE_TUNNEL },
	[GSO_SCTP] = { "SCTP", F(GSO_SCTP), GSO_ROLE_BASE },
	[GSO_ESP] = { "ESP", F(GSO_ESP), GSO_ROLE_TUNNEL },
	[GSO_UDP] = { "UDP", 0, GSO_ROLE_BASE },
	[GSO_UDP_L4] = { "UDP_L4", F(USO), GSO_ROLE_BASE },
	[GSO_FRAGLIST] = { "FRAGLIST", F(GSO_LIST), GSO_ROLE_MODIFIER },
	[GSO_TCP_ACCECN] = { "TCP_ACCECN", F(TSO_ACCECN), GSO_ROLE_MODIFIER },
	[GSO_TCP_FIXEDID_INNER] = { "TCP_FIXEDID_INNER", F(TSO_MANGLEID), GSO_ROLE_MODIFIER },
};

int gso_type_feature(const struct catalog *catalog, enum gso_type type)
{
	return featset_next(known_bits(catalog, gso_types[type].feature), 0);
}

known_set gso_needs(gso_set types)
{
	known_set needs = types & BIT(GSO_FRAGLIST) ? F(SG_LIST) : 0;

	for (int type = 0; type < GSO_TYPE_COUNT; type++)
		if ((types & BIT(type)) && gso_types[type].role != GSO_ROLE_MARKER)
			needs |= gso_types[type].feature;
	return needs;
}

static const char *without_prefix(const char *word)
{
	return strncasecmp(word, "SKB_GSO_", 8) ? word : word + 8;
}

bool gso_type_find(const char *word, enum gso_type *type)
{
	for (*type = 0; *type < GSO_TYPE_COUNT; (*type)++)
		if (word_eq(without_prefix(word), gso_types[*type].name))
			return true;
	return false;
}

static int parse_one(const char *word, gso_set *types, struct error *err)
{
	struct suggestion suggestion = { .typed = without_prefix(word) };
	enum gso_type type;

	if (gso_type_find(word, &type)) {
		*types |= BIT(type);
		return 0;
	}
	for (type = 0; type < GSO_TYPE_COUNT; type++)
		suggestion_offer(&suggestion, gso_types[type].name);
	if (suggestion.best)
		return fail(err, STATUS_USAGE, "unknown gso type '%s'; did you mean '%s'?", word,
			    suggestion.best);
	return fail(err, STATUS_USAGE, "unknown gso type '%s'; 'gsoctl gso lo' lists them", word);
}

int gso_types_parse(const char *text, gso_set *types, struct error *err)
{
	AUTO_FREE char *copy = xstrdup(text);
	char *rest = copy;

	*types = 0;
	while (rest)
		if (parse_one(strsep(&rest, ",|"), types, err))
			return -1;
	return 0;
}

static void add_names(struct strings *names, gso_set types, bool base)
{
	for (int type = 0; type < GSO_TYPE_COUNT; type++)
		if ((types & BIT(type)) && (gso_types[type].role == GSO_ROLE_BASE) == base)
			vec_push(names, xstrdup(gso_types[type].name));
}

struct strings gso_type_names(gso_set types)
{
	struct strings names = { 0 };

	add_names(&names, types, true);
	add_names(&names, types, false);
	return names;
}

int gso_ufo_feature(const struct catalog *catalog)
{
	const int bit = catalog->bit[K_TSO] + 1;

	return bit < catalog->count && streq(catalog->name[bit], "tx-udp-fragmentation")
		       ? bit
		       : NO_FEATURE;
}

uint32_t gso_kernel_mask(const struct catalog *catalog, int feature)
{
	const int bit = feature - catalog->bit[K_TSO];

	return feature >= 0 && bit >= 0 && bit < 30 ? BIT(bit) : 0;
}

/*
 * Kernels that tell an inner from an outer fixed IP ID keep those two at the top; no other kernel
 * sets these bits.  Since UFO has gone, the bit of SKB_GSO_UDP has no feature to go by.
 */
gso_set gso_types_from_kernel(const struct catalog *catalog, uint32_t value, uint32_t *rest)
{
	gso_set types = 0;

	*rest = value;
	for (int type = 0; type < GSO_TYPE_COUNT; type++) {
		uint32_t mask = gso_kernel_mask(catalog, gso_type_feature(catalog, type));

		if (type == GSO_UDP)
			mask = gso_kernel_mask(catalog, gso_ufo_feature(catalog)) ?: BIT(GSO_UDP);
		else if (type == GSO_TCP_FIXEDID)
			mask |= BIT(30);
		else if (type == GSO_TCP_FIXEDID_INNER)
			mask = BIT(31);
		if (value & mask)
			types |= BIT(type);
		*rest &= ~mask;
	}
	return types;
}
