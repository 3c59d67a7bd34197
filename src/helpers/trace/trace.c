// SPDX-License-Identifier: GPL-2.0-or-later
/* Starts the counter, and reports once at the end, on a live screen, or as a service. */
#include "helpers/trace/trace.h"

#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/child.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/signals.h"
#include "change/review.h"
#include "cli/packet_options.h"
#include "cli/source.h"
#include "commands/measure.h"
#include "helpers/trace/scope.h"
#include "model/advice/way_order.h"
#include "output/device.h"
#include "output/fix.h"

#define REFRESH_MS 500
#define TERM_GRACE_MS 2000

#define ENTER_SCREEN "\033[?1049h"
#define CLEAR_SCREEN "\033[H\033[J"
#define LEAVE_SCREEN "\033[?1049l"

/* How long a trace lasts: until its time is up, its command has ended, or it is interrupted. */
struct period {
	int64_t started, deadline; /* as now_ms() counts */
	sigset_t signals;
	struct child child; /* its pid is 0 if there is none, or no longer */
};

struct trace {
	struct session_options source;
	const char *selector;
	int64_t interval_ms; /* 0 for one report, at the end */
	struct trace_scope *scope;
	struct counter counter;
	struct period period;
	struct tally tally;
	struct history history;
	struct trace_report report;
	bool saw_faults; /* splits, or drops that are not routine */
};

static void trace_free(struct trace *trace)
{
	trace_report_clear(&trace->report);
	history_free(&trace->history);
	tally_free(&trace->tally);
	counter_free(&trace->counter);
	scope_free(trace->scope);
}

/* Starts the clock, and the @command if it has an argv.  A @limit_ms of 0 is no limit. */
static int period_start(struct period *period, struct child_setup command, int64_t limit_ms,
			struct error *err)
{
	struct sigaction hangup;
	sigset_t before;

	*period = (struct period){ .started = now_ms() };
	period->deadline = limit_ms ? period->started + limit_ms : INT64_MAX;
	sigemptyset(&period->signals);
	sigaddset(&period->signals, SIGINT);
	sigaddset(&period->signals, SIGTERM);
	sigaddset(&period->signals, SIGCHLD);
	/* A blocked signal is delivered even if ignored, which would defeat nohup. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&period->signals, SIGHUP);
	sigprocmask(SIG_BLOCK, &period->signals, &before);

	if (!command.argv)
		return 0;
	command.signal_mask = &before;
	period->child = (struct child){ child_start(&command, err), .awaited = &period->signals };
	return period->child.pid < 0 ? -1 : 0;
}

/* Waits up to @ms, and returns whether the trace is over. */
static bool has_ended(struct period *period, int64_t ms)
{
	const struct timespec timeout = timespec_from_ms(ms);
	int signo;

	if (period->child.pid) {
		if (child_wait(&period->child, ms))
			period->child.pid = 0;
		return !period->child.pid;
	}
	signo = sigtimedwait(&period->signals, NULL, &timeout);
	return signo > 0 && signo != SIGCHLD;
}

/* Returns true after @ms, or false as soon as the trace is over. */
static bool period_wait(struct period *period, int64_t ms)
{
	const int64_t until = MIN(now_ms() + ms, period->deadline);

	for (int64_t left; (left = until - now_ms()) > 0;)
		if (has_ended(period, left))
			return false;
	return until < period->deadline;
}

/* Ends a command that has outlived the trace. */
static void period_finish(struct period *period)
{
	if (!period->child.pid)
		return;
	kill(period->child.pid, SIGTERM);
	period->deadline = INT64_MAX;
	if (period_wait(period, TERM_GRACE_MS)) {
		kill(period->child.pid, SIGKILL);
		waitpid(period->child.pid, NULL, 0);
	}
	period->child.status = STATUS_OK;
}

static bool may_have_fix(const struct split *split)
{
	return split->cause == CAUSE_FEATURE_OFF || split->cause == CAUSE_SIZE_LIMIT ||
	       split->cause == CAUSE_SEGS_LIMIT || split->cause == CAUSE_QDISC;
}

/* The scope's own facts are as old as the trace, so @session asks again. */
static struct device *fetch_device(struct session *session, const struct trace_scope *scope,
				   struct device_key key)
{
	const struct netns *traced = scope_netns(scope, key.netns);
	const struct host_netns *side = traced ? host_side(&scope->session.host, traced) : NULL;
	struct netns *ns = session->world.namespaces.at[0];
	struct device *dev = NULL;
	struct error ignored;

	if (!side || side->released)
		return NULL;
	if (side->path)
		ns = host_netns_at(&session->host,
				   &(struct netns_place){ traced->name, side->path, side->inode },
				   &ignored);
	if (!ns || collect_ifindex(&session->host, ns, key.ifindex, &dev, &ignored) || !dev)
		return NULL;
	ns->selected = true;
	if (session_fetch(session, &(struct devices){ .at = &dev, .len = 1 },
			  TOPIC_STACK | TOPIC_DEVICE, &ignored))
		return NULL;
	return dev->gone ? NULL : dev;
}

/* It removes every obstacle at @dev, or the packet would be split there all the same. */
static void find_fix(struct review *review, struct device *dev, struct split *split)
{
	CLEANUP(path_fix_free) struct path_fix fix = { 0 };
	struct xmit_check check;
	struct error ignored;

	dev->masks = split_masks(split);
	check = xmit_check_run(dev, &split->packet, false);
	fix = path_fix_device(&check);
	review_fix(review, &fix, &ignored);
	split->fix = path_fix_commands(&fix);
	split->is_intended = fix.is_unwanted;
}

struct fixable {
	struct split *split;
	struct device *dev;
};

/*
 * Fills in the fix of each split that has one, by how its device is now, and whether the split is
 * intended.  A device that cannot be asked gets neither.  The policy is resolved once, so all the
 * namespaces have to be open before the first review.
 */
static void find_fixes(struct review *review, struct session *session, struct tally *tally,
		       struct trace_scope *scope)
{
	struct VEC(struct fixable) fixables = { 0 };
	struct error ignored;

	vec_for_each(count, &tally->counts) {
		vec_for_each(split, &count->splits) {
			if (!may_have_fix(split))
				continue;
			if (!session->live &&
			    session_open(session, (struct session_options){ 0 }, &ignored))
				return;
			vec_push(&fixables, (struct fixable){ split, fetch_device(session, scope,
										  count->device) });
		}
	}
	*review = review_new(session);
	review->told = &scope->session.warnings;
	vec_for_each(each, &fixables)
		if (each->dev)
			find_fix(review, each->dev, each->split);
	vec_free(&fixables);
}

static int update(struct trace *trace, struct error *err)
{
	struct netns *own = trace->scope->session.world.namespaces.at[0];

	trace->report.seconds = (double)(now_ms() - trace->period.started) / 1000;
	tally_free(&trace->tally);
	if (counter_read(&trace->counter, own, &trace->tally, err))
		return -1;
	history_add_to(&trace->history, trace->scope, &trace->tally);
	tally_sum(&trace->tally);
	if (trace->counter.filtered)
		way_number_steps(&trace->tally);
	vec_for_each(count, &trace->tally.counts)
		trace->saw_faults |= count->split || count_has_faulty_drops(count);
	scope_list_devices(trace->scope, &trace->tally, &trace->report);
	return 0;
}

static int report(struct trace *trace, const struct output *output, struct error *err)
{
	AUTO_SESSION(session);
	CLEANUP(review_free) struct review review = { 0 };
	struct totals totals = trace->history.unclaimed;
	int result = 0;

	if (output->format)
		find_fixes(&review, &session, &trace->tally, trace->scope);
	vec_for_each(count, &trace->tally.counts)
		totals_add(&totals, count);
	if (output_is_metrics(output))
		result = trace_report_publish(&trace->report, &totals, trace->scope->devices.len,
					      output, err);
	else
		trace_report_write(&trace->report, &trace->scope->session, output);
	warnings_drop_about_fixes(&trace->scope->session.warnings);
	return result;
}

static size_t rows_on_screen(void)
{
	const size_t other_lines = 4;
	struct winsize window = { 0 };

	ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
	return window.ws_row > other_lines ? window.ws_row - other_lines : 20;
}

static int show_live(struct trace *trace, const struct output *output, struct error *err)
{
	int result;

	fputs(ENTER_SCREEN, stdout);
	while (!(result = update(trace, err))) {
		scope_release_abandoned(trace->scope, &trace->counter);
		printf(CLEAR_SCREEN "Tracing for %.0f s; Ctrl-C ends it.\n", trace->report.seconds);
		trace_report_print_counts(&trace->report, rows_on_screen(), output);
		if (fflush(stdout) || !period_wait(&trace->period, REFRESH_MS))
			break;
	}
	fputs(LEAVE_SCREEN, stdout);
	return result;
}

/* Returns false if the trace is over before the time @until. */
static bool wait_until(struct trace *trace, int64_t until)
{
	do {
		if (!period_wait(&trace->period, MIN(MAX(until - now_ms(), 1), HOST_REVIEW_MS)))
			return false;
		scope_release_abandoned(trace->scope, &trace->counter);
	} while (now_ms() < until);
	return true;
}

/* Once the process that -n names has ended, its id may come to mean any other. */
static bool has_lost_netns(const struct trace *trace)
{
	const struct trace_scope *scope = trace->scope;

	return trace->source.netns && netns_name_is_fleeting(trace->source.netns) &&
	       (!scope->namespaces.len ||
		host_side(&scope->session.host, scope->namespaces.at[0].ns)->released);
}

static int report_and_renew(struct trace *trace, const struct output *output, struct error *err)
{
	struct trace_scope *old = trace->scope,
			   *next = scope_reopen(trace->source, trace->selector, err);
	struct device_keys gone;
	int result;

	if (!next)
		return -1;
	gone = scope_find_gone(next, &trace->tally);
	result = update(trace, err) ?: report(trace, output, err);
	if (!result && (output_is_text(output) || (output_is_metrics(output) && !output->file)))
		fputc('\n', output->stream);
	result = result
			 ?: scope_hand_over(old, next, &gone, &trace->counter, &trace->tally,
					    &trace->history, err);
	trace->scope = next;
	scope_free(old);
	vec_free(&gone);
	return result;
}

static int serve(struct trace *trace, const struct output *output, struct error *err)
{
	const int64_t started = trace->period.started, interval = trace->interval_ms;

	/* The first look has given the warnings. */
	trace->source.listener = NULL;
	/* A report that is overdue is skipped. */
	while (wait_until(trace, now_ms() + interval - (now_ms() - started) % interval)) {
		if (has_lost_netns(trace))
			break;
		if (report_and_renew(trace, output, err))
			return -1;
		if (fflush(stdout) || ferror(stdout))
			break;
	}
	return 0;
}

static int follow(struct trace *trace, const struct invocation *inv, struct error *err)
{
	const char *term = getenv("TERM");

	if (trace->interval_ms)
		return serve(trace, &inv->output, err);
	/* A command has the terminal to itself. */
	if (output_is_text(&inv->output) && !inv->child_argv && isatty(STDOUT_FILENO) && term &&
	    !streq(term, "dumb"))
		return show_live(trace, &inv->output, err);
	if (!inv->child_argv && !opt_given(inv, &opt_seconds_long) && inv->output.format)
		log_line("tracing until interrupted");
	wait_until(trace, INT64_MAX);
	return 0;
}

static void print_notes(const struct trace *trace)
{
	vec_for_each(dev, &trace->scope->devices) {
		if (!(*dev)->kind->ops->receives_unseen)
			continue;
		if (trace->selector) {
			log_line("what %s receives is counted on the device below it",
				 device_label(*dev).text);
		} else if (trace->counter.filtered) {
			/* The way may seem to end early.  There can be one in each container. */
			log_line(
				"what a device such as the %s %s receives is counted on the device below it",
				(*dev)->kind->name, device_label(*dev).text);
			break;
		}
	}
	trace_report_log_blind_spots(&trace->report);
}

static void print_last_notes(const struct trace *trace)
{
	if (!trace->interval_ms)
		print_notes(trace);
	if (trace->report.missed)
		log_line("%ju events could not be recorded, so some counts are too low",
			 (uintmax_t)trace->report.missed);
}

static int read_filter(const struct invocation *inv, struct flow_filter *filter, struct error *err)
{
	const char *to = opt_value(inv, &opt_to);
	struct address address = { 0 };
	uint32_t port = 0;

	if (opt_number(inv, &opt_dport, 1, UINT16_MAX, &port, err))
		return -1;
	if (to && address_parse(to, &address, err))
		return -1;
	address = address_unmapped(&address);
	*filter = (struct flow_filter){ .port = htons((uint16_t)port),
					.has_address = to,
					.ipv6 = address.family == AF_INET6 };
	memcpy(filter->address, address.bytes, address_len(&address));
	return 0;
}

static int start(struct trace *trace, const struct invocation *inv, struct error *err)
{
	struct child_setup command = { inv->child_argv, -1,
				       .stdout_to_stderr = output_is_for_programs(&inv->output),
				       .ends_with_us = true };
	struct counter_setup setup = { 0 };
	const struct trace_scope *scope;
	int64_t limit_ms = 0;

	if (opt_seconds(inv, &opt_seconds_long, &limit_ms, err))
		return -1;
	if (opt_seconds(inv, &opt_interval, &trace->interval_ms, err))
		return -1;
	if (read_filter(inv, &setup.filter, err))
		return -1;
	scope = trace->scope = scope_open(trace->source, trace->selector, err);
	if (!scope)
		return -1;

	setup.keys = &scope->keys;
	setup.device_count = scope->devices.len;
	setup.keys_change = trace->interval_ms &&
			    (trace->selector || trace->source.netns || trace->source.everywhere);
	if (counter_start(&trace->counter, setup, err))
		return -1;
	trace->report.hooks = &trace->counter.hooks;
	trace->report.only_splits = opt_given(inv, &opt_splits) && !output_is_metrics(&inv->output);
	trace->report.names_netns = trace->source.everywhere || scope->namespaces.len > 1;

	/* A service may never end, so it shows at once what it misses and whether it can write. */
	if (trace->interval_ms && output_is_text(&inv->output))
		print_notes(trace);
	if (trace->interval_ms && inv->output.file && report(trace, &inv->output, err))
		return -1;

	if (trace->source.netns)
		command.netns_fd = host_side(&scope->session.host, scope->namespaces.at[0].ns)->fd;
	return period_start(&trace->period, command, limit_ms, err);
}

int trace_run(const struct invocation *inv, struct error *err)
{
	CLEANUP(trace_free)
	struct trace trace = { .source = source_options(inv),
			       .selector = invocation_operand(inv, 0, NULL) };
	int result;

	if (start(&trace, inv, err))
		return -1;
	signals_bound_output();
	result = follow(&trace, inv, err);
	counter_stop(&trace.counter);
	result = result ?: update(&trace, err);
	period_finish(&trace.period);
	if (result || report(&trace, &inv->output, err))
		return -1;

	if (output_is_text(&inv->output))
		print_last_notes(&trace);
	if (trace.period.child.status)
		return trace.period.child.status;
	return trace.report.only_splits && trace.saw_faults ? STATUS_NO : STATUS_OK;
}
