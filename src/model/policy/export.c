// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/policy/export.h"

#include <fnmatch.h>

#include "base/text.h"
#include "model/kinds/kinds.h"

#define LINK_SEGS_MAX 65535
#define MIXES_MAX 1000
#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-+@"

#define OMIT(export, ...) vec_push(&(export)->omissions, (struct omission){ __VA_ARGS__ })

/* A term that is exported.  It goes right before @parent, the first one that matches all it does.
 */
struct choice {
	const struct term *term;
	const struct choice *parent;
	size_t number, depth;
};

/* Those of one family. */
struct choices {
	struct VEC(struct choice *);
	struct term_index index;
};

/* A term of a section that is in force here; NULL if the section has only exclusions. */
struct source {
	const struct section *section;
	const struct term *term;
};

struct sources {
	struct VEC(struct source);
	struct term_index index;
};

#define AUTO_PLACES CLEANUP(places_free) struct places

static bool is_made_of(const char *text, const char *characters)
{
	return *text && !text[strspn(text, characters)];
}

/* How many of the devices that match all of @unit's terms are matched by @outer. */
static enum cover term_covers_unit(const struct term *outer, const struct export_unit *unit)
{
	const struct term *inner = unit->terms[term_family(outer)];

	if (inner)
		return term_covers(outer, inner);
	return term_is_everything(outer) ? COVERS_ALL : COVERS_SOME;
}

static bool is_spared(const struct selector *selector, const struct export_unit *unit)
{
	if (!selector->exclusions)
		return true;
	vec_for_each(each, &selector->terms)
		if (each->excludes && term_covers_unit(each, unit) != COVERS_NONE)
			return false;
	return true;
}

static bool is_elsewhere(const struct section *section)
{
	return section->netns && !streq(section->netns, OWN_NETNS);
}

static void add_source(struct sources *sources, const struct section *section,
		       const struct term *term)
{
	term_index_add(&sources->index, term, sources->len);
	vec_push(sources, (struct source){ section, term });
}

static bool udev_lacks(const struct export *export, const char *key)
{
	vec_for_each(known, &export->site->keys)
		if (streq(*known, key))
			return false;
	return export->site->keys.len;
}

/* The manager's key for @name, if the site's release of it has one. */
static const char *key_of(const struct export *export, const char *name)
{
	const char *key = managers_key(export->manager, name);

	return key && !udev_lacks(export, key) ? key : NULL;
}

/* udev goes by the kernel's kind, in which a tap is a tun and a NIC has none. */
static bool is_kernel_kind(const char *kind)
{
	return kind_find(kind) != &kind_unknown && !streq(kind, KIND_LOOPBACK);
}

/*
 * A profile of NetworkManager's or netplan's that matched by anything but the name would take the
 * device away from the profile that has its addresses.  udev gives the loopback device no file.
 */
static bool can_match(enum manager manager, const struct term *term)
{
	if (term->type == TERM_NAME && manager == MANAGER_NMCLI)
		return *term->value != '-' && text_is_printable(term->value);
	if (term->type == TERM_NAME)
		return is_made_of(term->value, PLAIN) && !is_made_of(term->value, "0123456789") &&
		       strlen(term->value) < DEVICE_NAME_SIZE && !streq(term->value, "lo");
	if (manager != MANAGER_LINK)
		return false;
	switch (term->type) {
	case TERM_GLOB:
		return is_made_of(term->value, PLAIN "*?[]") &&
		       strlen(term->value) < DEVICE_NAME_SIZE;
	case TERM_DRIVER:
		return is_made_of(term->value, PLAIN);
	case TERM_KIND:
		return is_kernel_kind(term->value);
	default:
		return term->type == TERM_MAC || term->type == TERM_ALL;
	}
}

/*
 * Without the devices to go by, a file that an admin wrote is taken to be about one that is there.
 * A distribution's are for special devices.
 */
static bool stands_in_way(const struct site *site, const struct link_file *file,
			  const struct term *term)
{
	const enum cover takes = link_file_takes(file, term);

	return takes == COVERS_ALL ||
	       (takes == COVERS_SOME && !site->knows_devices && !file->is_packaged);
}

static void index_name(struct export *export, char *name, size_t place)
{
	term_index_add(&export->files, &(struct term){ TERM_NAME, .value = name }, place);
}

static void index_file(struct export *export, const struct link_file *file)
{
	const size_t place = (size_t)(file - export->site->files.at);

	if (file->is_later || (!file->gives && !file->match[FAMILY_NAME].len))
		term_index_add(&export->files, NULL, place);
	if (file->gives)
		index_name(export, file->gives, place);
	vec_for_each(term, &file->match[FAMILY_NAME])
		term_index_add(&export->files, term, place);
	vec_for_each(dev, &file->devices) {
		index_name(export, (*dev)->name, place);
		vec_for_each(name, &(*dev)->alt_names)
			index_name(export, *name, place);
	}
}

/* The site's files that may bear on @term. */
static struct places files_near(const struct export *export, const struct term *term)
{
	struct places all = { 0 };

	if (term->type == TERM_NAME)
		return term_index_find(&export->files, &term, 1);
	for (size_t i = 0; i < export->site->files.len; i++)
		vec_push(&all, i);
	return all;
}

/* udev applies only the first file that matches.  Returns whether @term is to get one of ours. */
static bool fits_among_files(struct export *export, const struct section *section,
			     const struct term *term)
{
	const bool is_one_device = term->type == TERM_NAME || term->type == TERM_MAC;
	const bool is_renamed = udev_names_of(term) != BIT(UDEV_NAME_ORIGINAL);
	AUTO_PLACES near = files_near(export, term);

	vec_for_each(place, &near) {
		const struct link_file *file = &export->site->files.at[*place];

		if (file->is_later && (is_renamed || link_file_admits(file, term))) {
			OMIT(export, OMISSION_LATER_FILE, section, .term = term, .file = file);
			return false;
		}
		if (file->is_later || !stands_in_way(export->site, file, term))
			continue;
		OMIT(export, OMISSION_EARLIER_FILE, section, .term = term, .file = file);
		if (is_one_device && link_file_takes(file, term) == COVERS_ALL)
			return false;
	}
	if (!udev_names_of(term))
		OMIT(export, OMISSION_NAMED_BY_FILE, section, .term = term);
	return udev_names_of(term);
}

/*
 * The file that netplan has generated for the device of that name, and for no other.
 *
 * Offloads may go only into such a file's definition.  A new definition would take the device from
 * the one that has its addresses.  One without a .link file would get one, which turns off
 * wake-on-LAN and takes the device from the file that names it.
 */
static const struct link_file *netplan_file(const struct export *export, const struct term *term)
{
	AUTO_PLACES near = files_near(export, term);

	vec_for_each(place, &near) {
		const struct link_file *file = &export->site->files.at[*place];
		const struct terms *names = &file->match[FAMILY_NAME];
		const char *name = file->gives ?: names->len == 1 ? names->at->value : "";

		if (file->netplan_id && is_made_of(file->netplan_id, PLAIN) &&
		    streq(name, term->value))
			return file;
		if (link_file_takes(file, term) == COVERS_ALL)
			break;
	}
	return NULL;
}

static bool fits_netplan(struct export *export, const struct section *section,
			 const struct term *term)
{
	const struct link_file *file = netplan_file(export, term);

	if (file && !file->is_outdated)
		return true;
	OMIT(export, file ? OMISSION_OUTDATED : OMISSION_NO_DEFINITION, section, .term = term,
	     .file = file);
	return false;
}

static bool fits_site(struct export *export, const struct section *section, const struct term *term)
{
	if (export->manager == MANAGER_LINK)
		return fits_among_files(export, section, term);
	return export->manager == MANAGER_NMCLI || fits_netplan(export, section, term);
}

/* Each follows its children, and children of one parent stay in the order of the policy. */
static int compare_choices(const void *left, const void *right)
{
	const struct choice *a = *(struct choice *const *)left, *b = *(struct choice *const *)right;
	const int if_related = (a->depth < b->depth) - (a->depth > b->depth);

	while (a->depth > b->depth)
		a = a->parent;
	while (b->depth > a->depth)
		b = b->parent;
	while (a->parent != b->parent) {
		a = a->parent;
		b = b->parent;
	}
	return (a->number > b->number) - (a->number < b->number) ?: if_related;
}

static void add_choice(struct choices *choices, const struct term *term)
{
	AUTO_PLACES near = term_index_find(&choices->index, &term, 1);
	struct choice *choice, *parent = NULL;

	vec_for_each(place, &near) {
		/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): each place is a choice's */
		struct choice *other = choices->at[*place];

		if (term_covers(other->term, term) != COVERS_ALL)
			continue;
		if (term_covers(term, other->term) == COVERS_ALL)
			return;
		if (!parent || compare_choices(&other, &parent) < 0)
			parent = other;
	}
	choice = xcalloc(1, sizeof(*choice));
	*choice = (struct choice){ term, parent, choices->len, parent ? parent->depth + 1 : 0 };
	term_index_add(&choices->index, term, choices->len);
	vec_push(choices, choice);
}

static void choices_free(struct choices *choices)
{
	vec_for_each(choice, choices)
		free(*choice);
	vec_free(choices);
	term_index_free(&choices->index);
}

static void add_section(struct export *export, const struct section *section,
			struct choices choices[FAMILY_COUNT], struct sources *sources)
{
	if (goal_is_empty(&section->goal))
		return;
	if (is_elsewhere(section)) {
		OMIT(export, OMISSION_NETNS, .section = section);
		return;
	}
	if (section->stack)
		OMIT(export, OMISSION_STACK, .section = section);
	if (selector_only_excludes(&section->selector)) {
		OMIT(export, OMISSION_EXCLUSION, .section = section);
		add_source(sources, section, NULL);
	}
	vec_for_each(term, &section->selector.terms) {
		struct export_unit alone = { 0 };

		if (term->excludes)
			continue;
		add_source(sources, section, term);
		alone.terms[term_family(term)] = term;
		if (!can_match(export->manager, term))
			OMIT(export, OMISSION_SELECTOR, section, .term = term);
		else if (term->type == TERM_KIND && udev_lacks(export, "Kind"))
			OMIT(export, OMISSION_SELECTOR, section, .term = term, .newer_key = "Kind");
		else if (!is_spared(&section->selector, &alone))
			OMIT(export, OMISSION_EXCLUSION, section, .term = term);
		else if (fits_site(export, section, term))
			add_choice(&choices[term_family(term)], term);
	}
}

/*
 * Makes a unit of each way to choose one term or none from every family.  They count up like the
 * digits of a number, so the first unit that matches a device has its first match in each family.
 */
static int add_units(struct export *export, struct choices choices[FAMILY_COUNT], struct error *err)
{
	size_t count = 1, terms = 0;

	for (enum term_family family = 0; family < FAMILY_COUNT; family++)
		terms += choices[family].len;
	for (enum term_family family = 0; family < FAMILY_COUNT; family++) {
		vec_sort(&choices[family], compare_choices);
		if (!choices[family].len ||
		    !term_is_everything((*vec_last(&choices[family]))->term))
			vec_push(&choices[family], xcalloc(1, sizeof(struct choice)));
		count *= choices[family].len;
		if (count > 1 + terms + MIXES_MAX)
			return fail(
				err, STATUS_USAGE,
				"udev needs a file for each mix of the policy's names, addresses, drivers and kinds, and there are more than %d",
				MIXES_MAX);
	}
	for (size_t number = 0; number < count; number++) {
		struct export_unit unit = { 0 };
		size_t rest = number;

		for (size_t family = FAMILY_COUNT; family--; rest /= choices[family].len)
			unit.terms[family] = choices[family].at[rest % choices[family].len]->term;
		vec_push(&export->units, unit);
	}
	return 0;
}

/* The term that @unit stands for; NULL if it is a mix of several, or has none. */
static const struct term *sole_term(const struct export_unit *unit)
{
	const struct term *sole = NULL;

	for (enum term_family family = 0; family < FAMILY_COUNT; family++) {
		if (unit->terms[family] && sole && !term_is_everything(sole))
			return NULL;
		sole = unit->terms[family] ?: sole;
	}
	return sole;
}

/* What a mix lacks is reported for its terms. */
static void omit_setting(struct export *export, const struct export_unit *unit,
			 struct omission omission)
{
	omission.term = sole_term(unit);
	if (omission.term)
		vec_push(&export->omissions, omission);
}

static bool add_feature(struct export *export, struct export_unit *unit, const char *name, bool on)
{
	const char *key = key_of(export, name);

	if (key)
		vec_push(&unit->settings, (struct export_setting){ key, .value = on });
	return key;
}

static bool is_uniform(const struct goal *goal, struct featset bits)
{
	const struct featset on = featset_and(goal->value, bits);

	return featset_any(bits) && !featset_any(featset_without(bits, goal->mask)) &&
	       (!featset_any(on) || featset_equal(on, bits));
}

/*
 * Returns the members that need nothing more.  udev and netplan take a group to be all that fits
 * its pattern, but NetworkManager only the members that it has keys for.
 */
static struct featset add_group(struct export *export, struct export_unit *unit,
				const struct catalog *catalog, const struct feature_label *label)
{
	const struct featset members = feature_label_members(catalog, label);
	const struct featset main = feature_group_main(catalog, label->group);
	struct omission omission = { OMISSION_MINOR_MEMBERS, .setting = label->short_name };
	struct featset keyless = { 0 };
	bool has_key;

	if (!is_uniform(&unit->goal, members))
		return keyless;
	has_key = add_feature(export, unit, label->short_name,
			      featset_overlap(unit->goal.value, members));
	if (has_key && export->manager != MANAGER_NMCLI)
		return members;
	featset_for_each(bit, members)
		featset_put(&keyless, bit, !key_of(export, catalog->name[bit]));
	if (featset_overlap(keyless, main)) {
		omission.code = OMISSION_SETTING;
		omission.newer_key =
			managers_key(export->manager, feature_group_name(label->group));
	}
	if (featset_any(keyless))
		omit_setting(export, unit, omission);
	return has_key ? members : keyless;
}

/* The group that the manager has a key for, and that @feature belongs to; or NULL. */
static const char *group_covering(const struct export *export, const char *feature)
{
	for (const struct feature_label *label = feature_labels; label->label; label++)
		if (label->group != NO_GROUP && !fnmatch(label->pattern, feature, 0) &&
		    key_of(export, label->short_name))
			return label->short_name;
	return NULL;
}

static void add_features(struct export *export, struct export_unit *unit,
			 const struct catalog *catalog)
{
	struct featset left = unit->goal.mask;

	for (const struct feature_label *label = feature_labels; label->label; label++)
		if (label->group != NO_GROUP)
			left = featset_without(left, add_group(export, unit, catalog, label));
	featset_for_each(bit, left) {
		const char *name = catalog->name[bit];
		const bool on = featset_has(unit->goal.value, bit);

		if (!add_feature(export, unit, name, on))
			omit_setting(export, unit,
				     (struct omission){
					     OMISSION_SETTING, .setting = name,
					     .newer_key = managers_key(export->manager, name),
					     .group = group_covering(export, name), .on = on });
	}
}

static bool link_takes(const struct limit_goal *goal, enum limit limit)
{
	const uint32_t most = limit == LIMIT_GSO_MAX_SEGS ? LINK_SEGS_MAX : LEGACY_MAX_SIZE;

	return (goal->mask & ~goal->most & BIT(limit)) && goal->values.of[limit] &&
	       goal->values.of[limit] <= most;
}

/* Up to 64 KiB, which is all that udev takes, the kernel copies gso_max_size to its twin. */
static void add_limits(struct export *export, struct export_unit *unit)
{
	const enum limit size = LIMIT_GSO_MAX_SIZE, twin = LIMIT_GSO_IPV4_MAX_SIZE;
	const struct limit_goal *goal = &unit->goal.limits;
	const bool copies = key_of(export, limit_name(size)) && link_takes(goal, size);

	limit_for_each(limit, goal->mask) {
		const char *key = key_of(export, limit_name(limit));
		const uint32_t value = goal->values.of[limit];

		if (limit == twin && copies && link_takes(goal, twin) &&
		    value == goal->values.of[size])
			continue;
		if (key && link_takes(goal, limit))
			vec_push(&unit->settings, (struct export_setting){ key, true, value });
		else
			omit_setting(export, unit,
				     (struct omission){ key ? OMISSION_VALUE : OMISSION_SETTING,
							.setting = limit_name(limit) });
	}
	if (copies && !(goal->mask & BIT(twin)))
		omit_setting(export, unit,
			     (struct omission){ OMISSION_TWIN, .setting = limit_name(twin) });
}

static bool goal_includes(const struct goal *goal, const struct goal *part)
{
	limit_for_each(limit, part->limits.mask)
		if (!(goal->limits.mask & BIT(limit)) ||
		    ((goal->limits.most ^ part->limits.most) & BIT(limit)) ||
		    goal->limits.values.of[limit] != part->limits.values.of[limit])
			return false;
	return !featset_any(featset_without(part->mask, goal->mask)) &&
	       !featset_overlap(featset_xor(goal->value, part->value), part->mask);
}

/* A file cannot ask for two globs at once, so those have no mix. */
static void find_overlaps(struct export *export, const struct term_index *units)
{
	vec_for_each(unit, &export->units) {
		const struct term *term = sole_term(unit);
		AUTO_PLACES near = { 0 };

		if (term && term->type == TERM_GLOB && unit->settings.len)
			near = term_index_find(units, &term, 1);
		vec_for_each(place, &near) {
			const struct export_unit *later = &export->units.at[*place];
			const struct term *other = later > unit ? sole_term(later) : NULL;

			if (other && other->type == TERM_GLOB && later->settings.len &&
			    term_covers(other, term) == COVERS_SOME &&
			    !goal_includes(&unit->goal, &later->goal))
				OMIT(export, OMISSION_OVERLAP, .term = term, .other = other);
		}
	}
}

/* How many of the devices that get as far as @unit would be matched by @later instead. */
static enum cover unit_covers(const struct export_unit *later, const struct export_unit *unit)
{
	enum cover least = COVERS_ALL;

	for (enum term_family family = 0; family < FAMILY_COUNT; family++) {
		const struct term *outer = later->terms[family], *inner = unit->terms[family];
		const enum cover cover = !outer	  ? COVERS_ALL
					 : !inner ? COVERS_NONE
						  : term_covers(outer, inner);

		least = cover < least ? cover : least;
	}
	return least;
}

static bool sets_the_same(const struct export_unit *a, const struct export_unit *b)
{
	if (a->settings.len != b->settings.len)
		return false;
	for (size_t i = 0; i < a->settings.len; i++)
		if (!streq(a->settings.at[i].key, b->settings.at[i].key) ||
		    a->settings.at[i].value != b->settings.at[i].value)
			return false;
	return true;
}

static bool is_needed(const struct export *export, const struct term_index *units,
		      const struct export_unit *unit)
{
	AUTO_PLACES near = term_index_find(units, unit->terms, FAMILY_COUNT);

	vec_for_each(place, &near) {
		const struct export_unit *later = &export->units.at[*place];
		const enum cover cover = later > unit && !later->is_needless
						 ? unit_covers(later, unit)
						 : COVERS_NONE;

		if (cover == COVERS_ALL)
			return !sets_the_same(unit, later);
		if (cover == COVERS_SOME && unit->settings.len)
			return true;
	}
	return unit->settings.len;
}

/* Keeps only the units without which a device would get other settings. */
static void drop_needless(struct export *export, const struct term_index *units)
{
	for (size_t i = export->units.len; i--;) {
		struct export_unit *unit = &export->units.at[i];

		unit->is_needless = !is_needed(export, units, unit);
		if (unit->is_needless)
			vec_free(&unit->settings);
	}
	vec_keep_if(unit, &export->units, !unit->is_needless);
}

static void fill_unit(struct export *export, struct export_unit *unit,
		      const struct sources *sources, const struct catalog *catalog)
{
	AUTO_PLACES near = term_index_find(&sources->index, unit->terms, FAMILY_COUNT);
	const struct section *merged = NULL;

	vec_for_each(place, &near) {
		const struct source *source = &sources->at[*place];

		if (source->section == merged ||
		    (source->term && term_covers_unit(source->term, unit) != COVERS_ALL) ||
		    !is_spared(&source->section->selector, unit))
			continue;
		merged = source->section;
		goal_merge(&unit->goal, &merged->goal, catalog, catalog->named);
		limit_goal_merge(&unit->goal.limits, &merged->goal.limits);
	}
	add_features(export, unit, catalog);
	add_limits(export, unit);
	if (export->manager == MANAGER_NETPLAN)
		unit->netplan_id = netplan_file(export, unit->terms[FAMILY_NAME])->netplan_id;
}

static void sources_free(struct sources *sources)
{
	vec_free(sources);
	term_index_free(&sources->index);
}

int export_policy(struct export *export, const struct policy *policy, const struct catalog *catalog,
		  struct error *err)
{
	struct choices choices[FAMILY_COUNT] = { 0 };
	CLEANUP(sources_free) struct sources sources = { 0 };
	CLEANUP(term_index_free) struct term_index units = { 0 };
	int result;

	vec_for_each(file, &export->site->files)
		index_file(export, file);
	vec_for_each(section, &policy->sections)
		add_section(export, section, choices, &sources);
	result = add_units(export, choices, err);
	for (enum term_family family = 0; family < FAMILY_COUNT; family++)
		choices_free(&choices[family]);
	if (result)
		return -1;
	/* The last has no terms, unless the policy has one for all devices. */
	export->units.len -= !sole_term(vec_last(&export->units));
	for (size_t i = 0; i < export->units.len; i++) {
		fill_unit(export, &export->units.at[i], &sources, catalog);
		term_index_add(&units, sole_term(&export->units.at[i]), i);
	}
	find_overlaps(export, &units);
	drop_needless(export, &units);
	return 0;
}

bool export_omission_is_minor(const struct omission *omission)
{
	return omission->code >= OMISSION_MINOR_MEMBERS;
}

bool export_is_complete(const struct export *export)
{
	vec_for_each(omission, &export->omissions)
		if (!export_omission_is_minor(omission))
			return false;
	return true;
}

void export_free(struct export *export)
{
	vec_for_each(unit, &export->units)
		vec_free(&unit->settings);
	vec_free(&export->units);
	vec_free(&export->omissions);
	term_index_free(&export->files);
}
