// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/policy/term_index.h"

#include <sys/param.h>

#include "base/text.h"

enum shelf {
	SHELF_STEM,   /* the globs that start with the text, and then a wildcard */
	SHELF_LONGER, /* those that start with more than the text */
	SHELF_WHOLE,  /* the other terms that are the text */
};

struct key {
	uint8_t shelf;
	char text[HW_ADDRESS_MAX - 1];
};

static struct key key_of(enum shelf shelf, const void *text, size_t len)
{
	struct key key = { .shelf = (uint8_t)shelf };

	memcpy(key.text, text, MIN(len, sizeof(key.text)));
	return key;
}

static size_t stem_of(const struct term *term)
{
	return MIN(term_stem(term), DEVICE_NAME_SIZE);
}

static struct key whole_key(const struct term *term)
{
	struct key key = key_of(SHELF_WHOLE, term->value, strlen(term->value));

	if (term->type == TERM_MAC)
		return key_of(SHELF_WHOLE, term->mac.bytes, term->mac.len);
	for (size_t i = 0; i < sizeof(key.text); i++)
		key.text[i] = word_fold(key.text[i]);
	return key;
}

static void add(struct term_index *index, struct key key, size_t place)
{
	struct places *list = hash_add(&index->lists, &key);

	vec_push(list, place);
}

void term_index_add(struct term_index *index, const struct term *term, size_t place)
{
	index->lists.key_size = sizeof(struct key);
	index->lists.value_size = sizeof(struct places);
	if (!term || term->type == TERM_ALL) {
		add(index, key_of(SHELF_STEM, "", 0), place);
	} else if (term->type == TERM_GLOB) {
		const size_t stem = stem_of(term);

		add(index, key_of(SHELF_STEM, term->value, stem), place);
		for (size_t len = 0; len < stem; len++)
			add(index, key_of(SHELF_LONGER, term->value, len), place);
	} else {
		add(index, whole_key(term), place);
	}
}

static void gather(const struct term_index *index, struct key key, struct places *found)
{
	const struct places *list = hash_find(&index->lists, &key);

	if (list)
		vec_for_each(place, list)
			vec_push(found, *place);
}

static int compare_places(const void *left, const void *right)
{
	const size_t a = *(const size_t *)left, b = *(const size_t *)right;

	return (a > b) - (a < b);
}

struct places term_index_find(const struct term_index *index, const struct term *const *terms,
			      size_t count)
{
	struct places found = { 0 };

	gather(index, key_of(SHELF_STEM, "", 0), &found);
	for (size_t i = 0; i < count; i++) {
		const struct term *term = terms[i];
		const size_t stem = term ? stem_of(term) : 0;

		for (size_t len = 1; len <= stem; len++)
			gather(index, key_of(SHELF_STEM, term->value, len), &found);
		if (term && (term->type == TERM_GLOB || term->type == TERM_ALL))
			gather(index, key_of(SHELF_LONGER, term->value, stem), &found);
		else if (term)
			gather(index, whole_key(term), &found);
	}
	vec_sort(&found, compare_places);
	vec_keep_if(place, &found, place == found.at || *place != place[-1]);
	return found;
}

void term_index_free(struct term_index *index)
{
	for (size_t i = 0; i < index->lists.count; i++)
		places_free(hash_value(&index->lists, i));
	hash_free(&index->lists);
}
