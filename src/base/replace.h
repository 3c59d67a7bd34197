/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Replacing files so that a reader, even after a crash, finds each one whole.  Only regular files
 * are replaced, and a signal waits until the work is done or undone.
 */
#pragma once

#include <sys/types.h>

#include "base/error.h"

struct replacement {
	const char *name;
	const char *text; /* NULL removes the file */
};

/* Makes all of the @changes in @directory, or else none. */
int replace_files(const char *directory, const struct replacement *changes, size_t count,
		  mode_t mode, struct error *err);
/* Everybody may read the new file. */
int replace_file(const char *path, const char *text, struct error *err);
