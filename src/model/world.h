/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Everything that has been collected about one machine, from its kernel or from a snapshot.
 * It may be partial: a command collects only the devices that it needs.
 */
#pragma once

#include "model/device.h"
#include "model/traits.h"

#define RELEASE_SIZE 65

struct name_entry {
	const char *name;
	struct device *dev;
};

/* Another namespace, under the number by which this one knows it. */
struct peer_netns {
	uint32_t nsid;
	uint32_t id;
};

struct netns {
	struct world *world;
	uint32_t id;	/* its place in world->namespaces */
	char *name;	/* as -n takes it; NULL for the caller's own */
	bool selected;	/* the command works in it */
	bool complete;	/* every device is here, with its link */
	bool connected; /* world_connect() has run since it became complete */
	struct devices devices;
	struct VEC(struct peer_netns) peers;
	struct routing routing;

	/* Indexes. */
	struct device **by_ifindex;
	size_t by_ifindex_size;
	struct VEC(struct name_entry) by_name;
};

struct world {
	char release[RELEASE_SIZE];
	struct catalog catalog;
	struct traits traits;
	struct VEC(struct netns *) namespaces;
	struct devices devices; /* by id */
};

struct netns *world_add_netns(struct world *world, const char *name);
/* Finds the device, or adds an empty one. */
struct device *netns_add_device(struct netns *ns, uint32_t ifindex);
/* These two do not find a device that is gone.  Names need world_connect() first. */
struct device *netns_find_ifindex(const struct netns *ns, uint32_t ifindex);
struct device *netns_find_name(const struct netns *ns, const char *name);
/* Where @dev's lower device, peer or tunnel socket lives; NULL if we cannot see it. */
struct netns *link_netns(const struct device *dev);

/* After collecting: sorts, indexes names, joins uppers to lowers, and observes the rules. */
void world_connect(struct world *world);
void world_free(struct world *world);
