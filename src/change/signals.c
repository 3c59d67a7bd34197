// SPDX-License-Identifier: GPL-2.0-or-later
#include "change/signals.h"

#include "base/util.h"

static const int signals[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT };
static sigset_t stopping, original;
static bool blocked;

const sigset_t *stop_signals(void)
{
	return &stopping;
}

const sigset_t *original_signal_mask(void)
{
	return &original;
}

void block_stop_signals(void)
{
	struct sigaction hangup;

	if (blocked)
		return;
	blocked = true;
	sigemptyset(&stopping);
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		sigaddset(&stopping, signals[i]);
	/* A blocked signal is kept even if it is ignored, which would defeat nohup. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler == SIG_IGN)
		sigdelset(&stopping, SIGHUP);
	sigprocmask(SIG_BLOCK, &stopping, &original);
}

int pending_stop_signal(void)
{
	sigset_t pending;

	sigpending(&pending);
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		if (sigismember(&pending, signals[i]) && sigismember(&stopping, signals[i]))
			return signals[i];
	return 0;
}
