/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A temporary change will be taken back, and would take another run's change of the same
 * setting with it.  So it leases what it changes, and other runs keep off until it ends.
 *
 * The lease is a claim on the namespace.  Whoever finds one asks its guardian, device by device,
 * what it covers.  The kernel lets only those who may change devices send either message.
 */
#pragma once

#include "change/plan.h"
#include "kernel/claim.h"

/* What temporary changes hold of one device. */
struct lease {
	struct featset held;
	struct featset lasting; /* the requests that those features will go back to */
	limit_set held_limits;
	struct limits lasting_limits;
	bool untold; /* a guardian does not answer, or we may not ask */
};

/* Set @host; the rest starts zeroed.  It looks for the claims on each namespace only once. */
struct lease_reader {
	struct host *host;
	struct VEC(struct holders) by_netns;
};

struct lease lease_read(struct lease_reader *reader, const struct device *dev);
/* The name of a setting that @record asks about, and that is leased or may be; or NULL. */
const char *lease_conflict(struct lease_reader *reader, const struct record *record);
void lease_reader_free(struct lease_reader *reader);

#define AUTO_LEASE_READER(name, of) \
	CLEANUP(lease_reader_free) struct lease_reader name = { .host = (of) }

/* These two go between transaction_begin() and transaction_commit(). */

/* Fails with STATUS_REFUSED if the plan asks about a setting that is leased. */
int lease_check(struct host *host, const struct plan *plan, struct error *err);
int lease_take(struct host *host, const struct plan *plan, struct error *err);

/* For the guardian: answers a question that is waiting on the lease socket of @ns. */
void lease_answer(struct host *host, const struct netns *ns, const struct plan *plan);
void lease_end(struct host *host);
