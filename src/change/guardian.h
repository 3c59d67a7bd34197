/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A process that reverts a transaction if we cannot: because we were killed, stopped, or left
 * blocked on a dead terminal.  It is forked before the first write, so there is no gap.
 */
#pragma once

#include <sys/types.h>

#include "change/transaction.h"

struct guardian {
	pid_t pid;
	int fd;
};

/* Between transaction_begin() and transaction_commit(), on @host's kernel backend. */
int guardian_start(struct guardian *guardian, struct transaction *tx, struct host *host,
		   struct error *err);
/* Has it revert after @ms even if we are still alive. */
void guardian_set_deadline(const struct guardian *guardian, int64_t ms);
/* Returns false if it was too late, and the guardian has reverted. */
bool guardian_dismiss(struct guardian *guardian);
