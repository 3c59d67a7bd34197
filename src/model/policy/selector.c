// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/policy/selector.h"

#include <fnmatch.h>

#include "base/text.h"
#include "model/kinds/kinds.h"

static const struct {
	const char *prefix;
	enum term_type type;
} prefixes[] = {
	{ "kind:", TERM_KIND },
	{ "driver:", TERM_DRIVER },
	{ "mac:", TERM_MAC },
	{ "route:", TERM_DEFAULT_ROUTE },
};

static char *trimmed(const char *text, size_t len)
{
	for (; len && strchr(" \t", *text); len--)
		text++;
	while (len && strchr(" \t", text[len - 1]))
		len--;
	return xstrndup(text, len);
}

#define FORMS "the forms are kind:bond, driver:igb, mac:52:54:00:00:00:01 and route:default"

/* Whether a comma has cut a pair of brackets in two.  @rest is what follows @text. */
static bool is_cut(const char *text, const char *rest, const char brackets[2])
{
	const char *opening = strrchr(text, brackets[0]);

	return opening && !strchr(opening, brackets[1]) && strchr(rest, brackets[1]);
}

/* Why @term could never match, or NULL.  @value is still escaped. */
static const char *flaw_of(struct term *term, const char *value, const char *rest)
{
	const bool is_name = term->type == TERM_NAME || term->type == TERM_GLOB;
	/* The few drivers with a space have a title for a name, such as "802.1Q VLAN Support". */
	const bool is_title = term->type == TERM_DRIVER && !strpbrk(value, ":!") &&
			      strpbrk(value, ".ABCDEFGHIJKLMNOPQRSTUVWXYZ");

	if (strpbrk(value, " \t") && !is_title)
		return "separate the terms with commas, not spaces";
	if (!*value || (term->type == TERM_MAC && !hw_address_parse(value, &term->mac)) ||
	    (term->type == TERM_DEFAULT_ROUTE && !word_eq(value, "default")))
		return FORMS;
	if (!is_name)
		return strpbrk(value, "*?[") ? "only a device's name can be a glob" : NULL;
	if (value[strcspn(value, ":[")] == ':' || strchr(value, '/'))
		return "a name has no ':' or '/', and " FORMS;
	if (is_cut(value, rest, "[]") || is_cut(value, rest, "{}"))
		return "a comma ends a term, even in brackets; write eth[01] or eth0,eth1";
	return NULL;
}

static struct term parse_term(const char *text, const char *rest)
{
	struct term term = { .type = TERM_NAME, .excludes = *text == '!' };
	const char *value;

	text += term.excludes;
	value = text += strspn(text, " \t");
	if (streq(text, "all"))
		term.type = TERM_ALL;
	else if (strpbrk(text, "*?["))
		term.type = TERM_GLOB;
	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		size_t len = strlen(prefixes[i].prefix);

		if (!strncasecmp(text, prefixes[i].prefix, len)) {
			term.type = prefixes[i].type;
			value = text + len + strspn(text + len, " \t");
		}
	}
	term.flaw = flaw_of(&term, value, rest);
	if (term.flaw) {
		term.type = TERM_MALFORMED;
		value = text;
	}
	term.value = xstrdup(value);
	if (term.type == TERM_NAME || term.type == TERM_GLOB)
		text_unescape(term.value);
	return term;
}

size_t term_stem(const struct term *term)
{
	if (term->type == TERM_GLOB)
		return strcspn(term->value, "*?[\\");
	return term->type == TERM_NAME ? strlen(term->value) : 0;
}

struct selector selector_parse(const char *text, bool exact_wins_over_escapes)
{
	struct selector selector = {
		.try_whole = text && (exact_wins_over_escapes || !text_has_escape(text)),
	};

	text = text ? text : "all";
	selector.text = xstrdup(text);
	do {
		size_t len = strcspn(text, ",");
		AUTO_FREE char *term = trimmed(text, len);

		vec_push(&selector.terms, parse_term(term, text + len));
		selector.exclusions += vec_last(&selector.terms)->excludes;
		text += len;
	} while (*text++);
	return selector;
}

bool selector_has(const struct selector *selector, enum term_type type)
{
	vec_for_each(term, &selector->terms)
		if (term->type == type)
			return true;
	return false;
}

bool selector_only_excludes(const struct selector *selector)
{
	return selector->exclusions == selector->terms.len;
}

bool selector_is_plain(const struct selector *selector)
{
	vec_for_each(term, &selector->terms)
		if (term->type != TERM_NAME || term->excludes)
			return false;
	return true;
}

int selector_check(const struct selector *selector, struct error *err)
{
	vec_for_each(term, &selector->terms) {
		if (term->type != TERM_MALFORMED)
			continue;
		if (!*term->value)
			return fail(err, STATUS_USAGE, "the selector '%.200s' has an empty term",
				    selector->text);
		return fail(err, STATUS_USAGE, "'%.200s' is malformed; %s", term->value,
			    term->flaw);
	}
	return 0;
}

static bool name_fits(const struct term *term, const char *name)
{
	return streq(term->value, name) ||
	       (term->type == TERM_GLOB && !fnmatch(term->value, name, 0));
}

static bool kind_fits(const char *kind, const struct device *dev)
{
	const struct kind_ops *ops = dev->kind->ops;

	return word_eq(kind, dev->link.kind) || (ops->answers_to && ops->answers_to(dev, kind));
}

bool selector_has_strange_kind(const struct term *term, const struct world *world,
			       const char **meant)
{
	struct suggestion suggestion = { .typed = term->value };

	if (term->type != TERM_KIND || kind_is_heard_of(&suggestion))
		return false;
	vec_for_each(dev, &world->devices)
		if (kind_fits(term->value, *dev))
			return false;
	*meant = suggestion.best;
	return true;
}

static bool term_matches(const struct term *term, const struct device *dev)
{
	switch (term->type) {
	case TERM_NAME:
	case TERM_GLOB:
		vec_for_each(name, &dev->alt_names)
			if (name_fits(term, *name))
				return true;
		return name_fits(term, dev->name);
	case TERM_KIND:
		return kind_fits(term->value, dev);
	case TERM_DRIVER:
		return word_eq(term->value, dev->driver);
	case TERM_MAC:
		return hw_address_equal(&term->mac, &dev->link.address) ||
		       hw_address_equal(&term->mac, &dev->link.permanent_address);
	case TERM_DEFAULT_ROUTE:
		return dev->has_default_route;
	case TERM_ALL:
		return true;
	default:
		return false;
	}
}

static bool any_matches(const struct selector *selector, bool excludes, const struct device *dev)
{
	vec_for_each(term, &selector->terms)
		if (term->excludes == excludes && term_matches(term, dev))
			return true;
	return false;
}

static bool is_excluded(const struct selector *selector, const struct device *dev)
{
	return selector->exclusions && any_matches(selector, true, dev);
}

static bool terms_match(const struct selector *selector, const struct device *dev)
{
	return (selector_only_excludes(selector) || any_matches(selector, false, dev)) &&
	       !is_excluded(selector, dev);
}

static struct device *find_whole(const struct selector *selector, const struct netns *ns)
{
	return selector->try_whole ? netns_find_name(ns, selector->text) : NULL;
}

bool selector_matches(const struct selector *selector, const struct device *dev)
{
	const struct term whole = { .type = TERM_NAME, .value = selector->text };

	if (selector->try_whole && term_matches(&whole, dev))
		return true;
	return !find_whole(selector, dev->netns) && terms_match(selector, dev);
}

static void sort_unique(struct devices *devices)
{
	size_t kept = 0;

	devices_sort(devices);
	vec_for_each(dev, devices)
		if (!kept || devices->at[kept - 1] != *dev)
			devices->at[kept++] = *dev;
	devices->len = kept;
}

/* How many names of @ns sort before the stem of @term, or with @or_alike before what follows it. */
static size_t count_names_before(const struct netns *ns, const struct term *term, bool or_alike)
{
	const size_t stem = term_stem(term);
	size_t low = 0, high = ns->by_name.len;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (strncmp(ns->by_name.at[middle].name, term->value, stem) < or_alike)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Unless the stem of @term rules out most names, going by the devices saves sorting them. */
static void pick_by_term(const struct selector *selector, const struct term *term,
			 const struct netns *ns, struct devices *devices)
{
	const size_t first = count_names_before(ns, term, false);
	const size_t alike = count_names_before(ns, term, true) - first;
	const bool by_name = term_stem(term) && alike < ns->devices.len / 4;

	for (size_t i = 0; i < (by_name ? alike : ns->devices.len); i++) {
		struct device *dev = by_name ? ns->by_name.at[first + i].dev : ns->devices.at[i];

		if (!dev->gone && term_matches(term, dev) && !is_excluded(selector, dev))
			vec_push(devices, dev);
	}
}

/* Returns whether the selector was a device's exact name.  Sets found[i] if term i names one. */
static bool pick_in(const struct selector *selector, const struct netns *ns, bool *found,
		    struct selection *selection)
{
	struct device *dev = find_whole(selector, ns);

	if (dev) {
		vec_push(&selection->named, dev);
		return true;
	}
	for (size_t i = 0; i < selector->terms.len; i++) {
		const struct term *term = &selector->terms.at[i];

		if (term->type != TERM_NAME && !term->excludes)
			pick_by_term(selector, term, ns, &selection->devices);
		if (term->type != TERM_NAME || !(dev = netns_find_name(ns, term->value)))
			continue;
		found[i] = true;
		if (!is_excluded(selector, dev))
			vec_push(&selection->named, dev);
	}
	if (selector_only_excludes(selector))
		pick_by_term(selector, &(struct term){ TERM_ALL, .value = selector->text }, ns,
			     &selection->devices);
	return false;
}

int selector_pick(const struct selector *selector, const struct world *world,
		  const struct netns *only, bool optional, struct selection *selection,
		  struct error *err)
{
	AUTO_FREE bool *found = xcalloc(selector->terms.len, sizeof(*found));
	bool exact = only && pick_in(selector, only, found, selection);

	if (!only)
		vec_for_each(ns, &world->namespaces)
			if ((*ns)->selected)
				exact |= pick_in(selector, *ns, found, selection);
	vec_for_each(dev, &selection->named)
		vec_push(&selection->devices, *dev);
	sort_unique(&selection->devices);

	if (!exact && selector_check(selector, err))
		return -1;
	if (exact || optional)
		return 0;
	for (size_t i = 0; i < selector->terms.len; i++) {
		const struct term *term = &selector->terms.at[i];

		if (term->type == TERM_NAME && !found[i])
			return fail(err, STATUS_NOT_FOUND, "no device is called '%.200s'",
				    term->value);
	}
	if (!selection->devices.len && world->catalog.pasted &&
	    (selector_has(selector, TERM_KIND) || selector_has(selector, TERM_MAC) ||
	     selector_has(selector, TERM_DEFAULT_ROUTE)))
		return fail(err, STATUS_USAGE,
			    "the output of ethtool does not tell which device is '%.200s'; name it",
			    selector->text);
	if (!selection->devices.len)
		return fail(err, STATUS_NOT_FOUND, "no device matches '%.200s'", selector->text);
	return 0;
}

void selector_free(struct selector *selector)
{
	vec_for_each(term, &selector->terms)
		free(term->value);
	vec_free(&selector->terms);
	free(selector->text);
	selector->text = NULL;
}

void selection_free(struct selection *selection)
{
	devices_free(&selection->devices);
	devices_free(&selection->named);
}

void selector_spell_name(struct buf *out, const char *name)
{
	if (*name == '-')
		buf_printf(out, "\\x%02x", *name++);
	text_escape(out, name, " !\"#'*,/:;?[\\]{");
}
