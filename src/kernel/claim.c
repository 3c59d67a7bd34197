// SPDX-License-Identifier: GPL-2.0-or-later
#include "kernel/claim.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/rtnetlink.h>

#include "kernel/procfs.h"

#define GROUP(number) BIT((number)-1)
/* rtnetlink_bind() asks for CAP_NET_ADMIN.  Only multicast routers get any traffic there. */
#define PRIVILEGED_GROUP GROUP(RTNLGRP_IPV4_MROUTE_R)

/* The second group of each is one that the kernel has never used. */
static const struct {
	enum socket_use use;
	uint32_t groups;
} claims[] = {
	[CLAIM_TURN] = { SOCKET_TURN, PRIVILEGED_GROUP | GROUP(RTNLGRP_NOP2) },
	[CLAIM_LEASE] = { SOCKET_LEASE, PRIVILEGED_GROUP | GROUP(RTNLGRP_NOP4) },
};

static struct flock hint(enum claim claim, short type)
{
	return (struct flock){ .l_type = type, .l_whence = SEEK_SET, .l_start = claim, .l_len = 1 };
}

static struct mnl_socket *socket_of(const struct host_netns *side, enum claim claim)
{
	return side->sockets[claims[claim].use].socket;
}

/* Binding again, to the same port, replaces the groups. */
static int join(struct mnl_socket *socket, uint32_t groups)
{
	return mnl_socket_bind(socket, groups, (pid_t)mnl_socket_get_portid(socket));
}

int claim_make(struct host *host, const struct netns *ns, enum claim claim, struct error *err)
{
	struct flock lock = hint(claim, F_RDLCK);
	const int fd = host_netns_fd(host, ns, err);
	const struct nl *nl = fd < 0 ? NULL : host_socket(host, ns, claims[claim].use, err);

	if (!nl)
		return -1;
	if (join(nl->socket, claims[claim].groups) || fcntl(fd, F_OFD_SETLK, &lock))
		return fail_errno(err, errno, "cannot lock the network namespace");
	host_side(host, ns)->claims |= BIT(claim);
	return 0;
}

bool claim_is_made(const struct host *host, const struct netns *ns, enum claim claim)
{
	return host_side(host, ns)->claims & BIT(claim);
}

void claim_withdraw(struct host *host, const struct netns *ns, enum claim claim)
{
	struct host_netns *side = host_side(host, ns);
	struct flock lock = hint(claim, F_UNLCK);

	if (!claim_is_made(host, ns, claim))
		return;
	side->claims &= ~BIT(claim);
	fcntl(side->fd, F_OFD_SETLK, &lock);
	join(socket_of(side, claim), 0);
}

struct claimants claim_find_others(struct host *host, const struct netns *ns, enum claim claim)
{
	const struct mnl_socket *own = socket_of(host_side(host, ns), claim);
	CLEANUP(socket_list_free) struct socket_list sockets = { 0 };
	struct flock lock = hint(claim, F_WRLCK);
	struct claimants others = { 0 };
	struct error ignored;
	const int fd = host_netns_fd(host, ns, &ignored);

	if (fd < 0 || fcntl(fd, F_OFD_GETLK, &lock) || lock.l_type == F_UNLCK)
		return others;
	if (socket_list_read(host, ns, &sockets, &ignored))
		vec_push(&others, CLAIMANT_UNSEEN);
	vec_for_each(socket, &sockets)
		if (socket->groups == claims[claim].groups &&
		    !(own && socket->port == mnl_socket_get_portid(own)))
			vec_push(&others, socket->port);
	return others;
}

bool claim_is_contested(struct host *host, const struct netns *ns, enum claim claim)
{
	struct claimants others = claim_find_others(host, ns, claim);
	const bool any = others.len;

	vec_free(&others);
	return any;
}
