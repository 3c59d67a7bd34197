// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <fnmatch.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/signals.h"
#include "base/spool.h"
#include "change/enforcer.h"
#include "cli/run.h"
#include "cli/source.h"
#include "formats/policy.h"
#include "kernel/identity.h"
#include "kernel/watchlist.h"
#include "output/events.h"
#include "session/sections.h"

/* For the reader of an enforcer that is ending, or whose lines are being dropped. */
#define READER_PATIENCE_MS 500

static const struct cli_option opt_enforce = {
	.name = "enforce",
	.kind = WORD_FILE,
	.help = "apply the policy in the FILEs that follow to new devices and to drift",
};

static const struct cli_option opt_timestamps = {
	.name = "timestamps",
	.help = "begin each line with the time, which JSON always has",
};

static command_fn run;

const struct command cmd_monitor = {
	.run = run,
	.name = "monitor",
	.usage = "[SELECTOR] [--enforce [FILE...]]",
	.summary = "Print a line whenever a device comes, goes, changes or fails over",
	.details =
		"With no FILE, --enforce reads " POLICY_DIRECTORY "/*.conf, once, at the start.\n"
		"Limits and active ports are polled every 2 seconds, and after each link event.",
	.examples = WORDS("monitor", "-j monitor kind:vxlan", "monitor --enforce"),
	.options = OPTIONS(&opt_enforce, &opt_timestamps, &opt_netns, &opt_all_netns),
	.max_operands = ANY_NUMBER,
	.first_operand = WORD_SELECTOR,
	.later_operands = WORD_FILE,
};

struct monitor {
	const struct invocation *inv;
	struct event_log log;
	struct selector selector;
	struct policy policy;
	struct enforcer enforcer;
	struct watchlist watchlist;
};

static void on_event(const struct event *event, void *context)
{
	struct monitor *monitor = context;

	/* What the device has refused may be possible now. */
	if (event->type == EVENT_CEILING)
		backoff_pardon(&monitor->enforcer.backoff,
			       (struct backoff_key){ event->inode, event->dev->ifindex });
	if (event->type != EVENT_REMOVED)
		enforcer_nudge(&monitor->enforcer);
	if (!event->dev || selector_matches(&monitor->selector, event->dev) ||
	    (event->type == EVENT_RENAMED && selector_matches(&monitor->selector, event->before)))
		events_print_event(&monitor->log, event);
}

static void on_enforcement(const struct record *record, int64_t wait_ms, void *context)
{
	struct monitor *monitor = context;

	/* Otherwise a limit that went back before the next poll would seem never to have moved. */
	monitor->watchlist.poll_now |= record_limit_changes(record) != 0;
	if (record->unmet.len)
		events_print_refused(&monitor->log, record, wait_ms);
	else
		events_print_enforced(&monitor->log, record);
}

/* The operands before --enforce are the selector, and those after it the files. */
static size_t count_selectors(const struct invocation *inv)
{
	vec_for_each(given, &inv->options)
		if (given->option == &opt_enforce)
			return given->operands_before;
	return inv->operands.len;
}

static void watch_netns(struct watchlist *watchlist, const struct section *section)
{
	const struct wish wish = {
		.name = streq(section->netns, OWN_NETNS) ? NULL : section->netns,
		.inode = section->netns_id ? identity_inode(section->netns_id) : 0,
	};

	vec_for_each(other, &watchlist->others)
		if (other->inode == wish.inode && streq(other->name ?: "", wish.name ?: ""))
			return;
	vec_push(&watchlist->others, wish);
}

static int load_policy(struct monitor *monitor, size_t first, struct error *err)
{
	AUTO_SESSION(session);

	if (source_open(&session, monitor->inv, err))
		return -1;
	if (source_load_policy(&session, monitor->inv, first, &monitor->policy, err))
		return -1;
	if (sections_pin(&session, &monitor->policy, err))
		return -1;
	vec_for_each(section, &monitor->policy.sections) {
		/* A route also decides what lies below a tunnel. */
		monitor->watchlist.needed |= fetch_needs_of(&section->selector) |
					     (section->stack ? NEED_DEFAULT_ROUTES : 0);
		if (section->netns && !goal_is_empty(&section->goal))
			watch_netns(&monitor->watchlist, section);
	}
	return 0;
}

/* A selector may wait for its devices, so only a slip in a kind's name is worth a word. */
static int doubt_selector(const struct monitor *monitor, struct error *err)
{
	AUTO_SESSION(session);

	if (!selector_has(&monitor->selector, TERM_KIND))
		return 0;
	if (source_open(&session, monitor->inv, err) ||
	    session_prepare(&session, &(struct scope){ .selector = &monitor->selector }, 1, err))
		return -1;
	session_doubt_kinds(&session, &monitor->selector);
	return 0;
}

static void report_unwatched(struct monitor *monitor)
{
	vec_for_each(unwatched, &monitor->watchlist.unwatched) {
		if (!unwatched->reported)
			events_print_left_out(&monitor->log, &unwatched->left_out);
		unwatched->reported = true;
	}
}

/* There is nothing to put back, and every line has been flushed. */
static void stop(UNUSED int signo)
{
	_exit(STATUS_OK);
}

/* A slow reader holds us up, and then the kernel drops notifications, and we resync. */
static int only_watch(struct monitor *monitor, struct error *err)
{
	signals_on_stop(stop);
	events_print_ready(&monitor->log);
	do {
		report_unwatched(monitor);
	} while (!run_flush_stdout(err) && !watchlist_wait(&monitor->watchlist, INT64_MAX, err));
	return -1;
}

static int enforce_until_stopped(struct monitor *monitor, struct error *err)
{
	events_print_ready(&monitor->log);
	while (!signals_pending()) {
		const size_t dropped = spool_resume();
		int64_t until;

		if (dropped)
			events_print_dropped(&monitor->log, dropped);
		report_unwatched(monitor);
		if (enforcer_run(&monitor->enforcer, err))
			return -1;
		until = monitor->enforcer.due;
		if (spool_is_dropping())
			until = MIN(until, now_ms() + READER_PATIENCE_MS);
		if (watchlist_wait(&monitor->watchlist, until, err))
			return -1;
	}
	return STATUS_OK;
}

/* Enforcing matters more than telling of it, so we never wait for a reader. */
static int enforce(struct monitor *monitor, struct error *err)
{
	struct error lost_output;
	FILE *diagnostics;
	int status;

	signals_block();
	monitor->watchlist.wake_fd = signalfd(-1, signals_stop_set(), SFD_CLOEXEC);
	if (monitor->watchlist.wake_fd < 0)
		return fail_errno(err, errno, "cannot watch for signals");
	if (spool_start(&monitor->log.output.stream, &diagnostics, err))
		return -1;
	log_redirect(diagnostics);
	status = enforce_until_stopped(monitor, err);
	log_redirect(NULL);
	signals_bound_output();
	if (spool_finish(READER_PATIENCE_MS, &lost_output) && status == STATUS_OK) {
		*err = lost_output;
		return -1;
	}
	return status;
}

static int follow(struct monitor *monitor, struct error *err)
{
	const struct invocation *inv = monitor->inv;
	const size_t selectors = count_selectors(inv);
	const bool enforcing = opt_given(inv, &opt_enforce);

	if (selectors > 1 || (selectors && enforcing && !fnmatch("*.conf", inv->operands.at[0], 0)))
		return fail(err, STATUS_USAGE, "unexpected argument '%s'; files go after --enforce",
			    inv->operands.at[selectors > 1]);
	monitor->selector = selector_parse(selectors ? inv->operands.at[0] : NULL, true);
	monitor->watchlist.needed = fetch_needs_of(&monitor->selector);
	if (selector_check(&monitor->selector, err))
		return -1;
	if (doubt_selector(monitor, err))
		return -1;
	if (enforcing && load_policy(monitor, selectors, err))
		return -1;
	if (watchlist_open(&monitor->watchlist, err))
		return -1;
	return enforcing ? enforce(monitor, err) : only_watch(monitor, err);
}

static int run(const struct invocation *inv, struct error *err)
{
	struct monitor monitor = {
		.inv = inv,
		.log = { inv->output, opt_given(inv, &opt_timestamps) },
		.enforcer = { source_options(inv), &monitor.policy, &monitor.selector, on_enforcement, .context = &monitor },
		.watchlist = {
			.home = opt_value(inv, &opt_netns),
			.everywhere = opt_given(inv, &opt_all_netns),
			.handler = on_event,
			.context = &monitor,
			.wake_fd = -1,
		},
	};
	int status = follow(&monitor, err);

	watchlist_close(&monitor.watchlist);
	backoff_free(&monitor.enforcer.backoff);
	backoff_free(&monitor.enforcer.unsafe);
	policy_free(&monitor.policy);
	selector_free(&monitor.selector);
	return status;
}
