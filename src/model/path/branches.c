// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/path/branches.h"

#include <sys/param.h>

void branches_narrow(struct extent *extent, const struct extent *other)
{
	if (other->room < extent->room) {
		extent->room = other->room;
		extent->narrowest = other->narrowest;
	}
	extent->own_room = MIN(extent->own_room, other->own_room);
	extent->headers = MAX(extent->headers, other->headers);
	extent->own_limits.segs = MIN(extent->own_limits.segs, other->own_limits.segs);
	extent->own_limits.size = MIN(extent->own_limits.size, other->own_limits.size);
}

static bool is_doubt(const struct xmit_check *check)
{
	return xmit_check_verdict(check) == VERDICT_UNKNOWN;
}

/* The trouble must account for the verdict, which each further branch may make or unmake unknown.
 */
static void add_trouble(struct branches *branches, const struct xmit_check *check)
{
	const struct xmit_check first = branches->trouble;

	if (!first.obstacles)
		branches->trouble = *check;
	else if (!branches->outweighed.obstacles && check->obstacles &&
		 is_doubt(check) != is_doubt(&first))
		branches->outweighed = *check;
	if (branches->outweighed.obstacles &&
	    is_doubt(&first) != (branches_verdict(branches) == VERDICT_UNKNOWN)) {
		branches->trouble = branches->outweighed;
		branches->outweighed = first;
	}
}

void branches_merge(struct branches *branches, const struct branches *other)
{
	if (!branches->verdicts) {
		*branches = *other;
		return;
	}
	branches->verdicts |= other->verdicts;
	add_trouble(branches, &other->trouble);
	if (other->outweighed.obstacles)
		add_trouble(branches, &other->outweighed);
	branches->dropped |= other->dropped;
	branches->endless |= other->endless;
	branches->advertised |= other->advertised;
	branches->answered |= other->answered;
	if (!other->stray)
		branches->stray = NULL;
	branches_narrow(&branches->extent, &other->extent);
}

bool branches_differ(const struct branches *a, const struct branches *b)
{
	return a->verdicts != b->verdicts || a->trouble.dev != b->trouble.dev ||
	       a->trouble.is_einval != b->trouble.is_einval;
}

enum verdict branches_verdict(const struct branches *branches)
{
	const uint32_t certain = branches->verdicts & ~BIT(VERDICT_UNKNOWN);

	if (certain & (certain - 1))
		return VERDICT_MIXED;
	return certain && certain == branches->verdicts ? __builtin_ctz(certain) : VERDICT_UNKNOWN;
}

enum verdict_cause branches_cause(const struct branches *branches)
{
	if (branches_verdict(branches) == VERDICT_UNKNOWN)
		return CAUSE_NONE;
	return xmit_check_cause(&branches->trouble);
}
