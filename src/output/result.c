// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/result.h"

#include <unistd.h>

#include "base/text.h"

/* A broken line goes on this much further in, and so stands apart from the lines below it. */
#define HANGING_INDENT 4

#define MEMBER_GETTER(name, type, target)    \
	GETTER(name)                         \
	{                                    \
		cell->target = MEMBER(type); \
	}

MEMBER_GETTER(sheet_get_bool, bool, flag)
MEMBER_GETTER(sheet_get_u8, uint8_t, uint)
MEMBER_GETTER(sheet_get_u16, uint16_t, uint)
MEMBER_GETTER(sheet_get_u32, uint32_t, uint)
MEMBER_GETTER(sheet_get_u64, uint64_t, uint)
MEMBER_GETTER(sheet_get_real, double, real)
MEMBER_GETTER(sheet_get_text, const char *, text)

GETTER(sheet_get_chars)
{
	cell->text = (const char *)row + column->argument;
}

GETTER(sheet_get_chars_if_set)
{
	cell->text = MEMBER(char) ? &MEMBER(char) : NULL;
}

GETTER(sheet_get_name)
{
	cell->text =
		column->names[column->inner_size == 1 ? MEMBER(uint8_t) : MEMBER(unsigned int)];
}

GETTER(sheet_get_texts)
{
	cell->texts = &MEMBER(struct strings);
}

GETTER(sheet_get_list)
{
	struct VEC(char) any;

	memcpy(&any, &MEMBER(char), sizeof(any));
	cell->sheet = (struct sheet){ column->inner, any.at, any.len, .size = column->inner_size };
}

GETTER(sheet_get_object)
{
	cell->sheet = (struct sheet){ column->inner, &MEMBER(char), .count = 1 };
}

const void *sheet_row(const struct sheet *sheet, size_t index)
{
	if (sheet->row_at)
		return sheet->row_at(sheet->rows, index);
	return (const char *)sheet->rows + index * sheet->size;
}

void sheet_read_cell(const struct column *column, const void *row, struct cell *cell)
{
	column->get(row, column, cell);
	if (cell->own.data && !cell->text)
		cell->text = cell->own.data;
	if (!cell->texts)
		cell->texts = &cell->own_texts;
	if (column->type == CELL_TEXT && !cell->text)
		cell->null = true;
	if (column->type == CELL_OBJECT && !cell->sheet.count)
		cell->null = true;
}

void sheet_free_cell(struct cell *cell)
{
	if (cell->own.data)
		buf_free(&cell->own);
	if (cell->own_texts.at)
		strings_free(&cell->own_texts);
}

size_t output_width(const struct output *output)
{
	if (!output->terminal)
		return 0;
	/* Any other stream ends up on stdout. */
	return screen_width(output->stream == stderr ? STDERR_FILENO : STDOUT_FILENO);
}

static void PRINTF(3, 0) print_line(FILE *stream, size_t width, const char *format, va_list args)
{
	struct screen_margins margins = { .width = width };
	AUTO_BUF(line);

	buf_vprintf(&line, format, args);
	margins.indent = strspn(buf_str(&line), " ") + HANGING_INDENT;
	screen_fold(buf_str(&line), margins, stream);
}

void output_line(const struct output *output, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_line(output->stream, output_width(output), format, args);
	va_end(args);
}

void output_command(const struct output *output, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_line(output->stream, 0, format, args);
	va_end(args);
}

static GETTER(get_ok)
{
	cell->flag = !ROW(error)->code;
}

static GETTER(get_error)
{
	static const struct column columns[] = {
		{ "code", NULL, FIELD(error, code) },
		{ "message", NULL, FIELD(error, message) },
		{ 0 },
	};

	cell->absent = !ROW(error)->code;
	cell->sheet = SHEET_OF_ONE(columns, row);
}

struct sheet failure_sheet(const struct error *err)
{
	static const struct column columns[] = {
		{ "ok", NULL, CELL_BOOL, .get = get_ok },
		{ "error", NULL, CELL_OBJECT, .get = get_error },
		{ 0 },
	};
	static struct error none;

	return SHEET_OF_ONE(columns, err ?: &none);
}
