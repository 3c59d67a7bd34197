/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reading the files that users name, as people really save or paste them. */
#pragma once

#include <stdio.h>

#include "base/error.h"

#define INPUT_MAX ((size_t)256 << 20)

struct input {
	FILE *stream;
	const char *name; /* for messages */
	uint64_t size;	  /* 0 unless it is a regular file */
	uint64_t consumed;
	uint64_t kept; /* bytes that do not count towards INPUT_MAX: the reader has its own limit */
	size_t lines_skipped;	  /* before what is left of @stream */
	bool is_quoted_printable; /* input_unwrap() has met such text */
};

/* "-" is stdin.  A file that is known to be over INPUT_MAX is refused before it is read. */
int input_open(struct input *input, const char *path, struct error *err);
/* The two halves of that. */
int input_open_any_size(struct input *input, const char *path, struct error *err);
int input_check_size(const struct input *input, struct error *err);
/* Reads @len bytes of memory, which must outlast it. */
struct input input_of_memory(const char *name, const char *bytes, size_t len, size_t lines_skipped);
/* After reading, or at any time: fails on a read error, or once INPUT_MAX is exceeded. */
int input_check(const struct input *input, struct error *err);
/* Fails if @bytes, which were read from it, hold a NUL, as UTF-16 and binary files do. */
int input_check_text(const struct input *input, const void *bytes, size_t len, struct error *err);
void input_close(struct input *input);

/*
 * Rids whole lines of what mailers, loggers, browsers and terminals add, in place: encodings,
 * colours, invisible characters and each line's margin.  Lines then end with \n.
 */
void input_unwrap(struct input *input, char *lines);
