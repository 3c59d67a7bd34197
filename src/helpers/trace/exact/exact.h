/* SPDX-License-Identifier: GPL-2.0-or-later */
/* --exact: asking the kernel for what gsoctl otherwise assumes. */
#pragma once

#include "session/session.h"

int exact_read(struct session *session, struct error *err);
/* The child's side of kernel/masks.h.  Returns its exit status. */
int exact_write_masks(char **fds);

/*
 * Tries the rules that differ between kernels, in a namespace that ends with the trial, and settles
 * what it can of the quirks of @host.  It makes no device whose module is not loaded.
 */
int trials_run(struct host *host, struct error *err);
