/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A hash table whose keys and values have a fixed size.  Nothing is ever removed from it. */
#pragma once

#include "base/util.h"

/*
 * One that is zeroed but for the two sizes is empty.  Keys are compared as bytes, so they must
 * have no padding.
 */
struct hash {
	size_t key_size, value_size;
	size_t count;
	char *entries;	   /* each a value and its key, in the order in which they were added */
	uint32_t *slots;   /* 1 more than the place of an entry, or 0; at most half are used */
	size_t slot_count; /* a power of two */
};

/* The value of @key, or NULL. */
void *hash_find(const struct hash *hash, const void *key);
/* Finds the value, or adds a zeroed one.  That may move the others. */
void *hash_add(struct hash *hash, const void *key);
/* Adds @key, and returns whether it was new. */
bool hash_add_new(struct hash *hash, const void *key);
/* The value that was added as number @index, counting from 0. */
void *hash_value(const struct hash *hash, size_t index);
/* Leaves it empty, and ready for use. */
void hash_free(struct hash *hash);
