/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Running other programs: the user's "-- COMMAND...", and our own helpers. */
#pragma once

#include <signal.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/alloc.h"

enum {
	SHELL_CANNOT_RUN = 126,
	SHELL_NOT_FOUND = 127,
	SHELL_SIGNALLED = 128,
};

struct child_setup {
	char **argv;
	int netns_fd; /* -1 to stay where we are */
	bool stdout_to_stderr;
	bool no_input, no_output;
	bool adopts_orphans; /* those that it leaves become ours, for child_kill_all() to find */
	bool ends_with_us;   /* it gets SIGTERM if we are killed */
	const sigset_t *signal_mask;
};

/* A command that cannot be run says why and exits 126 or 127, as under a shell. */
pid_t child_start(const struct child_setup *setup, struct error *err);

struct child {
	pid_t pid;
	const sigset_t *awaited; /* SIGCHLD and the signals to pass on, all blocked */
	bool pass_hangup; /* even the terminal's, which only a session's leader may have got */
	bool has_ended;
	int status; /* once it has ended, as a shell reports it */
};

/*
 * Waits up to @ms, or until a signal comes, and returns whether @child has ended.  Passes on a
 * signal that was sent to us alone; the terminal's reach the command anyway.
 */
bool child_wait(struct child *child, int64_t ms);

struct pids VEC(pid_t);

static inline void pids_free(struct pids *pids)
{
	vec_free(pids);
}

/* A shell may have left us children of its own, as it does for "> >(tee log)". */
struct pids child_list_all(void);
/* Kills it, if it still runs, and all our other descendants but the children in @spared. */
void child_kill_all(struct child *child, const struct pids *spared);

/* The programs beside gsoctl, which keep libnl and libbpf out of its start-up. */
#define HELPER_TRAFFIC "gsoctl-traffic"
#define HELPER_TRACE "gsoctl-trace"

/* Becomes @program.  Returns only on failure, with the errno of the place that was configured. */
int helper_exec(const char *program, char **argv);
