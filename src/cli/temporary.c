// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <termios.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/signals.h"
#include "base/text.h"
#include "change/trial.h"
#include "cli/run.h"

/* How long after our own deadline the guardian concludes that we are stuck. */
#define GUARDIAN_GRACE_MS 500

const struct cli_option opt_revert_after = {
	.name = "revert-after",
	.value = "SECONDS",
	.help = "restore after that long, unless confirmed on the terminal",
};

enum answer {
	ANSWER_NONE,
	ANSWER_KEEP,
	ANSWER_REVERT
};

static int open_terminal(void)
{
	const int flags = O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK;
	int fd = open("/dev/tty", flags);

	/* Opened anew, because the shell shares the flags of our stdin. */
	return fd < 0 && isatty(STDIN_FILENO) ? open("/proc/self/fd/0", flags) : fd;
}

/* Stops watching @terminal when it has no more to say. */
static enum answer read_answer(struct pollfd *terminal)
{
	char line[64];
	ssize_t len = read(terminal->fd, line, sizeof(line) - 1);

	if (len < 0 && errno == EAGAIN)
		return ANSWER_NONE;
	if (len < 0 || (terminal->revents & POLLHUP)) {
		terminal->fd = -1;
		return terminal->revents & POLLHUP ? ANSWER_REVERT : ANSWER_NONE;
	}
	line[len] = '\0';
	line[strcspn(line, " \r\n")] = '\0';
	if (word_eq(line, "y") || word_eq(line, "yes"))
		return ANSWER_KEEP;
	if (word_eq(line, "n") || word_eq(line, "no"))
		return ANSWER_REVERT;
	/* People press Enter or Ctrl-D to see whether the connection is alive; that decides
	 * nothing. */
	dprintf(terminal->fd, "%sKeep the change? [y/n] ", len ? "" : "\n");
	return ANSWER_NONE;
}

/*
 * Only an answer that was typed after the change shows that the user still gets through.  In the
 * background, what is typed is not ours to read or to discard, and trying would stop us.
 */
static void listen_if_ours(struct pollfd *terminal)
{
	const pid_t owner = tcgetpgrp(terminal->fd);
	const bool ours = owner < 0 || owner == getpgrp();

	if (ours && !terminal->events)
		tcflush(terminal->fd, TCIFLUSH);
	terminal->events = ours ? POLLIN : 0;
}

static enum answer ask(struct guarded *change, int64_t ms)
{
	const int64_t deadline = now_ms() + ms;
	const int terminal = open_terminal();
	const int signals = signalfd(-1, signals_stop_set(), SFD_CLOEXEC);
	struct pollfd watched[] = { { terminal, 0, 0 }, { signals, POLLIN, 0 } };
	enum answer answer = ANSWER_NONE;

	fflush(stdout);
	listen_if_ours(&watched[0]);
	if (terminal < 0)
		log_line("there is no terminal to confirm on; reverting in %g s",
			 (double)ms / 1000);
	else
		dprintf(terminal, "Reverting in %g s. Keep the change? [y/n] ", (double)ms / 1000);
	for (int64_t left = ms; answer == ANSWER_NONE && left > 0; left = deadline - now_ms()) {
		if (poll(watched, ARRAY_SIZE(watched), (int)MIN(left, HOST_REVIEW_MS)) <= 0)
			guarded_tend(change);
		else
			answer = watched[1].revents ? ANSWER_REVERT : read_answer(&watched[0]);
		listen_if_ours(&watched[0]);
	}
	if (answer == ANSWER_NONE && terminal >= 0)
		dprintf(terminal, "\n");
	close(terminal);
	close(signals);
	return answer;
}

int temporary_confirm(struct guarded *change, int64_t ms, struct error *err)
{
	if (ask(change, ms) == ANSWER_KEEP && guarded_keep(change))
		return 0;
	return trial_end(change, err) ? -1
				      : fail(err, STATUS_REFUSED, "the change was not confirmed");
}

void temporary_arm(const struct guarded *change, int64_t ms)
{
	guardian_set_deadline(&change->guardian, ms + GUARDIAN_GRACE_MS);
}

int temporary_run_command(struct guarded *change, char **argv, int netns_fd, struct error *err)
{
	struct trial_result result;
	const int failed = trial_run(change, &(struct trial_command){ argv, .netns_fd = netns_fd },
				     &result, err);
	struct error failure;

	if (!trial_end(change, &failure))
		return failed ?: result.status;
	*err = failure;
	return -1;
}
