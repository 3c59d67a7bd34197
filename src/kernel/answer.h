/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Asking the kernel what a walk has wanted to know.  See model/net/facts.h. */
#pragma once

#include "kernel/host.h"

/* Answers all of world->facts.wanted, and leaves the world connected. */
int answer_wanted(struct host *host, struct error *err);
