/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The names that people give to features and limits: the kernel's, ethtool's and its groups, and
 * those of systemd, NetworkManager, netplan and ifupdown.  A gso type stands for the feature that
 * it needs.  Any of them is taken anywhere.
 */
#pragma once

#include "base/error.h"
#include "model/features/limit.h"

enum group {
	GROUP_TX,
	GROUP_SG,
	GROUP_TSO,
	GROUP_UFO, /* no kernel names a member any more; scripts still turn it off */
	GROUP_COUNT,
	NO_GROUP = GROUP_COUNT,
};

/* One of ethtool's names. */
struct feature_label {
	const char *short_name;
	const char *label;
	const char *pattern; /* a glob over kernel names */
	enum group group;
};

/* In the order in which ethtool lists them; a zeroed entry ends the table. */
extern const struct feature_label feature_labels[];
/* Our own short names, each followed by the kernel's; NULL ends the table. */
extern const char *const feature_nicknames[][2];

/* What a name stands for. */
struct feature {
	enum group group;
	struct featset members;
	struct featset main; /* it counts as on when one of these is */
};

int feature_resolve(const struct catalog *catalog, const char *word, struct feature *feature,
		    struct error *err);
/* The same, but a feature that only other kernels have gets a bit too; see catalog_lacks(). */
int feature_resolve_portably(const struct catalog *catalog, const char *word,
			     struct feature *feature, struct error *err);
/* LIMIT_NONE if @word names none. */
enum limit limit_find(const char *word);

struct featset feature_group_members(const struct catalog *catalog, enum group group);
struct featset feature_group_main(const struct catalog *catalog, enum group group);
/* Whether @catalog has every member that would make the group count as on. */
bool feature_group_is_named(const struct catalog *catalog, enum group group);
struct featset feature_label_members(const struct catalog *catalog,
				     const struct feature_label *label);
/* The kernel's name for the member that stands for the group. */
const char *feature_group_name(enum group group);
/* The names of the members that make it count as on, in turn; NULL after the last. */
const char *feature_group_main_name(enum group group, size_t index);

enum manager {
	MANAGER_LINK, /* systemd.link(5) */
	MANAGER_NMCLI,
	MANAGER_NETPLAN,
	MANAGER_COUNT
};

#define NMCLI_PREFIX "ethtool.feature-"

/*
 * @manager's key for @name, which is the kernel's name of a feature or a limit, or the short name
 * of a group.  NULL if it has none.  NetworkManager's keys still need NMCLI_PREFIX.
 */
const char *managers_key(enum manager manager, const char *name);
