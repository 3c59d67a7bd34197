// SPDX-License-Identifier: GPL-2.0-or-later
#include "kernel/host.h"

#include <errno.h>
#include <linux/net_namespace.h>
#include <linux/rtnetlink.h>
#include <sched.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "kernel/attr.h"

static const int protocols[SOCKET_USE_COUNT] = {
	[SOCKET_ETHTOOL] = NETLINK_GENERIC,   [SOCKET_ROUTE] = NETLINK_ROUTE,
	[SOCKET_XFRM] = NETLINK_XFRM,	      [SOCKET_FEATURE_EVENTS] = NETLINK_GENERIC,
	[SOCKET_LINK_EVENTS] = NETLINK_ROUTE,
};

static struct netns *own_netns(const struct host *host)
{
	return host->world->namespaces.at[0];
}

static struct netns *add_netns(struct host *host, const char *name, struct host_netns side)
{
	struct host_netns *copy = xcalloc(1, sizeof(*copy));

	*copy = side;
	vec_push(&host->namespaces, copy);
	return world_add_netns(host->world, name);
}

int host_netns_fd(struct host *host, const struct netns *ns, struct error *err)
{
	struct host_netns *side = host_side(host, ns);

	if (side->fd < 0)
		side->fd = netns_open_own(mnl_socket_get_fd(side->sockets[SOCKET_ETHTOOL].socket),
					  &side->inode, err);
	return side->fd;
}

/* A socket stays in the namespace where it was made, so we step in only for that. */
static int open_inside(struct host *host, int fd, const char *name, struct nl *nl, int protocol,
		       struct error *err)
{
	int home = host_netns_fd(host, own_netns(host), err), result;

	if (home < 0)
		return -1;
	if (setns(fd, CLONE_NEWNET))
		return fail_errno(err, errno, "cannot enter the network namespace '%s'", name);
	result = nl_open(nl, protocol, err);
	if (setns(home, CLONE_NEWNET)) {
		nl_close(nl);
		return fail(err, STATUS_SYSTEM, "cannot return from the network namespace '%s': %s",
			    name, strerror(errno));
	}
	return result;
}

struct nl *host_socket(struct host *host, const struct netns *ns, enum socket_use use,
		       struct error *err)
{
	struct host_netns *side = host_side(host, ns);
	struct nl *nl = &side->sockets[use];

	if (nl->socket)
		return nl;
	if (ns == own_netns(host))
		return nl_open(nl, protocols[use], err) ? NULL : nl;
	return open_inside(host, side->fd, ns->name, nl, protocols[use], err) ? NULL : nl;
}

int host_open(struct host *host, struct world *world, struct error *err)
{
	struct utsname system;
	struct nl *nl;

	*host = (struct host){ .world = world };
	if (!uname(&system))
		snprintf(world->release, sizeof(world->release), "%s", system.release);
	nl = host_socket(host, add_netns(host, NULL, (struct host_netns){ .fd = -1 }),
			 SOCKET_ETHTOOL, err);
	return nl ? ethtool_open(nl, &host->ethtool, &world->catalog, err) : -1;
}

void host_close(struct host *host)
{
	vec_for_each(side, &host->namespaces) {
		for (int use = 0; use < SOCKET_USE_COUNT; use++)
			nl_close(&(*side)->sockets[use]);
		if ((*side)->fd >= 0)
			close((*side)->fd);
		free(*side);
	}
	vec_free(&host->namespaces);
	netns_places_free(&host->places);
}

void raise_descriptor_limit(void)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_NOFILE, &limit)) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

/* Takes over @fd.  A namespace is added only once we have been let in. */
static struct netns *adopt(struct host *host, int fd, ino_t inode, const char *name,
			   struct error *err)
{
	struct host_netns side = { .fd = fd, .inode = inode };
	struct netns *known = NULL;

	if (fd < 0)
		return NULL;
	if (host->namespaces.len == 64)
		raise_descriptor_limit();
	if (host_netns_fd(host, own_netns(host), err) >= 0) {
		vec_for_each(ns, &host->world->namespaces)
			if (host_side(host, *ns)->inode == inode)
				known = *ns;
		if (!known && !open_inside(host, fd, name, &side.sockets[SOCKET_ETHTOOL],
					   NETLINK_GENERIC, err))
			return add_netns(host, name, side);
	}
	close(fd);
	return known;
}

struct netns *host_netns(struct host *host, const char *name, struct error *err)
{
	ino_t inode = 0;
	int fd;

	vec_for_each(ns, &host->world->namespaces)
		if (!name || ((*ns)->name && streq((*ns)->name, name)))
			return *ns;
	fd = netns_open(name, &inode, err);
	return adopt(host, fd, inode, name, err);
}

static const struct netns_places *places_of(struct host *host)
{
	if (!host->has_places)
		netns_list(&host->places);
	host->has_places = true;
	return &host->places;
}

int host_select_all(struct host *host, struct error *err)
{
	const struct netns_places *places = places_of(host);

	own_netns(host)->selected = true;
	vec_for_each(place, places) {
		struct netns *ns =
			adopt(host, netns_open_place(place, err), place->inode, place->name, err);

		if (ns)
			ns->selected = true;
		else if (err->code != STATUS_NOT_FOUND)
			return -1;
	}
	return 0;
}

static void on_nsid(const struct nlmsghdr *message, void *nsid)
{
	const struct nlattr *attrs[NETNSA_MAX + 1];

	parse_message(message, sizeof(struct rtgenmsg), attrs);
	if (attrs[NETNSA_NSID])
		*(int32_t *)nsid = (int32_t)attr_u32(attrs[NETNSA_NSID]);
}

/* The number that the namespace of @nl has for the namespace @fd; negative if none. */
static int ask_nsid(struct nl *nl, int fd, int32_t *nsid, struct error *err)
{
	struct nl_request request;
	struct nlmsghdr *message = nl_start(&request, RTM_GETNSID, 0, sizeof(struct rtgenmsg));

	*nsid = NETNSA_NSID_NOT_ASSIGNED;
	mnl_attr_put_u32(message, NETNSA_FD, fd);
	if (nl_talk(nl, message, on_nsid, nsid, err))
		return fail_prefix(err, "cannot identify a network namespace");
	return 0;
}

/* The kernel cannot turn a number into a namespace, so we ask for the number of each we see. */
static int number_peers(struct host *host, struct netns *ns, struct error *err)
{
	const struct netns_places *places = places_of(host);
	struct nl *nl = host_socket(host, ns, SOCKET_ROUTE, err);

	if (!nl)
		return -1;
	vec_for_each(place, places) {
		int fd = netns_open_place(place, err);
		struct netns *peer;
		int32_t nsid;

		if (fd < 0 && err->code == STATUS_SYSTEM)
			return -1;
		if (fd < 0)
			continue;
		if (ask_nsid(nl, fd, &nsid, err)) {
			close(fd);
			return -1;
		}
		if (nsid < 0) {
			close(fd);
			continue;
		}
		peer = adopt(host, fd, place->inode, place->name, err);
		if (peer)
			vec_push(&ns->peers, (struct peer_netns){ nsid, peer->id });
		else if (err->code != STATUS_DENIED)
			return -1;
	}
	return 0;
}

int host_find_link_netns(struct host *host, const struct device *dev, struct error *err)
{
	struct host_netns *side = host_side(host, dev->netns);

	if (!dev->link.foreign || side->has_peers)
		return 0;
	side->has_peers = true;
	return number_peers(host, dev->netns, err);
}
