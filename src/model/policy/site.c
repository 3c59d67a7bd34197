// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/policy/site.h"

#include <ctype.h>
#include <fnmatch.h>
#include <sys/param.h>

#include "base/text.h"

/* systemd.net-naming-scheme(7): such a name is a type, a letter for the scheme, and a number. */
#define STEM_LENGTH 3
#define MAC_DIGITS 12

static const char *const types[] = { "en", "ib", "wl", "ww" };

static const char *const schemes[UDEV_NAME_COUNT] = {
	[UDEV_NAME_ONBOARD] = "od",
	[UDEV_NAME_SLOT] = "sPvX",
	[UDEV_NAME_PATH] = "pPci",
};

/* Whether a name that starts with the first @len bytes of @text can have one of those @letters. */
static bool may_have_stem(const char *text, size_t len, const char *letters)
{
	if (len >= STEM_LENGTH && !strchr(letters, text[STEM_LENGTH - 1]))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if (!strncmp(text, types[i], MIN(len, strlen(types[i]))))
			return true;
	return false;
}

static bool is_of_mac(const char *text, size_t len, bool whole)
{
	return len >= STEM_LENGTH && may_have_stem(text, len, "x") &&
	       strspn(text + STEM_LENGTH, "0123456789abcdef") == len - STEM_LENGTH &&
	       (!whole || len == STEM_LENGTH + MAC_DIGITS);
}

uint32_t udev_names_of(const struct term *term)
{
	const bool whole = term->type == TERM_NAME;
	const char *text = term->value;
	uint32_t names = BIT(UDEV_NAME_ORIGINAL);
	size_t len;

	if (!whole && (term->type != TERM_GLOB || streq(text, "*")))
		return names;
	len = whole ? strlen(text) : strcspn(text, "*?[");
	if (is_of_mac(text, len, whole))
		return 0;
	if (len > STEM_LENGTH ? !isdigit((unsigned char)text[STEM_LENGTH]) : whole)
		return names;
	/* No scheme has such a character, so this is a vlan or the like. */
	if (strspn(text, "abcdefghijklmnopqrstuvwxyzPX0123456789") < len)
		return names;
	for (enum udev_name name = UDEV_NAME_ONBOARD; name < UDEV_NAME_COUNT; name++)
		if (may_have_stem(text, len, schemes[name]))
			names |= BIT(name);
	return names;
}

bool term_is_everything(const struct term *term)
{
	return term->type == TERM_ALL || (term->type == TERM_GLOB && streq(term->value, "*"));
}

enum term_family term_family(const struct term *term)
{
	switch (term->type) {
	case TERM_MAC:
		return FAMILY_MAC;
	case TERM_DRIVER:
		return FAMILY_DRIVER;
	case TERM_KIND:
		return FAMILY_KIND;
	default:
		return FAMILY_NAME;
	}
}

enum cover term_covers(const struct term *outer, const struct term *inner)
{
	if (term_is_everything(outer))
		return COVERS_ALL;
	if (outer->type == TERM_GLOB && inner->type == TERM_NAME)
		return fnmatch(outer->value, inner->value, 0) ? COVERS_NONE : COVERS_ALL;
	if (outer->type == TERM_NAME && inner->type == TERM_GLOB)
		return fnmatch(inner->value, outer->value, 0) ? COVERS_NONE : COVERS_SOME;
	if (outer->type != inner->type)
		return COVERS_SOME;
	switch (outer->type) {
	case TERM_NAME:
		return streq(outer->value, inner->value) ? COVERS_ALL : COVERS_NONE;
	case TERM_GLOB: {
		const size_t a = term_stem(outer), b = term_stem(inner);

		if (strncmp(outer->value, inner->value, a < b ? a : b) != 0)
			return COVERS_NONE;
		if (streq(outer->value, inner->value) || (a <= b && streq(outer->value + a, "*")))
			return COVERS_ALL;
		return COVERS_SOME;
	}
	case TERM_MAC:
		return hw_address_equal(&outer->mac, &inner->mac) ? COVERS_ALL : COVERS_NONE;
	default:
		return word_eq(outer->value, inner->value) ? COVERS_ALL : COVERS_NONE;
	}
}

bool link_file_admits(const struct link_file *file, const struct term *term)
{
	const struct terms *terms = &file->match[term_family(term)];

	vec_for_each(each, terms)
		if (term_covers(each, term) != COVERS_NONE)
			return true;
	return !terms->len;
}

enum cover link_file_takes(const struct link_file *file, const struct term *term)
{
	struct term copy = *term;
	const struct selector alone = { .terms = { &copy, 1, 1 } };
	bool depends = file->has_other_conditions;

	vec_for_each(dev, &file->devices)
		if (selector_matches(&alone, *dev))
			return COVERS_ALL;
	if (file->gives && term_family(term) == FAMILY_NAME)
		return term_covers(term, &(struct term){ TERM_NAME, .value = file->gives });
	if (!link_file_admits(file, term))
		return COVERS_NONE;
	for (enum term_family family = 0; family < FAMILY_COUNT; family++)
		depends |= family != term_family(term) && file->match[family].len;
	return depends ? COVERS_SOME : COVERS_ALL;
}
