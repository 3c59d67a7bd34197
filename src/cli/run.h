/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include "cli/command.h"

/* The whole of main(), for gsoctl and its helpers: parse, run, report, check stdout. */
int run_command_line(const struct table_entry *table, char **argv);

/* Prints "gsoctl: " and one escaped line on stderr.  It does not allocate. */
void diagnose(const char *format, ...) PRINTF(1, 2);
/* Reports @err on stderr, and as a document under -j.  Returns the exit status. */
int report_error(const struct invocation *inv, const struct error *err);
/* Fails if anything written to stdout so far was lost. */
int flush_stdout(struct error *err);
