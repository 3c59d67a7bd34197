/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include "cli/command.h"

command_fn bench_run, sink_run, sink_test_run, selftest_run;
