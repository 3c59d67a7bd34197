// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/change.h"

#include "change/lease.h"
#include "cli/advice.h"
#include "cli/report.h"
#include "cli/run.h"
#include "cli/temporary.h"

const struct cli_option opt_dry_run = {
	.name = "dry-run",
	.help = "predict the outcome from the known rules, and write nothing",
};

struct run {
	struct session *session;
	const struct invocation *inv;
	const struct policy *policy;
	struct transaction tx;
	int64_t revert_ms; /* 0 without --revert-after */
};

int change_open(struct session *session, const struct invocation *inv, struct error *err)
{
	if (opt_given(inv, &opt_from) && !opt_given(inv, &opt_dry_run))
		return fail(err, STATUS_USAGE, "a snapshot cannot be changed; add --dry-run");
	if (opt_given(inv, &opt_revert_after) && inv->child_argv)
		return fail(err, STATUS_USAGE,
			    "--revert-after and '-- COMMAND' exclude each other");
	return session_open(session, inv, err);
}

static char *advise(const struct run *run)
{
	const struct section *section = run->policy->sections.at;

	if (section && !section->file)
		vec_for_each(record, &run->tx.plan.records)
			if ((*record)->unmet.len)
				return find_advice(run->session, run->inv, section, &run->tx.plan);
	return NULL;
}

static int report(const struct run *run, const struct error *failure)
{
	AUTO_FREE char *advice = failure && failure->code == STATUS_REFUSED ? advise(run) : NULL;

	return print_report(run->inv, &(struct report){
					      .plan = &run->tx.plan,
					      .failure = failure,
					      .advice = advice,
					      .dry_run = run->tx.backend->predicts,
					      .stream = result_stream(run->inv),
				      });
}

static int predict(struct run *run, struct error *err)
{
	CLEANUP(model_backend_free) struct model_backend model = model_backend_new();

	if (!transaction_run(&run->tx, &model.backend, err))
		return report(run, NULL);
	rehearsal_undo(&model.rehearsal);
	return report(run, err);
}

static int until_confirmed(struct run *run, struct guardian *guardian, struct error *err)
{
	const bool ask_first = run->inv->json;

	arm_guardian(guardian, run->revert_ms);
	/* Text shows what is to be confirmed.  JSON is one document, so it waits for the outcome.
	 */
	if (!ask_first)
		report(run, NULL);
	if (keep_if_confirmed(&run->tx, guardian, run->revert_ms, err))
		return report(run, err);
	return ask_first ? report(run, NULL) : STATUS_OK;
}

static int temporarily(struct run *run, struct error *err)
{
	struct host *host = &run->session->host;
	const struct netns *ns = session_netns(run->session, NULL, err);
	struct guardian guardian;

	if (lease_take(host, &run->tx.plan, err) || guardian_start(&guardian, &run->tx, host, err))
		return -1;
	if (transaction_commit(&run->tx, err)) {
		guardian_dismiss(&guardian);
		return report(run, err);
	}
	if (!run->inv->child_argv && plan_changed(&run->tx.plan))
		return until_confirmed(run, &guardian, err);
	report(run, NULL);
	if (!run->inv->child_argv) {
		guardian_dismiss(&guardian);
		return STATUS_OK;
	}
	return run_then_revert(&run->tx, &guardian, run->inv->child_argv,
			       ns->name ? host_side(host, ns)->fd : -1, err);
}

static int carry_out(struct run *run, struct error *err)
{
	CLEANUP(kernel_backend_free)
	struct kernel_backend kernel = kernel_backend_new(&run->session->host);

	if (transaction_begin(&run->tx, &kernel.backend, err) ||
	    lease_check(&run->session->host, &run->tx.plan, err))
		return report(run, err);
	if (run->revert_ms || run->inv->child_argv)
		return temporarily(run, err);
	return report(run, transaction_commit(&run->tx, err) ? err : NULL);
}

int change_run(struct session *session, const struct invocation *inv, const struct policy *policy,
	       const char *device, struct error *err)
{
	const bool dry_run = opt_given(inv, &opt_dry_run);
	const struct planning how = { .device = device, .neighbours = dry_run };
	struct run run = { .session = session, .inv = inv, .policy = policy };
	int status = -1;

	if (!opt_seconds(inv, &opt_revert_after, &run.revert_ms, err) &&
	    !plan_policy(session, policy, how, &run.tx.plan, err))
		status = dry_run ? predict(&run, err) : carry_out(&run, err);
	transaction_free(&run.tx);
	return status;
}
