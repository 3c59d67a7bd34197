// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <fnmatch.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/signals.h"
#include "base/spool.h"
#include "change/enforcer.h"
#include "cli/run.h"
#include "cli/source.h"
#include "formats/policy.h"
#include "kernel/alias.h"
#include "kernel/identity.h"
#include "kernel/watchlist.h"
#include "output/finding.h"
#include "output/outcome.h"
#include "output/warnings.h"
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
	struct output output;
	bool timestamps; /* in text; JSON always has them */
	struct selector selector;
	struct policy policy;
	struct enforcer enforcer;
	struct watchlist watchlist;
};

/* One event.  Each kind has the columns for those members that it sets. */
struct line {
	const char *event;
	const struct device *dev;
	const char *old_name, *netns;
	struct transition transition;
	struct findings unmet;
	double retry_seconds;
	struct left_out left_out;
	uint64_t lines;
	struct strings from, to;
	char time[64];
};

#define EVENT "event", NULL, FIELD(line, event)
#define TIME "time", NULL, FIELD(line, time)

/* The time is that of RFC 3339, in UTC and to the millisecond.  Without @text, only JSON has it. */
static void write_line(const struct monitor *monitor, const struct column *columns,
		       struct line *line, const char *text)
{
	struct timespec now;
	struct tm utc = { 0 };
	size_t len;

	clock_gettime(CLOCK_REALTIME, &now);
	gmtime_r(&now.tv_sec, &utc);
	len = strftime(line->time, sizeof(line->time), "%Y-%m-%dT%H:%M:%S", &utc);
	snprintf(line->time + len, sizeof(line->time) - len, ".%03dZ",
		 (int)(now.tv_nsec / 1000000));
	output_write(&monitor->output, &(struct result){ columns, .row = line });
	if (text && output_is_text(&monitor->output))
		output_line(&monitor->output, "%s%s%s", monitor->timestamps ? line->time : "",
			    monitor->timestamps ? " " : "", text);
}

static void print_ready(const struct monitor *monitor)
{
	static const struct column columns[] = { { EVENT }, { TIME }, { 0 } };

	write_line(monitor, columns, &(struct line){ .event = "ready" }, "ready");
}

static void print_transition(const struct monitor *monitor, const char *event,
			     struct transition transition)
{
	static const struct column columns[] = {
		{ EVENT },
		{ MEMBERS(line, transition, transition_columns) },
		{ TIME },
		{ 0 },
	};
	AUTO_BUF(text);

	if (output_is_text(&monitor->output)) {
		buf_printf(&text, "%s %s: ", event, device_label(transition.dev).text);
		transition_word(&text, &transition);
	}
	write_line(monitor, columns, &(struct line){ event, .transition = transition }, text.data);
}

/* What nobody requested anew is a side effect, and so is a limit that a new ceiling pulled down. */
static void print_changed(const struct monitor *monitor, const struct event *event)
{
	const struct feature_state *before = &event->before->features,
				   *after = &event->dev->features;
	const struct limits limits_before = limits_get(&event->before->link);
	const struct limits limits_after = limits_get(&event->dev->link);
	limit_set asked = 0;

	limit_for_each(limit, LIMITS_SETTABLE)
		if (limits_before.of[limit] <= limit_ceiling(&event->dev->link, limit))
			asked |= BIT(limit);
	print_transition(monitor, "changed",
			 (struct transition){ event->dev, before, after,
					      featset_xor(before->wanted, after->wanted),
					      &limits_before, &limits_after, asked });
}

static GETTER(get_old_name)
{
	cell->text = ROW(line)->old_name;
	cell->absent = !cell->text;
}

static void print_device(const struct monitor *monitor, const char *name, const struct event *event)
{
	static const struct column columns[] = {
		{ EVENT },
		{ DEVICE_KEYS(line, dev) },
		{ DEVICE_KIND(line, dev) },
		{ "old_name", NULL, CELL_TEXT, .get = get_old_name },
		{ TIME },
		{ 0 },
	};
	const char *old_name = event->before ? event->before->name : NULL;
	AUTO_FREE char *text = xasprintf("%s %s: %s%s", name, device_label(event->dev).text,
					 old_name ? "was " : "", old_name ?: event->dev->link.kind);

	write_line(monitor, columns, &(struct line){ name, event->dev, .old_name = old_name },
		   text);
}

static void list_chosen(const struct port_choices *ports, struct strings *names, struct buf *text)
{
	vec_for_each(port, ports)
		if (port->chosen)
			vec_push(names, xstrdup(port->name));
	buf_list(text, names, ", ");
	if (!names->len)
		buf_puts(text, "no port");
}

static void print_failover(const struct monitor *monitor, const struct event *event)
{
	static const struct column columns[] = {
		{ EVENT },
		{ DEVICE_KEYS(line, dev) },
		{ DEVICE_KIND(line, dev) },
		{ "from", NULL, FIELD(line, from) },
		{ "to", NULL, FIELD(line, to) },
		{ TIME },
		{ 0 },
	};
	struct line line = { "failover", .dev = event->dev };
	AUTO_BUF(text);

	buf_printf(&text, "failover %s: ", device_label(event->dev).text);
	list_chosen(event->ports_before, &line.from, &text);
	buf_puts(&text, " -> ");
	list_chosen(event->ports, &line.to, &text);
	write_line(monitor, columns, &line, buf_str(&text));
	strings_free(&line.from);
	strings_free(&line.to);
}

static void print_event(const struct monitor *monitor, const struct event *event)
{
	static const struct column resync_columns[] = {
		{ EVENT },
		{ "netns", NULL, FIELD(line, netns) },
		{ TIME },
		{ 0 },
	};

	switch (event->type) {
	case EVENT_ADDED:
		print_device(monitor, "added", event);
		break;
	case EVENT_REMOVED:
		print_device(monitor, "removed", event);
		break;
	case EVENT_RENAMED:
		print_device(monitor, "renamed", event);
		break;
	case EVENT_CHANGED:
		print_changed(monitor, event);
		break;
	case EVENT_FAILOVER:
		print_failover(monitor, event);
		break;
	case EVENT_RESYNC:
		write_line(monitor, resync_columns,
			   &(struct line){ "resync", .netns = event->netns->name },
			   "resync: notifications were lost; what was missed follows");
		break;
	case EVENT_CEILING:
	case EVENT_MOVED:
		break;
	}
}

static void print_refused(const struct monitor *monitor, const struct record *record,
			  int64_t wait_ms)
{
	static const struct column columns[] = {
		{ EVENT },
		{ DEVICE_KEYS(line, dev) },
		{ "unmet", NULL, LIST(line, unmet, finding_columns) },
		{ "retry_seconds", NULL, FIELD(line, retry_seconds) },
		{ TIME },
		{ 0 },
	};
	struct line line = { "refused", record->dev, .unmet = record->unmet,
			     .retry_seconds = (double)wait_ms / 1000 };

	for (size_t i = 0; i < record->unmet.len; i++) {
		AUTO_BUF(text);

		finding_word_refusal(&text, record, i);
		log_line("%s: %s; trying again in %g s", device_label(record->dev).text,
			 buf_str(&text), line.retry_seconds);
	}
	write_line(monitor, columns, &line, NULL);
}

static void print_left_out(const struct monitor *monitor, const struct left_out *left_out)
{
	static const struct column columns[] = {
		{ EVENT },
		{ MEMBERS(line, left_out, warnings_left_out_columns) },
		{ TIME },
		{ 0 },
	};

	if (monitor->output.format)
		warnings_print(&(struct warning){ WARNING_LEFT_OUT, left_out->name,
						  .number = left_out->barrier },
			       0);
	write_line(monitor, columns, &(struct line){ "left-out", .left_out = *left_out }, NULL);
}

static void print_dropped(const struct monitor *monitor, size_t lines)
{
	static const struct column columns[] = {
		{ EVENT },
		{ "lines", NULL, FIELD(line, lines) },
		{ TIME },
		{ 0 },
	};
	AUTO_FREE char *text = xasprintf("dropped %zu lines, which were not read in time", lines);

	write_line(monitor, columns, &(struct line){ "dropped", .lines = lines }, text);
}

static void on_event(const struct event *event, void *context)
{
	struct monitor *monitor = context;

	/* What the device has refused may be possible now. */
	if (event->type == EVENT_CEILING)
		backoff_pardon(&monitor->enforcer.backoff,
			       (struct backoff_key){ event->inode, event->dev->ifindex });
	if (event->type != EVENT_REMOVED)
		enforcer_nudge(&monitor->enforcer);
	if (event->type == EVENT_MOVED)
		return;
	if (event->type == EVENT_RESYNC || selector_matches(&monitor->selector, event->dev) ||
	    (event->type == EVENT_RENAMED && selector_matches(&monitor->selector, event->before)))
		print_event(monitor, event);
}

static void on_enforcement(const struct record *record, int64_t wait_ms, void *context)
{
	struct monitor *monitor = context;

	/* Otherwise a limit that went back before the next poll would seem never to have moved. */
	monitor->watchlist.poll_now |= record_limit_changes(record) != 0;
	if (record->unmet.len)
		print_refused(monitor, record, wait_ms);
	else
		print_transition(monitor, "enforced", transition_of(record));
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
		monitor->watchlist.needed |= fetch_topics_of(&section->selector) |
					     (section->stack ? TOPIC_DEFAULT_ROUTES : 0);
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
			print_left_out(monitor, &unwatched->left_out);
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
	print_ready(monitor);
	do {
		report_unwatched(monitor);
	} while (!run_flush_stdout(err) && !watchlist_wait(&monitor->watchlist, INT64_MAX, err));
	return -1;
}

static int enforce_until_stopped(struct monitor *monitor, struct error *err)
{
	print_ready(monitor);
	while (!signals_pending()) {
		const size_t dropped = spool_resume();
		int64_t until;

		if (dropped)
			print_dropped(monitor, dropped);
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
	if (spool_start(&monitor->output.stream, &diagnostics, err))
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
		return fail(
			err, STATUS_USAGE,
			"unexpected argument '%s'; files go after --enforce, and a SELECTOR joins devices with commas",
			inv->operands.at[selectors > 1]);
	monitor->selector = selector_parse(selectors ? inv->operands.at[0] : NULL, true);
	monitor->watchlist.needed = fetch_topics_of(&monitor->selector);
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
		.output = inv->output,
.timestamps = opt_given(inv, &opt_timestamps),
		.enforcer = { source_options(inv), &monitor.policy, &monitor.selector, on_enforcement, .context = &monitor },
		.watchlist = {
			.everywhere = opt_given(inv, &opt_all_netns),
			.handler = on_event,
			.context = &monitor,
			.wake_fd = -1,
		},
	};
	AUTO_FREE char *home = NULL;
	int status;

	if (alias_resolve(opt_value(inv, &opt_netns), &home, err))
		return -1;
	monitor.watchlist.home = monitor.enforcer.where.netns = home;
	/* A fact that one pass cannot read must not silence the passes after it. */
	monitor.enforcer.where.failure = NULL;
	status = follow(&monitor, err);
	watchlist_close(&monitor.watchlist);
	backoff_free(&monitor.enforcer.backoff);
	backoff_free(&monitor.enforcer.unsafe);
	policy_free(&monitor.policy);
	selector_free(&monitor.selector);
	return status;
}
