/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Putting the marks of a log together. */
#pragma once

#include "formats/kernel_log_marks.h"

/* Zero all but @reports. */
struct assembler {
	struct reports *reports; /* finished ones are appended */
	struct report report;
	uint32_t marks;		    /* that it has; 0 if none is open */
	char release[RELEASE_SIZE]; /* the last that the log has named, or empty */
	struct report stray; /* from the first call trace of a warning that has no other part */
	bool found_any;
};

/* @clock_trend is below zero if the log's times mostly run backwards. */
bool kernel_log_is_newest_first(const struct marks *marks, int64_t clock_trend);
/* Takes in @count @marks.  The last report stays open for more. */
void kernel_log_assemble(struct assembler *assembler, const struct mark *marks, size_t count,
			 bool reversed);
/* Whether the kernel would go on to print more of the open report. */
bool kernel_log_lacks_parts(const struct assembler *assembler);
/* Finishes it as it is. */
void kernel_log_finish(struct assembler *assembler);
