// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/path/path.h"

#include "model/net/facts.h"
#include "model/path/annotate.h"
#include "model/path/guess.h"

static enum verdict verdict_of(const struct step *step)
{
	const enum verdict own = xmit_check_verdict(&step->check);

	if (step->in_pieces && own != VERDICT_FAILS)
		return step->may_be_merged ? VERDICT_UNKNOWN : VERDICT_SPLIT;
	return step->may_be_split && own == VERDICT_WHOLE ? VERDICT_MIXED : own;
}

static struct hop make_hop(const struct step *step)
{
	return (struct hop){
		.check = step->check,
		.depth = step->depth,
		.verdict = verdict_of(step),
		.in_pieces = step->in_pieces,
		.reach = step->reach,
	};
}

static const struct gro_point *find_gro_trouble(const struct path *path)
{
	vec_for_each(point, &path->gro)
		if (path->verdict == VERDICT_UNKNOWN ? gro_is_doubtful(point)
						     : !path->trouble.obstacles && point->obstacle)
			return point;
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

static void list_ends(struct path *path, struct itinerary *way)
{
	struct end first;

	if (!way->ends.len)
		return;
	first = way->ends.at[0];
	vec_for_each(end, &way->ends)
		if (first.ending == END_CONTINUES && end->ending != END_CONTINUES)
			first = *end;
	vec_for_each(end, &way->ends)
		if (path->trouble.obstacles && end->dev == path->trouble.dev &&
		    (end->ending == path->trouble.ending || end->ending == END_REFUSED))
			first = *end;
	vec_push(&path->ends, first);
	vec_sort(&way->ends, compare_ends);
	vec_for_each(end, &way->ends)
		if (compare_ends(end, &first) && compare_ends(end, vec_last(&path->ends)))
			vec_push(&path->ends, *end);
}

static bool is_empty(const struct path_fix *fix)
{
	return !fix->steps.len && !fix->qdiscs.len;
}

/*
 * GRO's largest packets are chains of buffers, which few cards take.  The fix that gets its other
 * packets through is still worth having.
 */
static struct path_fix find_fix_without_chains(const struct path_query *query)
{
	struct path_query shorter = *query;
	struct sizes sizes;

	shorter.segs = GRO_FRAGMENTS_MAX;
	sizes = sizes_choose(&shorter);

	AUTO_WALK(walk, &shorter, &sizes, DESCENT_AS_IS);
	return path_fix_find(&shorter, &sizes, &walk);
}

static struct path tell(const struct path_query *query, const struct sizes *sizes,
			struct walk *walk)
{
	struct path path = {
		.verdict = branches_verdict(&walk->branches),
		.cause = branches_cause(&walk->branches),
		.may_be_lost = walk->branches.trouble.obstacles & OBSTACLES_MAY_LOSE,
		.trouble = walk->branches.trouble,
		.follows = path_query_is_steered(query),
		.types = walk->packet.types,
		.size = walk->packet.size,
		.segs = walk->packet.segs,
	};

	for (size_t i = 0; i < walk->first_steps; i++)
		vec_push(&path.hops, make_hop(&walk->way.steps.at[i]));
	vec_for_each(point, &walk->points)
		vec_push(&path.gro, *point);
	list_ends(&path, &walk->way);
	if (!path.ends.len && path.gro.len)
		vec_push(&path.ends,
			 (struct end){ END_OPEN, path.gro.at->dev, path.gro.at->dev->netns });
	path.gro_trouble = find_gro_trouble(&path);
	if (path.verdict == VERDICT_SPLIT)
		path.split_at = path.trouble.dev;
	annotate_walk(&path.notes, query, sizes, walk);
	guess_note_all(&path.notes, query, sizes, walk);
	if (path.verdict != VERDICT_WHOLE)
		path.fix = path_fix_find(query, sizes, walk);
	if (path.verdict != VERDICT_WHOLE && is_empty(&path.fix) && walk->points.len &&
	    query->segs == SEGS_MOST) {
		path.fix = find_fix_without_chains(query);
		if (!is_empty(&path.fix))
			vec_push(&path.notes, (struct note){ .kind = NOTE_FIX_LEAVES_CHAINS });
	}
	annotate_fix(&path.notes, &path.fix);
	return path;
}

struct path path_follow(const struct path_query *query)
{
	const struct world *world = path_query_netns(query)->world;
	const struct sizes sizes = sizes_choose(query);

	if (facts_are_wanted(world))
		return (struct path){ .verdict = VERDICT_UNKNOWN };
	AUTO_WALK(walk, query, &sizes, DESCENT_AS_IS);
	if (facts_are_wanted(world))
		return (struct path){ .verdict = VERDICT_UNKNOWN };
	return tell(query, &sizes, &walk);
}

void path_free(struct path *path)
{
	vec_free(&path->hops);
	vec_free(&path->ends);
	vec_free(&path->gro);
	path_fix_free(&path->fix);
	vec_free(&path->notes);
}
