// SPDX-License-Identifier: GPL-2.0-or-later
#include "change/lease.h"

#include <errno.h>

#include "base/clock.h"
#include "base/descriptors.h"

#define ANSWER_PATIENCE_MS 700
#define ASK_AGAIN_MS 50

struct holders {
	struct claimants ports; /* one that does not answer becomes CLAIMANT_UNSEEN */
	bool listed;
};

/* A question is one of these too, with only the ifindex filled in. */
struct message {
	uint32_t ifindex;
	struct featset held, lasting;
	limit_set held_limits;
	struct limits lasting_limits;
};

static int send_to(const struct nl *nl, uint32_t port, const struct message *message)
{
	const struct sockaddr_nl to = { .nl_family = AF_NETLINK, .nl_pid = port };
	const ssize_t len = sendto(mnl_socket_get_fd(nl->socket), message, sizeof(*message),
				   MSG_DONTWAIT, (const struct sockaddr *)&to, sizeof(to));

	return len < 0 ? -1 : 0;
}

/* Returns the sender's port, or 0 if no process has sent a message. */
static uint32_t receive(const struct nl *nl, struct message *message)
{
	struct sockaddr_nl from = { 0 };
	const ssize_t len = recvfrom(mnl_socket_get_fd(nl->socket), message, sizeof(*message),
				     MSG_DONTWAIT | MSG_TRUNC, (struct sockaddr *)&from,
				     &(socklen_t){ sizeof(from) });

	return len == sizeof(*message) ? from.nl_pid : 0;
}

/* Asking again shows whether the guardian has gone meanwhile, and so holds nothing. */
static bool ask(const struct nl *nl, uint32_t port, uint32_t ifindex, struct message *answer)
{
	const int64_t deadline = now_ms() + ANSWER_PATIENCE_MS;
	struct pollfd socket = { mnl_socket_get_fd(nl->socket), POLLIN, 0 };

	while (now_ms() < deadline) {
		*answer = (struct message){ .ifindex = ifindex };
		if (send_to(nl, port, answer) && errno != EAGAIN)
			return errno == ECONNREFUSED;
		while (descriptors_poll(&socket, 1, ASK_AGAIN_MS) > 0)
			if (receive(nl, answer) == port && answer->ifindex == ifindex)
				return true;
	}
	return false;
}

static struct claimants *holders_of(struct lease_reader *reader, const struct netns *ns)
{
	struct holders *holders;

	while (reader->by_netns.len <= ns->id)
		vec_push(&reader->by_netns, (struct holders){ 0 });
	holders = &reader->by_netns.at[ns->id];
	if (!holders->listed)
		*holders =
			(struct holders){ claim_find_others(reader->host, ns, CLAIM_LEASE), true };
	return &holders->ports;
}

struct lease lease_read(struct lease_reader *reader, const struct device *dev)
{
	const struct claimants *ports = holders_of(reader, dev->netns);
	struct lease lease = { 0 };

	vec_for_each(port, ports) {
		struct error ignored;
		const struct nl *nl = host_socket(reader->host, dev->netns, SOCKET_ROUTE, &ignored);
		struct message answer;

		if (*port == CLAIMANT_UNSEEN || !nl || !ask(nl, *port, dev->ifindex, &answer)) {
			*port = CLAIMANT_UNSEEN;
			lease.untold = true;
			continue;
		}
		lease.held = featset_or(lease.held, answer.held);
		lease.lasting = featset_blend(lease.lasting, answer.lasting, answer.held);
		lease.held_limits |= answer.held_limits & LIMITS_SETTABLE;
		limit_for_each(limit, answer.held_limits & LIMITS_SETTABLE)
			lease.lasting_limits.of[limit] = answer.lasting_limits.of[limit];
	}
	lease.lasting_limits = limits_capped(&dev->link, lease.lasting_limits);
	return lease;
}

const char *lease_conflict(struct lease_reader *reader, const struct record *record)
{
	struct featset features = featset_and(record->asked, record->dev->features.hw);
	limit_set limits = record->limits.asked & limits_present(&record->dev->link);
	struct lease lease;

	if ((!featset_any(features) && !limits) || record->dev->gone)
		return NULL;
	lease = lease_read(reader, record->dev);
	if (!lease.untold) {
		features = featset_and(features, lease.held);
		limits &= lease.held_limits;
	}
	if (featset_any(features))
		return device_catalog(record->dev)->name[featset_next(features, 0)];
	return limits ? limit_name(limit_next(limits, LIMIT_NONE)) : NULL;
}

void lease_reader_free(struct lease_reader *reader)
{
	vec_for_each(holders, &reader->by_netns)
		vec_free(&holders->ports);
	vec_free(&reader->by_netns);
}

int lease_check(struct host *host, const struct plan *plan, struct error *err)
{
	AUTO_LEASE_READER(reader, host);

	vec_for_each(each, &plan->records) {
		const struct record *record = *each;
		const char *leased;

		/* Without a turn we may neither ask nor write, and the first write will say so. */
		if (!claim_is_made(host, record->dev->netns, CLAIM_TURN))
			continue;
		leased = lease_conflict(&reader, record);
		if (leased)
			return fail(
				err, STATUS_REFUSED,
				"%s: %s %s under another gsoctl's temporary change, which must end first",
				record->name, leased,
				lease_read(&reader, record->dev).untold ? "may be" : "is");
	}
	return 0;
}

int lease_take(struct host *host, const struct plan *plan, struct error *err)
{
	vec_for_each(record, &plan->records) {
		const struct netns *ns = (*record)->dev->netns;

		if (record_holds(*record) && claim_is_made(host, ns, CLAIM_TURN) &&
		    !claim_is_made(host, ns, CLAIM_LEASE) && claim_make(host, ns, CLAIM_LEASE, err))
			return -1;
	}
	return 0;
}

void lease_answer(struct host *host, const struct netns *ns, const struct plan *plan)
{
	const struct nl *nl = &host_side(host, ns)->sockets[SOCKET_LEASE];
	const struct record *record;
	const struct device *dev;
	struct message message;
	const uint32_t port = nl->socket ? receive(nl, &message) : 0;

	if (!port)
		return;
	dev = netns_find_ifindex(ns, message.ifindex);
	record = dev ? plan_record(plan, dev) : NULL;
	if (record)
		message =
			(struct message){ dev->ifindex, record_held(record), record->before.wanted,
					  record_held_limits(record), record->limits.before };
	if (record && record_is_overwritten(record))
		message.held = record->before.hw;
	send_to(nl, port, &message);
}

void lease_end(struct host *host)
{
	vec_for_each(ns, &host->world->namespaces) {
		claim_withdraw(host, *ns, CLAIM_LEASE);
		netlink_close(&host_side(host, *ns)->sockets[SOCKET_LEASE]);
	}
}
