/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The commands of gsoctl-traffic, and how the long-running ones set up the process. */
#pragma once

#include "cli/command.h"

command_fn probe_run, bench_run, sink_run, sink_test_run, selftest_run;

/* From now on a request to end only makes the returned descriptor readable. */
int process_catch_stop_signals(struct error *err);
/* Moves the process to the namespace @name, unless that is NULL. */
int process_enter_netns(const char *name, struct error *err);
