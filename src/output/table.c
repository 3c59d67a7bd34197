// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A table is first read into a grid of escaped cells.  If that is too wide for the terminal, each
 * column is given less room, and a cell that no longer fits keeps its opening words and the number
 * of a note, which stands below the table.  A table that has too many columns even so is printed in
 * parts, each of which begins with the columns that name the rows.  Nothing is lost either way.
 */
#include "output/table.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/text.h"

#define USUAL_GAP 2
#define MARK_WIDTH (sizeof(" [10]") - 1)
/* No cell is cut in the middle of a clause to less than this. */
#define NARROWEST 10

struct grid_column {
	const struct column *column;
	size_t width, room;
};

struct grid_cell {
	size_t start; /* in the grid's text */
	size_t width;
	enum tone tone;
};

struct grid {
	struct VEC(struct grid_column) columns;
	size_t gap;
	size_t keys;			    /* this many columns name a row */
	struct VEC(struct grid_cell) cells; /* row by row, after the headings */
	struct buf text;		    /* of each cell, with its NUL */
	struct strings notes;
};

static bool is_shown(const struct sheet *sheet, const struct column *column)
{
	if (!column->heading || !column->optional)
		return column->heading;
	for (size_t i = 0; i < sheet->count; i++) {
		CLEANUP(sheet_free_cell) struct cell cell = { 0 };

		sheet_read_cell(column, sheet_row(sheet, i), &cell);
		if (!cell.absent)
			return true;
	}
	return false;
}

static void show_value(struct buf *out, const struct column *column, const struct cell *cell)
{
	if (cell->null)
		buf_puts(out, "-");
	else if (column->type == CELL_BOOL)
		buf_puts(out, cell->flag ? "yes" : "no");
	else if (column->type == CELL_UINT)
		buf_printf(out, "%" PRIu64, cell->uint);
	else if (column->type == CELL_REAL)
		buf_printf(out, "%.*f", (int)column->decimals, cell->real);
	else
		buf_list(out, cell->texts, column->joiner);
}

/* Makes a cell of the text from @start on. */
static struct grid_cell end_cell(struct grid *grid, struct grid_column *column, size_t start,
				 enum tone tone)
{
	const struct grid_cell cell = { start, screen_measure(buf_str(&grid->text) + start), tone };

	buf_add(&grid->text, "", 1);
	column->width = MAX(column->width, cell.width);
	return cell;
}

static size_t depth_of(const struct sheet *sheet, const struct column *tree, size_t index)
{
	return *(const uint32_t *)((const char *)sheet_row(sheet, index) + tree->depth_at);
}

/*
 * Row @index hangs from the nearest one above it that is less deep.  @lines has a '|' for each of
 * its ancestors that has more children to come, and is left ready for the next row.
 */
static void draw_branch(struct buf *out, const struct sheet *sheet, const struct column *tree,
			size_t index, struct buf *lines)
{
	const size_t depth = depth_of(sheet, tree, index);
	size_t next = index + 1;
	bool utf8;

	lines->len = MIN(lines->len, depth ? depth - 1 : 0);
	if (!depth)
		return;
	utf8 = screen_is_utf8();
	for (size_t i = 0; i < lines->len; i++)
		buf_puts(out, lines->data[i] == ' ' ? "  " : utf8 ? "│ " : "| ");
	while (next < sheet->count && depth_of(sheet, tree, next) > depth)
		next++;
	if (next < sheet->count && depth_of(sheet, tree, next) == depth) {
		buf_puts(out, utf8 ? "├─" : "|-");
		buf_puts(lines, "|");
	} else {
		buf_puts(out, utf8 ? "└─" : "`-");
		buf_puts(lines, " ");
	}
}

static void add_row(struct grid *grid, const struct sheet *sheet, size_t index, struct buf *lines)
{
	const void *row = sheet_row(sheet, index);

	vec_for_each(each, &grid->columns) {
		CLEANUP(sheet_free_cell) struct cell cell = { 0 };
		const size_t start = grid->text.len;
		AUTO_BUF(value);

		if (each->column->depth_at)
			draw_branch(&grid->text, sheet, each->column, index, lines);
		sheet_read_cell(each->column, row, &cell);
		if (!cell.absent && !cell.text)
			show_value(&value, each->column, &cell);
		if (!cell.absent)
			text_escape(&grid->text, cell.text ?: buf_str(&value), "");
		vec_push(&grid->cells, end_cell(grid, each, start, cell.tone));
	}
}

static size_t note_number(struct grid *grid, const char *text)
{
	for (size_t i = 0; i < grid->notes.len; i++)
		if (streq(grid->notes.at[i], text))
			return i + 1;
	vec_push(&grid->notes, xstrdup(text));
	return grid->notes.len;
}

static size_t first_clause(const char *text)
{
	static const char *const ends[] = { ": ", ", ", "; ", " (" };
	size_t len = strlen(text);

	for (size_t i = 0; i < ARRAY_SIZE(ends); i++) {
		const char *end = strstr(text, ends[i]);

		if (end)
			len = MIN(len, (size_t)(end - text));
	}
	return len;
}

/* @cell keeps its first clause, or as much of that as fits beside the number of its note. */
static void shorten(struct grid *grid, struct grid_column *column, struct grid_cell *cell)
{
	AUTO_FREE char *text = xstrdup(grid->text.data + cell->start);
	const size_t branch = column->column->depth_at ? strspn(text, "│├└─|`- ") : 0;
	AUTO_FREE char *mark = xasprintf(" [%zu]", note_number(grid, text + branch));
	const size_t fitting = screen_clip(text, column->room - MIN(column->room, strlen(mark)));
	const size_t clause = first_clause(text), start = grid->text.len;

	buf_printf(&grid->text, "%.*s%s", (int)MIN(clause, fitting), text, mark);
	*cell = end_cell(grid, column, start, cell->tone);
}

/* The room of column @at, if none may have more than @most unless its heading needs it. */
static size_t room_within(const struct grid *grid, size_t at, size_t most)
{
	return MIN(grid->columns.at[at].room, MAX(most, grid->cells.at[at].width));
}

static size_t width_within(const struct grid *grid, size_t most)
{
	size_t total = 0;

	for (size_t at = 0; at < grid->columns.len; at++)
		total += (at ? grid->gap : 0) + room_within(grid, at, most);
	return total;
}

/* The column that gains most by keeping only first clauses gives way first.  The keys do not. */
static void drop_clauses(struct grid *grid, size_t width)
{
	const size_t count = grid->columns.len;
	AUTO_FREE size_t *least = xcalloc(count, sizeof(*least));

	for (size_t i = 0; i < grid->cells.len; i++) {
		const struct grid_cell *cell = &grid->cells.at[i];
		const size_t brief = first_clause(grid->text.data + cell->start) + MARK_WIDTH;

		least[i % count] = MAX(least[i % count], MIN(cell->width, brief));
	}
	while (width_within(grid, SIZE_MAX) > width) {
		size_t best = 0, gain = 0;

		for (size_t at = grid->keys; at < count; at++) {
			if (grid->columns.at[at].room - least[at] < gain)
				continue;
			best = at;
			gain = grid->columns.at[at].room - least[at];
		}
		if (!gain)
			return;
		grid->columns.at[best].room -= MIN(gain, width_within(grid, SIZE_MAX) - width);
	}
}

static void narrow(struct grid *grid, size_t width)
{
	size_t most = width;

	drop_clauses(grid, width);
	if (width_within(grid, SIZE_MAX) > width)
		grid->gap = 1;
	while (most >= NARROWEST && width_within(grid, most) > width)
		most--;
	/* It takes several parts in any case, and then there is room enough in each. */
	if (most < NARROWEST) {
		grid->gap = USUAL_GAP;
		most = width / (grid->keys + 2);
	}
	for (size_t at = 0; at < grid->columns.len; at++) {
		grid->columns.at[at].room = room_within(grid, at, most);
		grid->columns.at[at].width = 0;
	}
	for (size_t i = 0; i < grid->cells.len; i++) {
		struct grid_column *column = &grid->columns.at[i % grid->columns.len];
		struct grid_cell *cell = &grid->cells.at[i];

		if (cell->width > column->room)
			shorten(grid, column, cell);
		column->width = MAX(column->width, cell->width);
	}
}

static void pad(size_t count)
{
	while (count--)
		putchar_unlocked(' ');
}

static void print_cell(const struct grid *grid, const struct grid_column *column,
		       const struct grid_cell *cell, bool is_last, bool color)
{
	static const char *const colors[] = {
		[TONE_GOOD] = "\033[32m",
		[TONE_BAD] = "\033[31m",
		[TONE_DOUBT] = "\033[33m",
		[TONE_DIM] = "\033[2m",
	};
	const enum cell_type type = column->column->type;
	const bool is_number = type == CELL_UINT || type == CELL_REAL;
	const bool colored = color && cell->width && cell->tone != TONE_PLAIN;
	const size_t spare = column->width - cell->width;
	const size_t before = is_number && cell->width ? spare : 0;

	if (colored)
		fputs(colors[cell->tone], stdout);
	pad(before);
	fputs_unlocked(grid->text.data + cell->start, stdout);
	pad(is_last ? 0 : spare - before);
	if (colored)
		fputs("\033[0m", stdout);
	if (is_last)
		putchar_unlocked('\n');
	else
		pad(grid->gap);
}

/* Prints the keys, and as many columns from @first on as fit.  Returns the first that is left. */
static size_t print_part(const struct grid *grid, size_t first, size_t width, bool color)
{
	const struct grid_column *columns = grid->columns.at;
	size_t used = 0, end = first;

	for (size_t at = 0; at < grid->keys; at++)
		used += columns[at].width + grid->gap;
	while (end < grid->columns.len && (end == first || used + columns[end].width <= width))
		used += columns[end++].width + grid->gap;
	for (size_t row = 0; row < grid->cells.len; row += grid->columns.len)
		for (size_t at = 0; at < end; at++)
			if (at < grid->keys || at >= first)
				print_cell(grid, &columns[at], &grid->cells.at[row + at],
					   at + 1 == end, color);
	return end;
}

void table_print(const struct sheet *sheet, const struct output *output)
{
	const size_t width = output_width(output) ?: SIZE_MAX;
	struct grid grid = { .gap = USUAL_GAP };
	AUTO_BUF(lines);

	if (!sheet->count)
		return;
	sheet_for_each_column(column, sheet->columns) {
		const size_t start = grid.text.len;

		if (!is_shown(sheet, column))
			continue;
		vec_push(&grid.columns, (struct grid_column){ .column = column });
		buf_puts(&grid.text, column->heading);
		vec_push(&grid.cells, end_cell(&grid, vec_last(&grid.columns), start, TONE_PLAIN));
		if (!grid.keys || column->depth_at || column->names_row)
			grid.keys = grid.columns.len;
	}
	for (size_t i = 0; i < sheet->count; i++)
		add_row(&grid, sheet, i, &lines);
	vec_for_each(column, &grid.columns)
		column->room = column->width;
	if (width_within(&grid, SIZE_MAX) > width)
		narrow(&grid, width);
	for (size_t next = grid.keys;
	     (next = print_part(&grid, next, width, output->color)) < grid.columns.len;)
		putchar('\n');
	for (size_t i = 0; i < grid.notes.len; i++)
		output_line(output, "[%zu] %s", i + 1, grid.notes.at[i]);
	vec_free(&grid.columns);
	vec_free(&grid.cells);
	buf_free(&grid.text);
	strings_free(&grid.notes);
}
