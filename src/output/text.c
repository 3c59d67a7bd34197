// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/text.h"

#include <unistd.h>

#include "base/screen.h"

/* A broken line goes on this much further in, and so stands apart from the lines below it. */
#define HANGING_INDENT 4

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
