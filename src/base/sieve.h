/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds the items whose pattern a value matches, as an address does a prefix.  That takes one
 * lookup in a hash table for each different mask, however many items there are.
 */
#pragma once

#include "base/alloc.h"
#include "base/hash.h"

#define SIEVE_BITS 128

struct sieve_bits {
	uint64_t words[2];
};

/* As a value and as a mask, for items that are found by their scope alone. */
#define SIEVE_NONE ((struct sieve_bits){ 0 })

struct sieve_entry {
	const void *item;
	size_t earlier; /* 1 more than the place of the last before it with its pattern, or 0 */
};

/* A zeroed one is empty. */
struct sieve {
	struct VEC(struct sieve_bits) masks;
	struct hash patterns; /* for each, 1 more than the place of its last entry */
	struct VEC(struct sieve_entry) entries;
};

struct sifted {
	const void **at;
	size_t len, cap, taken;
};

/* The first @len of @bytes, at most 16, and then zeroes. */
struct sieve_bits sieve_bits_of(const void *bytes, size_t len);
/* The mask of so many leading @bits. */
struct sieve_bits sieve_prefix(unsigned int bits);
/* Items of one @scope are not found in another. */
void sieve_add(struct sieve *sieve, uint64_t scope, struct sieve_bits value, struct sieve_bits mask,
	       const void *item);
/* Adds to @found each item that equals @value under its mask, in no useful order. */
void sieve_find(const struct sieve *sieve, uint64_t scope, struct sieve_bits value,
		struct sifted *found);
void sieve_free(struct sieve *sieve);

/* Puts the items of one array into its order. */
void sifted_sort(struct sifted *found);
void sifted_free(struct sifted *found);

#define AUTO_SIFTED(name) CLEANUP(sifted_free) struct sifted name

static inline const void *sifted_next(struct sifted *found)
{
	return found->taken < found->len ? found->at[found->taken++] : NULL;
}

/* @item points at each struct @type that was @found.  That works only once. */
#define sifted_for_each(type, item, found) \
	for (const struct type *(item); ((item) = sifted_next(found));)
