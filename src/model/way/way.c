// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/way/way.h"

#include <sys/param.h>

struct branches branches_of(const struct xmit_check *check)
{
	struct branches branches = { BIT(xmit_check_verdict(check)), .extent = EXTENT_UNLIMITED };

	branches.dropped = (check->obstacles & O_FAIL) || ending_is_drop(check->ending);
	if (xmit_check_is_trouble(check))
		branches.trouble = *check;
	return branches;
}

static bool has_trouble_apart(const struct branches *branches, const struct xmit_check *check)
{
	return branches->scattered ||
	       (xmit_check_is_trouble(&branches->trouble) && xmit_check_is_trouble(check) &&
		branches->trouble.dev != check->dev);
}

void branches_precede(struct branches *branches, const struct xmit_check *check)
{
	const enum verdict verdict = xmit_check_verdict(check);
	const bool all_dropped = branches->dropped && branches->verdicts == BIT(VERDICT_FAILS);

	branches->advertised |= check->dev->kind->is_nic && !check->dev->masks.known &&
				(check->packet.encapsulated || packet_is_tagged(&check->packet));
	branches->advertised |= check->port_unchecked;
	/* Pieces that are dropped further on fare no better than the whole. */
	if (verdict == VERDICT_WHOLE || branches->endless ||
	    (verdict != VERDICT_FAILS && all_dropped))
		return;
	/* A later trouble still counts if @check may let the packet pass, or if it is a drop. */
	branches->scattered =
		(verdict == VERDICT_MIXED || (verdict != VERDICT_FAILS && branches->dropped)) &&
		has_trouble_apart(branches, check);
	branches->trouble = *check;
	branches->outweighed = (struct xmit_check){ 0 };
	if (verdict == VERDICT_MIXED) {
		branches->verdicts |= BIT(VERDICT_SPLIT);
	} else if (verdict != VERDICT_FAILS && branches->dropped) {
		branches->verdicts = BIT(verdict) | BIT(VERDICT_FAILS);
	} else {
		branches->verdicts = BIT(verdict);
		branches->dropped = check->obstacles & O_FAIL;
	}
	if (verdict == VERDICT_FAILS)
		branches->unwanted_at = NULL;
}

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

/* Each further branch may make the verdict unknown, or settle it, and the trouble has to follow. */
static void add_trouble(struct branches *branches, const struct xmit_check *check)
{
	struct xmit_check *first = &branches->trouble, *second = &branches->outweighed;

	if (!xmit_check_is_trouble(first))
		*first = *check;
	else if (!xmit_check_is_trouble(second) && xmit_check_is_trouble(check) &&
		 is_doubt(check) != is_doubt(first))
		*second = *check;
	if (xmit_check_is_trouble(second) &&
	    is_doubt(first) != (branches_verdict(branches) == VERDICT_UNKNOWN)) {
		const struct xmit_check former = *first;

		*first = *second;
		*second = former;
	}
}

void branches_merge(struct branches *branches, const struct branches *other)
{
	if (!branches->verdicts) {
		*branches = *other;
		return;
	}
	if (!other->verdicts)
		return;
	branches->verdicts |= other->verdicts;
	branches->scattered = other->scattered || has_trouble_apart(branches, &other->trouble);
	add_trouble(branches, &other->trouble);
	if (xmit_check_is_trouble(&other->outweighed))
		add_trouble(branches, &other->outweighed);
	branches->dropped |= other->dropped;
	branches->endless |= other->endless;
	branches->advertised |= other->advertised;
	branches->answered |= other->answered;
	if (!other->unwanted_at)
		branches->unwanted_at = NULL;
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

const struct hop *way_next_child(const struct way *way, const struct hop *parent,
				 const struct hop *child)
{
	const int32_t index = parent ? (int32_t)(parent - way->hops.at) : NO_HOP;
	size_t i = child ? (size_t)(child - way->hops.at) + 1 : (size_t)index + 1;

	for (; i < way->hops.len && way->hops.at[i].parent >= index; i++)
		if (way->hops.at[i].parent == index)
			return &way->hops.at[i];
	return NULL;
}

static int compare_ends(const void *left, const void *right)
{
	const struct end *a = left, *b = right;
	const uint32_t in_a = a->dev ? a->dev->netns->id + 1 : 0,
		       in_b = b->dev ? b->dev->netns->id + 1 : 0;

	if (a->ending != b->ending)
		return a->ending < b->ending ? -1 : 1;
	if (in_a != in_b)
		return in_a < in_b ? -1 : 1;
	return a->dev && b->dev
		       ? (a->dev->ifindex > b->dev->ifindex) - (a->dev->ifindex < b->dev->ifindex)
		       : 0;
}

/* How well @end stands for the whole way: best if the trouble is there, or on the way there. */
static int rank_of(const struct way *way, const struct end *end)
{
	const struct xmit_check *trouble = &way->branches.trouble;
	const int goes_far = end->ending != END_CONTINUES;

	if (!xmit_check_is_trouble(trouble))
		return goes_far;
	if (end->dev == trouble->dev &&
	    (end->ending == trouble->ending || end->ending == END_REFUSED))
		return 3;
	for (const struct hop *hop = way_hop(way, end->hop); hop; hop = way_hop(way, hop->parent))
		if (hop->check.dev == trouble->dev)
			return 2 * goes_far;
	return goes_far;
}

struct ends way_list_ends(const struct way *way)
{
	struct ends sorted = { 0 }, ends = { 0 };

	vec_for_each(end, &way->ends) {
		if (!ends.len)
			vec_push(&ends, *end);
		else if (rank_of(way, end) > rank_of(way, ends.at))
			ends.at[0] = *end;
		vec_push(&sorted, *end);
	}
	vec_sort(&sorted, compare_ends);
	vec_for_each(end, &sorted)
		if (compare_ends(end, ends.at) && compare_ends(end, vec_last(&ends)))
			vec_push(&ends, *end);
	vec_free(&sorted);
	return ends;
}

void way_free(struct way *way)
{
	vec_free(&way->merges);
	vec_free(&way->hops);
	vec_free(&way->ends);
	vec_free(&way->notes);
}
