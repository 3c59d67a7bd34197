// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/child.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <libgen.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/descriptors.h"
#include "base/log.h"

static void discard(int fd, int flags)
{
	AUTO_CLOSE int null = open("/dev/null", flags | O_CLOEXEC);

	dup2(null, fd);
}

pid_t child_start(const struct child_setup *setup, struct error *err)
{
	const pid_t parent = getpid();
	pid_t pid;
	int errnum;

	fflush(NULL);
	/* If our parent left SIGCHLD ignored, the kernel would discard the child's status. */
	signal(SIGCHLD, SIG_DFL);
	if (setup->adopts_orphans)
		prctl(PR_SET_CHILD_SUBREAPER, 1);
	pid = fork();
	if (pid < 0)
		return fail_errno(err, errno, "cannot start %s", setup->argv[0]);
	if (pid)
		return pid;

	if (setup->ends_with_us && (prctl(PR_SET_PDEATHSIG, SIGTERM) || getppid() != parent))
		_exit(SHELL_CANNOT_RUN);
	if (setup->no_input)
		discard(STDIN_FILENO, O_RDONLY);
	if (setup->no_output)
		discard(STDERR_FILENO, O_WRONLY);
	if (setup->stdout_to_stderr || setup->no_output)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	sigprocmask(SIG_SETMASK, setup->signal_mask, NULL);
	descriptors_restore_limit();
	if (setup->netns_fd < 0 || !setns(setup->netns_fd, CLONE_NEWNET))
		execvp(setup->argv[0], setup->argv);
	errnum = errno;
	log_line("cannot run %s: %s", setup->argv[0], strerror(errnum));
	_exit(errnum == ENOENT ? SHELL_NOT_FOUND : SHELL_CANNOT_RUN);
}

bool child_wait(struct child *child, int64_t ms)
{
	const struct timespec timeout = timespec_from_ms(ms);
	siginfo_t info;
	const int signo = sigtimedwait(child->awaited, &info, &timeout);
	int status = 0;

	if (signo > 0 && signo != SIGCHLD &&
	    (info.si_code != SI_KERNEL || (signo == SIGHUP && child->pass_hangup)))
		kill(child->pid, signo);
	if (!waitpid(child->pid, &status, WNOHANG))
		return false;
	child->status =
		WIFSIGNALED(status) ? SHELL_SIGNALLED + WTERMSIG(status) : WEXITSTATUS(status);
	child->has_ended = true;
	return true;
}

struct pids child_list_all(void)
{
	struct pids children = { 0 };
	glob_t processes;

	if (glob("/proc/[0-9]*", GLOB_NOSORT, NULL, &processes))
		return children;
	for (size_t i = 0; i < processes.gl_pathc; i++) {
		const pid_t pid = (pid_t)strtol(processes.gl_pathv[i] + strlen("/proc/"), NULL, 10);
		siginfo_t info;

		if (!waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT))
			vec_push(&children, pid);
	}
	globfree(&processes);
	return children;
}

/* A process group would miss those that have left it, and cut the command off its terminal. */
static size_t kill_children(const struct pids *spared)
{
	struct pids children = child_list_all();
	size_t killed = 0;

	vec_for_each(pid, &children) {
		bool is_spared = false;

		vec_for_each(other, spared)
			is_spared |= *other == *pid;
		if (!is_spared && !kill(*pid, SIGKILL))
			killed += waitpid(*pid, NULL, 0) == *pid;
	}
	vec_free(&children);
	return killed;
}

void child_kill_all(struct child *child, const struct pids *spared)
{
	if (!child->has_ended) {
		if (!kill(child->pid, SIGKILL))
			waitpid(child->pid, NULL, 0);
		child->status = SHELL_SIGNALLED + SIGKILL;
		child->has_ended = true;
	}
	/* Each one that dies leaves its own children to us. */
	while (kill_children(spared))
		;
}

static int try_exec(const char *directory, const char *program, char **argv)
{
	AUTO_FREE char *path = xasprintf("%s/%s", directory, program);

	execv(path, argv);
	return errno;
}

int helper_exec(const char *program, char **argv)
{
	AUTO_FREE char *self = realpath("/proc/self/exe", NULL);

	/* Beside us in the build tree, then in a tree that was moved whole, then as configured. */
	if (self) {
		const char *here = dirname(self);
		AUTO_FREE char *moved = xasprintf("%s/../libexec/%s", here, PACKAGE);

		try_exec(here, program, argv);
		try_exec(moved, program, argv);
	}
	return try_exec(PKGLIBEXECDIR, program, argv);
}
