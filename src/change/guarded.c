// SPDX-License-Identifier: GPL-2.0-or-later
#include "change/guarded.h"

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
#include "change/restore.h"
#include "kernel/fetch.h"
#include "model/net/facts.h"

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

static int revert(struct guarded *change, struct error *err)
{
	struct host *host = change->kernel.host;
	struct transaction *tx = &change->tx;
	const size_t namespaces = host->world->namespaces.len;

	host_forget_places(host);
	for (size_t id = 0; id < namespaces; id++)
		departures_follow(host, &tx->plan, host->world->namespaces.at[id]);
	return transaction_revert(tx, err) ? -1 : restore_check_astray(&tx->plan, err);
}

/* Leaves its devices out of the transaction from now on, and lets it end. */
static void release_netns(struct host *host, struct netns *ns)
{
	vec_for_each(dev, &ns->devices)
		(*dev)->gone = true;
	host_release(host, ns);
}

/* Returns an epoll descriptor, whose events point at a leased namespace or are NULL for @channel.
 */
static int open_poller(struct host *host, int channel)
{
	const int poller = epoll_create1(EPOLL_CLOEXEC);

	if (poller < 0 ||
	    epoll_ctl(poller, EPOLL_CTL_ADD, channel, &(struct epoll_event){ .events = EPOLLIN }))
		return -1;
	vec_for_each(ns, &host->world->namespaces) {
		const struct nl *nl = &host_side(host, *ns)->sockets[SOCKET_LEASE];

		if (nl->socket && epoll_ctl(poller, EPOLL_CTL_ADD, mnl_socket_get_fd(nl->socket),
					    &(struct epoll_event){ EPOLLIN, { .ptr = *ns } }))
			return -1;
	}
	return poller;
}

/* Returns whether we were dismissed. */
static bool stand_watch(struct guarded *change, int channel, int poller)
{
	struct host *host = change->kernel.host;
	int64_t deadline = INT64_MAX;

	while (now_ms() < deadline) {
		const int64_t left = MAX(0, MIN(deadline - now_ms(), INT32_MAX));
		struct epoll_event event;
		struct order order;

		if (epoll_wait(poller, &event, 1, (int)left) <= 0)
			continue;
		if (event.data.ptr)
			lease_answer(host, event.data.ptr, &change->tx.plan);
		else if (recv(channel, &order, sizeof(order), 0) != sizeof(order))
			return false;
		else if (order.type == ORDER_DISMISS)
			return true;
		else if (order.type == ORDER_DEADLINE)
			deadline = order.value ? now_ms() + order.value : INT64_MAX;
		else if ((size_t)order.value < host->world->namespaces.len)
			release_netns(host, host->world->namespaces.at[order.value]);
	}
	return false;
}

/* Following devices that have moved takes memory; restoring the others does not. */
static void revert_without_memory(void *tx, struct error *err)
{
	transaction_revert(tx, err);
	_exit(EXIT_REVERTED);
}

/*
 * The guardian's process.  It sends 0 once it is ready, or else an errnum.  It keeps stdout and
 * stderr open, so whoever reads those to their end also waits for it.
 */
static _Noreturn void guard(struct guarded *change, int channel)
{
	struct host *host = change->kernel.host;
	const int poller = open_poller(host, channel);
	const int errnum = poller < 0 ? errno : 0;
	struct error err;
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	setsid();
	prctl(PR_SET_NAME, PROCESS_NAME);
	fatal_set_handler((struct fatal_handler){ revert_without_memory, &change->tx });
	send(channel, &errnum, sizeof(errnum), MSG_NOSIGNAL);
	if (poller < 0 || stand_watch(change, channel, poller))
		_exit(EXIT_DISMISSED);
	shutdown(channel, SHUT_WR);
	/* The sockets that we share may hold replies that were meant for the other process. */
	vec_for_each(side, &host->namespaces)
		for (int use = 0; use < SOCKET_REQUEST_COUNT; use++)
			netlink_close(&(*side)->sockets[use]);
	revert(change, &err);
	lease_end(host);
	_exit(EXIT_REVERTED);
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

/* Returns false if it was too late, and the guardian has reverted.  It does not allocate. */
static bool guardian_dismiss(struct guardian *guardian)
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

static int guardian_start(struct guarded *change, struct error *err)
{
	int ends[2], errnum;
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return fail_errno(err, errno, CANNOT_START);
	/* If our parent left SIGCHLD ignored, the kernel would discard the guardian's status. */
	signal(SIGCHLD, SIG_DFL);
	pid = fork();
	errnum = errno;
	close(ends[pid ? 1 : 0]);
	if (!pid)
		guard(change, ends[1]);
	if (pid < 0) {
		close(ends[0]);
		return fail_errno(err, errnum, CANNOT_START);
	}
	change->guardian = (struct guardian){ pid, ends[0] };
	change->has_spared = false;
	if (recv(ends[0], &errnum, sizeof(errnum), 0) != sizeof(errnum))
		return fail(err, STATUS_SYSTEM, CANNOT_START ": it was killed");
	return errnum ? fail_errno(err, errnum, CANNOT_START) : 0;
}

void guarded_init(struct guarded *change, struct host *host)
{
	change->kernel = kernel_backend_new(host);
}

/* Features come back with the lower device's, but the limits of a container's macvlan do not. */
static int cover_limits_elsewhere(struct guarded *change, struct error *err)
{
	if (!plan_may_overwrite_limits(&change->tx.plan))
		return 0;
	/* Asking for the uppers of one device finds those of all. */
	facts_uppers(change->tx.plan.devices.at[0], NULL);
	return facts_check(change->kernel.host->world, err) ? -1
							    : transaction_widen(&change->tx, err);
}

/* A fork would add a quarter to the time of the commonest set, which has no use for one. */
static int protect(struct guarded *change, enum lifetime lifetime, struct error *err)
{
	struct host *host = change->kernel.host;
	struct plan *plan = &change->tx.plan;

	if (facts_check(host->world, err) || lease_check(host, plan, err))
		return -1;
	if (lifetime == LIFETIME_LASTING && transaction_is_atomic(&change->tx))
		return 0;
	if (cover_limits_elsewhere(change, err))
		return -1;
	vec_for_each(record, &plan->records)
		(*record)->pinned = lifetime == LIFETIME_PINNED;
	if ((lifetime != LIFETIME_LASTING && lease_take(host, plan, err)) ||
	    departures_listen(host, plan, err))
		return -1;
	return guardian_start(change, err);
}

/* The commit has rolled back by now, and what it says of the outcome must stay true. */
static void dismiss_and_exit(void *context, struct error *err)
{
	struct guarded *change = context;

	guardian_dismiss(&change->guardian);
	if (change->outer.run)
		change->outer.run(change->outer.context, err);
}

int guarded_commit(struct guarded *change, enum lifetime lifetime, struct error *err)
{
	int result;

	if (transaction_begin(&change->tx, &change->kernel.backend, err))
		return -1;
	result = protect(change, lifetime, err);
	if (!result) {
		change->outer =
			fatal_set_handler((struct fatal_handler){ dismiss_and_exit, change });
		result = transaction_commit(&change->tx, err);
		fatal_set_handler(change->outer);
	}
	/* While it is still our turn: later, the guardian could undo another run's work. */
	if (lifetime == LIFETIME_LASTING)
		guardian_dismiss(&change->guardian);
	else if (result)
		guarded_keep(change);
	transaction_end(&change->tx);
	return result;
}

/* For a namespace that only we keep alive: a NIC will outlive it, and so must be restored now. */
static void revert_netns(struct guarded *change, struct netns *ns)
{
	struct VEC(struct record *) records = { 0 };

	vec_for_each(record, &change->tx.plan.records)
		if ((*record)->dev->netns == ns)
			vec_push(&records, *record);
	departures_follow(change->kernel.host, &change->tx.plan, ns);
	vec_for_each(record, &records)
		restore_record(change->tx.backend, *record);
	vec_free(&records);
	release_netns(change->kernel.host, ns);
	tell(&change->guardian, (struct order){ ORDER_RELEASE, (int32_t)ns->id });
}

void guarded_tend(struct guarded *change)
{
	struct host *host = change->kernel.host;

	host_forget_places(host);
	for (size_t id = 0; id < host->world->namespaces.len; id++)
		if (host_is_abandoned(host, host->world->namespaces.at[id]))
			revert_netns(change, host->world->namespaces.at[id]);
}

bool guarded_keep(struct guarded *change)
{
	const bool in_time = guardian_dismiss(&change->guardian);

	lease_end(change->kernel.host);
	return in_time;
}

int guarded_revert(struct guarded *change, struct error *err)
{
	const int result = revert(change, err);

	guarded_keep(change);
	return result;
}

void guarded_free(struct guarded *change)
{
	transaction_free(&change->tx);
	kernel_backend_free(&change->kernel);
	vec_free(&change->spared);
}
