/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A streaming JSON writer: a document for 10,000 devices is never held in memory.
 * It does not allocate.  @key is NULL for the elements of an array.
 */
#pragma once

#include <stdio.h>

#include "base/alloc.h"

struct jw {
	FILE *stream;
	bool comma;
};

/* A whole document: one line, an object that starts with "schema". */
struct jw jw_begin(FILE *stream);
void jw_finish(struct jw *jw);

void jw_object(struct jw *jw, const char *key);
void jw_object_end(struct jw *jw);
void jw_array(struct jw *jw, const char *key);
void jw_array_end(struct jw *jw);

/* A NULL @value is null.  Bytes that are not UTF-8 become the text \xHH. */
void jw_string(struct jw *jw, const char *key, const char *value);
void jw_strings(struct jw *jw, const char *key, const struct strings *values);
void jw_bool(struct jw *jw, const char *key, bool value);
void jw_uint(struct jw *jw, const char *key, uint64_t value);
/* Infinities and NaN are null. */
void jw_double(struct jw *jw, const char *key, double value);
/* @len bytes that already are a JSON value. */
void jw_raw(struct jw *jw, const char *key, const char *value, size_t len);
