/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include "cli/command.h"

/* The whole of main(), for gsoctl and its helpers: parse, run, report, check stdout. */
int run_command_line(const struct table_entry *table, char **argv);
/* Fails if anything written to stdout so far was lost. */
int run_flush_stdout(struct error *err);
void help_print_command(const struct command *command);

/*
 * The commands that measure live in programs of their own, so that gsoctl does not load their
 * libraries.  These hand the command line over unchanged, and return only on failure.
 */
command_fn helper_run_traffic, helper_run_trace;
