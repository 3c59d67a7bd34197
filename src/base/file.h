/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reading and replacing whole files. */
#pragma once

#include <sys/types.h>

#include "base/alloc.h"

/* Appends it to @out, unless it has more than @max_mib.  A file that is not there is empty. */
int file_read(const char *path, size_t max_mib, struct buf *out, struct error *err);

struct replacement {
	const char *name;
	const char *text; /* NULL removes the file */
};

/*
 * Makes all of the @changes in @directory, or else none, so that a reader finds each file whole
 * even after a crash.  Only regular files are replaced, and a signal waits until the work is done
 * or undone.
 */
int replace_files(const char *directory, const struct replacement *changes, size_t count,
		  mode_t mode, struct error *err);
/* Everybody may read the new file. */
int replace_file(const char *path, const char *text, struct error *err);
