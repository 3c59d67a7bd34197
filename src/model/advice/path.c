// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/advice/path.h"

#include "base/log.h"

/* Each router on the way can lower the path MTU once. */
#define DISCOVERIES_MAX 16

static struct xmit_check send_single(const struct path_query *query)
{
	const struct sizes sizes =
		sizes_fit(query, (struct extent)EXTENT_UNLIMITED, sizes_least(query).headers);
	CLEANUP(walker_free) struct walker walker = { .mode = WALK_AS_IS };

	return walk_branches(&walker, query, &sizes.packet).trouble;
}

/* The packet is as long as its sender's MTU and path MTU discovery allow. */
struct xmit_check path_find_black_hole(const struct way *way)
{
	struct path_query single = way->query;

	single.size = way->sizes.own_size ?: way->sizes.packet.size;
	single.segs = 1;
	for (int round = 0; round < DISCOVERIES_MAX; round++) {
		const struct xmit_check check = send_single(&single);
		uint64_t excess;

		if (check.ending == END_TOO_LONG)
			return check;
		if (!(check.obstacles & O(OVER_MTU)))
			break;
		/* A router tells the sender what would fit. */
		excess = packet_segment_length(&check.packet) - xmit_mtu(check.dev, &check.packet);
		if (excess >= single.size)
			break;
		single.size -= (uint32_t)excess;
	}
	return (struct xmit_check){ 0 };
}

static void note_merging(struct way *way)
{
	/* Whether GRO chains skbs depends on the receiving driver's buffers too. */
	vec_for_each(hop, &way->hops) {
		const struct xmit_check *check = &hop->check;

		if (check->packet.in_pieces ||
		    (xmit_check_is_trouble(check) && check->off != F(SG_LIST)) ||
		    (device_active(check->dev) & F(SG_LIST)))
			continue;
		NOTE(&way->notes, NOTE_SPLITS_CHAINS, .dev = check->dev);
		break;
	}
	if (way->query.segs > way->packet.segs)
		NOTE(&way->notes, NOTE_MERGES_FEWER, way->query.ingress, .number = way->packet.segs,
		     .asked = way->query.segs);
}

/* A device can be met many times, and each thing about it is said once. */
static void drop_repeats(struct notes *notes)
{
	struct key {
		uintptr_t kind, fault, subject, port, in_pieces;
		uint8_t server[sizeof(struct in6_addr)];
	};
	CLEANUP(hash_free) struct hash said = { .key_size = sizeof(struct key), .value_size = 1 };
	size_t kept = 0;

	vec_for_each(note, notes) {
		struct key key = { note->kind, (uintptr_t)note->fault,
				   .subject = (uintptr_t)note->dev ?: (uintptr_t)note->netns,
				   .in_pieces = note->steering.in_pieces };
		bool *was_said;

		if (note->kind == NOTE_BALANCED) {
			key.port = note->number;
			memcpy(key.server, note->address.bytes, sizeof(key.server));
		}
		was_said = hash_add(&said, &key);
		if (!*was_said)
			notes->at[kept++] = *note;
		*was_said = true;
	}
	notes->len = kept;
}

/* A veth on the way of @singles may merge them for its own namespace. */
static void find_late_merge(struct way *way, const struct way *singles)
{
	const bool tcp = packet_is_tcp(&way->packet);

	vec_for_each(hop, &singles->hops) {
		const struct device *dev = hop->check.dev;
		struct gro_point point;

		if (!dev->peer || !hop->check.packet.types || hop->check.packet.encapsulated ||
		    hop->verdict == VERDICT_FAILS || !gro_takes_from_peer(dev->peer, dev, false))
			continue;
		point = gro_judge(dev->peer, tcp);
		point.segs = gro_capacity(&point, &way->packet);
		point.role = GRO_TOO_LATE;
		if (point.ending || point.segs < 2)
			continue;
		vec_push(&way->merges, point);
		return;
	}
}

/* A walk ends where nothing is merged, but the single packets go on. */
static void follow_singles(struct way *way)
{
	const struct walker walker = { WALK_AS_IS, .takes_notes = true };
	struct sizes sizes = way->sizes;
	CLEANUP(way_free) struct way singles = { 0 };

	sizes.packet.segs = 1;
	singles = walk_way(walker, &way->query, &sizes);
	find_late_merge(way, &singles);
	if (way->branches.trouble.ending != END_GRO_NEEDS_SOCKET)
		return;
	/* What is for a published port meets no socket here, and so is merged under the flags. */
	vec_for_each(note, &singles.notes) {
		note->names_netns = true;
		if (note->kind == NOTE_TRANSLATED || note->kind == NOTE_BALANCED) {
			note->steering.by = note->kind == NOTE_BALANCED ? STEER_IPVS : STEER_DNAT;
			note->kind = NOTE_MAY_STEER;
		}
		if (note->kind == NOTE_MAY_STEER || note->kind == NOTE_RULES_UNREAD)
			vec_push(&way->notes, *note);
	}
	drop_repeats(&way->notes);
}

static void note_sizes(struct way *way)
{
	const struct sizes *sizes = &way->sizes;
	struct xmit_check drop = { 0 };

	if (sizes->own_size)
		NOTE(&way->notes, sizes->narrowest ? NOTE_SHRUNK_TO_MTU : NOTE_SHRUNK_TO_LENGTH,
		     sizes->narrowest, .number = sizes->packet.size, .asked = sizes->own_size);
	if (!way->branches.dropped && !path_query_is_about_stack(&way->query))
		drop = path_find_black_hole(way);
	if (drop.dev)
		NOTE(&way->notes, NOTE_BLACK_HOLE, drop.dev, .number = drop.dev->link.mtu,
		     .asked = (uint32_t)packet_segment_length(&drop.packet));
}

/* The device to name if two ways end differently, or else NULL. */
static const struct device *find_parting(const struct way *a, const struct way *b)
{
	if (!branches_differ(&a->branches, &b->branches))
		return NULL;
	for (size_t i = 0; i < a->merges.len && i < b->merges.len; i++)
		if (a->merges.at[i].ending != b->merges.at[i].ending)
			return a->merges.at[i].dev;
	return a->branches.trouble.dev ?: b->branches.trouble.dev;
}

/* Names each rule that is known only from the kernel's release, if the verdict rests on it. */
static void note_guesses(struct way *way)
{
	struct quirks *quirks = &path_query_netns(&way->query)->world->quirks;

	for (enum quirk quirk = 0; quirk < QUIRK_COUNT; quirk++) {
		const struct device *dev;

		if (!quirks_may_mislead(quirks, quirk))
			continue;
		log_debug(DEBUG_MODEL, "trying the opposite of quirk %s", quirk_name(quirk));
		quirks_reverse(quirks, quirk);
		AUTO_WAY(other, &way->query, &way->sizes, WALK_AS_IS);
		quirks_reverse(quirks, quirk);

		dev = find_parting(way, &other);
		if (dev)
			NOTE(&way->notes, NOTE_GUESS, dev, .quirk = quirk,
			     .routine = quirks->measured);
	}
}

static void add_notes(struct way *way)
{
	if (way->hops.len && way->merges.len)
		note_merging(way);
	vec_for_each(point, &way->merges)
		if (point->is_for_socket && point->role == GRO_DECIDES && point->ending &&
		    point->ending != END_GRO_NEEDS_SOCKET)
			NOTE(&way->notes, NOTE_SOCKET_MAY_SPLIT, .dev = point->dev);
	vec_for_each(end, &way->ends)
		if (end->ending == END_CONTINUES)
			NOTE(&way->notes, NOTE_CONTINUES, end->dev, .routine = true);
	faults_note(way);
	if (way->hops.len)
		note_sizes(way);
	drop_repeats(&way->notes);
	vec_for_each(note, &way->notes) {
		note->names_netns = !path_query_is_about_stack(&way->query);
		note->types = way->packet.types;
	}
	note_guesses(way);
}

/*
 * GRO's largest packets are chains of buffers, which few cards take.  The fix that gets its other
 * packets through is still worth having.
 */
static struct path_fix find_fix_without_chains(struct path_query query)
{
	struct sizes sizes;

	query.segs = GRO_FRAGMENTS_MAX;
	sizes = sizes_choose(&query);

	AUTO_WAY(way, &query, &sizes, WALK_AS_IS);
	return path_fix_find(&way);
}

static struct path_fix find_fix(struct way *way)
{
	struct path_fix fix = path_fix_find(way);

	if (path_fix_is_empty(&fix) && way->merges.len && way->query.segs == SEGS_MOST) {
		fix = find_fix_without_chains(way->query);
		if (!path_fix_is_empty(&fix))
			NOTE(&way->notes, NOTE_FIX_LEAVES_CHAINS, .dev = NULL);
	}
	vec_for_each(note, &way->notes)
		note->routine |=
			note->kind == NOTE_OWNER_MAY_GRANT && fix.steps.len && !fix.spares_from;
	if (fix.hindrance && branches_verdict(&way->branches) == VERDICT_UNMERGED)
		NOTE(&way->notes, NOTE_SPLITS_IF_MERGED, fix.hindrance, .names_netns = true);
	if (fix.spares_from)
		NOTE(&way->notes, NOTE_FIX_SPARES, .fault = fix.spares_from);
	return fix;
}

struct path path_follow(const struct path_query *query)
{
	const struct walker walker = { WALK_AS_IS, .takes_notes = true };
	const struct sizes sizes = sizes_choose(query);
	struct path path = { .way = faults_walk(walker, query, &sizes) };

	path.verdict = branches_verdict(&path.way.branches);
	path.cause = branches_cause(&path.way.branches);
	path.split_at = path.verdict == VERDICT_SPLIT ? path.way.branches.trouble.dev : NULL;
	path.ends = way_list_ends(&path.way);
	add_notes(&path.way);
	if (path.verdict != VERDICT_WHOLE)
		path.fix = find_fix(&path.way);
	if (path.verdict == VERDICT_UNMERGED && query->flow.to.family)
		follow_singles(&path.way);
	return path;
}

void path_free(struct path *path)
{
	way_free(&path->way);
	vec_free(&path->ends);
	path_fix_free(&path->fix);
}

static bool is_guess(struct path_judge *judge, const struct path_query *query,
		     const struct packet *packet, const struct branches *branches)
{
	struct quirks *quirks = &query->dev->netns->world->quirks;

	for (enum quirk quirk = 0; !quirks->measured && quirk < QUIRK_COUNT; quirk++) {
		struct branches other;

		if (!quirks_may_mislead(quirks, quirk))
			continue;
		quirks_reverse(quirks, quirk);
		judge->reversed[quirk].strike = faults_strike;
		other = walk_branches(&judge->reversed[quirk], query, packet);
		quirks_reverse(quirks, quirk);
		if (branches_differ(branches, &other))
			return true;
	}
	return false;
}

struct path_summary path_judge(struct path_judge *judge, struct device *dev, gso_set types)
{
	const struct path_query query = { .dev = dev, .types = types };
	const struct packet least = sizes_least(&query);
	struct branches branches;
	struct packet packet;

	judge->measuring.mode = WALK_MEASURING;
	judge->walker.strike = faults_strike;
	if (judge->measured != dev || judge->ipv6 != least.ipv6 || judge->local != least.local) {
		judge->measured = dev;
		judge->ipv6 = least.ipv6;
		judge->local = least.local;
		judge->extent = walk_branches(&judge->measuring, &query, &least).extent;
		judge->headers = least.headers;
	}
	packet = sizes_fit(&query, judge->extent, judge->headers).packet;
	branches = walk_branches(&judge->walker, &query, &packet);
	return (struct path_summary){ branches_verdict(&branches), branches_cause(&branches),
				      branches.trouble, is_guess(judge, &query, &packet, &branches),
				      branches.advertised };
}

void path_judge_free(struct path_judge *judge)
{
	walker_free(&judge->measuring);
	walker_free(&judge->walker);
	for (enum quirk quirk = 0; quirk < QUIRK_COUNT; quirk++)
		walker_free(&judge->reversed[quirk]);
}
