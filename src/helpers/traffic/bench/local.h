/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs a scenario in namespaces of its own, with a server of its own at the far end. */
#pragma once

#include "helpers/traffic/bench/results.h"

/* What this kernel or this user cannot set up is no failure: it is recorded as skipped. */
int bench_local(const struct bench_options *options, struct scenario_result *result,
		struct error *err);
