// SPDX-License-Identifier: GPL-2.0-or-later
#include "change/guardian.h"

#include <errno.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "change/lease.h"
#include "change/revert.h"

#define CANNOT_START "cannot start the process that would restore"
/* Not ours, so that "pkill -9 gsoctl" leaves somebody to clean up. */
#define PROCESS_NAME "offload-guard"

struct order {
	enum {
		ORDER_DISMISS,
		ORDER_DEADLINE, /* in @value milliseconds */
		ORDER_RELEASE,	/* the namespace with the id @value */
	} type;
	int32_t value;
};

enum {
	EXIT_DISMISSED,
	EXIT_REVERTED
};

struct post {
	struct transaction *tx;
	struct host *host;
	int channel;
	int poller; /* its events point at a namespace with a lease, or are NULL for the channel */
};

static int add_source(const struct post *post, int fd, struct netns *ns)
{
	return epoll_ctl(post->poller, EPOLL_CTL_ADD, fd,
			 &(struct epoll_event){ EPOLLIN, { .ptr = ns } });
}

static int add_sources(const struct post *post)
{
	vec_for_each(ns, &post->host->world->namespaces) {
		const struct nl *nl = &host_side(post->host, *ns)->sockets[SOCKET_LEASE];

		if (nl->socket && add_source(post, mnl_socket_get_fd(nl->socket), *ns))
			return -1;
	}
	return add_source(post, post->channel, NULL);
}

/* Returns whether we were dismissed. */
static bool stand_watch(const struct post *post)
{
	int64_t deadline = INT64_MAX;

	while (now_ms() < deadline) {
		const int64_t left = MAX(0, MIN(deadline - now_ms(), INT32_MAX));
		struct epoll_event event;
		struct order order;

		if (epoll_wait(post->poller, &event, 1, (int)left) <= 0)
			continue;
		if (event.data.ptr)
			lease_answer(post->host, event.data.ptr, &post->tx->plan);
		else if (recv(post->channel, &order, sizeof(order), 0) != sizeof(order))
			return false;
		else if (order.type == ORDER_DISMISS)
			return true;
		else if (order.type == ORDER_DEADLINE)
			deadline = order.value ? now_ms() + order.value : INT64_MAX;
		else if ((size_t)order.value < post->host->world->namespaces.len)
			revert_forget_netns(post->host,
					    post->host->world->namespaces.at[order.value]);
	}
	return false;
}

/* Following devices that have moved takes memory; restoring the others does not. */
static void revert_without_memory(void *tx, struct error *err)
{
	transaction_revert(tx, err);
	_exit(EXIT_REVERTED);
}

/* It keeps stdout and stderr open, so whoever reads those to their end also waits for it. */
static _Noreturn void guard(const struct post *post)
{
	struct error err;
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	setsid();
	prctl(PR_SET_NAME, PROCESS_NAME);
	fatal_set_handler((struct fatal_handler){ revert_without_memory, post->tx });
	send(post->channel, "", 1, MSG_NOSIGNAL);
	if (stand_watch(post))
		_exit(EXIT_DISMISSED);
	shutdown(post->channel, SHUT_WR);
	/* The sockets that we share may hold replies that were meant for the other process. */
	vec_for_each(side, &post->host->namespaces)
		for (int use = 0; use < SOCKET_REQUEST_COUNT; use++)
			netlink_close(&(*side)->sockets[use]);
	revert_all(post->host, post->tx, &err);
	lease_end(post->host);
	_exit(EXIT_REVERTED);
}

static int fork_guardian(struct guardian *guardian, const struct post *post, struct error *err)
{
	pid_t pid;

	if (post->poller < 0 || add_sources(post))
		return fail_errno(err, errno, CANNOT_START);
	/* If our parent left SIGCHLD ignored, the kernel would discard the guardian's status. */
	signal(SIGCHLD, SIG_DFL);
	pid = fork();
	if (pid < 0)
		return fail_errno(err, errno, CANNOT_START);
	if (!pid) {
		close(guardian->fd);
		guard(post);
	}
	guardian->pid = pid;
	return 0;
}

int guardian_start(struct guardian *guardian, struct transaction *tx, struct host *host,
		   struct error *err)
{
	struct post post = { .tx = tx, .host = host };
	int ends[2], result;
	char ready;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return fail_errno(err, errno, CANNOT_START);
	guardian->fd = ends[0];
	post.channel = ends[1];
	post.poller = epoll_create1(EPOLL_CLOEXEC);
	result = fork_guardian(guardian, &post, err);
	close(post.poller);
	close(post.channel);
	if (result) {
		close(guardian->fd);
		return -1;
	}
	if (recv(guardian->fd, &ready, 1, 0) == 1)
		return 0;
	guardian_dismiss(guardian);
	return fail(err, STATUS_SYSTEM, CANNOT_START ": it was killed");
}

static void tell(const struct guardian *guardian, struct order order)
{
	if (guardian->pid)
		send(guardian->fd, &order, sizeof(order), MSG_NOSIGNAL);
}

void guardian_set_deadline(const struct guardian *guardian, int64_t ms)
{
	tell(guardian, (struct order){ ORDER_DEADLINE, (int32_t)MIN(ms, INT32_MAX) });
}

bool guardian_is_watching(const struct guardian *guardian)
{
	char nothing;

	return guardian->pid && recv(guardian->fd, &nothing, 1, MSG_DONTWAIT) < 0 &&
	       errno == EAGAIN;
}

void guardian_release(const struct guardian *guardian, const struct netns *ns)
{
	tell(guardian, (struct order){ ORDER_RELEASE, (int32_t)ns->id });
}

bool guardian_dismiss(struct guardian *guardian)
{
	int status = 0;

	if (!guardian->pid)
		return true;
	tell(guardian, (struct order){ ORDER_DISMISS, 0 });
	/* Somebody may have stopped it. */
	kill(guardian->pid, SIGCONT);
	while (waitpid(guardian->pid, &status, 0) < 0 && errno == EINTR)
		;
	close(guardian->fd);
	guardian->pid = 0;
	return !WIFEXITED(status) || WEXITSTATUS(status) == EXIT_DISMISSED;
}
