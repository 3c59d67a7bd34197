/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Growing arrays.  A zeroed one is empty. */
#pragma once

#include "base/alloc.h"

/* For example, "struct names VEC(char *);" or "struct VEC(int) numbers;". */
#define VEC(type)                     \
	{                             \
		__typeof__(type) *at; \
		size_t len, cap;      \
	}

static inline void *vec_grow(void *at, size_t len, size_t *cap, size_t size)
{
	if (at && len < *cap)
		return at;
	*cap = len ? 2 * len : 2;
	return xreallocarray(at, *cap, size);
}

#define vec_push(vec, ...)                                                                    \
	do {                                                                                  \
		(vec)->at = vec_grow((vec)->at, (vec)->len, &(vec)->cap, sizeof(*(vec)->at)); \
		(vec)->at[(vec)->len] = (__VA_ARGS__);                                        \
		(vec)->len++;                                                                 \
	} while (0)

#define vec_last(vec) (&(vec)->at[(vec)->len - 1])

/* @item points at each element in turn.  The vector may not grow meanwhile. */
#define vec_for_each(item, vec)                          \
	for (__typeof__(*(vec)->at) *(item) = (vec)->at; \
	     (item) && (item) < (vec)->at + (vec)->len; (item)++)

#define vec_sort(vec, compare)                                                     \
	do {                                                                       \
		if ((vec)->len > 1)                                                \
			qsort((vec)->at, (vec)->len, sizeof(*(vec)->at), compare); \
	} while (0)

#define vec_free(vec)                        \
	do {                                 \
		free((vec)->at);             \
		(vec)->at = NULL;            \
		(vec)->len = (vec)->cap = 0; \
	} while (0)

/* Strings that the vector owns. */
struct strings VEC(char *);

static inline void strings_free(struct strings *strings)
{
	vec_for_each(string, strings)
		free(*string);
	vec_free(strings);
}
