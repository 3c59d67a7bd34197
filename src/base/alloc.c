// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/alloc.h"

#include <stdarg.h>

#include "base/buf.h"

static struct oom_handler current;

struct oom_handler set_oom_handler(struct oom_handler handler)
{
	struct oom_handler previous = current;

	current = handler;
	return previous;
}

void fatal(struct error *err)
{
	if (current.run)
		current.run(current.context, err);
	abort();
}

void out_of_memory(void)
{
	fatal(&(struct error){ .code = STATUS_SYSTEM, .message = "out of memory" });
}

static void *checked(void *memory)
{
	if (!memory)
		out_of_memory();
	return memory;
}

void *xcalloc(size_t count, size_t size)
{
	return checked(calloc(count ? count : 1, size));
}

void *xreallocarray(void *old, size_t count, size_t size)
{
	return checked(reallocarray(old, count ? count : 1, size));
}

char *xstrndup(const char *text, size_t len)
{
	len = strnlen(text, len);
	return memcpy(xcalloc(len + 1, 1), text, len);
}

char *xstrdup(const char *text)
{
	return xstrndup(text, strlen(text));
}

char *xasprintf(const char *format, ...)
{
	struct buf text = { 0 };
	va_list args;

	va_start(args, format);
	buf_vprintf(&text, format, args);
	va_end(args);
	return buf_take(&text);
}
