// SPDX-License-Identifier: GPL-2.0-or-later
#include <fnmatch.h>
#include <unistd.h>

#include "change/signals.h"
#include "cli/commands.h"
#include "cli/enforce.h"
#include "cli/events.h"
#include "cli/run.h"
#include "format/policy.h"
#include "kernel/watchlist.h"

static const struct cli_option opt_enforce = {
	.name = "enforce",
	.kind = WORD_FILE,
	.help = "apply the policy in the FILEs that follow to new devices and to drift",
};

const struct command cmd_monitor = {
	.name = "monitor",
	.usage = "[SELECTOR] [--enforce [FILE...]]",
	.summary = "Print a line whenever a device comes, goes or changes",
	.details = "With no FILE, --enforce reads " POLICY_DIRECTORY "/*.conf, once, at the start.",
	.examples = WORDS("monitor", "-j monitor kind:vxlan", "monitor --enforce"),
	.options = OPTIONS(&opt_enforce, &opt_netns, &opt_all_netns),
	.max_operands = ANY_NUMBER,
	.first_operand = WORD_SELECTOR,
	.later_operands = WORD_FILE,
};

struct monitor {
	const struct invocation *inv;
	struct selector selector;
	struct policy policy;
	struct enforcer enforcer;
	struct watchlist watchlist;
};

static void on_event(const struct event *event, void *context)
{
	struct monitor *monitor = context;

	if (event->type != EVENT_REMOVED)
		enforcer_nudge(&monitor->enforcer);
	if (!event->dev || selector_matches(&monitor->selector, event->dev) ||
	    (event->type == EVENT_RENAMED && selector_matches(&monitor->selector, event->before)))
		print_event(monitor->inv, event);
}

/* The operands before --enforce are the selector, and those after it the files. */
static size_t count_selectors(const struct invocation *inv)
{
	vec_for_each(given, &inv->options)
		if (given->option == &opt_enforce)
			return given->operands_before;
	return inv->operands.len;
}

static void watch_netns(struct watchlist *watchlist, const char *netns)
{
	const char *name = streq(netns, OWN_NETNS) ? NULL : netns;

	vec_for_each(other, &watchlist->others)
		if (*other == name || (*other && name && streq(*other, name)))
			return;
	vec_push(&watchlist->others, name);
}

static int load_policy(struct monitor *monitor, size_t first, struct error *err)
{
	const struct invocation *inv = monitor->inv;
	const size_t count = inv->operands.len - first;
	AUTO_SESSION(session);

	if (session_open(&session, inv, err) ||
	    policy_load(count ? &inv->operands.at[first] : NULL, count, &session.world.catalog,
			&monitor->policy, err))
		return -1;
	vec_for_each(section, &monitor->policy.sections) {
		/* A route also decides what lies below a tunnel. */
		monitor->watchlist.needed |= selector_needs(&section->selector) |
					     (section->stack ? NEED_DEFAULT_ROUTES : 0);
		if (section->netns)
			watch_netns(&monitor->watchlist, section->netns);
	}
	return 0;
}

/* Outside a transaction there is nothing to put back, and every line has been flushed. */
static void stop(UNUSED int signo)
{
	_exit(STATUS_OK);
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
	monitor->watchlist.needed = selector_needs(&monitor->selector);
	if (selector_check(&monitor->selector, err) ||
	    (enforcing && load_policy(monitor, selectors, err)) ||
	    watchlist_open(&monitor->watchlist, err))
		return -1;
	on_stop_signals(stop);
	print_ready(inv);
	while (!flush_stdout(err) &&
	       !watchlist_wait(&monitor->watchlist, enforcing ? monitor->enforcer.due : INT64_MAX,
			       err) &&
	       !flush_stdout(err) && !(enforcing && enforcer_run(&monitor->enforcer, err)))
		;
	return -1;
}

int run_monitor(const struct invocation *inv, struct error *err)
{
	struct monitor monitor = {
		.inv = inv,
		.enforcer = { .inv = inv, .policy = &monitor.policy, .selector = &monitor.selector },
		.watchlist = {
			.home = opt_value(inv, &opt_netns),
			.everywhere = opt_given(inv, &opt_all_netns),
			.handler = on_event,
			.context = &monitor,
		},
	};
	int status = follow(&monitor, err);

	watchlist_close(&monitor.watchlist);
	backoff_free(&monitor.enforcer.backoff);
	policy_free(&monitor.policy);
	selector_free(&monitor.selector);
	return status;
}
