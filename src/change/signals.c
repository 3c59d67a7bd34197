// SPDX-License-Identifier: GPL-2.0-or-later
#include "change/signals.h"

#include "base/util.h"

static const int signals[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT };
static sigset_t original;
static bool blocked;

const sigset_t *stop_signals(void)
{
	static sigset_t set;
	static bool filled;
	struct sigaction hangup;

	if (filled)
		return &set;
	filled = true;
	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		sigaddset(&set, signals[i]);
	/* A blocked signal is kept even if it is ignored, which would defeat nohup. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler == SIG_IGN)
		sigdelset(&set, SIGHUP);
	return &set;
}

const sigset_t *original_signal_mask(void)
{
	return &original;
}

void block_stop_signals(void)
{
	if (!blocked)
		sigprocmask(SIG_BLOCK, stop_signals(), &original);
	blocked = true;
}

void unblock_stop_signals(void)
{
	if (blocked)
		sigprocmask(SIG_SETMASK, &original, NULL);
	blocked = false;
}

void on_stop_signals(void (*handler)(int signo))
{
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		if (sigismember(stop_signals(), signals[i]))
			signal(signals[i], handler);
}

int pending_stop_signal(void)
{
	sigset_t pending;

	sigpending(&pending);
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		if (sigismember(&pending, signals[i]) && sigismember(stop_signals(), signals[i]))
			return signals[i];
	return 0;
}
