// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/sieve.h"

#include <sys/param.h>

struct pattern {
	uint64_t scope;
	uint64_t mask; /* its place in the sieve's */
	struct sieve_bits value;
};

struct sieve_bits sieve_bits_of(const void *bytes, size_t len)
{
	struct sieve_bits bits = { 0 };

	memcpy(&bits, bytes, MIN(len, sizeof(bits)));
	return bits;
}

struct sieve_bits sieve_prefix(unsigned int bits)
{
	uint8_t bytes[sizeof(struct sieve_bits)] = { 0 };

	memset(bytes, UINT8_MAX, MIN(bits / 8, sizeof(bytes)));
	if (bits / 8 < sizeof(bytes))
		bytes[bits / 8] = (uint8_t)(0xff00 >> bits % 8);
	return sieve_bits_of(bytes, sizeof(bytes));
}

static struct pattern pattern_of(const struct sieve *sieve, uint64_t scope, size_t mask,
				 struct sieve_bits value)
{
	for (size_t i = 0; i < ARRAY_SIZE(value.words); i++)
		value.words[i] &= sieve->masks.at[mask].words[i];
	return (struct pattern){ scope, mask, value };
}

void sieve_add(struct sieve *sieve, uint64_t scope, struct sieve_bits value, struct sieve_bits mask,
	       const void *item)
{
	struct pattern pattern;
	size_t place = 0, *last;

	while (place < sieve->masks.len &&
	       memcmp(&sieve->masks.at[place], &mask, sizeof(mask)) != 0)
		place++;
	if (place == sieve->masks.len)
		vec_push(&sieve->masks, mask);
	pattern = pattern_of(sieve, scope, place, value);
	sieve->patterns.key_size = sizeof(pattern);
	sieve->patterns.value_size = sizeof(*last);
	last = hash_add(&sieve->patterns, &pattern);
	vec_push(&sieve->entries, (struct sieve_entry){ item, *last });
	*last = sieve->entries.len;
}

void sieve_find(const struct sieve *sieve, uint64_t scope, struct sieve_bits value,
		struct sifted *found)
{
	for (size_t mask = 0; mask < sieve->masks.len; mask++) {
		const struct pattern pattern = pattern_of(sieve, scope, mask, value);
		const size_t *last = hash_find(&sieve->patterns, &pattern);

		for (size_t at = last ? *last : 0; at; at = sieve->entries.at[at - 1].earlier)
			vec_push(found, sieve->entries.at[at - 1].item);
	}
}

void sieve_free(struct sieve *sieve)
{
	vec_free(&sieve->masks);
	hash_free(&sieve->patterns);
	vec_free(&sieve->entries);
}

static int compare_items(const void *left, const void *right)
{
	const char *a = *(const void *const *)left, *b = *(const void *const *)right;

	return (a > b) - (a < b);
}

void sifted_sort(struct sifted *found)
{
	size_t falling = 1;

	/* Those of one pattern are found last first. */
	while (falling < found->len &&
	       compare_items(&found->at[falling - 1], &found->at[falling]) > 0)
		falling++;
	if (falling < found->len) {
		vec_sort(found, compare_items);
		return;
	}
	for (size_t i = 0; i < found->len / 2; i++) {
		const void *first = found->at[i];

		found->at[i] = found->at[found->len - 1 - i];
		found->at[found->len - 1 - i] = first;
	}
}

void sifted_free(struct sifted *found)
{
	vec_free(found);
}
