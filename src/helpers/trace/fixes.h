/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The commands that would end a split, judged by how its device is now. */
#pragma once

#include "change/review.h"
#include "helpers/trace/scope.h"

/* A zeroed one is ready.  Until it is freed, the scope's session has its notes on the fixes. */
struct fixes {
	struct session session;
	struct review review;
};

/*
 * Fills in the fix of each split that has one, and whether the split is intended.  A device that
 * cannot be asked gets neither.
 */
void fixes_find(struct fixes *fixes, struct tally *tally, struct trace_scope *scope);
void fixes_free(struct fixes *fixes);
