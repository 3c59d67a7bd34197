/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finding network namespaces by their names, processes, mounts and descriptors, and opening them.
 */
#pragma once

#include <sys/types.h>

#include "base/alloc.h"
#include "base/error.h"

#define NAMED_DIRECTORY "/run/netns"
#define OWN_NETNS_PATH "/proc/thread-self/ns/net"

struct netns_place {
	char *name; /* as -n takes it */
	char *path;
	ino_t inode;
};

struct netns_places VEC(struct netns_place);

/* Whether -n would take @name for a process id, unless a namespace is called so. */
bool netns_name_is_pid(const char *name);
/* Whether @name leads to a namespace by way of a process id, which another process may get. */
bool netns_name_is_fleeting(const char *name);
/* The file that -n @name means.  The caller frees it. */
char *netns_path(const char *name);
/* Opens what -n names: a name under /run/netns, a process id or a path.  Returns the fd. */
int netns_open(const char *name, ino_t *inode, struct error *err);
/* Opens a listed namespace, unless another has taken its place since. */
int netns_open_place(const struct netns_place *place, struct error *err);
/*
 * Every namespace that has a name or a process that we may inspect, each once, named ones first.
 * @denied, unless it is NULL, gets the processes and directories that we may not look into.
 */
void netns_list(struct netns_places *places, struct strings *denied);
/* Those that have such a process, by that. */
void netns_list_inhabited(struct netns_places *places);
/* The names under /run/netns, unsorted: on a tmpfs, that is by age.  The caller frees them. */
struct strings netns_list_names(void);
/* Appends every namespace, of whatever type, that is mounted somewhere, as Docker's are. */
void netns_list_mounted(struct netns_places *places, struct strings *denied);
/* NULL if none of @places is the namespace @inode. */
const struct netns_place *netns_find_place(const struct netns_places *places, ino_t inode);
void netns_place_free(struct netns_place *place);
void netns_places_free(struct netns_places *places);
/* The namespace of a socket, without the help of /proc, or the caller's own through /proc. */
int netns_open_own(int socket_fd, ino_t *inode, struct error *err);

/*
 * A mark is the inode of /proc/PID/net/dev.  Each namespace has its own and anyone may read it,
 * so it tells whether a process that we may not inspect is in a namespace that we know.
 */
struct netns_marks VEC(ino_t);

/* That of the calling thread's namespace, or 0. */
ino_t netns_own_mark(void);
/* Whether the namespace with @mark may lie behind one of @denied. */
bool netns_may_hide(const struct strings *denied, ino_t mark);
/* Whether @name is a process whose namespace has no other device; anyone may read that too. */
bool netns_has_only_loopback(const char *name);
/* Keeps one of @denied for each namespace that is not among @marks, and adds the marks of those. */
void netns_keep_unseen(struct strings *denied, struct netns_marks *marks);

/*
 * Appends those that @places lacks, and that a mount in any mount namespace, a thread or a
 * descriptor holds.  Each is named by a path that leads to it.  It passes over whatever we may not
 * inspect.
 */
void netns_list_held(struct netns_places *places);
