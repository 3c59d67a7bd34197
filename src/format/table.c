// SPDX-License-Identifier: GPL-2.0-or-later
#include "format/table.h"

#include <libsmartcols.h>
#include <locale.h>

#include "base/escape.h"
#include "base/library.h"

/* clang-format off */
#define FUNCTIONS(X) \
	X(scols_cell_set_color) \
	X(scols_line_get_cell) \
	X(scols_line_set_data) \
	X(scols_new_table) \
	X(scols_print_table) \
	X(scols_table_enable_colors) \
	X(scols_table_enable_noencoding) \
	X(scols_table_new_column) \
	X(scols_table_new_line) \
	X(scols_table_set_column_separator) \
	X(scols_table_set_termforce) \
	X(scols_unref_table)
/* clang-format on */
DEFINE_LIBRARY(lib, "libsmartcols.so.1", FUNCTIONS)

/* Given valid arguments, libsmartcols fails only for lack of memory. */
static void must(bool succeeded)
{
	if (!succeeded)
		out_of_memory();
}

struct libscols_table *table_new(bool color)
{
	struct libscols_table *table;
	struct error err;

	if (!lib.scols_new_table && lib_load(&err))
		fatal(&err);
	/* Loading the locale takes time, and only tables need it: for widths and tree lines. */
	setlocale(LC_CTYPE, "");
	table = lib.scols_new_table();
	must(table);
	lib.scols_table_enable_colors(table, color);
	lib.scols_table_enable_noencoding(table, true);
	must(!lib.scols_table_set_column_separator(table, "  "));
	/* A narrow terminal may wrap a line, but must not cost the reader a column. */
	lib.scols_table_set_termforce(table, SCOLS_TERMFORCE_NEVER);
	return table;
}

void table_column(struct libscols_table *table, const char *heading, enum column_style style)
{
	static const int flags[] = {
		[COLUMN_TEXT] = 0,
		[COLUMN_TREE] = SCOLS_FL_TREE,
		[COLUMN_NUMBER] = SCOLS_FL_RIGHT,
	};

	must(lib.scols_table_new_column(table, heading, 0, flags[style]));
}

struct libscols_line *table_row(struct libscols_table *table, struct libscols_line *parent)
{
	struct libscols_line *row = lib.scols_table_new_line(table, parent);

	must(row);
	return row;
}

void table_cell(struct libscols_line *row, size_t column, enum tone tone, const char *format, ...)
{
	static const char *const colors[] = {
		[TONE_GOOD] = "green",
		[TONE_BAD] = "red",
		[TONE_DOUBT] = "brown",
		[TONE_DIM] = "halfbright",
	};
	AUTO_BUF(raw);
	AUTO_BUF(safe);
	va_list args;

	va_start(args, format);
	buf_vprintf(&raw, format, args);
	va_end(args);
	escape(&safe, buf_str(&raw), "");
	must(!lib.scols_line_set_data(row, column, buf_str(&safe)));
	if (tone != TONE_PLAIN)
		lib.scols_cell_set_color(lib.scols_line_get_cell(row, column), colors[tone]);
}

void table_finish(struct libscols_table *table)
{
	/* A failed write shows on stdout itself, which is checked at exit. */
	must(!lib.scols_print_table(table) || ferror(stdout));
	lib.scols_unref_table(table);
}
