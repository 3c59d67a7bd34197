// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/features/limit_rules.h"

#include <sys/param.h>

/* Its outer headers have 16 bits for a length, whatever tso_max_size it has inherited. */
static bool loses_big_packets(const struct device *dev, enum limit limit)
{
	const struct kind_ops *ops = dev->kind->ops;

	return (BIT(limit) & LIMITS_GSO_SIZE) && ops->has_underlay &&
	       !(ops->carries_big && ops->carries_big(dev));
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

uint32_t limit_rules_most(const struct device *dev, enum limit limit)
{
	const uint32_t ceiling = limit_ceiling(&dev->link, limit);

	return ceiling > LEGACY_MAX_SIZE && loses_big_packets(dev, limit) ? LEGACY_MAX_SIZE
									  : ceiling;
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
