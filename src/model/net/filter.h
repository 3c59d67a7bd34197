/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The tc filters of a device, as far as they bear on a packet's way.  A snapshot stores them. */
#pragma once

#include "base/alloc.h"

/* Snapshots store these numbers. */
enum filter_effect {
	FILTER_KEEPS_WAY, /* it classifies, polices or mirrors */
	FILTER_MAY_STEER,
	FILTER_REDIRECTS, /* every packet of its protocol, for @target to transmit */
};

struct tc_filter {
	uint32_t target;
	uint16_t protocol; /* ETH_P_* */
	uint8_t effect;	   /* enum filter_effect */
	bool egress;
	bool marks;
};

/* A qdisc, or one side of a clsact, which may have filters. */
struct filter_parent {
	uint32_t handle;
	bool egress;
	bool is_nested; /* in another qdisc, so that not every packet gets there */
};

/* In the order in which they run. */
struct tc_filters VEC(struct tc_filter);

/* What they do together to a frame of @protocol. */
struct tc_filter filters_sum(const struct tc_filters *filters, bool egress, uint16_t protocol);
