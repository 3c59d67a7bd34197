// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/features/habits.h"

#include "model/net/facts.h"

#define FEATURES_PER_ROW 6

/* From each driver's ndo_set_features, and for twins its ndo_fix_features. */
static const struct row {
	const char *driver;
	enum habit habit;
	const char *features[FEATURES_PER_ROW];
} rows[] = {
	{ "bnxt_en", HABIT_TWINS, { "rx-vlan-hw-parse", "rx-vlan-stag-hw-parse" } },
	{ "bnxt_en", HABIT_DELETES_FILTERS, { "rx-ntuple-filter" } },
	{ "e1000", HABIT_RESETS, { "rx-checksum", "rx-all" } },
	{ "e1000e",
	  HABIT_RESETS,
	  { "rx-checksum", "rx-vlan-hw-parse", "tx-vlan-hw-insert", "rx-hashing", "rx-fcs",
	    "rx-all" } },
	{ "i40e", HABIT_DELETES_FILTERS, { "rx-ntuple-filter" } },
	{ "ice", HABIT_TWINS, { "rx-vlan-filter", "rx-vlan-stag-filter" } },
	{ "igb", HABIT_RESETS, { "rx-ntuple-filter", "rx-all" } },
	{ "igb", HABIT_DELETES_FILTERS, { "rx-ntuple-filter" } },
	{ "igc", HABIT_DELETES_FILTERS, { "rx-ntuple-filter" } },
};

static struct featset named_by(const struct row *row, const struct device *dev,
			       struct featset features)
{
	struct featset named = { 0 };

	featset_for_each(bit, features)
		for (size_t i = 0; i < FEATURES_PER_ROW && row->features[i]; i++)
			if (streq(row->features[i], device_catalog(dev)->name[bit]))
				featset_put(&named, bit, true);
	return named;
}

static bool has_driver_of(const struct row *row, const struct device *dev, topic_set topics)
{
	if (!*dev->driver)
		facts_of_device(dev, TOPIC_DRIVER | topics);
	return streq(dev->driver, row->driver);
}

struct featset habits_among(const struct device *dev, enum habit habit, struct featset features)
{
	for (size_t i = 0; dev->kind->is_nic && i < ARRAY_SIZE(rows); i++) {
		const struct featset named = named_by(&rows[i], dev, features);

		if (rows[i].habit == habit && featset_any(named) && has_driver_of(&rows[i], dev, 0))
			return named;
	}
	return (struct featset){ 0 };
}

/* The twins of @dev, if both can be changed and either is among @features. */
static bool find_twins(const struct device *dev, struct featset features, int twins[2])
{
	for (size_t i = 0; dev->kind->is_nic && i < ARRAY_SIZE(rows); i++) {
		const struct row *row = &rows[i];

		if (row->habit != HABIT_TWINS || !featset_any(named_by(row, dev, features)))
			continue;
		twins[0] = catalog_find(device_catalog(dev), row->features[0]);
		twins[1] = catalog_find(device_catalog(dev), row->features[1]);
		if (featset_has(dev->features.hw, twins[0]) &&
		    featset_has(dev->features.hw, twins[1]) &&
		    has_driver_of(row, dev, TOPIC_ATTACHED))
			return true;
	}
	return false;
}

struct featset habits_pair_up(const struct device *dev, struct goal *goal, struct featset bits)
{
	struct featset *const aspects[] = { &goal->mask, &goal->value, &goal->exact, &goal->stored,
					    &goal->skippable };
	struct featset both;
	int twins[2];
	bool second;

	/* A wish for every request, as save writes it, leaves nothing to add. */
	if (!featset_any(featset_without(dev->features.hw, goal->stored)) ||
	    !find_twins(dev, featset_and(bits, goal->mask), twins))
		return (struct featset){ 0 };
	both = featset_or(featset_of(twins[0]), featset_of(twins[1]));
	second = featset_has(goal->mask, twins[1]);
	if (!second || !featset_has(goal->mask, twins[0]))
		for (size_t i = 0; i < ARRAY_SIZE(aspects); i++)
			featset_put(aspects[i], twins[!second],
				    featset_has(*aspects[i], twins[second]));
	/* Neither stays as it is asked unless the other does. */
	if (featset_overlap(goal->exact, both))
		goal->exact = featset_or(goal->exact, both);
	return both;
}

bool habits_is_second_twin(const struct device *dev, int bit)
{
	int twins[2];

	return find_twins(dev, featset_of(bit), twins) && bit == twins[1];
}
