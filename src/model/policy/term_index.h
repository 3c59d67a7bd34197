/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds, among thousands of terms, the few that may match the devices of another one.  It goes by
 * a term's text up to the first wildcard, so term_covers() still has to judge what it finds.
 */
#pragma once

#include "base/hash.h"
#include "model/policy/site.h"

/* The caller's numbers for whatever its terms stand for. */
struct places VEC(size_t);

/* A zeroed one is empty. */
struct term_index {
	struct hash lists;
};

/* Every search finds a NULL @term, as it does one that matches all devices. */
void term_index_add(struct term_index *index, const struct term *term, size_t place);
/*
 * The places, in order and each once, of the terms that may cover one of the @count @terms, and of
 * the globs that may overlap one.  Any of @terms may be NULL.
 */
struct places term_index_find(const struct term_index *index, const struct term *const *terms,
			      size_t count);
void term_index_free(struct term_index *index);

static inline void places_free(struct places *places)
{
	vec_free(places);
}
