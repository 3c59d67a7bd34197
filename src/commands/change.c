// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * set and apply.  Each makes a policy, and that becomes one transaction and a report.  The change
 * may be predicted (--dry-run), last until it is confirmed (--revert-after), or last while a
 * COMMAND runs.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <termios.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/signals.h"
#include "base/text.h"
#include "change/guarded.h"
#include "change/resolve.h"
#include "change/review.h"
#include "change/safety.h"
#include "change/trial.h"
#include "cli/run.h"
#include "cli/settings.h"
#include "cli/source.h"
#include "formats/policy.h"
#include "model/features/habits.h"
#include "output/finding.h"
#include "output/outcome.h"
#include "session/sections.h"

/* How long after our own deadline the guardian concludes that we are stuck. */
#define GUARDIAN_GRACE_MS 500

static const struct cli_option opt_dry_run = {
	.name = "dry-run",
	.help = "predict the outcome from the known rules, and write nothing",
};
static const struct cli_option opt_force = {
	.name = "force",
	.help = "make the change even if it is known to lose packets or to crash the kernel",
};
static const struct cli_option opt_stack = {
	.name = "stack",
	.help = "write to the devices, this one or below, that decide the outcome",
};
static const struct cli_option opt_device = {
	.name = "device",
	.value = "DEV",
	.kind = WORD_DEVICE,
	.help = "only this device, and only the sections that match it",
};

static command_fn run_set, run_apply;

const struct command cmd_set = {
	.run = run_set,
	.name = "set",
	.usage = "SELECTOR FEATURE VALUE... [-- COMMAND...]",
	.summary = "Change features on every selected device, or on none",
	.details =
		"Exit 0 means that the state was read back and is what was asked. A VALUE is on or off;\n"
		"request-on and request-off store the request without needing it to take effect now.\n"
		"A limit, such as gso_max_size, takes a number (196608, 192k) or max.\n"
		"A change that is known to lose packets, or to crash this kernel, is refused.\n"
		"With a COMMAND, the change lasts while that runs.",
	.examples = WORDS("set eth0 uso on gro-list off", "set bond0 rx-gro-list on --stack",
			  "set 'veth*' tso=off --dry-run", "set eth0 tso off --revert-after 30",
			  "set bond0 gso_max_size 192k gso_ipv4_max_size 192k --stack",
			  "set eth0 gro off -- tcpdump -i eth0 -c 100"),
	.options = OPTIONS(&opt_dry_run, &opt_stack, &opt_skip_unsupported, &opt_force,
			   &opt_revert_after, SOURCE_OPTIONS),
	.min_operands = 2,
	.max_operands = ANY_NUMBER,
	.first_operand = WORD_SELECTOR,
	.later_operands = WORD_SETTING,
	.takes_command = true,
	.lends_stdout = true,
};

const struct command cmd_apply = {
	.run = run_apply,
	.name = "apply",
	.usage = "[FILE...]",
	.summary = "Apply a policy, as one transaction",
	.details =
		"With no FILE, it reads " POLICY_DIRECTORY "/*.conf; '-' is stdin.\n"
		"With no policy it exits 2. It refuses a FILE that has an unsafe setting; of the\n"
		"installed policy it leaves those out, and exits 1. See gsoctl.conf(5).",
	.examples = WORDS("apply", "apply router.conf --dry-run", "apply --device eth0"),
	.options = OPTIONS(&opt_dry_run, &opt_device, &opt_skip_unsupported, &opt_force,
			   &opt_revert_after, &opt_if_policy, SOURCE_OPTIONS),
	.max_operands = ANY_NUMBER,
	.first_operand = WORD_FILE,
	.later_operands = WORD_FILE,
};

enum answer {
	ANSWER_NONE,
	ANSWER_KEEP,
	ANSWER_REVERT
};

static int open_terminal(void)
{
	const int flags = O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK;
	int fd = open("/dev/tty", flags);

	/* Opened anew, because the shell shares the flags of our stdin. */
	return fd < 0 && isatty(STDIN_FILENO) ? open("/proc/self/fd/0", flags) : fd;
}

/* Stops watching @terminal when it has no more to say. */
static enum answer read_answer(struct pollfd *terminal)
{
	char line[64];
	ssize_t len = read(terminal->fd, line, sizeof(line) - 1);

	if (len < 0 && errno == EAGAIN)
		return ANSWER_NONE;
	if (len < 0 || (terminal->revents & POLLHUP)) {
		terminal->fd = -1;
		return terminal->revents & POLLHUP ? ANSWER_REVERT : ANSWER_NONE;
	}
	line[len] = '\0';
	line[strcspn(line, " \r\n")] = '\0';
	if (word_eq(line, "y") || word_eq(line, "yes"))
		return ANSWER_KEEP;
	if (word_eq(line, "n") || word_eq(line, "no"))
		return ANSWER_REVERT;
	/* Enter or Ctrl-D decides nothing: people press them to see if the connection lives. */
	dprintf(terminal->fd, "%sKeep the change? [y/n] ", len ? "" : "\n");
	return ANSWER_NONE;
}

/*
 * Only an answer that was typed after the change shows that the user still gets through.  In the
 * background, what is typed is not ours to read or to discard, and trying would stop us.
 */
static void listen_if_ours(struct pollfd *terminal)
{
	const pid_t owner = tcgetpgrp(terminal->fd);
	const bool ours = owner < 0 || owner == getpgrp();

	if (ours && !terminal->events)
		tcflush(terminal->fd, TCIFLUSH);
	terminal->events = ours ? POLLIN : 0;
}

static enum answer ask(struct guarded *change, int64_t ms)
{
	const int64_t deadline = now_ms() + ms;
	const int terminal = open_terminal();
	const int signals = signalfd(-1, signals_stop_set(), SFD_CLOEXEC);
	struct pollfd watched[] = { { terminal, 0, 0 }, { signals, POLLIN, 0 } };
	enum answer answer = ANSWER_NONE;

	fflush(stdout);
	listen_if_ours(&watched[0]);
	if (terminal < 0)
		log_line("there is no terminal to confirm on; reverting in %g s",
			 (double)ms / 1000);
	else
		dprintf(terminal, "Reverting in %g s. Keep the change? [y/n] ", (double)ms / 1000);
	for (int64_t left = ms; answer == ANSWER_NONE && left > 0; left = deadline - now_ms()) {
		if (poll(watched, ARRAY_SIZE(watched), (int)MIN(left, HOST_REVIEW_MS)) <= 0)
			guarded_tend(change);
		else
			answer = watched[1].revents ? ANSWER_REVERT : read_answer(&watched[0]);
		listen_if_ours(&watched[0]);
	}
	if (answer == ANSWER_NONE && terminal >= 0)
		dprintf(terminal, "\n");
	close(terminal);
	close(signals);
	return answer;
}

struct run {
	struct session *session;
	const struct invocation *inv;
	const struct policy *policy;
	struct guarded change;
	struct review review;
	struct fix_step departure; /* from the installed policy, if it has a @dev */
	int64_t revert_ms;	   /* 0 without --revert-after */
};

static int open_session(struct session *session, const struct invocation *inv, struct error *err)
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
	struct output output = run->inv->output;

	if (failure)
		finding_word_error(failure, outcome.plan);
	else if (run->departure.dev)
		warnings_add(&run->session->warnings,
			     (struct warning){ WARNING_AGAINST_POLICY, .step = run->departure });
	/* A fact that only the advice has lacked must not hide what became of the devices. */
	output.unread = NULL;
	outcome_write(&outcome, &output);
	run->inv->output.unread->code = STATUS_OK;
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
	/* Before any output, which could block. */
	guardian_set_deadline(&run->change.guardian, run->revert_ms + GUARDIAN_GRACE_MS);
	/* Text shows what is to be confirmed.  A program gets one document, with the outcome. */
	if (!ask_first)
		status = report(run, NULL);
	if (ask(&run->change, run->revert_ms) == ANSWER_KEEP && guarded_keep(&run->change))
		return ask_first ? report(run, NULL) : status;
	if (!trial_end(&run->change, err))
		error_set(err, STATUS_REFUSED, "the change was not confirmed");
	return report(run, err);
}

/* Returns the command's exit status. */
static int during_command(struct run *run, struct error *err)
{
	const struct netns *ns = session_netns(run->session, NULL, err);
	const struct trial_command command = {
		run->inv->child_argv,
		.netns_fd = ns->name ? host_side(&run->session->host, ns)->fd : -1
	};
	struct trial_result result;
	struct error failure;
	int failed;

	report(run, NULL);
	failed = trial_run(&run->change, &command, &result, err);
	if (!trial_end(&run->change, &failure))
		return failed ?: result.status;
	*err = failure;
	return -1;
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

/* Of the first of @features that sets off @habit, if any does. */
static void warn_of_habit(struct run *run, struct device *dev, enum habit habit,
			  struct featset features, enum warning_code code)
{
	const int bit = featset_next(habits_among(dev, habit, features), 0);

	if (bit == NO_FEATURE)
		return;
	kernel_backend_reserve(&run->change.kernel, NULL);
	warnings_add(&run->session->warnings,
		     (struct warning){ code, .step = { dev, .bit = bit } });
}

static void warn_of_habits(struct run *run)
{
	vec_for_each(record, &run->change.tx.plan.records) {
		struct device *dev = (*record)->dev;
		const struct goal *goal = &(*record)->goal;
		const struct feature_state *now = &dev->features;
		const struct featset turned = featset_and(
			featset_without(featset_and(goal->mask, now->hw), rules_pending(now)),
			featset_xor(goal->value, now->active));

		if (link_is_up(&dev->link))
			warn_of_habit(run, dev, HABIT_RESETS, turned, WARNING_RESETS_LINK);
		warn_of_habit(run, dev, HABIT_DELETES_FILTERS, featset_and(turned, now->active),
			      WARNING_DELETES_FILTERS);
	}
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
	if (run->inv->output.unread->code)
		return -1;
	if (first && !first->file)
		find_departure(run);
	warn_of_habits(run);
	return opt_given(run->inv, &opt_dry_run) ? predict(run, err) : carry_out(run, err);
}

/* Returns the exit status.  @device is as in struct resolve_options. */
static int run_policy(struct session *session, const struct invocation *inv,
		      const struct policy *policy, const char *device, struct error *err)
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

static int run_set(const struct invocation *inv, struct error *err)
{
	CLEANUP(policy_free) struct policy policy = { 0 };
	CLEANUP(strings_free) struct strings settings = settings_split(inv);
	AUTO_SESSION(session);

	vec_push(&policy.sections,
		 (struct section){
			 .selector = selector_parse(inv->operands.at[0], true),
			 .stack = opt_given(inv, &opt_stack),
			 .force = opt_given(inv, &opt_force),
			 .skip_unsupported = opt_given(inv, &opt_skip_unsupported),
		 });
	if (open_session(&session, inv, err))
		return -1;
	if (settings_to_goal(&settings, &session.world.catalog, &policy.sections.at[0].goal, err))
		return source_hint_at_selector(&session, inv, err);
	return run_policy(&session, inv, &policy, NULL, err);
}

static int run_apply(const struct invocation *inv, struct error *err)
{
	CLEANUP(policy_free) struct policy policy = { 0 };
	AUTO_SESSION(session);

	if (open_session(&session, inv, err) || source_load_policy(&session, inv, 0, &policy, err))
		return -1;
	if (!opt_given(inv, &opt_device) && !opt_given(inv, &opt_if_policy) &&
	    sections_require(&policy, inv->operands.len, err))
		return -1;
	vec_for_each(section, &policy.sections)
		section->force |= opt_given(inv, &opt_force);
	return run_policy(&session, inv, &policy, opt_value(inv, &opt_device), err);
}
