/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The signals that ask us to stop.  From the first transaction on they stay blocked, and are
 * looked for between steps: one that comes too late to undo anything must not change the status.
 */
#pragma once

#include <signal.h>
#include <stdbool.h>

const sigset_t *signals_stop_set(void);
void signals_block(void);
/*
 * Losing the reader of stdout or stderr then ends us quietly, as it does any other tool, but only
 * until signals_block(): it must not cut a rollback short.  Any other broken pipe is just an error.
 */
void signals_catch_broken_pipes(void);
/* Ends us in that way after all, if a write has failed for want of such a reader. */
void signals_end_if_unread(void);
/* For a process that makes no transaction, and handles them itself. */
void signals_on_stop(void (*handler)(int signo));
/* One that is waiting, or 0.  It stays pending. */
int signals_pending(void);
/* "INT" for SIGINT, and so on for the signals that signals_pending() returns. */
const char *signals_name(int signo);
/* The mask that we were started with, for a child. */
const sigset_t *signals_original_mask(void);
/* Ctrl-Z in a transaction would leave the devices half changed, and everyone else waiting. */
void signals_allow_suspension(bool allow);

/*
 * A blocked signal cannot end a write to a reader that has stopped reading.  So a timer looks a
 * few times a second, and if a stop signal is waiting, it makes each such stream fail for good.
 * The timer interrupts poll() and its kin.
 */
void signals_bound_output(void);
