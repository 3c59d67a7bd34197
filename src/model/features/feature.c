// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/features/feature.h"

#include <fnmatch.h>

#include "base/words.h"
#include "model/features/limit.h"
#include "model/features/managers.h"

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
	managers_offer_names(&suggestion);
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

int feature_resolve_portably(const struct catalog *catalog, const char *word,
			     struct feature *feature, struct error *err)
{
	const char *plain = managers_translate(word), *name = plain;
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

	bit = catalog_find(catalog, name);
	if (bit == NO_FEATURE)
		bit = catalog_find_lacking(catalog, name);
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
