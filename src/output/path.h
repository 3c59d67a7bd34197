/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How a path, and its verdict, appear in any command's output. */
#pragma once

#include "model/advice/path.h"
#include "output/device.h"

/* For a row that is a struct path. */
extern const struct column path_columns[];
/* For one that is a struct end. */
extern const struct column path_end_columns[];

void path_print(const void *row, const struct output *output);
/* The end of a verdict's line: " (UDP, 44 segments of 1472 bytes)" and ", as far as DEV". */
void path_word_packet(struct buf *out, gso_set types, uint32_t segs, uint32_t size);
void path_word_extent(struct buf *out, const struct end *ends, size_t count);
void path_print_ends(const struct end *ends, size_t count, const struct output *output);
void path_print_fix(const struct path *path, const struct output *output);
enum tone path_verdict_tone(enum verdict verdict);

/* A column for a @member that is an enum verdict, an enum verdict_cause or a gso_set. */
#define VERDICT_FIELD(row, member) \
	CELL_TEXT, path_get_verdict, .argument = offsetof(struct row, member)
#define CAUSE_FIELD(row, member) CELL_TEXT, path_get_cause, .argument = offsetof(struct row, member)
#define TYPES_FIELD(row, member) \
	CELL_TEXTS, path_get_types, .argument = offsetof(struct row, member), .joiner = "|"

GETTER(path_get_verdict);
GETTER(path_get_cause);
GETTER(path_get_types);
