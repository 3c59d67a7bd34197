/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The result of export. */
#pragma once

#include "formats/manager_files.h"
#include "output/result.h"

struct export_answer {
	struct site site;
	struct export export;
	struct manager_files files;
	const char *directory;	/* where the files have been written, if anywhere */
	struct strings removed; /* from there: the files of an earlier export */
};

/* Whether all that the policy asks for is left out. */
static inline bool export_is_refused(const struct export_answer *answer)
{
	return !answer->files.len && !export_is_complete(&answer->export);
}

extern const struct column export_columns[];

void export_print(const void *row, const struct output *output);
/* Lists on stderr what the manager cannot express. */
void export_log_omissions(const struct export_answer *answer);
