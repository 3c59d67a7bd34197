// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A pass plans the whole policy from a fresh look at the kernel, as apply does.  That is
 * simpler than tracking what each event implies, and cannot fall out of step.
 */
#include "cli/enforce.h"

#include <sys/param.h>

#include "base/clock.h"
#include "change/lease.h"
#include "change/signals.h"
#include "change/transaction.h"
#include "cli/events.h"
#include "cli/run.h"

/* Long enough to take the steps of "ip link add" and its set-up together. */
#define SETTLE_MS 20
/* The kernel does not announce a request that changes nothing active, so we look now and then. */
#define RECHECK_MS 30000
#define RETRY_MS 1000

struct pass {
	struct enforcer *enforcer;
	struct session session;
	struct transaction tx;
};

void enforcer_nudge(struct enforcer *enforcer)
{
	enforcer->due = MIN(enforcer->due, MAX(now_ms() + SETTLE_MS, enforcer->rested));
}

static void come_back(struct enforcer *enforcer, int64_t when)
{
	enforcer->due = MIN(enforcer->due, when);
}

static struct backoff_key key_of(struct pass *pass, const struct device *dev)
{
	struct error ignored;

	host_netns_fd(&pass->session.host, dev->netns, &ignored);
	return (struct backoff_key){ host_side(&pass->session.host, dev->netns)->inode,
				     dev->ifindex };
}

/* Leaves out the devices that must wait.  Returns whether any other departs from the policy. */
static bool excuse_waiting(struct pass *pass)
{
	const int64_t now = now_ms();
	bool work = false;

	backoff_review(&pass->enforcer->backoff, now);
	plan_judge(&pass->tx.plan);
	vec_for_each(each, &pass->tx.plan.records) {
		struct record *record = *each;
		int64_t until = backoff_until(&pass->enforcer->backoff, key_of(pass, record->dev));

		if (record->misses.len && lease_conflict(&pass->session.host, record) != NO_FEATURE)
			until = MAX(until, now + RETRY_MS);
		if (until <= now) {
			work |= record->misses.len;
			continue;
		}
		if (record->misses.len)
			come_back(pass->enforcer, until);
		record->goal = (struct goal){ 0 };
		record->asked = record->goal.mask;
	}
	return work;
}

static void account(struct pass *pass, const struct record *record, bool committed)
{
	struct enforcer *enforcer = pass->enforcer;
	const bool refused = record->unmet.len;
	int64_t wait;

	if (!refused && !(committed && record->written))
		return;
	wait = backoff_strike(&enforcer->backoff, key_of(pass, record->dev), refused, now_ms());
	if (refused) {
		print_refused(enforcer->inv, record, wait);
		/* The others were rolled back with it, and get their turn without it. */
		enforcer_nudge(enforcer);
	} else if (featset_any(record_changes(record))) {
		print_enforced(enforcer->inv, record);
	}
}

static int run_pass(struct pass *pass, struct error *err)
{
	const struct enforcer *enforcer = pass->enforcer;
	const struct planning how = { .all_optional = true, .within = enforcer->selector };
	struct kernel_backend kernel;
	bool refused = false;
	int result;

	if (session_open(&pass->session, enforcer->inv, err) ||
	    plan_policy(&pass->session, enforcer->policy, how, &pass->tx.plan, err))
		return -1;
	if (!excuse_waiting(pass))
		return 0;
	kernel = kernel_backend_new(&pass->session.host);
	result = transaction_run(&pass->tx, &kernel.backend, err);
	kernel_backend_free(&kernel);
	vec_for_each(dev, &pass->tx.plan.devices) {
		const struct record *record = plan_record(&pass->tx.plan, *dev);

		account(pass, record, !result);
		refused |= record->unmet.len;
	}
	return result && refused && err->code == STATUS_REFUSED ? 0 : result;
}

int enforcer_run(struct enforcer *enforcer, struct error *err)
{
	struct pass pass = { .enforcer = enforcer };
	const int64_t start = now_ms();
	int result;

	if (start < enforcer->due)
		return 0;
	enforcer->due = start + RECHECK_MS;
	result = run_pass(&pass, err);
	transaction_free(&pass.tx);
	session_close(&pass.session);
	/* Whatever others do, we are idle at least half of the time. */
	enforcer->rested = 2 * now_ms() - start;
	if (result && err->code == STATUS_DENIED)
		return -1;
	if (result) {
		diagnose("%s", err->message);
		enforcer->due = enforcer->rested = enforcer->rested + RETRY_MS;
	}
	if (pending_stop_signal())
		fflush(stdout);
	unblock_stop_signals();
	return 0;
}
