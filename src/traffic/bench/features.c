// SPDX-License-Identifier: GPL-2.0-or-later
#include "traffic/bench/features.h"

#include "change/guardian.h"
#include "cli/planning.h"

struct change {
	struct session session;
	struct policy policy;
	struct kernel_backend kernel;
	struct transaction tx;
};

static void change_free(struct change *change)
{
	transaction_free(&change->tx);
	kernel_backend_free(&change->kernel);
	policy_free(&change->policy);
	session_close(&change->session);
}

#define AUTO_CHANGE(name) CLEANUP(change_free) struct change name = { 0 }

static int prepare(struct change *change, const struct setting *setting, struct error *err)
{
	/* Without the command line's -n: we are in the right namespace already. */
	static const struct invocation here;
	struct session *session = &change->session;

	vec_push(&change->policy.sections,
		 (struct section){ .selector = selector_parse(setting->device, true) });
	if (session_open(session, &here, err) ||
	    goal_add(&change->policy.sections.at[0].goal, &session->world.catalog, setting->feature,
		     on_off(setting->on), err))
		return -1;
	change->kernel = kernel_backend_new(&session->host);
	return plan_policy(session, &change->policy, (struct planning){ 0 }, &change->tx.plan, err);
}

int setting_check(const struct setting *setting, struct error *err)
{
	AUTO_CHANGE(change);

	return prepare(&change, setting, err);
}

int setting_apply(const struct setting *setting, struct error *err)
{
	AUTO_CHANGE(change);

	if (prepare(&change, setting, err))
		return -1;
	return transaction_run(&change.tx, &change.kernel.backend, err);
}

int setting_during(const struct setting *setting, int (*work)(void *context, struct error *err),
		   void *context, struct error *err)
{
	struct guardian guardian;
	struct error failure;
	AUTO_CHANGE(change);
	int failed;

	if (prepare(&change, setting, err) ||
	    transaction_begin(&change.tx, &change.kernel.backend, err) ||
	    guardian_start(&guardian, &change.tx, &change.session.host, err))
		return -1;
	failed = transaction_commit(&change.tx, err);
	if (!failed) {
		failed = work(context, err);
		if (transaction_revert(&change.tx, &failure)) {
			*err = failure;
			failed = -1;
		}
	}
	guardian_dismiss(&guardian);
	return failed;
}
