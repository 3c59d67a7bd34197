// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * How a transaction reaches the kernel's devices: reading and writing them, following those that
 * move to another namespace, taking turns with other runs, and hearing of side effects.
 */
#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/signals.h"
#include "change/backend.h"
#include "change/plan.h"
#include "kernel/claim.h"
#include "kernel/collect.h"
#include "kernel/fetch.h"
#include "kernel/host.h"
#include "kernel/presence.h"

#define LOCK_PATIENCE_MS 30000
#define REVERT_PATIENCE_MS 3000 /* someone may be locked out of the machine meanwhile */
#define LOCK_RETRY_US 2000
#define CATCH_UP_MS 800
#define CATCH_UP_STEP_US 200
#define CATCH_UP_STEP_MAX_US 20000
#define REPLACED "another device has taken its place"

static struct kernel_backend *kernel_of(struct backend *backend)
{
	return (struct kernel_backend *)backend;
}

static bool any_lags(const struct devices *devices)
{
	vec_for_each(dev, devices)
		if (device_follows_late(*dev) && !(*dev)->gone &&
		    !featset_equal(rules_settle(*dev), (*dev)->features.active))
			return true;
	return false;
}

/*
 * Nothing flushes netdev_work_proc(), so we sleep until the rules hold again: that lets it run
 * even if we have real-time priority.  Only a driver with rules of its own keeps us to the end.
 */
static int let_vlans_catch_up(struct host *host, const struct devices *devices, struct error *err)
{
	useconds_t step = CATCH_UP_STEP_US;
	bool may_lag = false;
	int64_t deadline;

	vec_for_each(dev, devices)
		may_lag |= device_follows_late(*dev);
	if (!may_lag)
		return 0;
	deadline = now_ms() + CATCH_UP_MS;
	for (; may_lag; may_lag = any_lags(devices) && now_ms() < deadline) {
		usleep(step);
		step = MIN(2 * step, CATCH_UP_STEP_MAX_US);
		if (collect_again(host, devices, err))
			return -1;
	}
	return 0;
}

/* What was read under a new name may be about a successor. */
static int drop_replaced(struct host *host, const struct devices *devices, struct error *err)
{
	vec_for_each(dev, devices) {
		struct link_report now;

		if (!(*dev)->name_slipped || (*dev)->gone ||
		    !presence_identify(host, *dev, NULL, &now, err) || err->errnum == ESTALE)
			continue;
		if (err->errnum != ENODEV)
			return -1;
		(*dev)->gone = true;
	}
	return 0;
}

static int kernel_read(struct backend *backend, const struct devices *devices, struct error *err)
{
	struct kernel_backend *kernel = kernel_of(backend);

	if (kernel->reserved) {
		kernel->reserved = NULL;
		return 0;
	}
	if (kernel->wrote && let_vlans_catch_up(kernel->host, devices, err))
		return -1;
	kernel->wrote = false;
	if (collect_again(kernel->host, devices, err))
		return -1;
	return drop_replaced(kernel->host, devices, err);
}

/* Each try names both ifindex and name, so it cannot reach a device that has inherited either. */
static int kernel_write(struct backend *backend, struct device *dev, const char *name,
			struct featset value, struct featset mask, struct error *err)
{
	struct host *host = kernel_of(backend)->host;
	struct nl *nl = host_socket(host, dev->netns, SOCKET_ETHTOOL, err);
	struct link_report now;
	int64_t deadline = 0;

	if (!nl)
		return -1;
	kernel_of(backend)->wrote = true;
	for (int tries = 0; ethtool_set(nl, &host->ethtool, dev->ifindex, tries ? now.name : name,
					value, mask, err);
	     tries++)
		if (err->errnum != ENODEV || (tries && presence_await(now.name, &deadline, err)) ||
		    presence_identify(host, dev, name, &now, err))
			return -1;
	return 0;
}

static void kernel_write_burst(struct backend *backend, const struct burst *burst, int *errnums)
{
	struct host *host = kernel_of(backend)->host;
	struct netlink_burst requests = { 0 };
	struct error err;
	struct nl *nl = host_socket(host, burst->writes->record->dev->netns, SOCKET_ETHTOOL, &err);

	for (size_t i = 0; !nl && i < burst->count; i++)
		errnums[i] = ENODEV;
	if (!nl)
		return;
	kernel_of(backend)->wrote = true;
	for (const struct burst_write *each = burst->writes; each < burst->writes + burst->count;
	     each++)
		ethtool_add_set(&requests, &host->ethtool, each->record->dev->ifindex,
				each->record->name, each->value, each->mask);
	netlink_burst_send(nl, &requests, errnums);
}

static int kernel_read_limits(struct backend *backend, const struct devices *devices,
			      struct error *err)
{
	return collect_limits_again(kernel_of(backend)->host, devices, err);
}

/* Takes back the write of the limits in @mask, which may have reached a device that @arrived. */
static int spare_successor(struct nl *nl, uint32_t ifindex, const struct link *arrived,
			   limit_set mask, struct error *err)
{
	const struct limits own = limits_get(arrived);

	if (link_set_limits(nl, ifindex, arrived, &own, mask, err) && err->errnum != ENODEV)
		return fail_prefix(err, REPLACED ", and may have been changed");
	return fail_errno(err, ENODEV, REPLACED);
}

static int kernel_write_limits(struct backend *backend, struct device *dev, const char *name,
			       const struct limits *values, limit_set mask, struct error *err)
{
	struct host *host = kernel_of(backend)->host;
	struct nl *nl = host_socket(host, dev->netns, SOCKET_ROUTE, err);
	struct link_report now;
	int result;

	if (!nl)
		return -1;
	successor_listen(host, dev->netns);
	if (presence_identify(host, dev, name, &now, err))
		return -1;
	mask = limits_writable(&now.link, values, mask);
	if (!mask)
		return 0;
	result = link_set_limits(nl, dev->ifindex, &now.link, values, mask, err);
	if (successor_find(host, dev, &now.link))
		return spare_successor(nl, dev->ifindex, &now.link, mask, err);
	return result;
}

static bool is_listening(const struct host *host, const struct netns *ns)
{
	return host_side(host, ns)->sockets[SOCKET_LINK_EVENTS].socket;
}

int departures_listen(struct host *host, const struct plan *plan, struct error *err)
{
	vec_for_each(record, &plan->records) {
		const struct netns *ns = (*record)->dev->netns;

		if (record_holds(*record) && !is_listening(host, ns) && moves_listen(host, ns, err))
			return -1;
	}
	return 0;
}

/* Whether its device may have a change of ours, and is no longer where it was. */
static bool is_missed(struct host *host, const struct record *record)
{
	struct link_report now;
	struct error err;

	if (!record || !record_holds(record) || (record->dev->gone && !record->written))
		return false;
	return presence_identify(host, record->dev, NULL, &now, &err) &&
	       (err.errnum == ENODEV || err.errnum == ESTALE);
}

/* The device that @move led to, unless we cannot get there, or it has moved on. */
static struct device *find_arrival(struct host *host, const struct device *dev,
				   const struct move *move)
{
	struct device *arrival = NULL;
	struct netns *peer = NULL;
	struct error ignored;

	if (peers_find(host, dev->netns, move->nsid, &peer, &ignored))
		return NULL;
	if (collect_ifindex(host, peer, move->new_ifindex, &arrival, &ignored) || !arrival)
		return NULL;
	if (collect_link(host, arrival, &ignored) || !streq(arrival->link.kind, dev->link.kind))
		return NULL;
	/* The number may have gone to a later namespace, so something more must be the same. */
	if (streq(arrival->name, dev->name) || arrival->ifindex == dev->ifindex ||
	    hw_address_equal(&arrival->link.address, &dev->link.address))
		return arrival;
	return NULL;
}

/* Unlike netns_find_ifindex(), it finds a device that is known to be gone. */
static struct record *find_record(const struct plan *plan, const struct netns *ns, uint32_t ifindex)
{
	const struct device *dev = netns_find_ifindex(ns, ifindex);

	if (dev)
		return plan_record(plan, dev);
	vec_for_each(each, &ns->devices)
		if ((*each)->ifindex == ifindex)
			return plan_record(plan, *each);
	return NULL;
}

static void follow_move(struct host *host, struct plan *plan, struct netns *ns,
			const struct move *move)
{
	struct record *record = find_record(plan, ns, move->ifindex);
	struct device *arrival;

	if (!is_missed(host, record))
		return;
	arrival = find_arrival(host, record->dev, move);
	record->astray = !arrival && (record->dev->kind->outlives_netns ||
				      !peers_has_ended(host, ns, move->nsid));
	if (arrival && !plan_record(plan, arrival))
		plan_move(plan, record, arrival);
}

void departures_follow(struct host *host, struct plan *plan, struct netns *ns)
{
	CLEANUP(moves_free) struct moves moves = moves_read(host, ns);

	/* A device that came back and left again is where it went last. */
	for (size_t i = moves.heard.len; i--;)
		follow_move(host, plan, ns, &moves.heard.at[i]);
	/* Once we have missed some moves, a device that is gone may not have been deleted. */
	for (size_t i = 0; moves.overrun && i < ns->devices.len; i++) {
		struct record *record = plan_record(plan, ns->devices.at[i]);

		if (is_missed(host, record))
			record->astray = true;
	}
}

static void kernel_follow(struct backend *backend, struct plan *plan)
{
	struct host *host = kernel_of(backend)->host;

	host_forget_places(host);
	vec_for_each(each, &plan->records) {
		struct record *record = *each;

		if (!record->written || !record->dev->gone)
			continue;
		if (is_listening(host, record->dev->netns))
			departures_follow(host, plan, record->dev->netns);
		else
			record->astray = true;
	}
}

static int kernel_interrupted(UNUSED struct backend *backend)
{
	return signals_pending();
}

static void withdraw(struct kernel_backend *kernel)
{
	vec_for_each(ns, &kernel->locked)
		claim_withdraw(kernel->host, *ns, CLAIM_TURN);
}

static void kernel_unlock(struct backend *backend)
{
	struct kernel_backend *kernel = kernel_of(backend);

	withdraw(kernel);
	kernel->reserved = NULL;
	vec_for_each(ns, &kernel->locked) {
		netlink_close(&host_side(kernel->host, *ns)->sockets[SOCKET_FEATURE_EVENTS]);
		successor_stop(kernel->host, *ns);
	}
	signals_allow_suspension(true);
}

/*
 * Each makes its claim before it looks for others, so of two that meet, at least one gives way.
 * It then gives up every namespace, so that two cannot each hold what the other waits for.
 * Whoever may not make a claim cannot write either, and only waits for those who have.
 */
static int try_lock(struct kernel_backend *kernel, const struct netns **busy, struct error *err)
{
	*busy = NULL;
	vec_for_each(ns, &kernel->locked) {
		if (claim_make(kernel->host, *ns, CLAIM_TURN, err) && err->errnum != EPERM)
			return -1;
		if (claim_is_contested(kernel->host, *ns, CLAIM_TURN)) {
			*busy = *ns;
			withdraw(kernel);
			break;
		}
	}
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
		if (!nl || netlink_subscribe(nl, kernel->host->ethtool.monitor_group, err))
			return -1;
	}
	return 0;
}

static int give_up(const struct netns *busy, int64_t ms, struct error *err)
{
	if (!busy->name)
		return fail(err, STATUS_REFUSED,
			    "another gsoctl has been changing this network namespace for %g s",
			    (double)ms / 1000);
	return fail(err, STATUS_REFUSED,
		    "another gsoctl has been changing the network namespace '%s' for %g s",
		    busy->name, (double)ms / 1000);
}

void kernel_backend_reserve(struct kernel_backend *kernel, struct netns *ns)
{
	struct error ignored;

	if (kernel->reserved) {
		claim_withdraw(kernel->host, kernel->reserved, CLAIM_TURN);
		signals_allow_suspension(true);
	}
	kernel->reserved = NULL;
	if (!ns || ns->devices.len || claim_make(kernel->host, ns, CLAIM_TURN, &ignored))
		return;
	if (claim_is_contested(kernel->host, ns, CLAIM_TURN)) {
		claim_withdraw(kernel->host, ns, CLAIM_TURN);
		return;
	}
	signals_allow_suspension(false);
	kernel->reserved = ns;
}

static int kernel_lock(struct backend *backend, const struct devices *devices, bool interruptible,
		       struct error *err)
{
	struct kernel_backend *kernel = kernel_of(backend);
	const int64_t patience = interruptible ? kernel->patience_ms : REVERT_PATIENCE_MS;
	const struct netns *busy;
	int64_t deadline;

	kernel->locked.len = 0;
	vec_for_each(dev, devices)
		if (!(*dev)->gone &&
		    (!kernel->locked.len || *vec_last(&kernel->locked) != (*dev)->netns))
			vec_push(&kernel->locked, (*dev)->netns);
	if (kernel->locked.len == 1 && kernel->locked.at[0] == kernel->reserved)
		return watch(kernel, err);
	kernel_backend_reserve(kernel, NULL);
	deadline = now_ms() + patience;
	for (;;) {
		if (try_lock(kernel, &busy, err))
			return -1;
		if (!busy)
			break;
		if (interruptible && signals_pending())
			return fail(err, STATUS_REFUSED,
				    "interrupted while waiting for another gsoctl");
		if (now_ms() > deadline)
			return give_up(busy, patience, err);
		/* Two that met must not meet again, and may well have the same process id. */
		usleep(LOCK_RETRY_US + (useconds_t)(now_ns() % LOCK_RETRY_US));
	}
	signals_allow_suspension(false);
	return interruptible ? watch(kernel, err) : 0;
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
		if (netlink_drain(nl, on_notification, &(struct notified){ *ns, &unknown }, &list,
				  err))
			return -1;
		if (list && collect_all(host, *ns, err))
			return -1;
		listed |= list;
	}
	return unknown.len || listed ? fetch_related(host, &unknown, TOPIC_STACK, err) : 0;
}

struct kernel_backend kernel_backend_new(struct host *host)
{
	static const struct backend_ops ops = {
		.read = kernel_read,
		.write = kernel_write,
		.read_limits = kernel_read_limits,
		.write_limits = kernel_write_limits,
		.write_burst = kernel_write_burst,
		.lock = kernel_lock,
		.unlock = kernel_unlock,
		.interrupted = kernel_interrupted,
		.discover = kernel_discover,
		.follow = kernel_follow,
	};

	signals_block();
	return (struct kernel_backend){ .backend.ops = &ops,
					.host = host,
					.patience_ms = LOCK_PATIENCE_MS };
}

void kernel_backend_free(struct kernel_backend *kernel)
{
	kernel_backend_reserve(kernel, NULL);
	vec_free(&kernel->locked);
}
