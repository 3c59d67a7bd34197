/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The lines that monitor prints. */
#pragma once

#include "change/plan.h"
#include "cli/command.h"
#include "kernel/watch.h"

void print_ready(const struct invocation *inv);
void print_event(const struct invocation *inv, const struct event *event);
void print_enforced(const struct invocation *inv, const struct record *record);
void print_refused(const struct invocation *inv, const struct record *record, int64_t wait_ms);
