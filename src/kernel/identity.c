// SPDX-License-Identifier: GPL-2.0-or-later
#include "kernel/identity.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "kernel/procfs.h"

#define BOOT_ID_PATH "/proc/sys/kernel/random/boot_id"
#define BOOT_ID_SIZE 37

#ifndef SO_NETNS_COOKIE
#define SO_NETNS_COOKIE 71
#endif

static int read_boot_id(char id[BOOT_ID_SIZE], struct error *err)
{
	FILE *stream = fopen(BOOT_ID_PATH, "re");
	const bool read = stream && fgets(id, BOOT_ID_SIZE, stream);
	const int errnum = errno;

	if (stream)
		fclose(stream);
	return read ? 0
		    : fail(err, STATUS_SYSTEM, "cannot read " BOOT_ID_PATH ": %s",
			   strerror(errnum));
}

/*
 * Before Linux 5.14 the cookie cannot be read.  The kernel's own rtnetlink socket serves as well:
 * it lives just as long as the namespace, and socket inodes only count up.
 */
static int read_serial(struct host *host, const struct netns *ns, uint64_t *serial,
		       struct error *err)
{
	CLEANUP(socket_list_free) struct socket_list sockets = { 0 };
	const struct nl *nl = host_socket(host, ns, SOCKET_ETHTOOL, err);

	if (!nl)
		return -1;
	if (!getsockopt(mnl_socket_get_fd(nl->socket), SOL_SOCKET, SO_NETNS_COOKIE, serial,
			&(socklen_t){ sizeof(*serial) }))
		return 0;
	if (socket_list_read(host, ns, &sockets, err))
		return -1;
	vec_for_each(socket, &sockets) {
		if (!socket->port) {
			*serial = socket->inode;
			return 0;
		}
	}
	return fail(err, STATUS_SYSTEM, "cannot tell one network namespace from the next");
}

int identity_collect(struct host *host, struct netns *ns, struct error *err)
{
	char boot[BOOT_ID_SIZE];
	uint64_t serial = 0;

	if (*ns->identity)
		return 0;
	if (read_boot_id(boot, err) || host_netns_fd(host, ns, err) < 0 ||
	    read_serial(host, ns, &serial, err))
		return -1;
	snprintf(ns->identity, sizeof(ns->identity), "%s/%ju/%ju/%" PRIu64, boot,
		 (uintmax_t)host_side(host, ns)->inode, (uintmax_t)host_netns_mark(host, ns),
		 serial);
	return 0;
}

/* The number after the @nth slash. */
static ino_t number_in(const char *identity, int nth)
{
	while (nth-- && (identity = strchr(identity, '/')))
		identity++;
	return identity ? strtoull(identity, NULL, 10) : 0;
}

ino_t identity_inode(const char *identity)
{
	return number_in(identity, 1);
}

static struct netns *has_ended(const char *name, struct error *err)
{
	error_set(err, STATUS_NOT_FOUND, "the network namespace that was '%.200s' has ended", name);
	return NULL;
}

/* Leaves @ns NULL if none of @places still leads to the namespace. */
static int open_among(struct host *host, const struct netns_places *places, const char *identity,
		      struct netns **ns, struct error *err)
{
	const struct netns_place *place = netns_find_place(places, identity_inode(identity));

	*ns = place ? host_netns_at(host, place, err) : NULL;
	return place && !*ns && err->code != STATUS_NOT_FOUND ? -1 : 0;
}

struct netns *identity_find(struct host *host, const char *identity, const char *name,
			    struct error *err)
{
	CLEANUP(netns_places_free) struct netns_places mounted = { 0 };
	CLEANUP(strings_free) struct strings closed = { 0 };
	char boot[BOOT_ID_SIZE];
	struct netns *ns;

	if (read_boot_id(boot, err))
		return NULL;
	if (!skip_prefix(identity, boot))
		return has_ended(name, err);
	if (open_among(host, host_places(host), identity, &ns, err))
		return NULL;
	if (!ns) {
		netns_list_mounted(&mounted, &closed);
		if (open_among(host, &mounted, identity, &ns, err))
			return NULL;
	}
	if (!ns && !closed.len && !netns_may_hide(&host->denied, number_in(identity, 2)))
		return has_ended(name, err);
	if (!ns) {
		error_set(
			err, STATUS_DENIED,
			"not permitted: the network namespace that was '%.200s' may belong to a process or a mount that we may not inspect",
			name);
		return NULL;
	}
	if (identity_collect(host, ns, err))
		return NULL;
	return streq(ns->identity, identity) ? ns : has_ended(name, err);
}
