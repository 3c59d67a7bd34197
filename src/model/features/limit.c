// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/features/limit.h"

#include <sys/param.h>

/* GSO_MAX_SEGS; and GSO_MAX_SIZE and GRO_MAX_SIZE with BIG TCP. */
#define MAX_SEGS 65535
#define BIG_MAX_SIZE (8 * MAX_SEGS)

#define NAMED(member) .name = #member, .offset = offsetof(struct link, member)

static const struct {
	const char *name;
	size_t offset;
	enum limit ipv4, ceiling;
} table[LIMIT_COUNT] = {
	[LIMIT_GSO_MAX_SIZE] = { NAMED(gso_max_size), .ipv4 = LIMIT_GSO_IPV4_MAX_SIZE,
				 .ceiling = LIMIT_TSO_MAX_SIZE },
	[LIMIT_GSO_IPV4_MAX_SIZE] = { NAMED(gso_ipv4_max_size), .ceiling = LIMIT_TSO_MAX_SIZE },
	[LIMIT_GSO_MAX_SEGS] = { NAMED(gso_max_segs), .ceiling = LIMIT_TSO_MAX_SEGS },
	[LIMIT_GRO_MAX_SIZE] = { NAMED(gro_max_size), .ipv4 = LIMIT_GRO_IPV4_MAX_SIZE },
	[LIMIT_GRO_IPV4_MAX_SIZE] = { NAMED(gro_ipv4_max_size) },
	[LIMIT_TSO_MAX_SIZE] = { NAMED(tso_max_size) },
	[LIMIT_TSO_MAX_SEGS] = { NAMED(tso_max_segs) },
};

const char *limit_name(enum limit limit)
{
	return table[limit].name;
}

/* IPv4 got both of its own limits at once, and the two ceilings came together too. */
limit_set limits_present(const struct link *link)
{
	limit_set present = BIT(LIMIT_GSO_MAX_SIZE) | BIT(LIMIT_GSO_MAX_SEGS);

	if (link->limits_assumed)
		return 0;
	if (link->limits_gro)
		present |= BIT(LIMIT_GRO_MAX_SIZE);
	if (link->gso_ipv4_max_size)
		present |= BIT(LIMIT_GSO_IPV4_MAX_SIZE);
	if (link->gso_ipv4_max_size && link->limits_gro)
		present |= BIT(LIMIT_GRO_IPV4_MAX_SIZE);
	if (link->tso_max_size)
		present |= LIMITS_CEILINGS;
	return present;
}

uint32_t limit_get(const struct link *link, enum limit limit)
{
	return *(const uint32_t *)((const char *)link + table[limit].offset);
}

limit_set limits_big(const struct link *link)
{
	limit_set big = 0;

	limit_for_each(limit, LIMITS_GSO_SIZE | LIMITS_GRO)
		if (limit_get(link, limit) > LEGACY_MAX_SIZE)
			big |= BIT(limit);
	return big;
}

struct limits limits_get(const struct link *link)
{
	struct limits values = { 0 };

	limit_for_each(limit, LIMITS_ALL)
		values.of[limit] = limit_get(link, limit);
	return values;
}

void limits_put(struct link *link, const struct limits *values, limit_set mask)
{
	limit_for_each(limit, mask)
		*(uint32_t *)((char *)link + table[limit].offset) = values->of[limit];
}

limit_set limits_diff(const struct limits *a, const struct limits *b)
{
	limit_set differ = 0;

	limit_for_each(limit, LIMITS_ALL)
		if (a->of[limit] != b->of[limit])
			differ |= BIT(limit);
	return differ;
}

enum limit limit_for_ipv4(const struct link *link, enum limit limit)
{
	return limits_present(link) & BIT(table[limit].ipv4) ? table[limit].ipv4 : limit;
}

enum limit limit_below(const struct device *dev, enum limit limit)
{
	if (!dev->kind->ops->has_underlay || !(BIT(limit) & LIMITS_GSO_SIZE))
		return limit;
	return device_tunnels_over_ipv6(dev) ? LIMIT_GSO_MAX_SIZE
					     : limit_for_ipv4(&dev->link, LIMIT_GSO_MAX_SIZE);
}

enum limit limit_bounded_by(enum limit limit)
{
	return table[limit].ceiling;
}

uint32_t limit_utmost(const struct link *link, enum limit limit)
{
	if (limit == LIMIT_GSO_MAX_SEGS)
		return MAX_SEGS;
	return limits_present(link) & LIMITS_CEILINGS ? BIG_MAX_SIZE : LEGACY_MAX_SIZE;
}

/* validate_linkmsg() */
uint32_t limit_ceiling(const struct link *link, enum limit limit)
{
	const enum limit ceiling = limit_bounded_by(limit);

	return (ceiling ? limit_get(link, ceiling) : 0) ?: limit_utmost(link, limit);
}

/* netif_set_tso_max_size() and netif_set_tso_max_segs() */
struct limits limits_capped(const struct link *link, struct limits values)
{
	limit_for_each(limit, LIMITS_SETTABLE)
		values.of[limit] = MIN(values.of[limit], limit_ceiling(link, limit));
	return values;
}

limit_set limits_writable(const struct link *link, const struct limits *values, limit_set mask)
{
	const limit_set present = mask & LIMITS_SETTABLE & limits_present(link);
	limit_set writable = 0;

	limit_for_each(limit, present)
		if (values->of[limit] != limit_get(link, limit) &&
		    values->of[limit] <= limit_ceiling(link, limit))
			writable |= BIT(limit);
	return writable;
}

bool limit_tightens(enum limit limit, uint32_t from, uint32_t to)
{
	return !(BIT(limit) & LIMITS_GRO) && to < from;
}

/* vlan_transfer_features(), macvlan_device_event() and bond_compute_features() */
bool limits_follow_features(const struct link *link)
{
	return !(limits_present(link) & LIMITS_CEILINGS);
}

enum limit_obstacle limit_rules_judge(const struct device *dev, enum limit limit, uint32_t value)
{
	if (!(limits_present(&dev->link) & BIT(limit)))
		return LIMIT_NOT_IN_KERNEL;
	if (value > limit_ceiling(&dev->link, limit))
		return LIMIT_OVER_CEILING;
	/* sk_dst_gso_max_size() would wrap around.  Only some kernels refuse that themselves. */
	if ((BIT(limit) & LIMITS_GSO_SIZE) && value < TCP_RESERVE_MAX)
		return LIMIT_UNDER_FLOOR;
	return LIMIT_REACHABLE;
}

/* A tunnel's outer headers have 16 bits for a length, whatever tso_max_size it has inherited. */
uint32_t limit_rules_most(const struct device *dev, enum limit limit)
{
	const struct kind_ops *ops = dev->kind->ops;
	const uint32_t ceiling = limit_ceiling(&dev->link, limit);

	if (ceiling > LEGACY_MAX_SIZE && (BIT(limit) & LIMITS_GSO_SIZE) && ops->has_underlay &&
	    !(ops->carries_big && ops->carries_big(dev)))
		return LEGACY_MAX_SIZE;
	return ceiling;
}

/* netif_inherit_tso_max(), and a master's least.  A tunnel inherits only if it is bound. */
static const struct device *lower_with_same_ceiling(const struct device *dev, enum limit limit)
{
	if (dev->kind->ops->has_underlay && !dev->link.lower)
		return NULL;
	vec_for_each(lower, &dev->lowers)
		if (limit_ceiling(&(*lower)->link, limit) == limit_ceiling(&dev->link, limit))
			return *lower;
	return NULL;
}

const struct device *limit_rules_ceiling_source(const struct device *dev, enum limit limit)
{
	if (limit_ceiling(&dev->link, limit) == limit_utmost(&dev->link, limit))
		return dev;
	for (int depth = 0; depth < STACK_DEPTH_MAX; depth++) {
		const struct device *lower = lower_with_same_ceiling(dev, limit);

		if (!lower)
			break;
		dev = lower;
	}
	return dev;
}

/* A vlan, macvlan or ipvlan copies them, and a bond takes the least; a team or bridge does not. */
limit_set limit_rules_inherit(const struct device *dev, struct limits *values)
{
	const struct kind_ops *ops = dev->kind->ops;
	const limit_set present = limits_present(&dev->link) & LIMITS_SETTABLE;

	if (!limits_follow_features(&dev->link) || !dev->lowers.len ||
	    !((ops->has_lower && ops->settle) || streq(dev->link.kind, "bond")))
		return 0;
	*values = limits_get(&dev->lowers.at[0]->link);
	vec_for_each(lower, &dev->lowers)
		limit_for_each(limit, present)
			values->of[limit] =
				MIN(values->of[limit], limit_get(&(*lower)->link, limit));
	return present & ~LIMITS_GRO;
}
