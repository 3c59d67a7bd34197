// SPDX-License-Identifier: GPL-2.0-or-later
#include "formats/paste_listing.h"

#include <linux/if_ether.h>
#include <stdio.h>

#include "model/features/connect.h"
#include "model/features/limit.h"

static const struct feature_label *label_called(const char *name)
{
	for (const struct feature_label *label = feature_labels; label->label; label++)
		if (streq(label->label, name))
			return label;
	return NULL;
}

bool paste_listing_knows(const char *name)
{
	static struct catalog any;

	if (!any.count)
		catalog_of_any_kernel(&any);
	return label_called(name) || catalog_find(&any, name) != NO_FEATURE;
}

bool paste_listing_could_be(const char *name)
{
	const size_t len = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-_");

	if (name[len] || len >= FEATURE_NAME_SIZE || *name < 'a')
		return false;
	return paste_listing_knows(name) || strchr(name, '-');
}

int paste_listing_begin(struct paste_listing *listing, const char *device, size_t line,
			struct error *err)
{
	struct paste_device entry = { .line = line };

	if (!*device || strlen(device) >= sizeof(entry.name))
		return fail(err, STATUS_USAGE,
			    "'%.80s' is no device's name: one has from 1 to %zu bytes", device,
			    sizeof(entry.name) - 1);
	if (listing->devices.len == PASTE_DEVICES_MAX)
		return fail(err, STATUS_USAGE, "more than the limit of %d devices",
			    PASTE_DEVICES_MAX);
	memcpy(entry.name, device, strlen(device));
	vec_push(&listing->devices, entry);
	return 0;
}

static int bit_for(struct catalog *catalog, const char *name, struct error *err)
{
	const int bit = catalog_find(catalog, name);

	if (bit != NO_FEATURE)
		return bit;
	/* catalog_index() needs the other half for the names that are not listed. */
	if (catalog->count == FEATURES_MAX / 2)
		return fail(err, STATUS_USAGE, "more than the limit of %d features",
			    FEATURES_MAX / 2);
	snprintf(catalog->name[catalog->count], FEATURE_NAME_SIZE, "%s", name);
	return catalog->count++;
}

static int contradiction(const struct paste_device *dev, const char *name, struct error *err)
{
	return fail(err, STATUS_USAGE, "%s of %s is listed twice, with different values", name,
		    dev->name);
}

static int put(struct catalog *catalog, struct paste_device *dev, const char *name,
	       struct paste_state state, struct error *err)
{
	const struct feature_state before = dev->state;
	const int bit = bit_for(catalog, name, err);

	if (bit < 0)
		return -1;
	featset_put(&dev->state.active, bit, state.active);
	featset_put(&dev->state.hw, bit, !state.fixed);
	featset_put(&dev->state.wanted, bit, state.requested && !state.fixed);
	if (featset_has(dev->listed, bit) && !feature_state_equal(&before, &dev->state))
		return contradiction(dev, name, err);
	featset_put(&dev->listed, bit, true);
	return 0;
}

int paste_listing_add(struct paste_listing *listing, const char *name, struct paste_state state,
		      struct error *err)
{
	const struct feature_label *label = label_called(name);
	struct paste_device *dev = vec_last(&listing->devices);
	uint8_t group;

	if (!label || !strchr(label->pattern, '*'))
		return put(&listing->world->catalog, dev, label ? label->pattern : name, state,
			   err);
	group = (uint8_t)BIT(label->group);
	if ((dev->groups_listed & group) && !!(dev->groups_on & group) != state.active)
		return contradiction(dev, name, err);
	dev->groups_listed |= group;
	dev->groups_on |= state.active ? group : 0;
	return 0;
}

/*
 * A group is on if any member is.  ethtool before 3.4 lists no members, and grep drops them, so
 * one that is not listed may have to stand for the group.
 */
static int fill_group(struct world *world, struct paste_device *dev, enum group group,
		      struct error *err)
{
	const struct featset members =
		featset_and(feature_group_members(&world->catalog, group), dev->listed);
	const bool on = dev->groups_on & BIT(group);
	const char *name = feature_group_name(group);

	if (on && featset_overlap(members, dev->state.active))
		return 0;
	for (size_t i = 1; featset_has(members, catalog_find(&world->catalog, name)); i++) {
		name = feature_group_main_name(group, i);
		if (!name || !on)
			return 0;
	}
	if (put(&world->catalog, dev, name, (struct paste_state){ .active = on, .requested = on },
		err))
		return -1;
	if (on)
		featset_put(&world->pasted.guessed, catalog_find(&world->catalog, name), true);
	return 0;
}

static int by_name(const void *left, const void *right)
{
	const struct paste_device *a = *(struct paste_device *const *)left;
	const struct paste_device *b = *(struct paste_device *const *)right;

	return strcmp(a->name, b->name) ?: (a > b) - (a < b);
}

/* A reply quotes what it answers.  This blanks the name of a device that only repeats another. */
static int drop_repeats(struct paste_listing *listing, struct error *err)
{
	const size_t count = listing->devices.len;
	AUTO_FREE struct paste_device **sorted = xcalloc(count, sizeof(*sorted));
	const struct paste_device *first = NULL;

	for (size_t i = 0; i < count; i++)
		sorted[i] = &listing->devices.at[i];
	qsort(sorted, count, sizeof(*sorted), by_name);
	for (size_t i = 0; i < count; i++) {
		struct paste_device *dev = sorted[i];

		if (!featset_any(dev->listed))
			return fail(err, STATUS_USAGE, "line %zu: no feature of %s follows",
				    dev->line, dev->name);
		if (!first || !streq(first->name, dev->name))
			first = dev;
		else if (featset_equal(first->listed, dev->listed) &&
			 feature_state_equal(&first->state, &dev->state))
			*dev->name = '\0';
		else
			return fail(
				err, STATUS_USAGE,
				"lines %zu and %zu list %s with different features; put each in a file of its own, for 'gsoctl diff'",
				first->line, dev->line, dev->name);
	}
	return 0;
}

/* One catalog serves all devices, and cannot say that some of them left a feature out. */
static int check_alike(const struct paste_listing *listing, struct error *err)
{
	const struct catalog *catalog = &listing->world->catalog;

	vec_for_each(dev, &listing->devices) {
		const int bit = featset_next(featset_without(catalog->named, dev->listed), 0);

		if (bit != NO_FEATURE)
			return fail(
				err, STATUS_USAGE,
				"line %zu: %s lacks the line for %s that another device has; give it a file of its own",
				dev->line, dev->name, catalog->name[bit]);
	}
	return 0;
}

/* Every kernel since 3.0 has these, and the last of them comes late in the list. */
static bool is_excerpt(const struct catalog *catalog)
{
	const known_set always = F(SG) | F(SG_LIST) | F_CSUMS | F(TSO) | F(TSO6) | F(GSO) | F(GRO) |
				 F(LRO) | F(RX_CSUM) | F(HIGHDMA) | F(GSO_ROBUST) | F(NOCACHE_COPY);

	return (known_of(catalog, catalog->named) & always) != always ||
	       catalog_find(catalog, "loopback") == NO_FEATURE;
}

/* Without the line of a group, members that are off say nothing of one that is left out. */
static void find_groups_in_part(const struct paste_listing *listing)
{
	struct catalog *catalog = &listing->world->catalog;

	for (enum group group = 0; group < GROUP_COUNT; group++) {
		const struct featset main = feature_group_main(catalog, group);

		if (feature_group_is_named(catalog, group))
			continue;
		vec_for_each(dev, &listing->devices)
			if (!(dev->groups_listed & BIT(group)) &&
			    !featset_overlap(dev->state.active, main))
				catalog->in_part = featset_or(catalog->in_part, main);
	}
}

/*
 * If no release is named, the oldest rules would apply.  The one that brought both of these is
 * past if a device has lost USO along with its checksums, or if a later feature is listed.
 */
static void learn_checksum_rules(const struct paste_listing *listing)
{
	struct world *world = listing->world;
	bool is_past = world->catalog.bit[K_TSO_ACCECN] != NO_FEATURE;

	vec_for_each(dev, &listing->devices) {
		const known_set active = known_of(&world->catalog, dev->state.active);

		if (world->pasted.excerpt || (active & F_CSUMS))
			continue;
		if (active & F(USO))
			return;
		is_past |= !!(known_of(&world->catalog, dev->state.wanted) & F(USO));
	}
	if (!is_past)
		return;
	quirks_learn(&world->quirks, QUIRK_USO_NEEDS_CHECKSUM, true, QUIRK_OBSERVED);
	quirks_learn(&world->quirks, QUIRK_SEND_NEEDS_CHECKSUM, false, QUIRK_OBSERVED);
}

static void add_device(struct netns *ns, const struct paste_device *pasted)
{
	struct device *dev = netns_add_device(ns, (uint32_t)ns->devices.len + 1);

	memcpy(dev->name, pasted->name, sizeof(dev->name));
	memcpy(dev->link.kind, KIND_PASTED, sizeof(KIND_PASTED));
	dev->link.mtu = ETH_DATA_LEN;
	dev->link.gso_max_size = LEGACY_MAX_SIZE;
	dev->link.gso_max_segs = limit_utmost(&dev->link, LIMIT_GSO_MAX_SEGS);
	dev->link.limits_assumed = true;
	dev->features = pasted->state;
	dev->has_features = dev->has_link = dev->has_lowers = true;
}

/* Output without its command line can only be of the one device that there is. */
static void add_drivers(const struct paste_listing *listing, const struct netns *ns)
{
	const bool alone = ns->devices.len == 1 && listing->drivers.len == 1;

	vec_for_each(driver, &listing->drivers) {
		struct device *dev = alone && !*driver->device
					     ? ns->devices.at[0]
					     : netns_find_name(ns, driver->device);

		if (!dev)
			continue;
		memcpy(dev->driver, driver->name, sizeof(dev->driver));
		memcpy(dev->bus, driver->bus, sizeof(dev->bus));
		dev->versions = driver->versions;
	}
}

int paste_listing_finish(struct paste_listing *listing, struct error *err)
{
	struct world *world = listing->world;
	struct netns *ns = world_add_netns(world, NULL);

	vec_for_each(dev, &listing->devices)
		for (enum group group = 0; group < GROUP_COUNT; group++)
			if ((dev->groups_listed & BIT(group)) && fill_group(world, dev, group, err))
				return -1;
	if (drop_repeats(listing, err))
		return -1;
	catalog_index(&world->catalog);
	if (check_alike(listing, err))
		return -1;
	world->catalog.pasted = true;
	world->pasted.excerpt = is_excerpt(&world->catalog);
	find_groups_in_part(listing);
	learn_checksum_rules(listing);
	ns->selected = ns->complete = true;
	vec_for_each(dev, &listing->devices)
		if (*dev->name)
			add_device(ns, dev);
	connect_world(world);
	add_drivers(listing, ns);
	return 0;
}
