/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How limits, and changes of them, appear in any command's output. */
#pragma once

#include "model/features/limit.h"
#include "output/sheet.h"

/* For a row that is a struct link: every limit by its name, null where the kernel lacks it. */
extern const struct column limits_columns[];
/* Fills in a cell of any type but text, which is null where the kernel lacks @limit. */
void limits_fill_cell(struct cell *cell, const struct link *link, enum limit limit);

struct limit_change {
	const char *limit;
	uint32_t from, to;
	bool side_effect;
};

/* It needs no freeing. */
struct limit_changes {
	struct limit_change at[LIMIT_COUNT];
	size_t len;
};

/* The key, type, getter and argument of a column whose row has a struct limit_changes. */
#define LIMIT_CHANGES(row, member)                            \
	"limit_changes", NULL, CELL_LIST, limits_get_changes, \
		.argument = offsetof(struct row, member)

GETTER(limits_get_changes);

/* What was not @asked is a side effect. */
struct limit_changes limits_changes_between(const struct limits *before, const struct limits *after,
					    limit_set asked);
/* Appends "gso_max_size: 65536 -> 196608". */
void limits_word_change(struct buf *out, const struct limit_change *change);
