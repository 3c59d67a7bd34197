// SPDX-License-Identifier: GPL-2.0-or-later
#include "change/guarded.h"

#include "change/departures.h"
#include "change/lease.h"
#include "change/revert.h"
#include "kernel/answer.h"
#include "model/net/facts.h"

void guarded_init(struct guarded *change, struct host *host)
{
	change->kernel = kernel_backend_new(host);
}

/* Features come back with the lower device's, but the limits of a container's macvlan do not. */
static int cover_limits_elsewhere(struct guarded *change, struct error *err)
{
	if (!plan_may_overwrite_limits(&change->tx.plan))
		return 0;
	/* Asking for the uppers of one device finds those of all. */
	facts_uppers(change->tx.plan.devices.at[0], NULL);
	return answer_wanted(change->kernel.host, err) ? -1 : transaction_widen(&change->tx, err);
}

/* A fork would add a quarter to the time of the commonest set, which has no use for one. */
static int protect(struct guarded *change, enum lifetime lifetime, struct error *err)
{
	struct host *host = change->kernel.host;
	struct plan *plan = &change->tx.plan;

	if (lease_check(host, plan, err))
		return -1;
	if (lifetime == LIFETIME_LASTING && transaction_is_atomic(&change->tx))
		return 0;
	if (cover_limits_elsewhere(change, err))
		return -1;
	vec_for_each(record, &plan->records)
		(*record)->pinned = lifetime == LIFETIME_PINNED;
	if ((lifetime != LIFETIME_LASTING && lease_take(host, plan, err)) ||
	    departures_listen(host, plan, err))
		return -1;
	return guardian_start(&change->guardian, &change->tx, host, err);
}

struct last_resort {
	struct guardian *guardian;
	struct fatal_handler outer;
};

/* The commit has rolled back by now, and what it says of the outcome must stay true. */
static void dismiss_and_exit(void *context, struct error *err)
{
	const struct last_resort *resort = context;

	guardian_dismiss(resort->guardian);
	if (resort->outer.run)
		resort->outer.run(resort->outer.context, err);
}

static int commit(struct guarded *change, struct error *err)
{
	struct last_resort resort = { .guardian = &change->guardian };
	int result;

	resort.outer = fatal_set_handler((struct fatal_handler){ dismiss_and_exit, &resort });
	result = transaction_commit(&change->tx, err);
	fatal_set_handler(resort.outer);
	return result;
}

int guarded_commit(struct guarded *change, enum lifetime lifetime, struct error *err)
{
	int result;

	if (transaction_begin(&change->tx, &change->kernel.backend, err))
		return -1;
	result = protect(change, lifetime, err);
	if (!result)
		result = commit(change, err);
	/* While it is still our turn: later, the guardian could undo another run's work. */
	if (lifetime == LIFETIME_LASTING)
		guardian_dismiss(&change->guardian);
	else if (result)
		guarded_keep(change);
	transaction_end(&change->tx);
	return result;
}

void guarded_tend(struct guarded *change)
{
	struct host *host = change->kernel.host;

	host_forget_places(host);
	for (size_t id = 0; id < host->world->namespaces.len; id++) {
		struct netns *ns = host->world->namespaces.at[id];

		if (!host_is_abandoned(host, ns))
			continue;
		revert_netns(host, &change->tx, ns);
		guardian_release(&change->guardian, ns);
	}
}

bool guarded_keep(struct guarded *change)
{
	const bool in_time = guardian_dismiss(&change->guardian);

	lease_end(change->kernel.host);
	return in_time;
}

int guarded_revert(struct guarded *change, struct error *err)
{
	const int result = revert_all(change->kernel.host, &change->tx, err);

	guarded_keep(change);
	return result;
}

void guarded_free(struct guarded *change)
{
	transaction_free(&change->tx);
	kernel_backend_free(&change->kernel);
}
