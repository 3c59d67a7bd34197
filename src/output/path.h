/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How a path, and its verdict, appear in any command's output. */
#pragma once

#include "model/advice/path.h"
#include "output/device.h"

/* For a row that is a struct path. */
extern const struct column path_columns[];
/* Those of them that a way that was seen has too, and likewise for a struct hop. */
extern const struct column path_verdict_columns[], path_end_and_fix_columns[];
extern const struct column path_hop_verdict_columns[];

void path_print(const void *row, const struct output *output);
/* What follows the verdict's name, such as " at eth0 (UDP, 44 segments of 1472 bytes)". */
void path_word_verdict(struct buf *out, const struct path *path);
void path_print_ends(const struct path *path, const struct output *output);
void path_print_fix(const struct path *path, const struct output *output);
enum tone path_verdict_tone(enum verdict verdict);

/* A whole column, for some @columns of the same row. */
#define SAME_ROW(columns) "", NULL, CELL_MEMBERS, sheet_get_object, .inner = (columns)
/* A column for a @member that is an enum verdict, an enum verdict_cause or a gso_set. */
#define VERDICT_FIELD(row, member) \
	CELL_TEXT, path_get_verdict, .argument = offsetof(struct row, member)
#define CAUSE_FIELD(row, member) CELL_TEXT, path_get_cause, .argument = offsetof(struct row, member)
#define TYPES_FIELD(row, member) \
	CELL_TEXTS, path_get_types, .argument = offsetof(struct row, member), .joiner = "|"

GETTER(path_get_verdict);
GETTER(path_get_cause);
GETTER(path_get_types);
