// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Logs have too many layouts to list, and prose names features too.  So the text before a heading
 * or a feature counts as a prefix only if the next line has it again, with a feature after it.  It
 * is then removed from every line that starts alike, whatever the numbers in it.
 */
#include "formats/paste_prefix.h"

#include <ctype.h>
#include <stdio.h>

#include "formats/paste_listing.h"

#define PREFIX_MAX 256
#define DIGITS "0123456789"
#define BLANKS " \t"

static bool is_feature(const char *at)
{
	const size_t len = strspn(at, "abcdefghijklmnopqrstuvwxyz" DIGITS "-_");
	char name[FEATURE_NAME_SIZE];

	if (at[len] != ':' || len >= sizeof(name) || !memchr(at, '-', len))
		return false;
	memcpy(name, at, len);
	name[len] = '\0';
	return paste_listing_knows(name);
}

/* The length of the prefix that @line would have, or 0. */
static size_t find_start(const char *line)
{
	for (size_t i = 0; i < PREFIX_MAX && line[i] && line[i] != '\n'; i++)
		if ((!i || strchr(BLANKS ":]|>\"", line[i - 1])) &&
		    (skip_prefix(line + i, "Features for ") || is_feature(line + i)))
			return i;
	return 0;
}

/* What follows @prefix in @line, or NULL.  syslog writes a tab as #011, and JSON as \t. */
static const char *match(const char *line, const char *prefix)
{
	while (*(prefix += strspn(prefix, BLANKS))) {
		line += strspn(line, BLANKS);
		if (isdigit((uint8_t)*prefix) && isdigit((uint8_t)*line)) {
			prefix += strspn(prefix, DIGITS);
			line += strspn(line, DIGITS);
		} else if (*prefix++ != *line++) {
			return NULL;
		}
	}
	line += strspn(line, BLANKS);
	return skip_prefix(line, "#011") ?: skip_prefix(line, "\\t") ?: line;
}

/* A diff has its signs there, and a wrapped line the end of the feature before. */
static bool is_content(const char *prefix)
{
	static const char *const starts[] = {
		"on ", "off ", "on]", "off]", "[fixed", "[requested"
	};

	for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
		if (skip_prefix(prefix, starts[i]))
			return true;
	return !prefix[strspn(prefix, BLANKS "+-<")];
}

static void learn(const char *line, const char *next, char prefix[PREFIX_MAX])
{
	const size_t len = find_start(line);
	char found[PREFIX_MAX];
	const char *rest;

	if (!len)
		return;
	snprintf(found, sizeof(found), "%.*s", (int)len, line);
	rest = match(next, found);
	if (rest && is_feature(rest) && !is_content(found))
		memcpy(prefix, found, len + 1);
}

static const char *next_line(const char *line)
{
	line += strcspn(line, "\n");
	return line + !!*line;
}

void paste_prefix_strip(char *text)
{
	char prefix[PREFIX_MAX] = "", *out = text;

	/* The command line and the output of ethtool -i may come before the first listing. */
	for (const char *line = text; *line && !*prefix; line = next_line(line))
		learn(line, next_line(line), prefix);
	if (!*prefix)
		return;
	for (const char *line = text, *next; *line; line = next) {
		const char *rest = match(line, prefix);
		size_t len;

		next = next_line(line);
		if (!rest) {
			learn(line, next, prefix);
			rest = match(line, prefix) ?: line;
		}
		len = next - rest;
		/* Ansible lists the lines as strings. */
		if (rest != line && strrchr(prefix, '\0')[-1] == '"')
			len = strcspn(rest, "\"\n");
		memmove(out, rest, len);
		out += len;
		if (rest + len != next)
			*out++ = '\n';
	}
	*out = '\0';
}
