/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Everything that has been collected about one machine, from its kernel or from a snapshot.
 * It may be partial: a command collects only the devices that it needs.
 */
#pragma once

#include "base/sieve.h"
#include "model/net/device.h"
#include "model/net/logged.h"
#include "model/net/provider.h"
#include "model/net/quirks.h"

#define RELEASE_SIZE 65
#define LEFT_OUT_NAME_SIZE 272
#define NETNS_IDENTITY_SIZE 96

struct name_entry {
	const char *name;
	struct device *dev;
};

/* Another namespace, under the number by which this one knows it. */
struct peer_netns {
	uint32_t nsid;
	uint32_t id;
};

/* Of one protocol, since the namespace began.  Both are 0 unless some were bad. */
struct checksums {
	uint64_t bad, received;
};

/* See index.h. */
enum indexed {
	INDEXED_ROUTES,
	INDEXED_RULES,
	INDEXED_ADDRESSES,
	INDEXED_ADDRESSES_BY_DEVICE,
	INDEXED_NEIGHBOURS,
	INDEXED_BRIDGE_ENTRIES,
	INDEXED_LISTENERS,
	INDEXED_COUNT
};

struct table_index {
	const void *rows; /* that it was made of */
	size_t count;
	struct sieve sieve;
};

struct netns {
	struct world *world;
	uint32_t id;			    /* its place in world->namespaces */
	char *name;			    /* as -n takes it; NULL for the caller's own */
	char identity[NETNS_IDENTITY_SIZE]; /* see kernel/identity.h; empty until it is needed */
	char process[16]; /* the name of the one that @name rests on; see alias.h */
	bool has_alias;	  /* that has been looked for */
	bool selected;	  /* the command works in it */
	bool covered;	  /* doctor checks it; see advice/coverage.h */
	bool unrelated;	  /* no link joins it to the selected ones, so a snapshot leaves it out */
	bool unlisted;	  /* it has neither a name nor a process, so -A does not select it */
	bool complete;	  /* every device is here, with its link */
	bool connected;	  /* connect_world() has run since it became complete */
	bool has_tables;  /* and all that a packet's way depends on */
	bool is_initial;  /* the machine's first; told only along with the symptoms */
	topic_set topics; /* that have been fetched */
	struct devices devices;
	struct VEC(struct peer_netns) peers; /* by nsid */
	struct routing routing;
	struct VEC(struct neighbour) neighbours;
	struct VEC(struct bridge_entry) bridge_entries;
	struct VEC(struct vlan_range) vlans; /* by ifindex */
	struct checksums tcp, udp;
	struct {
		size_t among;
		struct devices udp;   /* that are up */
		struct devices cards; /* whose drivers may spoil the checksums in those */
	} tunnels;		      /* kept by faults/reported.c */

	/* Indexes. */
	struct device **by_ifindex;
	size_t by_ifindex_size;
	struct VEC(struct name_entry) by_name;
	struct table_index *indexes; /* by enum indexed; NULL until one is needed */
};

/* What keeps us out of a namespace.  Snapshots store these numbers. */
enum barrier {
	BARRIER_HIDDEN,	    /* we may not inspect the process or the directory that leads to it */
	BARRIER_CLOSED,	    /* we may not enter it */
	BARRIER_UNFOUND,    /* nothing that we can see holds it */
	BARRIER_UNRECORDED, /* whoever took the snapshot did not look for it */
};

/* Whether such a namespace goes by a device that leads to it, as [NETNS/]DEVICE. */
static inline bool barrier_names_device(enum barrier barrier)
{
	return barrier == BARRIER_UNFOUND || barrier == BARRIER_UNRECORDED;
}

/* A namespace that a command should have looked into. */
struct left_out {
	char name[LEFT_OUT_NAME_SIZE];
	uint8_t barrier; /* enum barrier */
};

struct left_outs VEC(struct left_out);

struct left_out left_out_new(const char *name, enum barrier barrier);

/* If catalog.pasted: the world was read from the output of ethtool -k, which has only features. */
struct pasted {
	bool excerpt;		/* it leaves out features that every kernel has */
	struct featset guessed; /* from the line of their group */
};

/* Where a world's symptoms come from.  Snapshots store these numbers. */
enum log_source {
	LOG_GIVEN,  /* a file, a paste or nowhere */
	LOG_OWN,    /* the kernel whose devices these are */
	LOG_DENIED, /* which would not show its log */
};

struct world {
	char release[RELEASE_SIZE];
	char hostname[RELEASE_SIZE];
	char time[RELEASE_SIZE]; /* of a snapshot; it may be empty */
	struct pasted pasted;
	struct catalog catalog;
	struct quirks quirks;
	struct VEC(struct netns *) namespaces;
	struct devices devices; /* by id */
	struct left_outs left_out;
	struct logged_symptoms symptoms;
	uint8_t log_source;	  /* enum log_source */
	bool has_every_netns;	  /* that the machine had */
	bool has_connected_netns; /* all that links join to the selected ones were found */
	bool exact;		  /* its hidden masks were read, and its quirks tried */
	bool live;		  /* what it lacks can still be asked of the kernel */
	struct provider *provider;

	/* Kept by features/rules.c while simulations are under way. */
	size_t simulation_steps;
	struct devices simulated; /* each that has real_features */
	struct devices late;	  /* those of them that were connected meanwhile */
};

struct netns *world_add_netns(struct world *world, const char *name);
/* Finds the device, or adds an empty one. */
struct device *netns_add_device(struct netns *ns, uint32_t ifindex);
/* These two do not find a device that is gone.  Names need connect_world() first. */
struct device *netns_find_ifindex(const struct netns *ns, uint32_t ifindex);
struct device *netns_find_name(const struct netns *ns, const char *name);
/* The namespace that is @nsid to @ns, or NULL. */
struct netns *netns_peer(const struct netns *ns, uint32_t nsid);
void netns_set_peer(struct netns *ns, uint32_t nsid, const struct netns *peer);
/* Where @dev's lower device, peer or tunnel socket lives; NULL if we cannot see it. */
struct netns *link_netns(const struct device *dev);

/* The range of a bridge's @port that holds @vid or, for 0, its PVID; NULL if it has none. */
const struct vlan_range *device_find_vlan(const struct device *port, uint16_t vid);
/* The vrf that @dev is, or is a port of.  NULL for none, and for a NULL @dev. */
const struct device *device_vrf(const struct device *dev);

/* Sorts what the searches above need sorted, and indexes the names. */
void netns_index(struct netns *ns);
/* Before the rows of a table are replaced. */
void netns_drop_indexes(struct netns *ns);
void netns_sort_vlans(struct netns *ns);
void world_free(struct world *world);

/* A snapshot may have no more of a namespace than its devices and some routes. */
static inline bool netns_has_tables(const struct netns *ns)
{
	return ns->world->live || ns->has_tables;
}

static inline const struct catalog *device_catalog(const struct device *dev)
{
	return &dev->netns->world->catalog;
}

static inline bool device_has_quirk(const struct device *dev, enum quirk quirk)
{
	return quirks_consult(&dev->netns->world->quirks, quirk);
}

known_set device_active(const struct device *dev);
/* The features that @dev has, or could be given. */
known_set device_offered(const struct device *dev);
/* gso_partial_features, if it was read or its kind tells. */
known_set device_partial_features(const struct device *dev);
/* By namespace, then by ifindex. */
void devices_sort(struct devices *devices);
