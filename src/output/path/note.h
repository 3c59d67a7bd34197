/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The notes on a path, in words. */
#pragma once

#include "model/path/note.h"
#include "output/sheet.h"

/* For rows of struct note. */
extern const struct column note_columns[];

/* The sentences of those notes that are not routine.  The caller frees
 * them. */
struct strings note_caveats(const struct notes *notes);
