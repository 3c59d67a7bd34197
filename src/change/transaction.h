/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Theory of operation
 *
 * The kernel has no transactions.  It acknowledges a request that it ignores, stores one that a
 * dependency blocks, passes effects on to other devices, and undoes nothing.  So exit 0 has to be
 * earned by reading back, and "nothing changed" by restoring.
 *
 *  1. Begin.  We take our turn in each namespace of the plan, and then read its devices again:
 *     what was collected before may already be another run's past.  That is each record's @before.
 *     (A run that could take its turn before it collected anything has no need to.)
 *     Where features overwrite the limits of upper devices, we find those and read theirs too.
 *  2. Rule out.  A write can reset a card, and some cannot be taken back.  So the change is made on
 *     the model first, and what the kernel's own rules refuse is refused or skipped there.  What
 *     only a driver might refuse is tried.
 *  3. Write, uppers before lowers, since LRO comes only to a device whose uppers request it, and
 *     since hv_netvsc overwrites its VF's requests.  Each write names both ifindex and name, so
 *     that it cannot reach a device that inherited either.
 *     A renamed device is followed, and a detached one is waited for; see kernel/presence.h.
 *     Among very many virtual devices, writes go out in bursts, and one that fails is made again
 *     by itself.
 *     Limits come after all features, since on old kernels a change of those overwrites them.  A
 *     plan that asks about any limit keeps every other limit of its devices as it was.
 *  4. Read back, and judge each goal.  Where a driver may have been held up by another request, or
 *     was never asked, we insist, once; see insist.h.  A miss that remains and may be skipped is
 *     given up, and its request withdrawn.  After either we go back to 3.  Any other miss is a
 *     refusal.
 *  5. Find the side effects on devices that the plan did not know of.  A device that was deleted
 *     is left out, and one that has left its namespace is put back as it was, over there.  If it
 *     was named, either is a refusal.
 *  6. After a refusal, an error or a stop signal, put back each *request* and each limit, and read
 *     back again.  Restoring what was active would erase pending wishes.  Except to follow a device
 *     to another namespace, this step does not allocate, so it also runs when memory is exhausted.
 *     If it fails, the status is STATUS_NOT_RESTORED.
 *  7. End: give up the turn.
 *
 * Whatever the outcome, each record's @after is the device's final state.  Devices are reached
 * through a backend, so a dry run is these very steps on the model.  On the kernel, guarded.h adds
 * what must hold even if this process dies, and the leases of temporary changes.
 */
#pragma once

#include "base/error.h"
#include "change/backend.h"
#include "change/plan.h"

struct transaction {
	struct plan plan;
	struct backend *backend;
	bool rehearsed;		    /* on the model, which refuses nothing that is still asked */
	struct fatal_handler outer; /* during the commit, which has one of its own */
};

/* Locks, and saves the devices' state, but touches none.  After a success, end must follow. */
int transaction_begin(struct transaction *tx, struct backend *backend, struct error *err);
/* Before the commit: has it answer for the known upper devices in other namespaces too. */
int transaction_widen(struct transaction *tx, struct error *err);
/* Whether, by the known rules, the commit takes one write at most, so that no cut leaves half. */
bool transaction_is_atomic(struct transaction *tx);
/*
 * Writes and verifies.  After a failure the devices are as they were, unless err->code is
 * STATUS_NOT_RESTORED; the records' @unmet say what was refused.
 */
int transaction_commit(struct transaction *tx, struct error *err);
/* Unlocks. */
void transaction_end(struct transaction *tx);
/* Begins, commits and ends. */
int transaction_run(struct transaction *tx, struct backend *backend, struct error *err);
/* Later, takes back what a commit asked for, and leaves other parties' changes alone. */
int transaction_revert(struct transaction *tx, struct error *err);
void transaction_free(struct transaction *tx);

/*
 * Fills each record's @misses with what applying @plan would change or be refused, and returns
 * whether there is any.  What would be skipped is no drift.  The plan is used up.
 */
bool drift_find(struct plan *plan);
