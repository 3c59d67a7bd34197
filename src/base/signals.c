// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <time.h>
#include <unistd.h>

#include "base/util.h"

#define TICK_NS 250000000

static const int signals[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT };
static sigset_t original;
static volatile sig_atomic_t blocked, write_failed;

const sigset_t *signals_stop_set(void)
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

const sigset_t *signals_original_mask(void)
{
	return &original;
}

void signals_block(void)
{
	if (!blocked)
		sigprocmask(SIG_BLOCK, signals_stop_set(), &original);
	blocked = true;
}

void signals_end_if_unread(void)
{
	struct pollfd streams[] = { { .fd = STDOUT_FILENO }, { .fd = STDERR_FILENO } };

	poll(streams, ARRAY_SIZE(streams), 0);
	if (!write_failed || !((streams[0].revents | streams[1].revents) & (POLLERR | POLLHUP)))
		return;
	signal(SIGPIPE, SIG_DFL);
	raise(SIGPIPE);
}

static void on_broken_pipe(UNUSED int signo)
{
	const int errnum = errno;

	write_failed = true;
	if (!blocked)
		signals_end_if_unread();
	errno = errnum;
}

/* Unlike SIG_IGN, a handler is not inherited by the commands that we run. */
void signals_catch_broken_pipes(void)
{
	static const struct sigaction action = { .sa_handler = on_broken_pipe,
						 .sa_flags = SA_RESTART };

	sigaction(SIGPIPE, &action, NULL);
}

void signals_on_stop(void (*handler)(int signo))
{
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		if (sigismember(signals_stop_set(), signals[i]))
			signal(signals[i], handler);
}

void signals_allow_suspension(bool allow)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGTSTP);
	if (!sigismember(&original, SIGTSTP))
		sigprocmask(allow ? SIG_UNBLOCK : SIG_BLOCK, &set, NULL);
}

int signals_pending(void)
{
	sigset_t pending;

	sigpending(&pending);
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		if (sigismember(&pending, signals[i]) &&
		    sigismember(signals_stop_set(), signals[i]))
			return signals[i];
	return 0;
}

const char *signals_name(int signo)
{
	static const char *const names[] = {
		[SIGHUP] = "HUP",
		[SIGINT] = "INT",
		[SIGQUIT] = "QUIT",
		[SIGTERM] = "TERM",
	};

	return names[signo];
}

/* The write that we interrupted starts again, on a descriptor that faces the wrong way. */
static void cut_if_stalled(int stream)
{
	int dead_end;

	if (poll(&(struct pollfd){ stream, POLLOUT, 0 }, 1, 0))
		return;
	dead_end = open("/dev/null", O_RDONLY);
	dup2(dead_end, stream);
	close(dead_end);
}

static void on_tick(UNUSED int signo)
{
	const int errnum = errno;

	if (signals_pending()) {
		cut_if_stalled(STDOUT_FILENO);
		cut_if_stalled(STDERR_FILENO);
	}
	errno = errnum;
}

void signals_bound_output(void)
{
	static const struct itimerspec ticking = { .it_interval.tv_nsec = TICK_NS,
						   .it_value.tv_nsec = TICK_NS };
	static const struct sigaction action = { .sa_handler = on_tick, .sa_flags = SA_RESTART };
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGURG };
	static bool started;
	timer_t timer;

	if (started)
		return;
	started = true;
	signals_stop_set();
	if (!sigaction(SIGURG, &action, NULL) && !timer_create(CLOCK_MONOTONIC, &event, &timer))
		timer_settime(timer, 0, &ticking, NULL);
}
