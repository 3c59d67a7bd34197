// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * pasta must not outlive us, even if we are killed.  A parent-death signal would be lost when
 * it changes credentials or a security module confines it.  So it runs in a PID namespace whose
 * first process, the keeper, ends when our end of a socket closes, and takes the rest along.
 */
#include "helpers/traffic/bench/pasta.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/descriptors.h"

#define START_WAIT_MS 20000
#define NOT_INSTALLED "pasta is not installed"

/* The keeper's answer to any byte is pasta's CPU time, or this. */
#define ENDED (-1.0)
/* The keeper's end of the socket. */
#define LINE (STDERR_FILENO + 1)

static _Noreturn void exec_pasta(const char *const *argv)
{
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	execvp(argv[0], (char *const *)argv);
	dprintf(STDERR_FILENO, "%s\n",
		errno == ENOENT || errno == EACCES ? NOT_INSTALLED : strerror(errno));
	_exit(EXIT_FAILURE);
}

struct keeper_setup {
	const char *const *argv;
	int guest, log, line;
};

static _Noreturn void keep(const char *const *argv)
{
	clockid_t clock;
	char question;
	pid_t pid;

	pid = fork();
	if (!pid)
		exec_pasta(argv);
	while (pid > 0 && read(LINE, &question, 1) == 1) {
		double answer = ENDED;

		if (!waitpid(pid, NULL, WNOHANG) && !clock_getcpuclockid(pid, &clock))
			answer = seconds_on(clock);
		if (write(LINE, &answer, sizeof(answer)) < 0)
			break;
	}
	_exit(EXIT_SUCCESS);
}

/* The namespace is made in a child: after unshare(), we could start no more threads. */
static _Noreturn void start_keeper(const struct keeper_setup *setup)
{
	pid_t pid;

	/* Newer versions close every other descriptor before they read their arguments. */
	dup2(setup->guest, STDIN_FILENO);
	dup2(setup->log, STDOUT_FILENO);
	dup2(setup->log, STDERR_FILENO);
	dup2(setup->line, LINE);
	fcntl(LINE, F_SETFD, FD_CLOEXEC);
	descriptors_close_from(LINE + 1);
	/* The terminal's signals are for the parent to act on. */
	setsid();
	pid = unshare(CLONE_NEWPID) ? -1 : fork();
	if (!pid)
		keep(setup->argv);
	if (pid < 0)
		dprintf(STDERR_FILENO, "no PID namespace for it: %s\n", strerror(errno));
	else
		waitpid(pid, NULL, 0);
	_exit(EXIT_SUCCESS);
}

static int fail_ended(const struct pasta *pasta, struct error *err)
{
	char text[512] = "", *line;
	const ssize_t room = sizeof(text) - 1;
	const off_t size = lseek(pasta->log, 0, SEEK_END);
	ssize_t len = pread(pasta->log, text, room, size > room ? size - room : 0);

	while (len > 0 && text[len - 1] == '\n')
		text[--len] = '\0';
	if (streq(text, NOT_INSTALLED))
		return fail(err, STATUS_SYSTEM, NOT_INSTALLED);
	/* Without a system logger, it follows each message with a complaint about that. */
	while ((line = strrchr(text, '\n')) && (!line[1] || strstr(line, "to syslog")))
		*line = '\0';
	return fail(err, STATUS_SYSTEM, "pasta ended: %s",
		    line    ? line + 1
		    : *text ? text
			    : "it did not say why");
}

int pasta_cpu_seconds(const struct pasta *pasta, double *seconds, struct error *err)
{
	if (send(pasta->line, "?", 1, MSG_NOSIGNAL) < 0 ||
	    read(pasta->line, seconds, sizeof(*seconds)) != sizeof(*seconds) || *seconds < 0)
		return fail_ended(pasta, err);
	return 0;
}

static int await_tap(const struct pasta *pasta, struct lab *lab, struct error *err)
{
	int64_t deadline = now_ms() + START_WAIT_MS;
	double seconds;

	while (lab_adopt_link(lab, NODE_RECEIVER, PASTA_TAP, err)) {
		if (err->errnum != ENODEV)
			return -1;
		/* A pasta that cannot start here is as good as none, and costs no other result. */
		if (pasta_cpu_seconds(pasta, &seconds, err)) {
			err->code = STATUS_NOT_FOUND;
			return -1;
		}
		if (now_ms() > deadline)
			return fail(err, STATUS_SYSTEM, "pasta did not create its tap");
		usleep(2000);
	}
	return 0;
}

int pasta_start(struct pasta *pasta, struct lab *lab, int family, uint32_t mtu, uint16_t port,
		struct error *err)
{
	AUTO_FREE char *mtu_text = xasprintf("%u", mtu), *port_text = xasprintf("%u", port);
	/* clang-format off */
	const char *const argv[] = {
		"pasta", "--foreground", "--quiet", "--runas", "0",
		"--netns", "/proc/self/fd/0", "--netns-only", "--no-netns-quit",
		"--config-net", "--no-map-gw", "--ns-ifname", PASTA_TAP, "--mtu", mtu_text,
		family == AF_INET ? "--ipv4-only" : "--ipv6-only",
		"--udp-ports", port_text, "--udp-ns", "none", "--tcp-ports", "none", "--tcp-ns", "none",
		NULL,
	};
	/* clang-format on */
	int ends[2];
	pid_t keeper;

	if (access("/dev/net/tun", R_OK | W_OK))
		return fail(err, STATUS_NOT_FOUND, "pasta cannot use /dev/net/tun: %s",
			    strerror(errno));
	/* Early versions take the unspecified source of a DAD probe for the guest's address. */
	if (family == AF_INET6 &&
	    lab_sysctl(lab, NODE_RECEIVER, "ipv6/conf/default/accept_dad", "0", err))
		return -1;
	if (lab_enter(lab, NODE_RECEIVER, err) || lab_enter(lab, NODE_ROUTER, err))
		return -1;
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return fail_errno(err, errno, "cannot start pasta");
	pasta->line = ends[0];
	pasta->log = memfd_create("pasta", MFD_CLOEXEC);
	signal(SIGCHLD, SIG_DFL);
	keeper = pasta->log < 0 ? -1 : fork();
	if (!keeper)
		start_keeper(&(struct keeper_setup){ argv, lab->nodes[NODE_RECEIVER].netns,
						     pasta->log, ends[1] });
	if (keeper < 0)
		error_set_errno(err, errno, "cannot start pasta");
	close(ends[1]);
	pasta->keeper = keeper;
	return keeper < 0 ? -1 : await_tap(pasta, lab, err);
}

void pasta_stop(struct pasta *pasta)
{
	if (!pasta->keeper)
		return;
	descriptors_close(&pasta->line);
	descriptors_close(&pasta->log);
	if (pasta->keeper > 0)
		waitpid(pasta->keeper, NULL, 0);
	pasta->keeper = 0;
}
