// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The kernel cannot turn a number into a namespace, so we ask for the number of one namespace
 * after another.  Asking them all from each would be quadratic, so the likeliest come first: our
 * own, the one that the last link led to, a named one of the right age, and then those that are
 * listed nearest.
 */
#include "kernel/peers.h"

#include <errno.h>
#include <linux/net_namespace.h>
#include <linux/rtnetlink.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/descriptors.h"
#include "kernel/attr.h"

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
	struct nl *nl = host_socket(host, ns, SOCKET_ROUTE, err);
	struct netlink_request request;
	struct nlmsghdr *message = netlink_start(&request, RTM_GETNSID, 0, sizeof(struct rtgenmsg));

	*nsid = NETNSA_NSID_NOT_ASSIGNED;
	mnl_attr_put_u32(message, attr, value);
	if (!nl || netlink_talk(nl, message, on_nsid, nsid, err))
		return fail_prefix(err, "cannot identify a network namespace");
	return 0;
}

/* The number of a namespace that we have let go may be another's by now. */
static struct netns *open_peer(const struct host *host, const struct netns *ns, uint32_t nsid)
{
	struct netns *peer = netns_peer(ns, nsid);

	return peer && !host_side(host, peer)->released ? peer : NULL;
}

static void add_peer(struct netns *ns, int32_t nsid, const struct netns *peer)
{
	if (nsid >= 0)
		netns_set_peer(ns, nsid, peer);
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
	add_peer(ns, nsid, candidate);
	return 0;
}

static int try_place(struct host *host, struct netns *ns, const struct netns_place *place,
		     struct error *err)
{
	CLEANUP(netns_place_free) struct netns_place opened = { 0 };
	const int fd = host_open_place(host, place, &opened, err);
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
	add_peer(ns, nsid, peer);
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
	if (!open_peer(host, ns, nsid) && host_add_mounted_places(host) &&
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
