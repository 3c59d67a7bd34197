// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The lock is flock() on the namespace itself, so it is the same lock in every container and
 * mount namespace, needs no file, and goes with the process that held it.
 */
#include <errno.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/clock.h"
#include "change/backend.h"
#include "change/signals.h"
#include "kernel/link.h"
#include "kernel/survey.h"

#define LOCK_PATIENCE_MS 30000
#define REVERT_PATIENCE_MS 3000 /* someone may be locked out of the machine meanwhile */
#define LOCK_RETRY_US 2000

static struct kernel_backend *kernel_of(struct backend *backend)
{
	return (struct kernel_backend *)backend;
}

static int kernel_read(struct backend *backend, const struct devices *devices, struct error *err)
{
	return collect_again(kernel_of(backend)->host, devices, err);
}

static void on_link(const struct link_report *report, void *link)
{
	*(struct link *)link = report->link;
}

/*
 * A device keeps its ifindex when it moves between namespaces, so an ifindex can be inherited
 * just as a name can.  The kind and the address tell a renamed device from such a stranger.
 */
static int check_identity(struct host *host, const struct device *dev, struct error *err)
{
	struct nl *nl = host_socket(host, dev->netns, SOCKET_ROUTE, err);
	struct link now = { 0 };

	if (!nl || link_get(nl, dev->ifindex, on_link, &now, err))
		return -1;
	if (!streq(now.kind, dev->link.kind) ||
	    memcmp(&now.address, &dev->link.address, sizeof(now.address)) != 0)
		return fail_errno(err, ENODEV, "another device has taken its place");
	return 0;
}

static int kernel_write(struct backend *backend, struct device *dev, const char *name,
			struct featset value, struct featset mask, struct error *err)
{
	struct host *host = kernel_of(backend)->host;
	struct nl *nl = host_socket(host, dev->netns, SOCKET_ETHTOOL, err);

	if (!nl || (!name && check_identity(host, dev, err)))
		return -1;
	return ethtool_set(nl, &host->ethtool, dev->ifindex, name, value, mask, err);
}

static int kernel_interrupted(UNUSED struct backend *backend)
{
	return pending_stop_signal();
}

static void kernel_unlock(struct backend *backend)
{
	struct kernel_backend *kernel = kernel_of(backend);

	vec_for_each(ns, &kernel->locked) {
		struct host_netns *side = host_side(kernel->host, *ns);

		flock(side->fd, LOCK_UN);
		nl_close(&side->sockets[SOCKET_FEATURE_EVENTS]);
	}
}

/* All or none, so that two transactions cannot each hold what the other waits for. */
static int try_lock(struct kernel_backend *kernel, bool *taken, struct error *err)
{
	*taken = false;
	vec_for_each(ns, &kernel->locked) {
		int fd = host_netns_fd(kernel->host, *ns, err);

		if (fd < 0)
			return -1;
		if (!flock(fd, LOCK_EX | LOCK_NB))
			continue;
		if (errno != EWOULDBLOCK)
			return fail_errno(err, errno, "cannot lock the network namespace");
		kernel_unlock(&kernel->backend);
		return 0;
	}
	*taken = true;
	return 0;
}

/* Where we have not listed every device, the kernel's notifications tell which others changed. */
static int watch(struct kernel_backend *kernel, struct error *err)
{
	vec_for_each(ns, &kernel->locked) {
		struct nl *nl;

		if ((*ns)->complete)
			continue;
		nl = host_socket(kernel->host, *ns, SOCKET_FEATURE_EVENTS, err);
		if (!nl || nl_subscribe(nl, kernel->host->ethtool.monitor_group, err))
			return -1;
	}
	return 0;
}

static int kernel_lock(struct backend *backend, const struct devices *devices, bool interruptible,
		       struct error *err)
{
	struct kernel_backend *kernel = kernel_of(backend);
	const int64_t deadline = now_ms() + (interruptible ? LOCK_PATIENCE_MS : REVERT_PATIENCE_MS);
	bool taken;

	kernel->locked.len = 0;
	vec_for_each(dev, devices)
		if (!kernel->locked.len || *vec_last(&kernel->locked) != (*dev)->netns)
			vec_push(&kernel->locked, (*dev)->netns);
	while (!try_lock(kernel, &taken, err)) {
		if (taken)
			return interruptible ? watch(kernel, err) : 0;
		if (interruptible && pending_stop_signal())
			return fail(err, STATUS_REFUSED,
				    "interrupted while waiting for another gsoctl");
		if (now_ms() > deadline)
			return fail(
				err, STATUS_REFUSED,
				"another process has held the lock on the network namespace for %d s; see lslocks",
				LOCK_PATIENCE_MS / 1000);
		usleep(LOCK_RETRY_US + getpid() % LOCK_RETRY_US);
	}
	return -1;
}

struct notified {
	struct netns *ns;
	struct devices *unknown;
};

static void on_notification(const struct nlmsghdr *message, void *context)
{
	const struct notified *notified = context;
	struct features_report report;

	if (ethtool_parse_features(message, &report) &&
	    !netns_find_ifindex(notified->ns, report.ifindex))
		vec_push(notified->unknown, collect_report(notified->ns, &report));
}

static int kernel_discover(struct backend *backend, bool all, struct error *err)
{
	struct host *host = kernel_of(backend)->host;
	AUTO_DEVICES(unknown);
	bool listed = false;

	vec_for_each(ns, &kernel_of(backend)->locked) {
		struct nl *nl = &host_side(host, *ns)->sockets[SOCKET_FEATURE_EVENTS];
		bool list = all;

		if ((*ns)->complete)
			continue;
		if (nl_drain(nl, on_notification, &(struct notified){ *ns, &unknown }, &list,
			     err) ||
		    (list && collect_all(host, *ns, err)))
			return -1;
		listed |= list;
	}
	return unknown.len || listed ? survey(host, &unknown, NEED_LOWERS, err) : 0;
}

struct kernel_backend kernel_backend_new(struct host *host)
{
	static const struct backend_ops ops = {
		.read = kernel_read,
		.write = kernel_write,
		.lock = kernel_lock,
		.unlock = kernel_unlock,
		.interrupted = kernel_interrupted,
		.discover = kernel_discover,
	};

	block_stop_signals();
	return (struct kernel_backend){ .backend.ops = &ops, .host = host };
}

void kernel_backend_free(struct kernel_backend *kernel)
{
	vec_free(&kernel->locked);
}
