/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Selectors: the one argument that names devices. */
#pragma once

#include "base/alloc.h"
#include "model/net/world.h"

enum term_type {
	TERM_NAME,
	TERM_GLOB,
	TERM_KIND,
	TERM_DRIVER,
	TERM_MAC,
	TERM_DEFAULT_ROUTE,
	TERM_ALL,
	TERM_MALFORMED, /* an error, unless the whole selector turns out to be a device's name */
};

struct term {
	enum term_type type;
	bool excludes;
	char *value; /* a name is unescaped */
	struct hw_address mac;
	const char *flaw; /* why it is malformed */
};

/* What stays the same when a device is renamed. */
struct device_id {
	uint32_t ifindex; /* 0 for none */
	struct hw_address address;
};

struct selector {
	char *text;
	bool try_whole; /* @text may be a name as it stands, whatever it looks like */
	struct VEC(struct term) terms;
	size_t exclusions;	     /* how many of those exclude */
	struct device_id saved_from; /* if the save command wrote it, the device that it named */
};

/* The devices that a selector picked. */
struct selection {
	struct devices devices; /* in order, each once */
	struct devices named;	/* those among them that were asked for by name */
};

/* How many bytes all the names that @term matches start with; 0 unless it goes by name. */
size_t term_stem(const struct term *term);

/*
 * On a command line, an exact name wins even over its reading as \xHH escapes.  A NULL @text
 * is every device, even if one is called "all".
 */
struct selector selector_parse(const char *text, bool exact_wins_over_escapes);
bool selector_has(const struct selector *selector, enum term_type type);
bool selector_only_excludes(const struct selector *selector);
/* Whether it can be answered by looking up names, with no list of all devices. */
bool selector_is_plain(const struct selector *selector);
/* Fails with STATUS_USAGE if a term is malformed. */
int selector_check(const struct selector *selector, struct error *err);
/*
 * Whether @term names a kind that no kernel is known to have, and no device of @world has.  If so,
 * @meant is the likeliest one, or NULL.
 */
bool selector_has_strange_kind(const struct term *term, const struct world *world,
			       const char **meant);
/* Whether selector_pick() would pick @dev, by what is known of its namespace. */
bool selector_matches(const struct selector *selector, const struct device *dev);
/*
 * Picks from the namespace @only, or from all selected ones if that is NULL.  Unless @optional,
 * a missing name or an empty result is STATUS_NOT_FOUND.
 */
int selector_pick(const struct selector *selector, const struct world *world,
		  const struct netns *only, bool optional, struct selection *selection,
		  struct error *err);
void selector_free(struct selector *selector);
void selection_free(struct selection *selection);

/* Appends a selector that can only ever mean the device called @name, and is safe in a policy. */
void selector_spell_name(struct buf *out, const char *name);
