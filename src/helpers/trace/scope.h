/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The devices and namespaces that a trace watches, as of one look at the machine.
 *
 * A trace that runs as a service looks again for each report.  A device that has gone, or has been
 * renamed, is reported a last time, and then its rows in the kernel are freed.  No total may go
 * backwards, so its counts are kept.  If the next report has a device of the same name, in a
 * namespace of the same name, that one carries them on.  Otherwise they stay only in the sums over
 * all devices.
 */
#pragma once

#include "helpers/trace/counter.h"
#include "output/trace.h"
#include "session/session.h"

struct netns_entry {
	uint32_t inode;
	struct netns *ns;
};

/* It holds its namespaces open, so that no other can get their inodes. */
struct trace_scope {
	struct session session;
	struct devices devices;
	struct device_keys keys;		   /* sorted */
	struct VEC(struct netns_entry) namespaces; /* the selected ones, by inode */
};

/* NULL on failure.  Without a @selector it has whole namespaces, with devices that appear later. */
struct trace_scope *scope_open(struct session_options options, const char *selector,
			       struct error *err);
/* The same, but what @options and @selector name may be missing. */
struct trace_scope *scope_reopen(struct session_options options, const char *selector,
				 struct error *err);
void scope_free(struct trace_scope *scope);

/* NULL for one that the scope has never had. */
struct netns *scope_netns(const struct trace_scope *scope, uint32_t inode);
/* Lets the namespaces end that nothing else holds, and stops counting in them. */
void scope_release_abandoned(struct trace_scope *scope, struct counter *counter);

/* Gives each count to its device in @report, and lists the devices of @scope that have none. */
void scope_list_devices(const struct trace_scope *scope, const struct tally *tally,
			struct trace_report *report);

/* What is kept of the devices that have left.  A zeroed one is empty. */
struct history {
	struct tally departed; /* since the last report, each in the namespace where a successor
				  would be */
	struct tally carried;  /* under the successors' keys */
	struct totals unclaimed;
};

/* Finds the successors, and adds what they carry on to the freshly read @tally. */
void history_add_to(struct history *history, const struct trace_scope *scope, struct tally *tally);
void history_free(struct history *history);

/*
 * The devices of the previous report, @earlier, that @next lacks; sorted.  Ask before the counts
 * are read again: a device that was counted only since may be too new for @next.
 */
struct device_keys scope_find_gone(const struct trace_scope *next, const struct tally *earlier);
/* After the report of @tally, moves the @counter from @old to @next. */
int scope_hand_over(const struct trace_scope *old, const struct trace_scope *next,
		    const struct device_keys *gone, struct counter *counter,
		    const struct tally *tally, struct history *history, struct error *err);
