/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The running kernel: the namespaces that we have opened, and our sockets in each. */
#pragma once

#include "kernel/ethtool.h"
#include "kernel/namespaces.h"
#include "model/world.h"

enum socket_use {
	SOCKET_ETHTOOL,
	SOCKET_ROUTE,
	SOCKET_XFRM,
	SOCKET_FEATURE_EVENTS,
	SOCKET_LINK_EVENTS,
	SOCKET_USE_COUNT
};

struct host_netns {
	int fd; /* for our own, -1 until it is needed */
	ino_t inode;
	struct nl sockets[SOCKET_USE_COUNT];
	bool has_peers, has_default_routes, has_routing;
};

struct host {
	struct world *world;
	struct ethtool_family ethtool;
	struct VEC(struct host_netns *) namespaces; /* by netns->id; our own is first */
	struct netns_places places;
	bool has_places;
};

/* Fills in the catalog, and adds the caller's namespace to an empty @world, unselected. */
int host_open(struct host *host, struct world *world, struct error *err);
/* Also for a zeroed host, and after a failed host_open(). */
void host_close(struct host *host);

/* The namespace that -n @name means; the caller's own for NULL. */
struct netns *host_netns(struct host *host, const char *name, struct error *err);
/* Opens and selects every namespace. */
int host_select_all(struct host *host, struct error *err);
/* Opens the namespace that holds @dev's link, if we can find it and may enter it. */
int host_find_link_netns(struct host *host, const struct device *dev, struct error *err);

/* Each namespace costs a few descriptors, and a container host has thousands of namespaces. */
void raise_descriptor_limit(void);
/* Opens the socket on first use. */
struct nl *host_socket(struct host *host, const struct netns *ns, enum socket_use use,
		       struct error *err);
/* A descriptor for setns() or flock(), which the host keeps. */
int host_netns_fd(struct host *host, const struct netns *ns, struct error *err);

static inline struct host_netns *host_side(const struct host *host, const struct netns *ns)
{
	return host->namespaces.at[ns->id];
}
