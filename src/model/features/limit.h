/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The numbers that bound a device's super-packets: which of them a kernel has, what values it
 * takes for them, and which device of a stack decides that.
 */
#pragma once

#include "model/net/device.h"

enum limit {
	LIMIT_NONE,
	LIMIT_GSO_MAX_SIZE,
	LIMIT_GSO_IPV4_MAX_SIZE,
	LIMIT_GSO_MAX_SEGS,
	LIMIT_GRO_MAX_SIZE,
	LIMIT_GRO_IPV4_MAX_SIZE,
	/* The driver's ceilings on the first three.  They are read-only. */
	LIMIT_TSO_MAX_SIZE,
	LIMIT_TSO_MAX_SEGS,
	LIMIT_COUNT
};

/* BIT() of each enum limit. */
typedef uint32_t limit_set;

#define LIMITS_GSO_SIZE (BIT(LIMIT_GSO_MAX_SIZE) | BIT(LIMIT_GSO_IPV4_MAX_SIZE))
#define LIMITS_GRO (BIT(LIMIT_GRO_MAX_SIZE) | BIT(LIMIT_GRO_IPV4_MAX_SIZE))
#define LIMITS_SETTABLE (LIMITS_GSO_SIZE | BIT(LIMIT_GSO_MAX_SEGS) | LIMITS_GRO)
#define LIMITS_CEILINGS (BIT(LIMIT_TSO_MAX_SIZE) | BIT(LIMIT_TSO_MAX_SEGS))
#define LIMITS_ALL (LIMITS_SETTABLE | LIMITS_CEILINGS)

/* The first member of @set after @limit, or LIMIT_NONE. */
static inline enum limit limit_next(limit_set set, enum limit limit)
{
	const limit_set rest = set & ~(BIT(limit + 1) - 1);

	return rest ? (enum limit)__builtin_ctz(rest) : LIMIT_NONE;
}

#define limit_for_each(each, set) \
	for (enum limit each = limit_next(set, LIMIT_NONE); (each); (each) = limit_next(set, each))

/* The most that a TCP socket keeps back from gso_max_size: MAX_TCP_HEADER + 1. */
#define TCP_RESERVE_MAX 321

struct limits {
	uint32_t of[LIMIT_COUNT];
};

const char *limit_name(enum limit limit);
/* Those that the kernel has, as it shows by reporting them for @link. */
limit_set limits_present(const struct link *link);
/* The limits on size that are beyond 64 KiB. */
limit_set limits_big(const struct link *link);
uint32_t limit_get(const struct link *link, enum limit limit);
struct limits limits_get(const struct link *link);
void limits_put(struct link *link, const struct limits *values, limit_set mask);
limit_set limits_diff(const struct limits *a, const struct limits *b);

/* What stands in for a size @limit where packets are not IPv6: itself, unless it has a twin. */
enum limit limit_for_ipv4(const struct link *link, enum limit limit);
/* The limit that a packet meets below @dev, after @limit on it.  A tunnel may change its family. */
enum limit limit_below(const struct device *dev, enum limit limit);
/* The read-only limit that bounds @limit, or LIMIT_NONE. */
enum limit limit_bounded_by(enum limit limit);
/* The most that the kernel takes for @limit of @link. */
uint32_t limit_ceiling(const struct link *link, enum limit limit);
/* The most that it takes for any device. */
uint32_t limit_utmost(const struct link *link, enum limit limit);
/* What is left of @values once the ceilings of @link have pulled them down. */
struct limits limits_capped(const struct link *link, struct limits values);
/* The members of @mask that a write of @values would change, and that the kernel would take. */
limit_set limits_writable(const struct link *link, const struct limits *values, limit_set mask);
/* Whether that change of @limit has a device split packets that it passed before. */
bool limit_tightens(enum limit limit, uint32_t from, uint32_t to);
/* Before the ceilings existed, a change of features had uppers copy their lower device's limits. */
bool limits_follow_features(const struct link *link);

enum limit_obstacle {
	LIMIT_REACHABLE,
	LIMIT_NOT_IN_KERNEL,
	LIMIT_OVER_CEILING,
	LIMIT_UNDER_FLOOR,
};

enum limit_obstacle limit_rules_judge(const struct device *dev, enum limit limit, uint32_t value);
/* The highest value that meets no obstacle, and that @dev can use: the meaning of "max". */
uint32_t limit_rules_most(const struct device *dev, enum limit limit);
/* The device, @dev or one below it, from which @dev has its ceiling on @limit. */
const struct device *limit_rules_ceiling_source(const struct device *dev, enum limit limit);
/*
 * The limits of @dev that the kernel overwrites when the features of a lower device change, and in
 * @values what with.  Only kernels without ceilings do that.
 */
limit_set limit_rules_inherit(const struct device *dev, struct limits *values);
