/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A transaction on the running kernel, as every command makes it: it takes its turn, respects
 * the leases of others, and is all or nothing even if we are killed.
 *
 * For that it has a guardian: a process that reverts the transaction if we cannot, because we were
 * killed, stopped, or left blocked on a dead terminal.  It is out of reach of signals to our job
 * before the first write, so there is no gap.  It shares our turn, so if we die in the commit, no
 * other run sees the devices half changed.  Meanwhile it answers for the lease.
 */
#pragma once

#include <sys/types.h>

#include "base/child.h"
#include "change/transaction.h"

enum lifetime {
	LIFETIME_LASTING,
	LIFETIME_TEMPORARY, /* until guarded_revert() or guarded_keep(); it leases what it alters */
	LIFETIME_PINNED,    /* the same, but it leases and restores all that it asks about */
};

/* In a zeroed one there is no process. */
struct guardian {
	pid_t pid;
	int fd;
};

struct guarded {
	struct transaction tx; /* the caller fills in the plan */
	struct kernel_backend kernel;
	struct guardian guardian;
	struct fatal_handler outer; /* during the commit, which has one of its own */
	struct pids spared;	    /* for trial_run(): our children that are not a command's */
	bool has_spared;
};

/* From here on, the stop signals are blocked; see signals.h. */
void guarded_init(struct guarded *change, struct host *host);
/* As transaction_run().  After a failure, there is nothing to revert. */
int guarded_commit(struct guarded *change, enum lifetime lifetime, struct error *err);
/* Also for a zeroed one. */
void guarded_free(struct guarded *change);

/* The rest are for a temporary change that has been committed. */

/* Has it revert after @ms even if we are still alive; or, for 0, not while we are. */
void guardian_set_deadline(const struct guardian *guardian, int64_t ms);
/* False once it has begun to revert, or has been killed. */
bool guardian_is_watching(const struct guardian *guardian);
/* Call it every HOST_REVIEW_MS, so that namespaces that are deleted meanwhile can end. */
void guarded_tend(struct guarded *change);
/* Returns false if the guardian's deadline came first; guarded_revert() then confirms the state. */
bool guarded_keep(struct guarded *change);
/* Takes it back, wherever the devices are now.  One that is lost is STATUS_NOT_RESTORED. */
int guarded_revert(struct guarded *change, struct error *err);
