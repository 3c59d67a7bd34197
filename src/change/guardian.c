// SPDX-License-Identifier: GPL-2.0-or-later
#include "change/guardian.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* A message is a number of milliseconds to wait from now, or this. */
#define DISMISSED (-1)

enum {
	EXIT_DISMISSED,
	EXIT_REVERTED
};

/* Returns whether we were dismissed. */
static bool stand_watch(int fd)
{
	struct pollfd channel = { .fd = fd, .events = POLLIN };
	int32_t timeout = -1;

	for (;;) {
		int ready = poll(&channel, 1, timeout);

		if (ready < 0 && errno == EINTR)
			continue;
		if (ready <= 0 || recv(fd, &timeout, sizeof(timeout), 0) != sizeof(timeout))
			return false;
		if (timeout == DISMISSED)
			return true;
	}
}

static _Noreturn void guard(int fd, struct transaction *tx, struct host *host)
{
	int null = open("/dev/null", O_RDWR);
	struct error err;

	/* Out of reach of the terminal and of signals to the job, and holding no pipe open. */
	setsid();
	for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
		dup2(null, stream);
	/* The sockets that we share may hold replies that were meant for the other process. */
	vec_for_each(side, &host->namespaces)
		for (int use = 0; use < SOCKET_USE_COUNT; use++)
			nl_close(&(*side)->sockets[use]);
	if (stand_watch(fd))
		_exit(EXIT_DISMISSED);
	transaction_revert(tx, &err);
	_exit(EXIT_REVERTED);
}

int guardian_start(struct guardian *guardian, struct transaction *tx, struct host *host,
		   struct error *err)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return fail_errno(err, errno, "cannot start the process that would restore");
	/* If our parent left SIGCHLD ignored, the kernel would discard the guardian's status. */
	signal(SIGCHLD, SIG_DFL);
	*guardian = (struct guardian){ .pid = fork(), .fd = ends[0] };
	if (guardian->pid < 0)
		error_set_errno(err, errno, "cannot start the process that would restore");
	if (guardian->pid <= 0)
		close(ends[0]);
	if (!guardian->pid)
		guard(ends[1], tx, host);
	close(ends[1]);
	return guardian->pid < 0 ? -1 : 0;
}

static void tell(const struct guardian *guardian, int32_t message)
{
	send(guardian->fd, &message, sizeof(message), MSG_NOSIGNAL);
}

void guardian_set_deadline(const struct guardian *guardian, int64_t ms)
{
	tell(guardian, (int32_t)ms);
}

bool guardian_dismiss(struct guardian *guardian)
{
	int status = 0;

	tell(guardian, DISMISSED);
	while (waitpid(guardian->pid, &status, 0) < 0 && errno == EINTR)
		;
	close(guardian->fd);
	return !WIFEXITED(status) || WEXITSTATUS(status) == EXIT_DISMISSED;
}
