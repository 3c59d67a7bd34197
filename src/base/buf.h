/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A growing string.  A zeroed one is empty. */
#pragma once

#include <stdarg.h>

#include "base/alloc.h"

struct buf {
	char *data;
	size_t len, cap;
};

void buf_add(struct buf *buf, const void *bytes, size_t len);
void buf_puts(struct buf *buf, const char *text);
void buf_printf(struct buf *buf, const char *format, ...) PRINTF(2, 3);
void buf_vprintf(struct buf *buf, const char *format, va_list args) PRINTF(2, 0);
/* Appends @item, after @separator unless it is the first. */
void buf_join(struct buf *buf, const char *separator, const char *item);
void buf_clear(struct buf *buf);
/* Hands the string to the caller, and leaves the buffer empty. */
char *buf_take(struct buf *buf) NEVER_NULL;
void buf_free(struct buf *buf);

static inline const char *buf_str(const struct buf *buf)
{
	return buf->data ? buf->data : "";
}

#define AUTO_BUF(name) CLEANUP(buf_free) struct buf name = { 0 }
