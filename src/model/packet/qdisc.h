/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a device's queueing disciplines do to a super-packet. */
#pragma once

#include "model/packet/packet.h"
#include "model/packet/reason.h"

/* Whether that kind calls skb_gso_segment() at all, and whether it chooses by tc filters. */
bool qdisc_may_split(const char *kind);

struct qdisc_ruling {
	obstacle_set obstacle;	     /* one of O_QDISC, or both a split and a drop, or 0 */
	const struct qdisc *culprit; /* NULL if its options were not recorded */
};

struct qdisc_list VEC(const struct qdisc *);

/* With @mended, as though a fix had changed those that it can; they are added to any @culprits. */
struct qdisc_ruling qdisc_rule_on(const struct device *dev, const struct packet *packet,
				  bool mended, struct qdisc_list *culprits);

struct length_range {
	uint64_t least, most;
};

/* qdisc_pkt_len(): the bytes that the packet's segments take on the wire. */
struct length_range qdisc_wire_length(const struct device *dev, const struct packet *packet);
/* The frame of one of them. */
uint64_t qdisc_segment_length(const struct device *dev, const struct packet *packet);
/* The longest that passes a tbf whole. */
struct length_range qdisc_burst(const struct qdisc *tbf);
/* Whether any kernel in our tests has that kind. */
bool qdisc_is_tested(const struct qdisc *qdisc);

static inline double qdisc_percent(uint32_t chance)
{
	return 100.0 * chance / UINT32_MAX;
}
