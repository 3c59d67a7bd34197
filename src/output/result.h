/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * From a command's result to its reader.  A result is data: rows, and a table of columns that says
 * how to read them.  JSON and tables are written from that, so a command computes its answer once
 * and knows nothing of the formats.
 */
#pragma once

#include <stdio.h>

#include "base/alloc.h"

enum cell_type {
	CELL_TEXT,
	CELL_BOOL,
	CELL_UINT,
	CELL_REAL,
	CELL_TEXTS,
	CELL_OBJECT,  /* the one row of a sheet */
	CELL_MEMBERS, /* the same, as if its columns stood here; the key is only a label */
	CELL_LIST,    /* all rows of a sheet */
	CELL_JSON,    /* text that has been rendered already */
};

enum tone {
	TONE_PLAIN,
	TONE_GOOD,
	TONE_BAD,
	TONE_DOUBT,
	TONE_DIM,
};

struct column;

/* The rows are an array, unless @row_at is set. */
struct sheet {
	const struct column *columns;
	const void *rows;
	size_t count, size;
	/* For rows that are made one at a time.  It gets @rows. */
	const void *(*row_at)(const void *rows, size_t index);
};

#define SHEET_OF(table, vec)                  \
	((struct sheet){ .columns = (table),  \
			 .rows = (vec)->at,   \
			 .count = (vec)->len, \
			 .size = sizeof(*(vec)->at) })
/* It has no row if @row is NULL. */
#define SHEET_OF_ONE(table, row) \
	((struct sheet){ .columns = (table), .rows = (row), .count = (const void *)(row) != NULL })

/* A getter fills in the member for its column's type, in a zeroed cell. */
struct cell {
	const char *text; /* NULL is null, unless @own is set */
	bool flag;
	uint64_t uint;
	double real;
	const struct strings *texts; /* NULL for @own_texts */
	struct sheet sheet;

	/* These are freed with the cell.  For a type but text, @own is what a table shows. */
	struct buf own;
	struct strings own_texts;
	enum tone tone;
	bool null;   /* a table shows "-" */
	bool absent; /* JSON leaves the key out, and a table shows nothing */
};

/*
 * A table of columns ends with a zeroed one.  The loader relocates hundreds of them whenever gsoctl
 * starts, and copies each page that they fill, so they are kept small.
 */
struct column {
	const char *key;     /* in JSON; NULL if only tables have the column */
	const char *heading; /* in a table; NULL if only JSON has it */
	enum cell_type type;
	void (*get)(const void *row, const struct column *column, struct cell *cell);
	size_t argument; /* for the getter */
	union {
		const struct column *inner; /* for the rows of a list or an object */
		const char *const *names;   /* of the values of an enum */
		const char *joiner;	    /* of texts, in a table */
		uint8_t decimals;	    /* of a real number, in a table */
	};
	uint32_t inner_size;
	/*
	 * If set, the column draws a tree, in which each row hangs from the last that is less deep.
	 * This is the offset of the row's depth, a uint32_t.
	 */
	uint16_t depth_at;
	bool optional;	/* a table leaves the column out if every row's cell is absent */
	bool names_row; /* with the columns before it, it tells a table's rows apart */
};

/* The type, getter and argument of a column that is just a member of its row. */
#define FIELD(row, member) \
	_Generic(((const struct row *)NULL)->member, \
		bool: CELL_BOOL, uint8_t: CELL_UINT, uint16_t: CELL_UINT, uint32_t: CELL_UINT, \
		uint64_t: CELL_UINT, double: CELL_REAL, \
		struct strings: CELL_TEXTS, char *: CELL_TEXT, const char *: CELL_TEXT),         \
	_Generic(&((struct row *)NULL)->member, \
		bool *: sheet_get_bool, uint8_t *: sheet_get_u8, uint16_t *: sheet_get_u16, \
		uint32_t *: sheet_get_u32, uint64_t *: sheet_get_u64, \
		double *: sheet_get_real, struct strings *: sheet_get_texts, \
		char **: sheet_get_text, const char **: sheet_get_text, default: sheet_get_chars), \
	.argument = offsetof(struct row, member)

/* The same for an array of characters that is null if empty, and for an enum with its @table. */
#define FIELD_IF_SET(row, member) \
	CELL_TEXT, sheet_get_chars_if_set, .argument = offsetof(struct row, member)
#define ENUM_FIELD(row, member, table)                                                         \
	CELL_TEXT, sheet_get_name, .argument = offsetof(struct row, member), .names = (table), \
				   .inner_size = sizeof(((struct row *)NULL)->member)

/* The same for a member that is a VEC() of rows, and for one that is a single row. */
#define LIST(row, member, columns)                                                               \
	CELL_LIST, sheet_get_list, .argument = offsetof(struct row, member), .inner = (columns), \
				   .inner_size = sizeof(*((struct row *)NULL)->member.at)
#define OBJECT(row, member, columns) \
	CELL_OBJECT, sheet_get_object, .argument = offsetof(struct row, member), .inner = (columns)

/* A whole column, for a member that is a single row whose columns stand in its place. */
#define MEMBERS(row, member, columns)                                                       \
	"", NULL, CELL_MEMBERS, sheet_get_object, .argument = offsetof(struct row, member), \
						  .inner = (columns)

/* The head of a getter, whose @row is of the type that its sheet holds. */
#define GETTER(name) \
	void name(UNUSED const void *row, UNUSED const struct column *column, struct cell *cell)
/* Within a getter: its row, and the member of that at the column's argument. */
#define ROW(type) ((const struct type *)row)
#define MEMBER(type) (*(type const *)((const char *)row + column->argument))

GETTER(sheet_get_bool);
GETTER(sheet_get_u8);
GETTER(sheet_get_u16);
GETTER(sheet_get_u32);
GETTER(sheet_get_u64);
GETTER(sheet_get_real);
GETTER(sheet_get_text);
GETTER(sheet_get_chars);
GETTER(sheet_get_chars_if_set);
GETTER(sheet_get_name);
GETTER(sheet_get_texts);
GETTER(sheet_get_list);
GETTER(sheet_get_object);

/* For the writers. */

const void *sheet_row(const struct sheet *sheet, size_t index);
/* Fills in a zeroed @cell, with @text and @texts pointing at its own if it has such. */
void sheet_read_cell(const struct column *column, const void *row, struct cell *cell);
void sheet_free_cell(struct cell *cell);

#define sheet_for_each_column(column, columns) \
	for (const struct column *(column) = (columns); (column)->get; (column)++)

struct output;
struct session;

struct result {
	/* The document: one row, whose columns may hold further sheets. */
	const struct column *columns;
	const void *row;
	/* The same for people, as sentences and table_print(); NULL if there is nothing to say. */
	void (*print)(const void *row, const struct output *output);
	const struct session *session; /* if set, the document has its warnings too */
};

/* A way to write results; see formats.c. */
struct format {
	void (*write)(const struct result *result, const struct output *output);
};

extern const struct format format_text, format_json, format_prometheus;

struct output {
	const struct format *format; /* NULL with -q */
	FILE *stream;
	const char *file; /* if set, metrics replace this instead */
	bool color;
	bool terminal;
	/* If this has a code, the model lacked a fact, and the error replaces any result. */
	struct error *unread;
};

/* For a result's print function: one line, escaped, and broken to fit a terminal. */
void output_line(const struct output *output, const char *format, ...) PRINTF(2, 3);
/* The columns that a line may take, or 0 if it goes to no terminal. */
size_t output_width(const struct output *output);
/* A line that holds a command to copy, and so is never broken. */
void output_command(const struct output *output, const char *format, ...) PRINTF(2, 3);

static inline void output_write(const struct output *output, const struct result *result)
{
	if (output->format && !(output->unread && output->unread->code))
		output->format->write(result, output);
}

/* Whether a person reads it, who may be told more on the way. */
static inline bool output_is_text(const struct output *output)
{
	return output->format == &format_text;
}

/* If so, the command publishes its result through metrics.h. */
static inline bool output_is_metrics(const struct output *output)
{
	return output->format == &format_prometheus;
}

static inline bool output_is_for_programs(const struct output *output)
{
	return output->format && !output_is_text(output);
}

/* How a document says whether its command succeeded: "ok" and, unless @err is NULL, "error". */
struct sheet failure_sheet(const struct error *err);
