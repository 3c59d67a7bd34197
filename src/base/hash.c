// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/hash.h"

#include <sys/param.h>

#include "base/alloc.h"

#define FIRST_SLOTS 16
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

static size_t entry_size(const struct hash *hash)
{
	return roundup(hash->value_size + hash->key_size, sizeof(uint64_t));
}

void *hash_value(const struct hash *hash, size_t index)
{
	return hash->entries + index * entry_size(hash);
}

static char *key_at(const struct hash *hash, size_t index)
{
	return (char *)hash_value(hash, index) + hash->value_size;
}

static size_t mix(const uint8_t *key, size_t size)
{
	uint64_t mixed = 0, word;

	for (; size >= sizeof(word); key += sizeof(word), size -= sizeof(word)) {
		memcpy(&word, key, sizeof(word));
		mixed = (mixed ^ word) * GOLDEN_RATIO;
		mixed ^= mixed >> 32;
	}
	for (word = 0; size; size--)
		word = word << 8 | *key++;
	return (size_t)((mixed ^ word) * GOLDEN_RATIO >> 32);
}

/* The slot that has @key, or else the empty one where it belongs. */
static uint32_t *find_slot(const struct hash *hash, const void *key)
{
	for (size_t at = mix(key, hash->key_size);; at++) {
		uint32_t *slot = &hash->slots[at & (hash->slot_count - 1)];

		if (!*slot || !memcmp(key_at(hash, *slot - 1), key, hash->key_size))
			return slot;
	}
}

static void grow(struct hash *hash)
{
	const size_t slot_count = hash->slot_count ? 2 * hash->slot_count : FIRST_SLOTS;

	hash->entries = xreallocarray(hash->entries, slot_count / 2, entry_size(hash));
	free(hash->slots);
	hash->slots = xcalloc(slot_count, sizeof(*hash->slots));
	hash->slot_count = slot_count;
	for (size_t i = 0; i < hash->count; i++)
		*find_slot(hash, key_at(hash, i)) = (uint32_t)i + 1;
}

void *hash_find(const struct hash *hash, const void *key)
{
	const uint32_t place = hash->count ? *find_slot(hash, key) : 0;

	return place ? hash_value(hash, place - 1) : NULL;
}

void *hash_add(struct hash *hash, const void *key)
{
	uint32_t *slot;

	if (2 * hash->count >= hash->slot_count)
		grow(hash);
	slot = find_slot(hash, key);
	if (!*slot) {
		memset(hash_value(hash, hash->count), 0, hash->value_size);
		memcpy(key_at(hash, hash->count), key, hash->key_size);
		*slot = (uint32_t)++hash->count;
	}
	return hash_value(hash, *slot - 1);
}

bool hash_add_new(struct hash *hash, const void *key)
{
	const size_t count = hash->count;

	hash_add(hash, key);
	return hash->count > count;
}

void hash_free(struct hash *hash)
{
	free(hash->entries);
	free(hash->slots);
	*hash = (struct hash){ .key_size = hash->key_size, .value_size = hash->value_size };
}
