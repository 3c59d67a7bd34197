// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/alloc.h"

#include <stdio.h>

static void *checked(void *memory)
{
	if (!memory)
		fatal_out_of_memory();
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
	va_list args;
	char *text;
	int len;

	va_start(args, format);
	len = vasprintf(&text, format, args);
	va_end(args);
	return checked(len < 0 ? NULL : text);
}

/* Makes room for @more bytes and a terminator, and returns where they go. */
static char *reserve(struct buf *buf, size_t more)
{
	if (!buf->data || buf->len + more >= buf->cap) {
		buf->cap = buf->len + buf->len / 2 + more + 24;
		buf->data = xreallocarray(buf->data, buf->cap, 1);
	}
	return buf->data + buf->len;
}

void buf_add(struct buf *buf, const void *bytes, size_t len)
{
	memcpy(reserve(buf, len), bytes, len);
	buf->len += len;
	buf->data[buf->len] = '\0';
}

void buf_puts(struct buf *buf, const char *text)
{
	buf_add(buf, text, strlen(text));
}

void buf_vprintf(struct buf *buf, const char *format, va_list args)
{
	char usual[256];
	va_list again;
	int len;

	va_copy(again, args);
	len = vsnprintf(usual, sizeof(usual), format, args);
	if (len >= 0 && (size_t)len < sizeof(usual)) {
		buf_add(buf, usual, len);
	} else if (len >= 0) {
		vsnprintf(reserve(buf, len), (size_t)len + 1, format, again);
		buf->len += len;
	}
	va_end(again);
}

void buf_printf(struct buf *buf, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	buf_vprintf(buf, format, args);
	va_end(args);
}

void buf_join(struct buf *buf, const char *separator, const char *item)
{
	if (buf->len)
		buf_puts(buf, separator);
	buf_puts(buf, item);
}

void buf_count(struct buf *buf, size_t count, const char *noun)
{
	buf_printf(buf, "%zu %s%s", count, noun, count == 1 ? "" : "s");
}

void buf_list(struct buf *buf, const struct strings *strings, const char *separator)
{
	vec_for_each(string, strings) {
		buf_puts(buf, string == strings->at ? "" : separator);
		buf_puts(buf, *string);
	}
}

void buf_clear(struct buf *buf)
{
	buf->len = 0;
	if (buf->data)
		buf->data[0] = '\0';
}

char *buf_take(struct buf *buf)
{
	char *text = buf->data ? buf->data : xstrdup("");

	*buf = (struct buf){ 0 };
	return text;
}

void buf_free(struct buf *buf)
{
	free(buf->data);
	*buf = (struct buf){ 0 };
}
