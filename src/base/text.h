/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Text as a terminal shows it, and as people type it.  Device names are arbitrary bytes, so
 * everywhere a byte that cannot be shown is written \xHH.
 */
#pragma once

#include <stdio.h>

#include "base/alloc.h"

/* The length of the well-formed UTF-8 character at @text, or 0; its value goes to @code. */
size_t text_decode_utf8(const char *text, uint32_t *code);
/* Whether it could move the cursor, pass for a space, or reorder or hide its neighbours. */
bool text_is_control(uint32_t code);
bool text_is_printable(const char *text);

/* Appends @text with controls, invalid UTF-8 and the ASCII characters in @also as \xHH. */
void text_escape(struct buf *out, const char *text, const char *also);
/* The same for a terminal.  It does not allocate. */
void text_fputs(const char *text, FILE *stream);
bool text_has_escape(const char *text);
/* Turns each \xHH but \x00 back into its byte, in place. */
void text_unescape(char *text);

/* Appends @word so that a POSIX shell reads it back as one word. */
void text_shell_quote(struct buf *out, const char *word);

/* Fitting text to a terminal.  These work even once memory has run out. */

/* The columns of the terminal at @fd, or 0 if it is no terminal. */
size_t screen_width(int fd);
bool screen_is_utf8(void);
/* The columns that @text takes, once escaped. */
size_t screen_measure(const char *text);
/* How many bytes of @text fit into @room columns. */
size_t screen_clip(const char *text, size_t room);

struct screen_margins {
	size_t width;  /* 0 keeps the text on one line */
	size_t start;  /* the column at which the cursor stands */
	size_t indent; /* of each line after the first */
};

/* Prints @text, escaped and broken between words, and ends the line. */
void screen_fold(const char *text, struct screen_margins margins, FILE *stream);

/* Reading words as people type them. */

/* Equality that ignores letter case and takes '_' for '-'. */
bool word_eq(const char *a, const char *b);
/* The one character for all that word_eq() takes for @c. */
char word_fold(char c);
/* on, off, true, false, yes, no, 1 or 0. */
bool word_parse_bool(const char *word, bool *value);
/* A whole number, decimal or 0x hexadecimal, and nothing else. */
bool word_parse_number(const char *word, uint64_t *value);

/* Finds what a mistyped word was meant to be: set @typed, offer candidates, read @best. */
struct suggestion {
	const char *typed;
	const char *best; /* NULL while nothing is close */
	size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *candidate);
