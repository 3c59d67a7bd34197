// SPDX-License-Identifier: GPL-2.0-or-later
#include "change/enforcer.h"

#include <sys/param.h>

#include "base/clock.h"
#include "base/log.h"
#include "change/guarded.h"
#include "change/lease.h"
#include "change/safety.h"

/* Long enough to take the steps of "ip link add" and its set-up together. */
#define SETTLE_MS 20
/* The kernel does not announce a request that changes nothing active, so we look now and then. */
#define RECHECK_MS 30000
#define RETRY_MS 1000
#define BUSY_RETRY_MS 250

#define FREE_STRIKES 4
#define FIRST_WAIT_MS INT64_C(500)
#define DOUBLINGS_MAX 9 /* a little over four minutes */
#define QUIET_MS 10000

static int compare_strikes(const void *left, const void *right)
{
	const struct backoff_key *a = left, *b = right;

	if (a->netns != b->netns)
		return a->netns < b->netns ? -1 : 1;
	return (a->ifindex > b->ifindex) - (a->ifindex < b->ifindex);
}

static struct strike *find_strike(const struct backoff *backoff, struct backoff_key key)
{
	if (!backoff->sorted)
		return NULL;
	return bsearch(&key, backoff->strikes.at, backoff->sorted, sizeof(struct strike),
		       compare_strikes);
}

void backoff_review(struct backoff *backoff, int64_t now)
{
	vec_keep_if(strike, &backoff->strikes, now < strike->not_before + QUIET_MS);
	backoff->sorted = backoff->strikes.len;
	vec_sort(&backoff->strikes, compare_strikes);
}

int64_t backoff_until(const struct backoff *backoff, struct backoff_key key)
{
	const struct strike *strike = find_strike(backoff, key);

	return strike ? strike->not_before : 0;
}

int64_t backoff_strike(struct backoff *backoff, struct backoff_key key, bool refused, int64_t now)
{
	struct strike *strike = find_strike(backoff, key);
	int64_t wait = 0;

	if (!strike) {
		vec_push(&backoff->strikes, (struct strike){ .key = key });
		strike = vec_last(&backoff->strikes);
	}
	strike->count = MAX(strike->count, refused ? FREE_STRIKES + 1U : 0) + 1;
	if (strike->count > FREE_STRIKES)
		wait = FIRST_WAIT_MS << MIN(strike->count - FREE_STRIKES - 1, DOUBLINGS_MAX);
	strike->not_before = now + wait;
	return wait;
}

void backoff_pardon(struct backoff *backoff, struct backoff_key key)
{
	vec_for_each(strike, &backoff->strikes)
		if (!compare_strikes(&strike->key, &key))
			*strike = (struct strike){ .key = key };
}

void backoff_free(struct backoff *backoff)
{
	vec_free(&backoff->strikes);
}

struct pass {
	struct enforcer *enforcer;
	struct session session;
	struct plan whole;     /* of the policy */
	struct guarded change; /* the part of it that is due */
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

/* Each pass finds them again, so it tells only of the devices that the last one did not. */
static void tell_of_unsafe(struct pass *pass)
{
	struct enforcer *enforcer = pass->enforcer;
	struct backoff found = { 0 };

	vec_for_each(each, &pass->whole.records) {
		const struct record record = { .dev = (*each)->dev, .unmet = (*each)->skipped };

		if (!record.unmet.len)
			continue;
		backoff_strike(&found, key_of(pass, record.dev), true, 0);
		if (!backoff_until(&enforcer->unsafe, key_of(pass, record.dev)))
			enforcer->listener(&record, RECHECK_MS, enforcer->context);
	}
	backoff_review(&found, 0);
	backoff_free(&enforcer->unsafe);
	enforcer->unsafe = found;
}

/* Leaves out the devices that must wait. */
static void excuse_waiting(struct pass *pass)
{
	AUTO_LEASE_READER(leases, &pass->session.host);
	const int64_t now = now_ms();

	backoff_review(&pass->enforcer->backoff, now);
	vec_for_each(each, &pass->whole.records) {
		struct record *record = *each;
		int64_t until = backoff_until(&pass->enforcer->backoff, key_of(pass, record->dev));

		if (lease_conflict(&leases, record))
			until = MAX(until, now + RETRY_MS);
		if (until <= now)
			continue;
		if (record->misses.len)
			come_back(pass->enforcer, until);
		record->misses.len = 0;
		record->target = false;
	}
}

enum netns_state {
	NETNS_IN_ORDER,
	NETNS_DUE,
	NETNS_BUSY,
};

/* The owner of one namespace can keep its turn for ever, which must not hold up the others. */
static void choose_work(struct pass *pass)
{
	struct host *host = &pass->session.host;
	AUTO_FREE enum netns_state *states = xcalloc(host->namespaces.len, sizeof(*states));
	struct error ignored;

	vec_for_each(record, &pass->whole.records) {
		const struct netns *ns = (*record)->dev->netns;

		if (!(*record)->misses.len || states[ns->id] != NETNS_IN_ORDER)
			continue;
		states[ns->id] = claim_is_contested(host, ns, CLAIM_TURN) ? NETNS_BUSY : NETNS_DUE;
		if (states[ns->id] == NETNS_BUSY)
			come_back(pass->enforcer, now_ms() + BUSY_RETRY_MS);
	}
	vec_for_each(each, &pass->whole.records) {
		const struct record *record = *each;

		if (record->target && states[record->dev->netns->id] == NETNS_DUE)
			plan_add(&pass->change.tx.plan, record->dev, &record->goal, false,
				 &ignored);
	}
}

static void account(struct pass *pass, const struct record *record, bool committed)
{
	struct enforcer *enforcer = pass->enforcer;
	const bool refused = record->unmet.len;
	int64_t wait;

	if (!refused && !(committed && record->written))
		return;
	wait = backoff_strike(&enforcer->backoff, key_of(pass, record->dev), refused, now_ms());
	if (refused || record_has_changed(record))
		enforcer->listener(record, wait, enforcer->context);
	/* The others were rolled back with it, and get their turn without it. */
	if (refused)
		enforcer_nudge(enforcer);
}

static int run_pass(struct pass *pass, struct error *err)
{
	struct enforcer *enforcer = pass->enforcer;
	const struct resolve_options how = { .all_optional = true, .within = enforcer->selector };
	const struct plan *plan = &pass->change.tx.plan;
	bool refused = false;
	int result;

	if (session_open(&pass->session, enforcer->where, err))
		return -1;
	pass->session.host.spares_detached = true;
	if (resolve_policy(&pass->session, enforcer->policy, how, &pass->whole, err))
		return -1;
	if (safety_check(&pass->session, enforcer->policy, how, &pass->whole, UNSAFE_TAKE_BACK,
			 err))
		return -1;
	tell_of_unsafe(pass);
	if (!plan_judge(&pass->whole))
		return 0;
	excuse_waiting(pass);
	choose_work(pass);
	if (!plan->records.len)
		return 0;
	guarded_init(&pass->change, &pass->session.host);
	pass->change.kernel.patience_ms = RETRY_MS;
	result = guarded_commit(&pass->change, LIFETIME_LASTING, err);
	vec_for_each(dev, &plan->devices) {
		const struct record *record = plan_record(plan, *dev);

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
	/* What is doubtful in the policy does not change, so once is enough to say it. */
	enforcer->where.listener = NULL;
	guarded_free(&pass.change);
	plan_free(&pass.whole);
	session_close(&pass.session);
	/* Whatever others do, we are idle at least half of the time. */
	enforcer->rested = 2 * now_ms() - start;
	if (result && err->code == STATUS_DENIED)
		return -1;
	if (result) {
		log_line("%s", err->message);
		enforcer->due = enforcer->rested = enforcer->rested + RETRY_MS;
	}
	return 0;
}
