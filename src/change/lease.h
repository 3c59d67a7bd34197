/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A temporary change will be taken back, and would take another run's change of the same
 * feature with it.  So it leases what it changes, and other runs keep off until it ends.
 */
#pragma once

#include "change/plan.h"
#include "kernel/host.h"

/* These two go between transaction_begin() and transaction_commit(). */

/* Fails with STATUS_REFUSED if the plan asks about a feature that is leased. */
int lease_check(struct host *host, const struct plan *plan, struct error *err);
/* The lease lasts until this process and its guardian have closed @host. */
int lease_take(struct host *host, const struct plan *plan, struct error *err);

/* A leased feature that @record asks about, or NO_FEATURE. */
int lease_conflict(struct host *host, const struct record *record);
