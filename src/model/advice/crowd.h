/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A router with a thousand subnets has a million pairs of a sender and a way out.  But what becomes
 * of a packet beyond the router's choice of a route depends only on the packet that gets there.
 *
 * So the ways of such a *hub* are sorted by the size of segment that they allow, which is all that
 * a way decides about a sender's packet.  Every sender is followed along one way of each sort, and
 * along those of its *home*, the hub's device by which its packets come in.  That finds all harm
 * before the hub.  Senders whose packets get there alike, and whom the hub's rules treat alike,
 * form a *crowd*.  Each other way is followed by one member, for all.
 */
#pragma once

#include "base/sieve.h"
#include "model/net/ways_out.h"
#include "model/way/way.h"

/* Every sender is followed along each of so many ways. */
#define WAYS_FOR_ALL 16

struct hub_way {
	struct way_out way;
	const struct device *home; /* the hub's device by which it leaves */
	bool is_first;		   /* of its sort */
};

struct hub_sort {
	const struct hub_way *first;
	const struct hub_way *other; /* the first with another home, or NULL */
};

struct hub {
	struct netns *ns;
	bool minds_sources; /* in its routes or its IPsec policies */
	struct VEC(struct hub_way) ways;
	struct VEC(struct hub_sort) sorts;
	struct sieve by_home; /* the ways, each in the scope of its home's id */
};

struct member {
	size_t sample; /* the place of one of its own */
	const struct device *home;
};

struct crowd {
	const struct netns *hub;
	struct VEC(struct member) members;
	struct hash housed;			  /* the uint32_t count of members, by home */
	struct VEC(const struct hub_way *) unled; /* that no member has followed yet */
};

/* What is known of a sender so far.  Those of whom the same is known have the same @number. */
struct traits {
	struct hash *numbers; /* zeroed at first, and shared by all that are compared */
	uint64_t number;
};

/* No device forwards to itself, so it takes two to stand for many.  A zeroed one is empty. */
struct two_devices {
	const struct device *at[2];
};

/* Returns whether @dev is new, and there was room for it. */
bool two_devices_add(struct two_devices *two, const struct device *dev);

/* @ways are all that the packets of @ns can take, also in other namespaces. */
struct hub *hub_new(struct netns *ns, const struct ways_out *ways);
/* Of struct hub_way. */
struct sifted hub_ways_at(const struct hub *hub, const struct device *home);
void hub_free(struct hub *hub);

void traits_add(struct traits *traits, const void *bytes, size_t len);
#define TRAITS_ADD(traits, ...) \
	traits_add(traits, (uint64_t[]){ __VA_ARGS__ }, sizeof((uint64_t[]){ __VA_ARGS__ }))
/* How the packet of @query gets to @hub, and fares from there on. */
void traits_add_walk(struct traits *traits, const struct hub *hub, const struct path_query *query);
/* What @hub does only for packets that come in by @home, or from the addresses of @from. */
void traits_add_rules(struct traits *traits, const struct hub *hub, const struct device *home,
		      const struct netns *from);

struct crowd *crowd_new(const struct hub *hub);
void crowd_join(struct crowd *crowd, struct member member);
/* The number of its members that have another home than @spared, which may be NULL. */
uint32_t crowd_count(const struct crowd *crowd, const struct device *spared);
/* Whether all members would meet what the @way of one of them meets at @dev. */
bool crowd_shares(const struct crowd *crowd, const struct way *way, const struct device *dev);
void crowd_free(struct crowd *crowd);
