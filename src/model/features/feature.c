// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/features/feature.h"

#include <fnmatch.h>
#include <strings.h>

#include "base/text.h"
#include "model/features/gso_type.h"

/*
 * As of systemd 262, NetworkManager 1.42 and netplan 0.106.  netplan's tcp-segmentation-offload is
 * about IPv4 alone, but in a policy that name keeps the meaning that ethtool gives it.
 */
static const struct key_row {
	const char *name;
	const char *key[MANAGER_COUNT];
} keys[] = {
	{ "rx-checksum", { "ReceiveChecksumOffload", "rx", "receive-checksum-offload" } },
	{ "tx", { "TransmitChecksumOffload", "tx", "transmit-checksum-offload" } },
	{ "sg", { [MANAGER_NMCLI] = "sg" } },
	{ "tso", { [MANAGER_NMCLI] = "tso" } },
	{ "tx-tcp-segmentation",
	  { "TCPSegmentationOffload", "tx-tcp-segmentation", "tcp-segmentation-offload" } },
	{ "tx-tcp6-segmentation",
	  { "TCP6SegmentationOffload", "tx-tcp6-segmentation", "tcp6-segmentation-offload" } },
	{ "tx-generic-segmentation",
	  { "GenericSegmentationOffload", "gso", "generic-segmentation-offload" } },
	{ "rx-gro", { "GenericReceiveOffload", "gro", "generic-receive-offload" } },
	{ "rx-lro", { "LargeReceiveOffload", "lro", "large-receive-offload" } },
	{ "rx-gro-hw", { "GenericReceiveOffloadHardware", "rx-gro-hw" } },
	{ "rx-vlan-hw-parse", { "ReceiveVLANCTAGHardwareAcceleration", "rxvlan" } },
	{ "tx-vlan-hw-insert", { "TransmitVLANCTAGHardwareAcceleration", "txvlan" } },
	{ "rx-vlan-filter", { "ReceiveVLANCTAGFilter", "rx-vlan-filter" } },
	{ "tx-vlan-stag-hw-insert",
	  { "TransmitVLANSTAGHardwareAcceleration", "tx-vlan-stag-hw-insert" } },
	{ "rx-ntuple-filter", { "NTupleFilter", "ntuple" } },
	{ "rx-hashing", { [MANAGER_NMCLI] = "rxhash" } },
	{ "tx-scatter-gather", { "ScatterGather", "tx-scatter-gather" } },
	{ "tx-scatter-gather-fraglist",
	  { "ScatterGatherFragmentList", "tx-scatter-gather-fraglist" } },
	{ "tx-tcp-ecn-segmentation", { "TCPECNSegmentationOffload", "tx-tcp-ecn-segmentation" } },
	{ "tx-tcp-mangleid-segmentation",
	  { "TCPMangleIdSegmentationOffload", "tx-tcp-mangleid-segmentation" } },
	{ "tx-gso-partial", { "PartialGenericSegmentationOffload", "tx-gso-partial" } },
	{ "rx-gro-list", { "GenericReceiveOffloadList", "rx-gro-list" } },
	{ "rx-udp-gro-forwarding",
	  { "GenericReceiveOffloadUDPForwarding", "rx-udp-gro-forwarding" } },
	{ "rx-fcs", { "ReceiveFCS", "rx-fcs" } },
	{ "rx-all", { "ReceiveAll", "rx-all" } },
	{ "gso_max_size", { "GenericSegmentOffloadMaxBytes" } },
	{ "gso_max_segs", { "GenericSegmentOffloadMaxSegments" } },
};

/* The others that NetworkManager has.  It calls them what the kernel does. */
static const char *const nmcli_others[] = {
	"esp-hw-offload",
	"esp-tx-csum-hw-offload",
	"fcoe-mtu",
	"highdma",
	"hw-tc-offload",
	"l2-fwd-offload",
	"loopback",
	"macsec-hw-offload",
	"rx-udp_tunnel-port-offload",
	"rx-vlan-stag-filter",
	"rx-vlan-stag-hw-parse",
	"tls-hw-record",
	"tls-hw-rx-offload",
	"tls-hw-tx-offload",
	"tx-checksum-fcoe-crc",
	"tx-checksum-ip-generic",
	"tx-checksum-ipv4",
	"tx-checksum-ipv6",
	"tx-checksum-sctp",
	"tx-esp-segmentation",
	"tx-fcoe-segmentation",
	"tx-gre-csum-segmentation",
	"tx-gre-segmentation",
	"tx-gso-list",
	"tx-gso-robust",
	"tx-ipxip4-segmentation",
	"tx-ipxip6-segmentation",
	"tx-nocache-copy",
	"tx-sctp-segmentation",
	"tx-tunnel-remcsum-segmentation",
	"tx-udp-segmentation",
	"tx-udp_tnl-csum-segmentation",
	"tx-udp_tnl-segmentation",
};

static const char *after(const char *word, const char *prefix)
{
	return strncasecmp(word, prefix, strlen(prefix)) ? NULL : word + strlen(prefix);
}

/* ifupdown2 calls these NAME-offload. */
static const char *from_ifupdown2(const char *word)
{
	static const char *const names[] = { "rx", "tx", "tso", "ufo", "gso", "gro", "lro" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (word_eq(after(word, names[i]) ?: "", "-offload"))
			return names[i];
	return NULL;
}

/* Our name for what a manager calls @word; @word itself if it is no such name. */
static const char *managers_translate(const char *word)
{
	const char *rest;

	/* A saved policy has hundreds of thousands of names, and most start like this. */
	if ((skip_prefix(word, "tx-") || skip_prefix(word, "rx-")) && word[3] != 'o')
		return word;
	rest = after(word, NMCLI_PREFIX) ?: after(word, "feature-");
	/* ifupdown and ifupdown-ng hand what follows to ethtool. */
	rest = rest ?: after(word, "offload-") ?: after(word, "ethtool-offload-");
	rest = rest ?: from_ifupdown2(word);
	if (rest)
		return rest;
	if (word_eq(word, "tcp-segmentation-offload"))
		return word;
	for (const struct key_row *row = keys; row < keys + ARRAY_SIZE(keys); row++) {
		const char *link = row->key[MANAGER_LINK], *netplan = row->key[MANAGER_NETPLAN];

		if ((link && word_eq(word, link)) || (netplan && word_eq(word, netplan)))
			return row->name;
	}
	return word;
}

const char *managers_key(enum manager manager, const char *name)
{
	for (const struct key_row *row = keys; row < keys + ARRAY_SIZE(keys); row++)
		if (streq(row->name, name))
			return row->key[manager];
	for (size_t i = 0; manager == MANAGER_NMCLI && i < ARRAY_SIZE(nmcli_others); i++)
		if (streq(nmcli_others[i], name))
			return nmcli_others[i];
	return NULL;
}

const struct feature_label feature_labels[] = {
	{ "rx", "rx-checksumming", "rx-checksum", NO_GROUP },
	{ "tx", "tx-checksumming", "tx-checksum-*", GROUP_TX },
	{ "sg", "scatter-gather", "tx-scatter-gather*", GROUP_SG },
	{ "tso", "tcp-segmentation-offload", "tx-tcp*-segmentation", GROUP_TSO },
	{ "ufo", "udp-fragmentation-offload", "tx-udp-fragmentation", GROUP_UFO },
	{ "gso", "generic-segmentation-offload", "tx-generic-segmentation", NO_GROUP },
	{ "gro", "generic-receive-offload", "rx-gro", NO_GROUP },
	{ "lro", "large-receive-offload", "rx-lro", NO_GROUP },
	{ "rxvlan", "rx-vlan-offload", "rx-vlan-hw-parse", NO_GROUP },
	{ "txvlan", "tx-vlan-offload", "tx-vlan-hw-insert", NO_GROUP },
	{ "ntuple", "ntuple-filters", "rx-ntuple-filter", NO_GROUP },
	{ "rxhash", "receive-hashing", "rx-hashing", NO_GROUP },
	{ 0 },
};

const char *const feature_nicknames[][2] = {
	{ "uso", "tx-udp-segmentation" },
	{ "gro-list", "rx-gro-list" },
	{ "gso-partial", "tx-gso-partial" },
	{ NULL },
};

/* The other members, such as the ECN and SCTP variants, can stay active alone and mean nothing. */
static const known_set main_members[GROUP_COUNT] = {
	[GROUP_TX] = F_CSUMS,
	[GROUP_SG] = F(SG),
	[GROUP_TSO] = F(TSO) | F(TSO6),
};

static const struct feature_label *label_of(enum group group)
{
	const struct feature_label *label = feature_labels;

	while (label->group != group)
		label++;
	return label;
}

const char *feature_group_main_name(enum group group, size_t index)
{
	known_set main = main_members[group];

	while (index--)
		main &= main - 1;
	return main ? known_name(__builtin_ctzll(main)) : NULL;
}

const char *feature_group_name(enum group group)
{
	return feature_group_main_name(group, 0) ?: label_of(group)->pattern;
}

struct featset feature_label_members(const struct catalog *catalog,
				     const struct feature_label *label)
{
	struct featset members = { 0 };

	for (int bit = 0; bit < catalog->count; bit++)
		featset_put(&members, bit, !fnmatch(label->pattern, catalog->name[bit], 0));
	return members;
}

struct featset feature_group_members(const struct catalog *catalog, enum group group)
{
	return feature_label_members(catalog, label_of(group));
}

struct featset feature_group_main(const struct catalog *catalog, enum group group)
{
	if (!main_members[group])
		return feature_group_members(catalog, group);
	return featset_without(known_bits(catalog, main_members[group]), catalog->in_part);
}

bool feature_group_is_named(const struct catalog *catalog, enum group group)
{
	return (known_of(catalog, catalog->named) & main_members[group]) == main_members[group];
}

enum limit limit_find(const char *word)
{
	const char *plain = managers_translate(word);

	limit_for_each(limit, LIMITS_ALL)
		if (word_eq(plain, limit_name(limit)))
			return limit;
	return LIMIT_NONE;
}

static int unknown_feature(const struct catalog *catalog, const char *word, struct error *err)
{
	struct suggestion suggestion = { .typed = word };

	for (int bit = 0; bit < catalog->count; bit++)
		suggestion_offer(&suggestion, catalog->name[bit]);
	for (size_t i = 0; feature_nicknames[i][0]; i++)
		suggestion_offer(&suggestion, feature_nicknames[i][0]);
	for (const struct feature_label *label = feature_labels; label->label; label++) {
		suggestion_offer(&suggestion, label->label);
		suggestion_offer(&suggestion, label->short_name);
	}
	for (int type = 0; type < GSO_TYPE_COUNT; type++)
		if (gso_types[type].feature)
			suggestion_offer(&suggestion, gso_types[type].name);
	for (const struct key_row *row = keys; row < keys + ARRAY_SIZE(keys); row++) {
		if (row->key[MANAGER_LINK])
			suggestion_offer(&suggestion, row->key[MANAGER_LINK]);
		if (row->key[MANAGER_NETPLAN])
			suggestion_offer(&suggestion, row->key[MANAGER_NETPLAN]);
	}
	/* Where a limit is in place, it has been recognised by now. */
	if (limit_find(word))
		return fail(err, STATUS_USAGE, "%s is a limit, and a feature is needed here", word);
	limit_for_each(limit, LIMITS_ALL)
		suggestion_offer(&suggestion, limit_name(limit));
	if (suggestion.best)
		return fail(err, STATUS_USAGE, "unknown feature '%.80s'; did you mean '%s'?", word,
			    suggestion.best);
	return fail(err, STATUS_USAGE, "unknown feature '%.80s'; 'gsoctl show lo --all' lists them",
		    word);
}

static int find_bit(const struct catalog *catalog, const char *name)
{
	const int bit = catalog_find(catalog, name);

	return bit == NO_FEATURE ? catalog_find_lacking(catalog, name) : bit;
}

int feature_resolve_portably(const struct catalog *catalog, const char *word,
			     struct feature *feature, struct error *err)
{
	const char *plain = managers_translate(word), *name = plain;
	enum gso_type type;
	int bit;

	for (size_t i = 0; feature_nicknames[i][0]; i++)
		if (word_eq(plain, feature_nicknames[i][0]))
			name = feature_nicknames[i][1];
	for (const struct feature_label *label = feature_labels; label->label; label++) {
		if (!word_eq(plain, label->short_name) && !word_eq(plain, label->label) &&
		    !(label->group == GROUP_UFO && word_eq(plain, label->pattern)))
			continue;
		if (label->group != NO_GROUP) {
			*feature = (struct feature){ label->group,
						     feature_label_members(catalog, label),
						     feature_group_main(catalog, label->group) };
			return 0;
		}
		name = label->pattern;
	}

	bit = find_bit(catalog, name);
	if (bit == NO_FEATURE && gso_type_find(word, &type)) {
		if (!gso_types[type].feature)
			return fail(
				err, STATUS_USAGE,
				"the gso type %s has no feature; UDP_SEGMENT and GRO build UDP_L4",
				gso_types[type].name);
		bit = find_bit(catalog, known_name(__builtin_ctzll(gso_types[type].feature)));
	}
	if (bit == NO_FEATURE)
		return unknown_feature(catalog, word, err);
	*feature = (struct feature){ NO_GROUP, featset_of(bit), featset_of(bit) };
	return 0;
}

int feature_resolve(const struct catalog *catalog, const char *word, struct feature *feature,
		    struct error *err)
{
	int bit;

	if (feature_resolve_portably(catalog, word, feature, err))
		return -1;
	bit = featset_next(feature->members, 0);
	if (catalog_lacks(catalog, bit) && catalog->pasted)
		return fail(err, STATUS_USAGE, "the output of ethtool does not list '%s'",
			    catalog->name[bit]);
	if (catalog->pasted && feature->group != NO_GROUP && feature->group != GROUP_UFO &&
	    !featset_any(feature->main))
		return fail(err, STATUS_USAGE, "the output of ethtool does not list '%s'",
			    label_of(feature->group)->label);
	if (catalog_lacks(catalog, bit))
		return fail(err, STATUS_USAGE, "this kernel has no feature '%s'",
			    catalog->name[bit]);
	return 0;
}
