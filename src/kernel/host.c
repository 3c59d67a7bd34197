// SPDX-License-Identifier: GPL-2.0-or-later
#include "kernel/host.h"

#include <errno.h>
#include <linux/net_namespace.h>
#include <linux/rtnetlink.h>
#include <sched.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/descriptors.h"
#include "kernel/netlink.h"

#define PLACES_TRIED_MAX 16

static const int protocols[SOCKET_USE_COUNT] = {
	[SOCKET_ETHTOOL] = NETLINK_GENERIC,   [SOCKET_ROUTE] = NETLINK_ROUTE,
	[SOCKET_XFRM] = NETLINK_XFRM,	      [SOCKET_FEATURE_EVENTS] = NETLINK_GENERIC,
	[SOCKET_LINK_EVENTS] = NETLINK_ROUTE, [SOCKET_TURN] = NETLINK_ROUTE,
	[SOCKET_LEASE] = NETLINK_ROUTE,	      [SOCKET_NETFILTER] = NETLINK_NETFILTER,
	[SOCKET_SUCCESSORS] = NETLINK_ROUTE,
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

	if (side->released)
		return fail_errno(err, ENODEV, "the network namespace '%s' is gone", ns->name);
	if (side->fd < 0)
		side->fd = netns_open_own(mnl_socket_get_fd(side->sockets[SOCKET_ETHTOOL].socket),
					  &side->inode, err);
	return side->fd;
}

static int visit(struct host *host, int fd, const char *name,
		 int (*work)(void *context, struct error *err), void *context, struct error *err)
{
	const int home = host_netns_fd(host, own_netns(host), err);
	int result;

	if (home < 0)
		return -1;
	if (setns(fd, CLONE_NEWNET))
		return fail_errno(err, errno, "cannot enter the network namespace '%s'", name);
	result = work(context, err);
	if (setns(home, CLONE_NEWNET))
		return fail(err, STATUS_SYSTEM, "cannot return from the network namespace '%s': %s",
			    name, strerror(errno));
	return result;
}

int host_visit(struct host *host, const struct netns *ns,
	       int (*work)(void *context, struct error *err), void *context, struct error *err)
{
	int fd;

	if (ns == own_netns(host))
		return work(context, err);
	fd = host_netns_fd(host, ns, err);
	return fd < 0 ? -1 : visit(host, fd, ns->name, work, context, err);
}

struct opening {
	struct host_netns *side;
	enum socket_use use;
};

static int open_socket(void *context, struct error *err)
{
	const struct opening *opening = context;

	return netlink_open(&opening->side->sockets[opening->use], protocols[opening->use], err);
}

/* A socket stays in the namespace where it was made, so we step in only for that. */
struct nl *host_socket(struct host *host, const struct netns *ns, enum socket_use use,
		       struct error *err)
{
	struct opening opening = { host_side(host, ns), use };
	struct nl *nl = &opening.side->sockets[use];

	return nl->socket || !host_visit(host, ns, open_socket, &opening, err) ? nl : NULL;
}

int host_ask(struct host *host, const struct netns *ns, struct nlmsghdr *message,
	     netlink_handler *handler, void *context, struct error *err)
{
	struct nl *nl = host_socket(host, ns, SOCKET_ROUTE, err);

	return nl ? netlink_talk(nl, message, handler, context, err) : -1;
}

int host_open(struct host *host, struct world *world, struct error *err)
{
	struct utsname system;
	struct nl *nl;

	*host = (struct host){ .world = world };
	world->live = true;
	if (!uname(&system)) {
		snprintf(world->release, sizeof(world->release), "%s", system.release);
		snprintf(world->hostname, sizeof(world->hostname), "%s", system.nodename);
	}
	nl = host_socket(host, add_netns(host, NULL, (struct host_netns){ .fd = -1 }),
			 SOCKET_ETHTOOL, err);
	return nl ? ethtool_open(nl, &host->ethtool, &world->catalog, err) : -1;
}

static void close_side(struct host_netns *side)
{
	for (int use = 0; use < SOCKET_USE_COUNT; use++)
		netlink_close(&side->sockets[use]);
	if (side->fd >= 0)
		close(side->fd);
	side->fd = -1;
	side->claims = 0;
	side->released = true;
}

void host_release(struct host *host, const struct netns *ns)
{
	close_side(host_side(host, ns));
}

void host_close(struct host *host)
{
	host_forget_places(host);
	vec_for_each(side, &host->namespaces) {
		close_side(*side);
		free((*side)->path);
		free(*side);
	}
	vec_free(&host->namespaces);
}

/* The kernel gives the inode of a namespace that has ended to the next one. */
struct netns *host_find_open(const struct host *host, ino_t inode)
{
	for (size_t id = 0; id < host->namespaces.len; id++)
		if (host->namespaces.at[id]->inode == inode && !host->namespaces.at[id]->released)
			return host->world->namespaces.at[id];
	return NULL;
}

/* Takes over @fd.  A namespace is added only once we have been let in. */
static struct netns *adopt(struct host *host, int fd, const struct netns_place *place,
			   struct error *err)
{
	struct host_netns side = { .fd = fd, .inode = place->inode };
	struct opening opening = { &side, SOCKET_ETHTOOL };
	struct netns *known = NULL;

	descriptors_raise_limit();
	if (host_netns_fd(host, own_netns(host), err) >= 0) {
		known = host_find_open(host, place->inode);
		if (!known && !visit(host, fd, place->name, open_socket, &opening, err)) {
			side.path = xstrdup(place->path);
			return add_netns(host, place->name, side);
		}
	}
	close_side(&side);
	return known;
}

struct netns *host_netns(struct host *host, const char *name, struct error *err)
{
	AUTO_FREE char *path = NULL;
	ino_t inode = 0;
	int fd;

	vec_for_each(ns, &host->world->namespaces)
		if (!name || ((*ns)->name && streq((*ns)->name, name)))
			return *ns;
	fd = netns_open(name, &inode, err);
	if (fd < 0)
		return NULL;
	path = netns_path(name);
	return adopt(host, fd, &(struct netns_place){ (char *)name, path, inode }, err);
}

/* A place is only one way in: its name or its process may go while other processes stay. */
static int open_place(struct host *host, const struct netns_place *listed,
		      struct netns_place *opened, struct error *err)
{
	const struct netns_place *place = listed;

	for (int attempt = 0; attempt < PLACES_TRIED_MAX; attempt++) {
		const int fd = netns_open_place(place, err);

		if (fd >= 0)
			*opened = (struct netns_place){ xstrdup(place->name), xstrdup(place->path),
							place->inode };
		if (fd >= 0 || err->code != STATUS_NOT_FOUND)
			return fd;
		/* One listing serves for all that had vanished by then. */
		if (attempt || !host->inhabited.len) {
			netns_places_free(&host->inhabited);
			netns_list_inhabited(&host->inhabited);
		}
		place = netns_find_place(&host->inhabited, listed->inode);
		if (!place)
			return -1;
	}
	return fail(err, STATUS_SYSTEM,
		    "the processes in the network namespace of '%s' end before it can be opened",
		    listed->name);
}

struct netns *host_netns_at(struct host *host, const struct netns_place *place, struct error *err)
{
	CLEANUP(netns_place_free) struct netns_place opened = { 0 };
	const int fd = open_place(host, place, &opened, err);

	return fd < 0 ? NULL : adopt(host, fd, &opened, err);
}

const struct netns_places *host_places(struct host *host)
{
	if (!host->has_places)
		netns_list(&host->places, &host->denied);
	host->has_places = true;
	return &host->places;
}

/* Adds those that only a mount holds, as Docker's networks are.  False if none is new. */
static bool add_mounted_places(struct host *host)
{
	const size_t listed = host_places(host)->len;
	struct netns_places mounted = { 0 };

	if (host->has_mounted_places)
		return false;
	host->has_mounted_places = true;
	netns_list_mounted(&mounted, NULL);
	vec_for_each(place, &mounted) {
		if (netns_find_place(&host->places, place->inode))
			netns_place_free(place);
		else
			vec_push(&host->places, *place);
	}
	vec_free(&mounted);
	if (host->places.len == listed)
		return false;
	vec_for_each(side, &host->namespaces)
		(*side)->peer_guesses = 0;
	return true;
}

void host_forget_places(struct host *host)
{
	netns_places_free(&host->places);
	netns_places_free(&host->inhabited);
	strings_free(&host->denied);
	host->has_places = host->has_mounted_places = false;
	vec_for_each(side, &host->namespaces)
		(*side)->peer_guesses = 0;
}

static int read_mark(void *mark, UNUSED struct error *err)
{
	*(ino_t *)mark = netns_own_mark();
	return 0;
}

ino_t host_netns_mark(struct host *host, const struct netns *ns)
{
	struct error ignored;
	ino_t mark = 0;

	host_visit(host, ns, read_mark, &mark, &ignored);
	return mark;
}

int host_open_all(struct host *host, struct left_outs *left_out, struct error *err)
{
	const struct netns_places *places = host_places(host);
	struct netns_marks marks = { 0 };

	left_out->len = 0;
	vec_for_each(place, places) {
		if (host_find_open(host, place->inode) || host_netns_at(host, place, err))
			continue;
		if (err->code == STATUS_DENIED)
			vec_push(left_out, left_out_new(place->name, BARRIER_CLOSED));
		else if (err->code != STATUS_NOT_FOUND)
			return -1;
	}
	/* A process that we may not inspect counts only if it is in none of those. */
	for (size_t id = 0; host->denied.len && id < host->namespaces.len; id++)
		vec_push(&marks, host_netns_mark(host, host->world->namespaces.at[id]));
	netns_keep_unseen(&host->denied, &marks);
	vec_free(&marks);
	vec_for_each(name, &host->denied)
		vec_push(left_out, left_out_new(*name, BARRIER_HIDDEN));
	return 0;
}

int host_select_all(struct host *host, struct error *err)
{
	if (host_open_all(host, &host->world->left_out, err))
		return -1;
	vec_for_each(ns, &host->world->namespaces)
		(*ns)->selected = !host_side(host, *ns)->released;
	host->world->has_every_netns = !host->world->left_out.len;
	return 0;
}

bool host_is_abandoned(struct host *host, const struct netns *ns)
{
	struct host_netns *side = host_side(host, ns);
	const struct netns_place *place;
	struct stat status;

	if (!side->path || side->released)
		return false;
	if (!stat(side->path, &status) && status.st_ino == side->inode)
		return false;
	place = netns_find_place(host_places(host), side->inode);
	if (!place)
		return true;
	free(side->path);
	side->path = xstrdup(place->path);
	return false;
}

/*
 * A link names another namespace by a number, its nsid.  The kernel cannot turn that into the
 * namespace, so we ask for the number of one namespace after another.  Asking them all from each
 * would be quadratic, so the likeliest come first: our own, the one that the last link led to, a
 * named one of the right age, and then those that are listed nearest.
 */

#define MANY_NAMES 32
#define GUESSES_BY_AGE 4

static void on_nsid(const struct nlmsghdr *message, void *nsid)
{
	const struct nlattr *attrs[NETNSA_MAX + 1];

	attr_parse_message(message, sizeof(struct rtgenmsg), attrs);
	if (attrs[NETNSA_NSID])
		*(int32_t *)nsid = (int32_t)attr_u32(attrs[NETNSA_NSID]);
}

/* The number that @ns has for the namespace that the attribute names; negative if it has none. */
static int ask_nsid(struct host *host, const struct netns *ns, uint16_t attr, uint32_t value,
		    int32_t *nsid, struct error *err)
{
	struct netlink_request request;
	struct nlmsghdr *message = netlink_start(&request, RTM_GETNSID, 0, sizeof(struct rtgenmsg));

	*nsid = NETNSA_NSID_NOT_ASSIGNED;
	mnl_attr_put_u32(message, attr, value);
	if (host_ask(host, ns, message, on_nsid, nsid, err))
		return fail_prefix(err, "cannot identify a network namespace");
	return 0;
}

/* The number of a namespace that we have let go may be another's by now. */
static struct netns *open_peer(const struct host *host, const struct netns *ns, uint32_t nsid)
{
	struct netns *peer = netns_peer(ns, nsid);

	return peer && !host_side(host, peer)->released ? peer : NULL;
}

static int try_open(struct host *host, struct netns *ns, const struct netns *candidate,
		    struct error *err)
{
	const int fd = candidate ? host_netns_fd(host, candidate, err) : -1;
	int32_t nsid;

	if (fd < 0)
		return 0;
	if (ask_nsid(host, ns, NETNSA_FD, fd, &nsid, err))
		return -1;
	if (nsid >= 0)
		netns_set_peer(ns, nsid, candidate);
	return 0;
}

static int try_place(struct host *host, struct netns *ns, const struct netns_place *place,
		     struct error *err)
{
	CLEANUP(netns_place_free) struct netns_place opened = { 0 };
	const int fd = open_place(host, place, &opened, err);
	const struct netns *peer;
	int32_t nsid;
	int result;

	if (fd < 0)
		return err->code == STATUS_SYSTEM ? -1 : 0;
	result = ask_nsid(host, ns, NETNSA_FD, fd, &nsid, err);
	close(fd);
	if (result || nsid < 0)
		return result;
	peer = host_netns_at(host, &opened, err);
	if (!peer)
		return err->code == STATUS_SYSTEM ? -1 : 0;
	netns_set_peer(ns, nsid, peer);
	return 0;
}

/* Sets @found to the number that @ns has for the namespace called @name, if it has one. */
static int try_name(struct host *host, struct netns *ns, const char *name, uint32_t nsid,
		    int32_t *found, struct error *err)
{
	AUTO_FREE char *path = xasprintf(NAMED_DIRECTORY "/%s", name);
	struct netns_place place = { (char *)name, path, 0 };
	AUTO_CLOSE int fd = netns_open(path, &place.inode, err);

	*found = NETNSA_NSID_NOT_ASSIGNED;
	if (fd < 0)
		return 0;
	if (ask_nsid(host, ns, NETNSA_FD, fd, found, err))
		return -1;
	return *found == (int32_t)nsid ? try_place(host, ns, &place, err) : 0;
}

/* Numbers are given out in order, so among many names the difference tells where to look next. */
static int try_names_by_age(struct host *host, struct netns *ns, uint32_t nsid, struct error *err)
{
	CLEANUP(strings_free) struct strings names = netns_list_names();
	const int64_t last = (int64_t)names.len - 1;

	for (int direction = 1; names.len > MANY_NAMES && direction >= -1; direction -= 2) {
		int64_t at = direction > 0 ? nsid : last - nsid;

		for (int guess = 0; guess < GUESSES_BY_AGE && !open_peer(host, ns, nsid); guess++) {
			int32_t found;

			at = MAX(MIN(at, last), 0);
			if (try_name(host, ns, names.at[at], nsid, &found, err))
				return -1;
			at += direction * (found < 0 ? 1 : (int64_t)nsid - found);
		}
	}
	return 0;
}

/* Goes on from where the last search of @ns ended, outward from its own place in the list. */
static int try_places(struct host *host, struct netns *ns, uint32_t nsid, struct error *err)
{
	const struct netns_places *places = host_places(host);
	struct host_netns *side = host_side(host, ns);
	const struct netns_place *own = ns->name ? netns_find_place(places, side->inode) : NULL;
	const size_t centre = own ? own - places->at : 0;

	while (side->peer_guesses < 2 * places->len) {
		const size_t guess = side->peer_guesses++, distance = (guess + 1) / 2;
		const size_t at = guess % 2 ? centre + distance : centre - distance;

		if (at >= places->len)
			continue;
		if (try_place(host, ns, &places->at[at], err))
			return -1;
		if (open_peer(host, ns, nsid))
			break;
	}
	return 0;
}

int peers_find(struct host *host, struct netns *ns, uint32_t nsid, struct netns **peer,
	       struct error *err)
{
	const struct netns *likely[] = { host->world->namespaces.at[0], host->last_peer };

	*peer = open_peer(host, ns, nsid);
	for (size_t i = 0; !*peer && i < ARRAY_SIZE(likely); i++) {
		if (try_open(host, ns, likely[i], err))
			return -1;
		*peer = open_peer(host, ns, nsid);
	}
	if (*peer)
		return 0;
	if (!host->has_places && host_takes_all(&host->name_listings))
		host_places(host);
	if (!host->has_places && try_names_by_age(host, ns, nsid, err))
		return -1;
	if (!open_peer(host, ns, nsid) && try_places(host, ns, nsid, err))
		return -1;
	if (!open_peer(host, ns, nsid) && add_mounted_places(host) &&
	    try_places(host, ns, nsid, err))
		return -1;
	*peer = open_peer(host, ns, nsid);
	if (*peer && ns->name)
		host->last_peer = *peer;
	return 0;
}

/* The other end of a pair names our namespace by the number that its own has for it. */
static void tell_other_end(const struct device *dev, struct netns *peer)
{
	const struct device *other = netns_find_ifindex(peer, dev->link.lower);

	if (other && other->has_link && other->kind == dev->kind && other->link.foreign &&
	    other->link.lower == dev->ifindex && !netns_peer(peer, other->link.nsid))
		netns_set_peer(peer, other->link.nsid, dev->netns);
}

int peers_find_link(struct host *host, const struct device *dev, struct error *err)
{
	struct netns *peer;

	if (!dev->link.foreign)
		return 0;
	if (peers_find(host, dev->netns, dev->link.nsid, &peer, err))
		return -1;
	if (dev->kind->ops->has_peer)
		tell_other_end(dev, peer);
	return 0;
}

bool peers_has_ended(struct host *host, const struct netns *ns, uint32_t nsid)
{
	struct error err;
	int32_t same;

	return ask_nsid(host, ns, NETNSA_NSID, nsid, &same, &err) && err.errnum == ENOENT;
}
