/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The signals that ask us to stop.  From the first transaction on they stay blocked, and are
 * looked for between steps: one that comes too late to undo anything must not change the status.
 */
#pragma once

#include <signal.h>

const sigset_t *stop_signals(void);
void block_stop_signals(void);
/* For a process that lives on after its transaction, and handles them itself meanwhile. */
void unblock_stop_signals(void);
void on_stop_signals(void (*handler)(int signo));
/* One that is waiting, or 0.  It stays pending. */
int pending_stop_signal(void);
/* The mask that we were started with, for a child. */
const sigset_t *original_signal_mask(void);
