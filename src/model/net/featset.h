/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A set of netdev features, by the running kernel's bit numbers, laid out as a compact ethtool
 * bitset.  The kernel says how many there are; FEATURES_MAX only lets a set be a plain value.
 */
#pragma once

#include "base/util.h"

#define FEATURES_MAX 256
#define FEATSET_WORDS (FEATURES_MAX / 32)
#define NO_FEATURE (-1)

struct featset {
	uint32_t word[FEATSET_WORDS];
};

static inline bool featset_has(struct featset set, int bit)
{
	return bit >= 0 && (set.word[bit / 32] & BIT(bit % 32));
}

static inline void featset_put(struct featset *set, int bit, bool on)
{
	if (bit < 0)
		return;
	set->word[bit / 32] &= ~BIT(bit % 32);
	set->word[bit / 32] |= on ? BIT(bit % 32) : 0;
}

static inline struct featset featset_of(int bit)
{
	struct featset set = { 0 };

	featset_put(&set, bit, true);
	return set;
}

#define FEATSET_OPERATION(name, op)                                           \
	static inline struct featset name(struct featset a, struct featset b) \
	{                                                                     \
		for (int i = 0; i < FEATSET_WORDS; i++)                       \
			a.word[i] = a.word[i] op b.word[i];                   \
		return a;                                                     \
	}

FEATSET_OPERATION(featset_and, &)
FEATSET_OPERATION(featset_or, |)
FEATSET_OPERATION(featset_xor, ^)
FEATSET_OPERATION(featset_without, &~)

/* @base, with the bits in @mask taken from @value. */
static inline struct featset featset_blend(struct featset base, struct featset value,
					   struct featset mask)
{
	return featset_or(featset_without(base, mask), featset_and(value, mask));
}

static inline bool featset_equal(struct featset a, struct featset b)
{
	return memcmp(&a, &b, sizeof(a)) == 0;
}

static inline bool featset_any(struct featset set)
{
	return !featset_equal(set, (struct featset){ 0 });
}

static inline bool featset_overlap(struct featset a, struct featset b)
{
	return featset_any(featset_and(a, b));
}

/* The lowest bit from @from upward, or NO_FEATURE. */
static inline int featset_next(struct featset set, int from)
{
	for (; from < FEATURES_MAX; from = (from | 31) + 1) {
		uint32_t rest = set.word[from / 32] >> (from % 32);

		if (rest)
			return from + __builtin_ctz(rest);
	}
	return NO_FEATURE;
}

#define featset_for_each(bit, set) \
	for (int(bit) = featset_next(set, 0); (bit) >= 0; (bit) = featset_next(set, (bit) + 1))
