// SPDX-License-Identifier: GPL-2.0-or-later
/* The formats.  JSON is written from a result's columns alone, and text by its own function. */

#include "formats/json_write.h"
#include "output/result.h"
#include "output/warnings.h"

static void write_members(struct jw *jw, const struct column *columns, const void *row);

static void write_object(struct jw *jw, const char *key, const struct sheet *sheet, size_t index)
{
	jw_object(jw, key);
	write_members(jw, sheet->columns, sheet_row(sheet, index));
	jw_object_end(jw);
}

static void write_cell(struct jw *jw, const struct column *column, const struct cell *cell)
{
	const char *key = column->key;

	switch (column->type) {
	case CELL_TEXT:
		jw_string(jw, key, cell->text);
		break;
	case CELL_BOOL:
		jw_bool(jw, key, cell->flag);
		break;
	case CELL_UINT:
		jw_uint(jw, key, cell->uint);
		break;
	case CELL_REAL:
		jw_double(jw, key, cell->real);
		break;
	case CELL_TEXTS:
		jw_strings(jw, key, cell->texts);
		break;
	case CELL_OBJECT:
		write_object(jw, key, &cell->sheet, 0);
		break;
	case CELL_MEMBERS:
		if (cell->sheet.count)
			write_members(jw, cell->sheet.columns, sheet_row(&cell->sheet, 0));
		break;
	case CELL_LIST:
		jw_array(jw, key);
		for (size_t i = 0; i < cell->sheet.count; i++)
			write_object(jw, NULL, &cell->sheet, i);
		jw_array_end(jw);
		break;
	case CELL_JSON:
		jw_raw(jw, key, cell->text, strlen(cell->text));
		break;
	}
}

static void write_members(struct jw *jw, const struct column *columns, const void *row)
{
	sheet_for_each_column(column, columns) {
		CLEANUP(sheet_free_cell) struct cell cell = { 0 };

		if (!column->key)
			continue;
		sheet_read_cell(column, row, &cell);
		if (cell.absent)
			continue;
		if (cell.null)
			jw_string(jw, column->key, NULL);
		else
			write_cell(jw, column, &cell);
	}
}

static void write_document(const struct result *result, const struct output *output)
{
	struct jw jw = jw_begin(output->stream);

	if (result->session)
		write_members(&jw, warnings_columns, result->session);
	write_members(&jw, result->columns, result->row);
	jw_finish(&jw);
}

const struct format format_json = { write_document };

static void write_text(const struct result *result, const struct output *output)
{
	if (result->print)
		result->print(result->row, output);
	if (result->session)
		warnings_print_about_fixes(result->session, output);
}

const struct format format_text = { write_text };

/* A command with metrics publishes them itself, and a failure has none. */
static void write_nothing(UNUSED const struct result *result, UNUSED const struct output *output)
{
}

const struct format format_prometheus = { write_nothing };
