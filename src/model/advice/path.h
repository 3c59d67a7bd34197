/* SPDX-License-Identifier: GPL-2.0-or-later */
/* All that there is to tell of one super-packet: its way, its verdict, the notes and the fix. */
#pragma once

#include "model/advice/fix.h"

struct path {
	struct way way;
	enum verdict verdict;
	enum verdict_cause cause;
	struct device *split_at; /* NULL unless the verdict is split */
	struct ends ends;	 /* see way_list_ends() */
	struct path_fix fix;
};

/* It tries fixes on the devices' feature states, and leaves those as they were. */
struct path path_follow(const struct path_query *query);
void path_free(struct path *path);

#define AUTO_PATH(name) CLEANUP(path_free) struct path name = { 0 }

/*
 * A veth or a bridge port lets a super-packet pass whatever its MTU, but drops a single packet that
 * is too long, and sends no ICMP.  So a bulk transfer may work where a short request hangs.  This
 * is where that happens to the flow of @way; its device is NULL if it does not.
 */
struct xmit_check path_find_black_hole(const struct way *way);

/* The verdicts of many default packets, in time linear in the number of devices. */
struct path_judge {
	struct walker measuring, walker;
	struct walker reversed[QUIRK_COUNT]; /* each with that one quirk the other way */
	/* Of the device that was judged last, for all types of one family and sender. */
	const struct device *measured;
	bool ipv6, local;
	struct extent extent;
	uint32_t headers;
};

struct path_summary {
	enum verdict verdict;
	enum verdict_cause cause;
	struct xmit_check trouble; /* where it first goes wrong; none if the verdict is whole */
	bool guessed;		   /* it rests on the number of a release that was not measured */
	bool advertised;	   /* or on a card's hidden mask that was not read */
};

/* What path_follow() would say.  @judge starts zeroed, and the world may not change while it lives.
 */
struct path_summary path_judge(struct path_judge *judge, struct device *dev, gso_set types);
void path_judge_free(struct path_judge *judge);
