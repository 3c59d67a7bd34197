/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include "model/net/kind.h"
#include "model/net/link.h"
#include "model/net/provider.h"
#include "model/net/tables.h"

#define ALT_NAME_SIZE 128
#define DRIVER_NAME_SIZE 32
/* Well above the kernel's limit for masters and stacked devices.  Tunnels nest without any. */
#define STACK_DEPTH_MAX 32

struct feature_state {
	struct featset hw; /* changeable: HW without NOCHANGE */
	struct featset wanted;
	struct featset active;
};

/* What the kernel keeps beside a device's features, and only BPF can read. */
struct masks {
	bool known;
	struct featset vlan, encapsulated, gso_partial, mpls;
};

/* As its driver tells them.  Both may be empty. */
struct versions {
	char driver[DRIVER_NAME_SIZE], firmware[DRIVER_NAME_SIZE];
};

struct devices VEC(struct device *);

struct device {
	struct netns *netns;
	uint32_t id; /* dense within the world, for arrays of per-device data */
	uint32_t ifindex;
	char name[DEVICE_NAME_SIZE];
	struct strings alt_names;
	char driver[DRIVER_NAME_SIZE];
	struct versions versions;
	struct feature_state features;
	struct link link;
	const struct kind *kind;
	struct masks masks;
	struct qdiscs qdiscs; /* none, unless one of them may segment */
	struct VEC(struct remote) remotes;
	struct VEC(struct underlay) underlays; /* where the link names no one remote and route */

	/* How much has been collected. */
	topic_set topics, topics_queued; /* fetched, and being fetched */
	bool has_features, has_link, has_lowers;
	bool has_qdiscs, has_details, has_underlays;
	bool has_default_route; /* if default routes were collected */
	bool masks_sought;	/* with or without success */
	bool name_slipped;	/* between two readings, so it may be another device by now */
	bool limits_stale;	/* while they are being read again */
	bool gone;		/* it vanished after we first saw it */

	/* Set by connect_world().  Only kinds without rules make loops. */
	struct devices lowers; /* its ports, or its one lower device, or its underlays */
	struct devices uppers;
	struct device *peer;
	uint8_t height; /* only while its stack is being checked */
	bool is_simulated;
	struct feature_state real_features; /* if so */

	/* Set by rules_observe(): what is off, and on, though no rule of ours says so. */
	struct featset withheld, forced;
};

/* What its kind's operations say, or what holds without them. */
enum way_down device_way_down(const struct device *dev);
/* Of the kinds that can have either, whether @dev has ports and not a lower device. */
bool device_has_ports(const struct device *dev);
bool device_uses(const struct device *dev, const struct device *lower);
bool device_follows_late(const struct device *dev);
enum gro_site device_gro_site(const struct device *dev);
/* Whether it is handed packets that a device below has merged, so that its GRO flags are idle. */
bool device_leaves_gro_below(const struct device *dev);

/* Frees what @dev holds, but not @dev itself. */
void device_clear(struct device *dev);

bool feature_state_equal(const struct feature_state *a, const struct feature_state *b);
/* The features that are active, or requested, in one state and not in the other. */
struct featset feature_state_diff(const struct feature_state *a, const struct feature_state *b);

static inline void devices_free(struct devices *devices)
{
	vec_free(devices);
}

#define AUTO_DEVICES(name) CLEANUP(devices_free) struct devices name = { 0 }
