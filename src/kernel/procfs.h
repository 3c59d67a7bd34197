/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The few facts that netlink does not carry, from /proc and /sys. */
#pragma once

#include "kernel/host.h"

struct listed_socket {
	uint32_t port;	 /* 0 for the kernel's own */
	uint32_t groups; /* bit 0 is multicast group 1 */
	uint64_t inode;
};

/* The rtnetlink sockets of a namespace, whoever owns them. */
struct socket_list {
	struct VEC(struct listed_socket);
	uint32_t protocols; /* BIT() of each netlink protocol that has any socket */
};

int socket_list_read(struct host *host, const struct netns *ns, struct socket_list *list,
		     struct error *err);

static inline void socket_list_free(struct socket_list *list)
{
	vec_free(list);
}

/*
 * The kernel loads a module for whoever speaks to it, so we first look whether that is loaded.
 * This is BIT() of each netlink protocol that it speaks already, or 0 if we cannot tell.
 */
uint32_t procfs_protocols(struct host *host);
/* Whether asking after @name would load nothing.  It may say no of a part that is built in. */
bool modules_would_load_none(const char *name);

/* A number under /proc/sys/net in @ns, or 0. */
unsigned long procfs_sysctl(struct host *host, const struct netns *ns, const char *name);

/* False if there is no sysfs of @dev's namespace to be had. */
bool sysfs_read_number(struct host *host, const struct device *dev, const char *attribute,
		       unsigned long *number);
/* The sum of @attribute over its transmit queues; 0 in that case. */
unsigned long sysfs_sum_tx_queues(struct host *host, const struct device *dev,
				  const char *attribute);
