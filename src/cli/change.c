// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/change.h"

#include "base/signals.h"
#include "change/review.h"
#include "change/safety.h"
#include "cli/retry_hint.h"
#include "cli/source.h"
#include "cli/temporary.h"
#include "output/finding.h"
#include "output/outcome.h"
#include "session/sections.h"

const struct cli_option opt_dry_run = {
	.name = "dry-run",
	.help = "predict the outcome from the known rules, and write nothing",
};

const struct cli_option opt_force = {
	.name = "force",
	.help = "make the change even if it is known to lose packets or to crash the kernel",
};

struct run {
	struct session *session;
	const struct invocation *inv;
	const struct policy *policy;
	struct guarded change;
	struct review review;
	struct fix_step departure; /* from the installed policy, if it has a @dev */
	int64_t revert_ms;	   /* 0 without --revert-after */
};

int change_open(struct session *session, const struct invocation *inv, struct error *err)
{
	if (opt_given(inv, &opt_from) && !opt_given(inv, &opt_dry_run))
		return fail(err, STATUS_USAGE, "a snapshot cannot be changed; add --dry-run");
	if (opt_given(inv, &opt_revert_after) && inv->child_argv)
		return fail(err, STATUS_USAGE,
			    "--revert-after and '-- COMMAND' exclude each other");
	return source_open(session, inv, err) ? -1 : session_refuse_excerpt(session, err);
}

/* Whoever has asked us to stop is not waiting for advice. */
static char *advise(struct run *run)
{
	const struct section *section = run->policy->sections.at;
	const struct plan *plan = &run->change.tx.plan;

	if (section && !section->file && !signals_pending())
		vec_for_each(record, &plan->records)
			if ((*record)->unmet.len)
				return retry_hint_find(&run->review, run->inv, section, plan);
	return NULL;
}

/* Returns the exit status. */
static int report(struct run *run, struct error *failure)
{
	AUTO_FREE char *advice = failure && failure->code == STATUS_REFUSED ? advise(run) : NULL;
	const struct outcome outcome = { run->session, &run->change.tx.plan,
					 failure,      advice,
					 &run->review, opt_given(run->inv, &opt_dry_run) };

	if (failure)
		finding_word_error(failure, outcome.plan);
	else if (run->departure.dev)
		warnings_add(&run->session->warnings,
			     (struct warning){ WARNING_AGAINST_POLICY, .step = run->departure });
	outcome_write(&outcome, &run->inv->output);
	if (failure)
		return (int)failure->code;
	return safety_left_out(outcome.plan) ? STATUS_NO : STATUS_OK;
}

static int predict(struct run *run, struct error *err)
{
	CLEANUP(model_backend_free) struct model_backend model = model_backend_new();

	if (!transaction_run(&run->change.tx, &model.backend, err))
		return report(run, NULL);
	simulation_undo(&model.simulation);
	return report(run, err);
}

static int until_confirmed(struct run *run, struct error *err)
{
	const bool ask_first = output_is_for_programs(&run->inv->output);
	int status = STATUS_OK;

	if (!plan_changed(&run->change.tx.plan)) {
		guarded_keep(&run->change);
		return report(run, NULL);
	}
	temporary_arm(&run->change, run->revert_ms);
	/* Text shows what is to be confirmed.  A program gets one document, which waits for the
	 * outcome.
	 */
	if (!ask_first)
		status = report(run, NULL);
	if (temporary_confirm(&run->change, run->revert_ms, err))
		return report(run, err);
	return ask_first ? report(run, NULL) : status;
}

static int during_command(struct run *run, struct error *err)
{
	const struct netns *ns = session_netns(run->session, NULL, err);

	report(run, NULL);
	return temporary_run_command(&run->change, run->inv->child_argv,
				     ns->name ? host_side(&run->session->host, ns)->fd : -1, err);
}

static int carry_out(struct run *run, struct error *err)
{
	const bool temporary = run->revert_ms || run->inv->child_argv;

	if (guarded_commit(&run->change, temporary ? LIFETIME_TEMPORARY : LIFETIME_LASTING, err))
		return report(run, err);
	if (run->inv->child_argv)
		return during_command(run, err);
	return run->revert_ms ? until_confirmed(run, err) : report(run, NULL);
}

/* A warning waits for whoever reads stderr, and other runs must not wait for that in turn. */
static bool resolves_silently(const struct run *run)
{
	vec_for_each(section, &run->policy->sections)
		if (section->netns || section->saved || selector_has(&section->selector, TERM_KIND))
			return false;
	return !run->session->everywhere;
}

/* With one @device, as udev gives it, there is mostly nothing to do, and so no need of a turn. */
static void get_ready(struct run *run, const char *device)
{
	struct error ignored;

	guarded_init(&run->change, &run->session->host);
	signals_bound_output();
	if (!device && resolves_silently(run))
		kernel_backend_reserve(&run->change.kernel,
				       session_netns(run->session, NULL, &ignored));
}

static void find_departure(struct run *run)
{
	AUTO_REVIEW(review, run->session);
	const struct intent intent = review_intent(&review);
	CLEANUP(fix_steps_free) struct fix_steps changes = { 0 };
	const struct fix_step *breach;

	review.about = &run->change.tx.plan;
	if (!run->inv->output.format || !review_has_policy(&review))
		return;
	changes = safety_list_changes(&run->change.tx.plan);
	breach = intent_find_breach(&intent, &changes);
	if (breach)
		run->departure = *breach;
}

/* The steps that would make a refused change safe are a fix like any other. */
static int refuse_unsafe(struct run *run, struct error *err)
{
	struct error ignored;

	kernel_backend_reserve(&run->change.kernel, NULL);
	vec_for_each(record, &run->change.tx.plan.records)
		review_findings(&run->review, &(*record)->unmet, &ignored);
	return report(run, err);
}

/* One unsafe line of the installed policy must not cost a host the others, as it boots. */
static int check_and_change(struct run *run, struct resolve_options how, struct error *err)
{
	const struct section *first = run->policy->sections.at;
	const enum on_unsafe action = run->inv->operands.len ? UNSAFE_REFUSE : UNSAFE_LEAVE_OUT;

	if (safety_check(run->session, run->policy, how, &run->change.tx.plan, action, err))
		return err->code == STATUS_REFUSED ? refuse_unsafe(run, err) : -1;
	if (first && !first->file)
		find_departure(run);
	return opt_given(run->inv, &opt_dry_run) ? predict(run, err) : carry_out(run, err);
}

int change_run(struct session *session, const struct invocation *inv, const struct policy *policy,
	       const char *device, struct error *err)
{
	const bool dry_run = opt_given(inv, &opt_dry_run);
	const struct resolve_options how = { .device = device, .neighbours = dry_run };
	struct run run = {
		.session = session, .inv = inv, .policy = policy, .review = review_new(session)
	};
	int status = -1;

	vec_for_each(section, &policy->sections)
		if (section->goal.limits.mask && session_refuse_pasted(session, "limits", err))
			return -1;
	if (opt_seconds(inv, &opt_revert_after, &run.revert_ms, err))
		return -1;
	if (!dry_run)
		get_ready(&run, device);
	if (!resolve_policy(session, policy, how, &run.change.tx.plan, err))
		status = check_and_change(&run, how, err);
	review_free(&run.review);
	guarded_free(&run.change);
	return status == STATUS_OK && sections_lack_device(session) ? STATUS_NO : status;
}
