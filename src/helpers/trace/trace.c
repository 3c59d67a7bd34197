// SPDX-License-Identifier: GPL-2.0-or-later
/* Starts the counter, and reports once at the end, on a live screen, or as a service. */
#include "helpers/trace/trace.h"

#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/signals.h"
#include "cli/packet_options.h"
#include "cli/source.h"
#include "commands/measure.h"
#include "helpers/trace/counts.h"
#include "helpers/trace/exposition.h"
#include "helpers/trace/fixes.h"
#include "helpers/trace/period.h"
#include "helpers/trace/renewal.h"
#include "output/device.h"

#define REFRESH_MS 500

#define ENTER_SCREEN "\033[?1049h"
#define CLEAR_SCREEN "\033[H\033[J"
#define LEAVE_SCREEN "\033[?1049l"

struct trace {
	struct session_options source;
	const char *selector;
	int64_t interval_ms; /* 0 for one report, at the end */
	struct trace_scope *scope;
	struct counter counter;
	struct period period;
	struct tally tally;
	struct legacy legacy;
	struct counts counts;
	bool saw_splits;
};

static void trace_free(struct trace *trace)
{
	counts_free(&trace->counts);
	legacy_free(&trace->legacy);
	tally_free(&trace->tally);
	counter_free(&trace->counter);
	scope_free(trace->scope);
}

static int update(struct trace *trace, struct error *err)
{
	struct netns *own = trace->scope->session.world.namespaces.at[0];

	trace->counts.seconds = (double)(now_ms() - trace->period.started) / 1000;
	tally_free(&trace->tally);
	if (counter_read(&trace->counter, own, &trace->tally, err))
		return -1;
	tally_sum(&trace->tally);
	legacy_add_to(&trace->legacy, trace->scope, &trace->tally);
	trace->saw_splits |= trace->tally.splits.len > 0;
	counts_fill(&trace->counts, &trace->tally, trace->scope);
	return 0;
}

static int report(struct trace *trace, const struct output *output, struct error *err)
{
	CLEANUP(fixes_free) struct fixes fixes = { 0 };

	if (output->format)
		fixes_find(&fixes, &trace->tally, trace->scope);
	if (output_is_metrics(output)) {
		struct totals totals = trace->legacy.forgotten;

		totals_add(&totals, &trace->tally);
		return exposition_publish(&trace->counts, &totals, trace->scope, output, err);
	}
	counts_write(&trace->counts, &trace->scope->session, output);
	return 0;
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
		printf(CLEAR_SCREEN "Tracing for %.0f s; Ctrl-C ends it.\n", trace->counts.seconds);
		counts_print(&trace->counts, rows_on_screen(), output);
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
	CLEANUP(renewal_free) struct renewal renewal = { 0 };
	struct trace_scope *next = scope_reopen(trace->source, trace->selector, err);

	if (!next)
		return -1;
	renewal_begin(&renewal, next, &trace->tally);
	if (update(trace, err) || report(trace, output, err))
		return -1;
	if (output_is_text(output) || (output_is_metrics(output) && !output->file))
		fputc('\n', output->stream);
	return renewal_finish(&renewal, &trace->scope, &trace->counter, &trace->tally,
			      &trace->legacy, err);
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
		if (trace->selector && (*dev)->kind->ops->receives_unseen)
			log_line("what %s receives is counted on the device below it",
				 device_label(*dev).text);
	}
	vec_for_each(spot, &trace->counts.blind_spots)
		log_line("%s", spot->text);
}

static void print_last_notes(const struct trace *trace)
{
	if (!trace->interval_ms)
		print_notes(trace);
	if (trace->counts.missed)
		log_line("%ju events could not be recorded, so some counts are too low",
			 (uintmax_t)trace->counts.missed);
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
	scope = trace->scope = scope_open(trace->source, trace->selector, err);
	if (!scope)
		return -1;

	setup.keys = &scope->keys;
	setup.device_count = scope->devices.len;
	setup.keys_change = trace->interval_ms &&
			    (trace->selector || trace->source.netns || trace->source.everywhere);
	if (counter_start(&trace->counter, setup, err))
		return -1;
	trace->counts.hooks = &trace->counter.hooks;
	trace->counts.blind_spots = detail_blind_spots(&trace->counter.hooks);
	trace->counts.only_splits = opt_given(inv, &opt_splits);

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
	if (output_is_metrics(&inv->output))
		return STATUS_OK;
	return trace.counts.only_splits && trace.saw_splits ? STATUS_NO : STATUS_OK;
}
