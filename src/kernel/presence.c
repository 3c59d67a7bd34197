// SPDX-License-Identifier: GPL-2.0-or-later
#include "kernel/presence.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/rtnetlink.h>
#include <unistd.h>

#include "base/clock.h"
#include "kernel/link.h"
#include "kernel/netlink.h"

#define STEP_US 20000

static void copy_link(const struct link_report *report, void *copy)
{
	*(struct link_report *)copy = *report;
}

/* udev and container runtimes give a device its name and its address together. */
static bool is_recognisable(const struct device *dev, const struct link *now)
{
	const struct link *then = &dev->link;

	if (hw_address_equal(&then->address, &now->address))
		return true;
	if (then->permanent_address.len)
		return hw_address_equal(&then->permanent_address, &now->permanent_address);
	return dev->kind->ops->has_peer && then->lower == now->lower &&
	       then->foreign == now->foreign && then->nsid == now->nsid;
}

/* A device keeps its ifindex when it moves between namespaces, so one can be inherited. */
int presence_identify(struct host *host, const struct device *dev, const char *name,
		      struct link_report *now, struct error *err)
{
	*now = (struct link_report){ 0 };
	if (link_read(host, dev->netns, (struct link_filter){ .ifindex = dev->ifindex }, copy_link,
		      now, err))
		return -1;
	if (!streq(now->link.kind, dev->link.kind))
		return fail_errno(err, ENODEV, "another device has taken its place");
	if ((name && streq(now->name, name)) || is_recognisable(dev, &now->link))
		return 0;
	error_set(err, STATUS_REFUSED, "its ifindex now belongs to %s, which may be another device",
		  now->name);
	err->errnum = ESTALE;
	return -1;
}

int presence_await(const char *name, int64_t *deadline, struct error *err)
{
	if (!*deadline)
		*deadline = now_ms() + PRESENCE_PATIENCE_MS;
	if (now_ms() < *deadline) {
		usleep(STEP_US);
		return 0;
	}
	error_set(err, STATUS_SYSTEM,
		  "%s has been detached for %d s, as a card is while it resets or sleeps", name,
		  PRESENCE_PATIENCE_MS / 1000);
	err->errnum = PRESENCE_DETACHED;
	return -1;
}

struct hearing {
	uint32_t ifindex;
	bool left, replaced;
	struct link *arrived;
};

static void on_event(const struct nlmsghdr *message, void *context)
{
	struct hearing *hearing = context;
	struct link_report report;

	if (!link_parse(message, &report) || report.ifindex != hearing->ifindex)
		return;
	if (message->nlmsg_type == RTM_DELLINK) {
		hearing->left = true;
		hearing->replaced = false;
	} else if (hearing->left && !hearing->replaced) {
		hearing->replaced = true;
		*hearing->arrived = report.link;
	}
}

static void hear(struct nl *nl, struct hearing *hearing)
{
	struct error ignored;
	bool overrun = false;

	netlink_drain(nl, on_event, hearing, &overrun, &ignored);
}

void successor_listen(struct host *host, const struct netns *ns)
{
	struct nl *nl = host_nl(host, ns, SOCKET_SUCCESSORS);
	struct error ignored;

	if (nl->socket)
		hear(nl, &(struct hearing){ 0 });
	else if (host_socket(host, ns, SOCKET_SUCCESSORS, &ignored))
		netlink_subscribe(nl, RTNLGRP_LINK, &ignored);
}

bool successor_find(struct host *host, const struct device *dev, struct link *arrived)
{
	struct hearing hearing = { dev->ifindex, .arrived = arrived };
	struct nl *nl = host_nl(host, dev->netns, SOCKET_SUCCESSORS);

	if (nl->socket)
		hear(nl, &hearing);
	return hearing.replaced;
}

void successor_stop(struct host *host, const struct netns *ns)
{
	netlink_close(host_nl(host, ns, SOCKET_SUCCESSORS));
}

int moves_listen(struct host *host, const struct netns *ns, struct error *err)
{
	/* Nobody reads the socket for a long time, so it takes only what names a new namespace. */
	struct sock_filter program[] = {
		BPF_STMT(BPF_LD | BPF_IMM, NLMSG_SPACE(sizeof(struct ifinfomsg))),
		BPF_STMT(BPF_LDX | BPF_IMM, IFLA_NEW_NETNSID),
		BPF_STMT(BPF_LD | BPF_ABS, (uint32_t)(SKF_AD_OFF + SKF_AD_NLATTR)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 0, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, 0),
		BPF_STMT(BPF_RET | BPF_K, UINT32_MAX),
	};
	const struct sock_fprog filter = { ARRAY_SIZE(program), program };
	struct nl *nl = host_socket(host, ns, SOCKET_LINK_EVENTS, err);

	if (!nl)
		return -1;
	if (setsockopt(mnl_socket_get_fd(nl->socket), SOL_SOCKET, SO_ATTACH_FILTER, &filter,
		       sizeof(filter)))
		return fail_errno(err, errno, "cannot listen for changes");
	return netlink_subscribe(nl, RTNLGRP_LINK, err);
}

static void on_move(const struct nlmsghdr *message, void *context)
{
	const struct ifinfomsg *header = attr_message_header(message, sizeof(*header));
	const struct nlattr *attrs[IFLA_NEW_IFINDEX + 1];
	struct moves *moves = context;

	if (!header || message->nlmsg_type != RTM_DELLINK)
		return;
	attr_parse_message(message, sizeof(*header), attrs);
	vec_push(&moves->heard, (struct move){ header->ifi_index, attr_u32(attrs[IFLA_NEW_NETNSID]),
					       attr_u32(attrs[IFLA_NEW_IFINDEX]) });
}

struct moves moves_read(struct host *host, const struct netns *ns)
{
	struct nl *nl = host_nl(host, ns, SOCKET_LINK_EVENTS);
	struct moves moves = { 0 };
	struct error ignored;

	if (nl->socket && netlink_drain(nl, on_move, &moves, &moves.overrun, &ignored))
		moves.overrun = true;
	return moves;
}
