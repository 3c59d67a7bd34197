/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Allocation that does not return on failure (see error.h), and growing arrays and strings. */
#pragma once

#include <stdarg.h>
#include <stdlib.h>

#include "base/error.h"

#define NEVER_NULL __attribute__((returns_nonnull, warn_unused_result))

void *xcalloc(size_t count, size_t size) NEVER_NULL;
void *xreallocarray(void *old, size_t count, size_t size) NEVER_NULL;
char *xstrdup(const char *text) NEVER_NULL;
char *xstrndup(const char *text, size_t len) NEVER_NULL;
char *xasprintf(const char *format, ...) NEVER_NULL PRINTF(1, 2);

static inline void free_pointee(void *pointer)
{
	free(*(void **)pointer);
}

#define AUTO_FREE CLEANUP(free_pointee)

/* A growing array, empty if zeroed: "struct names VEC(char *);" or "struct VEC(int) numbers;". */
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

/* Drops the elements for which @condition is false, where @item points at each in turn. */
#define vec_keep_if(item, vec, condition)                     \
	do {                                                  \
		size_t kept_ = 0;                             \
                                                              \
		vec_for_each(item, vec)                       \
			if (condition)                        \
				(vec)->at[kept_++] = *(item); \
		(vec)->len = kept_;                           \
	} while (0)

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

#define AUTO_STRINGS(name) CLEANUP(strings_free) struct strings name = { 0 }

static inline void strings_free(struct strings *strings)
{
	vec_for_each(string, strings)
		free(*string);
	vec_free(strings);
}

/* A growing string.  A zeroed one is empty. */
struct buf {
	char *data;
	size_t len, cap;
};

void buf_add(struct buf *buf, const void *bytes, size_t len);
void buf_puts(struct buf *buf, const char *text);
void buf_printf(struct buf *buf, const char *format, ...) PRINTF(2, 3);
void buf_vprintf(struct buf *buf, const char *format, va_list args) PRINTF(2, 0);
/* Appends @item, after @separator unless it is the first. */
void buf_join(struct buf *buf, const char *separator, const char *item);
/* Appends "1 device" or "2 devices". */
void buf_count(struct buf *buf, size_t count, const char *noun);
/* Appends the @strings, with @separator between them. */
void buf_list(struct buf *buf, const struct strings *strings, const char *separator);
void buf_clear(struct buf *buf);
/* Hands the string to the caller, and leaves the buffer empty. */
char *buf_take(struct buf *buf) NEVER_NULL;
void buf_free(struct buf *buf);

static inline const char *buf_str(const struct buf *buf)
{
	return buf->data ? buf->data : "";
}

#define AUTO_BUF(name) CLEANUP(buf_free) struct buf name = { 0 }
