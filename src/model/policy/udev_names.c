// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/policy/udev_names.h"

#include <ctype.h>
#include <sys/param.h>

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
