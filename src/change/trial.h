/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Trying things under a temporary change: set runs one command under it, and bench and bisect
 * switch between states, and run a command in each.
 *
 * The change is committed once, with guarded_commit().  If that is LIFETIME_PINNED, its lease and
 * its guardian cover every setting that it asks about, whichever way that is switched later.  So
 * no other run can interfere between two states, and all goes back however we end.
 */
#pragma once

#include "change/guarded.h"

/*
 * Goes on to @state, which asks only about settings that @change has pinned.  If that has reset a
 * card, it waits until the links that were working are so again.  It uses up @state.
 */
int trial_switch(struct guarded *change, struct plan *state, struct error *err);
/* That wait alone, for the first state. */
int trial_await_links(struct guarded *change, struct error *err);

enum trial_streams {
	TRIAL_SHARES_STREAMS,
	TRIAL_TO_STDERR, /* this and the next read no input, so that each run is like the others */
	TRIAL_SILENT,
};

struct trial_command {
	char **argv;
	int netns_fd; /* -1 to stay where we are */
	enum trial_streams streams;
	int64_t limit_ms; /* after which it is killed, with all that it has started; 0 for none */
};

struct trial_result {
	int status; /* as a shell reports it */
	bool timed_out;
	int64_t ms;
};

/*
 * Runs @command under @change, which need not be committed yet.  If the command shares our streams,
 * it is passed the signals that ask us to stop.  Otherwise those end it, and make this fail with
 * STATUS_REFUSED.
 */
int trial_run(struct guarded *change, const struct trial_command *command,
	      struct trial_result *result, struct error *err);
/* guarded_revert(), with a warning for each device that was deleted meanwhile. */
int trial_end(struct guarded *change, struct error *err);
