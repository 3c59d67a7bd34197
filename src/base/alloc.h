/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Allocation that does not return on failure.  Running out of memory is the one error that
 * is not a value: it goes to the innermost handler, which must end the process.
 */
#pragma once

#include <stdlib.h>

#include "base/error.h"

struct oom_handler {
	/* It may change @err, may not allocate, and may not return. */
	void (*run)(void *context, struct error *err);
	void *context;
};

/* Returns the previous handler, for the caller to put back. */
struct oom_handler set_oom_handler(struct oom_handler handler);
_Noreturn void out_of_memory(void);
/* The same way out, for the one other failure that leaves nothing to do: a missing library. */
_Noreturn void fatal(struct error *err);

#define NEVER_NULL __attribute__((returns_nonnull, warn_unused_result))

void *xcalloc(size_t count, size_t size) NEVER_NULL;
void *xreallocarray(void *old, size_t count, size_t size) NEVER_NULL;
char *xstrdup(const char *text) NEVER_NULL;
char *xstrndup(const char *text, size_t len) NEVER_NULL;
char *xasprintf(const char *format, ...) NEVER_NULL PRINTF(1, 2);

static inline void free_pointee(void *pointer)
{
	free(*(void **)pointer);
}

#define AUTO_FREE CLEANUP(free_pointee)
