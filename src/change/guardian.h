/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A process that reverts a transaction if we cannot: because we were killed, stopped, or left
 * blocked on a dead terminal.  It is out of reach of signals to our job before the first write,
 * so there is no gap.  It shares our turn, so if we die in the commit, no other run sees the
 * devices half changed.  Meanwhile it answers for the lease.
 */
#pragma once

#include <sys/types.h>

#include "change/transaction.h"

/* In a zeroed one there is no process, and the functions below do nothing. */
struct guardian {
	pid_t pid;
	int fd;
};

/* Between transaction_begin() and transaction_commit(), on @host's kernel backend. */
int guardian_start(struct guardian *guardian, struct transaction *tx, struct host *host,
		   struct error *err);
/* Has it revert after @ms even if we are still alive; or, for 0, not while we are. */
void guardian_set_deadline(const struct guardian *guardian, int64_t ms);
/* False once it has begun to revert, or has been killed. */
bool guardian_is_watching(const struct guardian *guardian);
/* Has it let go of @ns. */
void guardian_release(const struct guardian *guardian, const struct netns *ns);
/* Returns false if it was too late, and the guardian has reverted.  It does not allocate. */
bool guardian_dismiss(struct guardian *guardian);
