// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/net/filter.h"

#include <linux/if_ether.h>

/* tcf_classify() stops at the first filter that matches, so only the very first is sure to run. */
struct tc_filter filters_sum(const struct tc_filters *filters, bool egress, uint16_t protocol)
{
	struct tc_filter sum = { .effect = FILTER_KEEPS_WAY };
	bool is_first = true;

	vec_for_each(filter, filters) {
		if (filter->egress != egress ||
		    (filter->protocol != protocol && filter->protocol != ETH_P_ALL))
			continue;
		if (is_first && filter->effect == FILTER_REDIRECTS)
			return *filter;
		if (filter->effect != FILTER_KEEPS_WAY)
			sum.effect = FILTER_MAY_STEER;
		sum.marks |= filter->marks;
		is_first = false;
	}
	return sum;
}
