/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The running kernel: the namespaces that we have opened, and our sockets in each. */
#pragma once

#include "kernel/ethtool.h"
#include "kernel/namespaces.h"
#include "model/net/world.h"

enum socket_use {
	/* For requests.  These can be closed at any time, and open again when they are needed. */
	SOCKET_ETHTOOL,
	SOCKET_ROUTE,
	SOCKET_XFRM,
	SOCKET_NETFILTER,
	SOCKET_REQUEST_COUNT,
	/* For notifications. */
	SOCKET_FEATURE_EVENTS = SOCKET_REQUEST_COUNT,
	SOCKET_LINK_EVENTS,
	SOCKET_SUCCESSORS, /* see successor_listen() */
	/* See claim.h. */
	SOCKET_TURN,
	SOCKET_LEASE,
	SOCKET_USE_COUNT
};

struct host_netns {
	int fd; /* for our own, -1 until it is needed */
	ino_t inode;
	char *path; /* where others can find it; NULL for our own */
	struct nl sockets[SOCKET_USE_COUNT];
	uint32_t claims; /* BIT() of each enum claim that we have made */
	bool released;
	bool has_bridge_vlans;
	uint8_t qdisc_dumps, remote_dumps; /* see host_takes_all() */
	size_t peer_guesses;		   /* how far the search for its peers has come */
};

struct host {
	struct world *world;
	struct ethtool_family ethtool;
	struct VEC(struct host_netns *) namespaces; /* by netns->id; our own is first */
	struct netns_places places;
	struct strings denied; /* what netns_list() might not look into */
	bool has_places, has_mounted_places;
	struct netns_places inhabited;	    /* a later listing, made when a place had vanished */
	uint8_t name_listings;		    /* see host_takes_all() */
	bool has_uppers, lacks_some_uppers; /* see TOPIC_UPPERS */
	bool is_answering;	 /* a question of the model, so what is known is not read again */
	bool searches_routes;	 /* those that were dumped, where that gives the kernel's answer */
	uint32_t protocols;	 /* see procfs_protocols() */
	struct netns *last_peer; /* the namespace that a link last led to */
	bool spares_detached;	 /* collect_driver() need not wait: the caller looks again later */
};

/* Fills in the catalog, and adds the caller's namespace to an empty @world, unselected. */
int host_open(struct host *host, struct world *world, struct error *err);
/* Also for a zeroed host, and after a failed host_open(). */
void host_close(struct host *host);

/* The namespace that -n @name means; the caller's own for NULL. */
struct netns *host_netns(struct host *host, const char *name, struct error *err);
/* The namespace at @place.  One is opened only if we may enter it. */
struct netns *host_netns_at(struct host *host, const struct netns_place *place, struct error *err);
/* Every namespace that we can see, as of the first call or the first since host_forget_places(). */
const struct netns_places *host_places(struct host *host);
void host_forget_places(struct host *host);
/* The namespace with @inode, or NULL if it is not open. */
struct netns *host_find_open(const struct host *host, ino_t inode);
/* Opens each of host_places().  Those that we may not replace @left_out. */
int host_open_all(struct host *host, struct left_outs *left_out, struct error *err);
/* The same for world->left_out, and it selects them. */
int host_select_all(struct host *host, struct error *err);

/* Runs @work with the calling thread in @ns, and returns its result. */
int host_visit(struct host *host, const struct netns *ns,
	       int (*work)(void *context, struct error *err), void *context, struct error *err);
/* Opens the socket on first use. */
struct nl *host_socket(struct host *host, const struct netns *ns, enum socket_use use,
		       struct error *err);
/* netlink_talk() over rtnetlink in @ns. */
int host_ask(struct host *host, const struct netns *ns, struct nlmsghdr *message,
	     netlink_handler *handler, void *context, struct error *err);
/* A descriptor of the namespace itself, which the host keeps. */
int host_netns_fd(struct host *host, const struct netns *ns, struct error *err);
/* See netns_own_mark(). */
ino_t host_netns_mark(struct host *host, const struct netns *ns);

/* How often a command that runs for long asks host_is_abandoned(). */
#define HOST_REVIEW_MS 250

/*
 * Our descriptors keep a namespace alive, and its devices with it.  This tells whether @ns has
 * lost its last name and process.  Call host_forget_places() before each round of questions.
 */
bool host_is_abandoned(struct host *host, const struct netns *ns);
/* Closes all that we have of @ns.  From then on, requests there fail with ENODEV. */
void host_release(struct host *host, const struct netns *ns);

/*
 * Some questions about one thing cost a pass over them all.  So the first few are about one each,
 * and the next is about all; @dumps counts them.
 */
static inline bool host_takes_all(uint8_t *dumps)
{
	const uint8_t few = 8;

	if (*dumps == few) {
		*dumps = 0;
		return true;
	}
	++*dumps;
	return false;
}

static inline struct host_netns *host_side(const struct host *host, const struct netns *ns)
{
	return host->namespaces.at[ns->id];
}

/* A socket as it is, open or not. */
static inline struct nl *host_nl(const struct host *host, const struct netns *ns,
				 enum socket_use use)
{
	return &host_side(host, ns)->sockets[use];
}

/* Opens the namespace that is @nsid to @ns.  @peer is NULL if we cannot find or enter it. */
int peers_find(struct host *host, struct netns *ns, uint32_t nsid, struct netns **peer,
	       struct error *err);
/* The same for the namespace that holds @dev's link; link_netns() then gives the result. */
int peers_find_link(struct host *host, const struct device *dev, struct error *err);
/* Whether the namespace that was @nsid to @ns is known to have ended. */
bool peers_has_ended(struct host *host, const struct netns *ns, uint32_t nsid);
