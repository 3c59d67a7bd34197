// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/words.h"
#include "change/signals.h"
#include "cli/child.h"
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
	if (len <= 0) {
		terminal->fd = -1;
		return terminal->revents & POLLHUP ? ANSWER_REVERT : ANSWER_NONE;
	}
	line[len] = '\0';
	line[strcspn(line, " \r\n")] = '\0';
	if (word_eq(line, "y") || word_eq(line, "yes"))
		return ANSWER_KEEP;
	if (word_eq(line, "n") || word_eq(line, "no"))
		return ANSWER_REVERT;
	/* People press Enter to see whether the connection is alive; that decides nothing. */
	dprintf(terminal->fd, "Keep the change? [y/n] ");
	return ANSWER_NONE;
}

static enum answer ask(int64_t ms)
{
	const int64_t deadline = now_ms() + ms;
	const int terminal = open_terminal(), signals = signalfd(-1, stop_signals(), SFD_CLOEXEC);
	struct pollfd watched[] = { { terminal, POLLIN, 0 }, { signals, POLLIN, 0 } };
	enum answer answer = ANSWER_NONE;

	fflush(stdout);
	if (terminal < 0)
		diagnose("there is no terminal to confirm on; reverting in %g s",
			 (double)ms / 1000);
	else
		dprintf(terminal, "Reverting in %g s. Keep the change? [y/n] ", (double)ms / 1000);
	for (int64_t left = ms; answer == ANSWER_NONE && left > 0; left = deadline - now_ms()) {
		if (poll(watched, ARRAY_SIZE(watched), (int)left) <= 0)
			continue;
		answer = watched[1].revents ? ANSWER_REVERT : read_answer(&watched[0]);
	}
	if (answer == ANSWER_NONE && terminal >= 0)
		dprintf(terminal, "\n");
	close(terminal);
	close(signals);
	return answer;
}

static int revert(struct transaction *tx, struct error *err)
{
	const int result = transaction_revert(tx, err);

	vec_for_each(record, &tx->plan.records)
		if ((*record)->written && (*record)->dev->gone)
			diagnose(
				"warning: %s was deleted or has left the namespace, so it is not restored",
				(*record)->name);
	return result;
}

int keep_if_confirmed(struct transaction *tx, struct guardian *guardian, int64_t ms,
		      struct error *err)
{
	const bool keep = ask(ms) == ANSWER_KEEP;
	int result;

	if (keep && guardian_dismiss(guardian))
		return 0;
	result = revert(tx, err);
	if (!keep)
		guardian_dismiss(guardian);
	return result ? -1 : fail(err, STATUS_REFUSED, "the change was not confirmed");
}

void arm_guardian(const struct guardian *guardian, int64_t ms)
{
	guardian_set_deadline(guardian, ms + GUARDIAN_GRACE_MS);
}

/* Passes on the signals that were sent to us alone; the terminal's reach the command anyway. */
static int wait_for(pid_t child, const sigset_t *awaited)
{
	int status = 0;

	while (!waitpid(child, &status, WNOHANG)) {
		siginfo_t info;
		int signo = sigwaitinfo(awaited, &info);

		if (signo > 0 && signo != SIGCHLD && (info.si_code != SI_KERNEL || signo == SIGHUP))
			kill(child, signo);
	}
	return child_exit_status(status);
}

int run_then_revert(struct transaction *tx, struct guardian *guardian, char **argv, int netns_fd,
		    struct error *err)
{
	const struct child_setup setup = { argv, netns_fd, .signal_mask = original_signal_mask() };
	sigset_t awaited = *stop_signals();
	struct error failure;
	int status = -1;
	pid_t child;

	sigaddset(&awaited, SIGCHLD);
	sigprocmask(SIG_BLOCK, &awaited, NULL);
	child = child_start(&setup, err);
	if (child > 0)
		status = wait_for(child, &awaited);
	if (revert(tx, &failure)) {
		*err = failure;
		status = -1;
	}
	guardian_dismiss(guardian);
	return status;
}
