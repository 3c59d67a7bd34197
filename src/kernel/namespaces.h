/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finding network namespaces, and stepping into them. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/vec.h"

#define OWN_NETNS_PATH "/proc/thread-self/ns/net"

struct netns_place {
	char *name; /* as -n takes it */
	char *path;
	ino_t inode;
};

struct netns_places VEC(struct netns_place);

/* Opens what -n names: a name under /run/netns, a process id or a path.  Returns the fd. */
int netns_open(const char *name, ino_t *inode, struct error *err);
/* Opens a listed namespace, unless another has taken its place since. */
int netns_open_place(const struct netns_place *place, struct error *err);
/* Every namespace that has a name or a process that we may see, each once, named ones first. */
void netns_list(struct netns_places *places);
void netns_places_free(struct netns_places *places);
/* The namespace of a socket, without the help of /proc, or the caller's own through /proc. */
int netns_open_own(int socket_fd, ino_t *inode, struct error *err);
