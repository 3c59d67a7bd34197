// SPDX-License-Identifier: GPL-2.0-or-later
/* The engine, which follows a packet along every branch of its way. */
#include <sys/param.h>

#include "base/log.h"
#include "model/walk/arrival.h"
#include "model/walk/stages.h"
#include "model/walk/trail.h"

/* Only a forged snapshot has so many mixes of tunnels, tags and MTUs that it takes more visits. */
#define VISITS_PER_DEVICE 128
#define VISITS_SPARE 8192
/* Devices in a row: no TTL lasts for more routers. */
#define HOPS_MAX 255
/* Stages in a row, between two devices that transmit. */
#define STAGES_MAX (2 * STACK_DEPTH_MAX)

#define KEY_START offsetof(struct position, dev)
#define KEY_SIZE (offsetof(struct position, doubts) + 1 - KEY_START)

_Static_assert(KEY_SIZE == sizeof(struct device *) + sizeof(struct packet) + sizeof(struct flow) +
				   sizeof(struct link_frame) + sizeof(struct route_encap) + 6,
	       "the memo compares positions as bytes");

/* A device that has transmitted the packet on the branch at hand. */
struct visit {
	const struct position *at; /* NULL for the start */
	const struct visit *earlier;
	int32_t hop;
	unsigned int length, stack_depth, depth;
	bool forked;
};

static struct branches travel(struct walker *w, const struct position *at,
			      const struct visit *last);

/* The limit grows with the world, to which the walk itself may add devices. */
static bool may_visit(struct walker *w, const struct position *at)
{
	return w->visits++ < VISITS_PER_DEVICE * at->netns->world->devices.len + VISITS_SPARE;
}

static void switch_step(struct stepper *s, const struct position *at)
{
	const size_t first = s->next.len;

	at->dev->kind->ops->choose_port(s, at);
	if (at->in_port && s->next.len > first && s->next.at[first].stage == STAGE_TRANSMIT)
		netfilter_ask_bridged(s, at);
}

static stage_fn *const stages[STAGE_END] = {
	[STAGE_START] = start_step,	 [STAGE_GRO] = gro_step,
	[STAGE_INGRESS] = ingress_step,	 [STAGE_RECEIVE] = receive_step,
	[STAGE_SWITCH] = switch_step,	 [STAGE_ROUTE] = netfilter_step,
	[STAGE_LOOKUP] = translate_step, [STAGE_ENCRYPT] = encrypt_step,
	[STAGE_SOCKET] = socket_step,	 [STAGE_UNWRAP] = unwrap_step,
};

/* Ends at @from each position from @first on in @s->next that leads out of its namespace. */
static void stay_in_netns(struct stepper *s, size_t first, const struct position *from)
{
	for (struct position *at = s->next.at + first; at < s->next.at + s->next.len; at++) {
		if (at->netns == from->netns &&
		    (at->stage != STAGE_END || at->ending != END_NETNS_UNSEEN))
			continue;
		at->stage = STAGE_END;
		at->ending = END_CONTINUES;
		at->dev = from->dev ?: from->tunnel;
		at->netns = from->netns;
	}
}

/* Takes each position of the stepper's from @first on to a device or an end, and puts that ahead.
 */
static void advance(struct walker *w, size_t first, unsigned int depth)
{
	struct stepper *s = &w->stepper;
	const size_t last = s->next.len;

	for (size_t i = first; i < last; i++) {
		const struct position at = s->next.at[i];

		if (at.stage == STAGE_TRANSMIT || at.stage == STAGE_END) {
			vec_push(&w->ahead, at);
			continue;
		}
		if (depth > STAGES_MAX || !may_visit(w, &at))
			step_end(s, &at, END_LOOP, at.dev);
		else
			stages[at.stage](s, &at);
		if (s->query->follow == FOLLOW_NOT && at.stage != STAGE_START &&
		    at.stage != STAGE_GRO)
			stay_in_netns(s, last, &at);
		advance(w, last, depth + 1);
	}
	s->next.len = first;
}

static void record_end(struct walker *w, const struct position *at, enum ending ending, int32_t hop)
{
	if (w->way)
		vec_push(&w->way->ends,
			 (struct end){ ending, at->dev, at->netns, hop, at->was_unwrapped });
}

/* Whether the packet would be spared that end if it had other addresses. */
static bool is_for_addresses(enum ending ending)
{
	return ending == END_UNROUTABLE || ending == END_SOURCE_REFUSED ||
	       ending == END_NOT_FORWARDING || ending == END_NO_ANSWER;
}

/* A drop is not certain if something on the way may have averted it. */
static enum ending with_doubts(const struct position *at, enum ending ending)
{
	if ((at->doubts & DOUBT_ADDRESSES) && at->dev && is_for_addresses(ending))
		return END_UP_TO_NETFILTER;
	if ((at->doubts & DOUBT_PORT) && ending_is_unwanted(ending))
		return END_OPEN;
	return (at->doubts & DOUBT_MERGED) && ending == END_TOO_LONG ? END_UP_TO_GRO : ending;
}

static struct branches end(struct walker *w, const struct position *at, enum ending plain,
			   const struct visit *last)
{
	const enum ending ending = with_doubts(at, plain);
	struct xmit_check check = { .dev = at->dev, .packet = at->packet };
	struct branches branches;

	/* Somebody else may want a copy, or answer the request for the neighbour. */
	if (ending_is_unwanted(plain) && !(at->doubts & DOUBT_PORT) &&
	    (at->frame.is_copy || at->frame.addressing == FRAME_UNRESOLVED)) {
		branches = branches_of(&check);
		branches.unwanted_at = at->dev;
		branches.unwanted = ending;
		return branches;
	}
	if (verdict_of(0, ending) != VERDICT_WHOLE)
		check.ending = ending;
	/* If GRO builds no packet, way->merges says why, and no branch has begun that could end. */
	if (!ending_is_unmerged(ending) && ending < END_GRO_KIND_UNKNOWN)
		record_end(w, at, ending, last->hop);
	branches = branches_of(&check);
	branches.extent.headers = packet_frame_headers(&at->packet);
	return branches;
}

/*
 * A split or a drop on the way counts even if the packet's arrival is in doubt.  No fix could lift
 * such a doubt, so a mended walk has none.
 */
static enum ending arrival_at(const struct walker *w, const struct position *at)
{
	if (w->mode == WALK_MENDED || verdict_of(0, at->ending) != VERDICT_WHOLE)
		return at->ending;
	if (at->doubts & DOUBT_NEIGHBOUR)
		return END_UP_TO_NEIGHBOUR;
	if (at->ending == END_LOCAL && !w->stepper.about_stack &&
	    (at->packet.wrapped || at->packet.encapsulated || at->frame.is_encrypted))
		return END_TUNNEL_ENDS;
	return at->ending;
}

/* Back where a frame was built, it turns out to be lost if nobody has wanted any copy of it. */
static void drop_if_unwanted(struct walker *w, struct branches *branches, bool was_unwrapped,
			     const struct visit *last)
{
	const struct extent extent = branches->extent;
	struct device *dev = branches->unwanted_at;

	if (!dev)
		return;
	*branches = end(w,
			&(struct position){
				.netns = dev->netns, .dev = dev, .was_unwrapped = was_unwrapped },
			branches->unwanted, last);
	branches->extent = extent;
}

static struct branches take_branch(struct walker *w, struct position at, const struct visit *last)
{
	struct branches branches = travel(w, &at, last);

	/* An IP layer has taken the packet out of its frame, and may have built another. */
	if (at.packet.routed || at.answered) {
		drop_if_unwanted(w, &branches, at.was_unwrapped, last);
		branches.answered = at.answered;
	}
	return branches;
}

static bool is_unresolved(const struct position *at)
{
	return at->frame.addressing == FRAME_UNRESOLVED && !at->packet.routed && !at->answered;
}

/* What comes of asking for a neighbour on one branch, the likeliest last. */
enum reply {
	REPLY_NONE,
	REPLY_POSSIBLE, /* the branch leads out of sight */
	REPLY_CERTAIN,
	REPLY_LOOPS,
};

/* The request is so short that no MTU and no shaper stops it. */
static enum reply ask_for_neighbour(struct walker *w, struct position at, const struct visit *last)
{
	struct branches branches;

	packet_flatten(&at.packet, 0);
	at.packet.size = 0;
	at.packet.segs = 1;
	at.packet.in_pieces = false;
	at.doubts &= ~DOUBTS_OF_GRO;
	if (at.stage == STAGE_TRANSMIT)
		at.ending = END_NONE;
	branches = take_branch(w, at, last);
	if (w->floods_in_loop)
		return REPLY_LOOPS;
	return branches.answered      ? REPLY_CERTAIN
	       : branches.unwanted_at ? REPLY_NONE
				      : REPLY_POSSIBLE;
}

/*
 * The sender would first ask for its neighbour, and then use only the way that the answer came by.
 * So we try each position ahead from @first on, unrecorded, and keep those with the likeliest
 * reply.
 */
static void resolve_neighbour(struct walker *w, size_t first, const struct visit *last)
{
	struct notes *notes = w->stepper.notes;
	const size_t end = w->ahead.len;
	enum reply best = REPLY_NONE;
	struct way *way = w->way;
	struct position *chosen;
	size_t kept = first;

	w->way = NULL;
	w->stepper.notes = NULL;
	for (size_t i = first; i < end && !w->floods_in_loop; i++) {
		const enum reply reply = ask_for_neighbour(w, w->ahead.at[i], last);

		if (reply > best)
			kept = first;
		best = MAX(best, reply);
		if (reply == best && (best || kept == first))
			w->ahead.at[kept++] = w->ahead.at[i];
	}
	w->way = way;
	w->stepper.notes = notes;
	w->floods_in_loop = false;
	w->ahead.len = MAX(kept, first + 1);

	chosen = &w->ahead.at[first];
	if (chosen->reach.how != REACH_UNLEARNED_PORT)
		return;
	if (kept > first + 1)
		NOTE(notes, NOTE_UNRESOLVED, chosen->reach.via, .address = chosen->frame.next_hop);
	/* If nobody answers behind any port, no port is sent the packet. */
	if (!best) {
		chosen->stage = STAGE_END;
		chosen->ending = END_NO_ANSWER;
		chosen->dev = chosen->reach.via;
	}
}

/* Each of the positions ahead, from @first on. */
static struct branches take_all(struct walker *w, size_t first, struct visit *last)
{
	struct branches all = { 0 }, unsent = { 0 };
	bool unresolved = false;

	for (size_t i = first; i < w->ahead.len; i++)
		unresolved |= is_unresolved(&w->ahead.at[i]);
	if (unresolved &&
	    (w->ahead.len > first + 1 || w->ahead.at[first].reach.how == REACH_UNLEARNED_PORT))
		resolve_neighbour(w, first, last);
	last->forked |= w->ahead.len > first + 1;
	for (size_t i = first; i < w->ahead.len && !all.endless; i++) {
		const struct branches branches = take_branch(w, w->ahead.at[i], last);

		/* A loop among bridges floods every other branch too. */
		if (w->floods_in_loop) {
			all = branches;
			break;
		}
		/* A copy that no device transmits has no bearing on the verdict. */
		if (branches.unwanted_at && w->ahead.at[i].stage == STAGE_END)
			branches_merge(&unsent, &branches);
		else
			branches_merge(&all, &branches);
	}
	w->ahead.len = first;
	return all.verdicts ? all : unsent;
}

static unsigned int depth_of(const struct position *at, const struct visit *last)
{
	return at->crossed && !last->forked ? 0 : last->depth;
}

static int32_t record_hop(struct walker *w, const struct position *at,
			  const struct xmit_check *check, const struct visit *last)
{
	const unsigned int depth = depth_of(at, last);

	if (!w->way)
		return NO_HOP;
	log_debug(DEBUG_MODEL, "%*s%s, given %u segments of %u bytes: %s, cause %s", 2 * depth, "",
		  at->dev->name, at->packet.segs, at->packet.size,
		  verdict_name(xmit_check_verdict(check)),
		  verdict_cause_name(xmit_check_cause(check)) ?: "none");
	if (w->stepper.notes)
		transmit_note(w->stepper.notes, at, check);
	vec_push(&w->way->hops, (struct hop){ *check, .verdict = transmit_verdict(at, check),
					      at->packet.in_pieces, at->reach, last->hop, depth });
	return (int32_t)w->way->hops.len - 1;
}

/* The same as advance(), for the positions that a device or the start has led to. */
static void advance_to_hops(struct walker *w, size_t next)
{
	const size_t first = w->ahead.len;
	struct position sent;

	if (!w->stepper.query->trail || next == w->stepper.next.len) {
		advance(w, next, 0);
		return;
	}
	sent = w->stepper.next.at[next];
	advance(w, next, 0);
	trail_keep_to(w, first, &sent);
}

/* Puts ahead the positions that follow the transmission at @at. */
static void look_ahead(struct walker *w, const struct position *at, struct xmit_check *check)
{
	struct stepper *s = &w->stepper;
	const size_t first = w->ahead.len, next = s->next.len;
	const struct position *only;

	netfilter_ask_egress(s, at);
	transmit_step(w, at, check);
	if (s->query->follow == FOLLOW_NOT)
		stay_in_netns(s, next, at);
	advance_to_hops(w, next);
	/* If we cannot tell where a device sends the packet at all, that is a doubt about it. */
	only = w->ahead.len == first + 1 ? &w->ahead.at[first] : NULL;
	if (only && only->stage == STAGE_END && !only->crossed && only->dev == at->dev &&
	    ending_is_blind(only->ending))
		check->ending = only->ending;
}

static struct branches transmit(struct walker *w, const struct position *at,
				const struct visit *last)
{
	struct visit visit = { at,
			       last,
			       .length = last->length + 1,
			       .stack_depth = at->crossed ? 1 : last->stack_depth + 1,
			       .depth = depth_of(at, last) + 1,
			       .forked = last->forked };
	struct xmit_check check = transmit_check(w, at);
	const bool fails = xmit_check_verdict(&check) == VERDICT_FAILS;
	const struct extent own = transmit_extent(at);
	const size_t first = w->ahead.len;
	struct branches branches;

	if (!fails)
		look_ahead(w, at, &check);
	/* A device that tc takes the packet from is no hop, unless there was trouble before that.
	 */
	if (hooks_divert(at) && !check.obstacles && !check.ending) {
		visit.hop = last->hop;
		visit.depth--;
	} else {
		visit.hop = record_hop(w, at, &check, last);
	}
	if (fails) {
		record_end(w, at, END_REFUSED, visit.hop);
		branches = branches_of(&check);
	} else {
		branches = take_all(w, first, &visit);
		branches_precede(&branches, &check);
	}
	/* The first of several equally narrow devices is the one to name. */
	if (own.narrowest && own.room == branches.extent.room)
		branches.extent.narrowest = own.narrowest;
	branches_narrow(&branches.extent, &own);
	return branches;
}

/* Whether other branches may bring the same packet here: stacks share masters, and routes meet. */
static bool is_junction(const struct walker *w, const struct position *at, const struct visit *last)
{
	if (w->stepper.about_stack)
		return last->at && at->dev->lowers.len > 1;
	return last->forked && at->packet.routed && at->crossed && !hooks_divert(at);
}

static struct branches transmit_or_recall(struct walker *w, struct position at,
					  const struct visit *last)
{
	struct hash *memo = &w->memos[w->way != NULL];
	const void *key = (const char *)&at + KEY_START;
	const unsigned int loops = w->loops;
	const struct branches *known;
	struct branches branches;

	/* Of a stack's masters, only a vrf cares where a tunnel above has sent the packet. */
	if (w->stepper.about_stack && !at.dev->link.vrf_table) {
		at.flow = (struct flow){ 0 };
		at.frame.next_hop = (struct address){ 0 };
	}
	memo->key_size = KEY_SIZE;
	memo->value_size = sizeof(branches);
	known = hash_find(memo, key);
	if (known) {
		/* The device is listed again, but not what lies beyond it. */
		if (w->way) {
			const struct xmit_check check = transmit_check(w, &at);

			record_hop(w, &at, &check, last);
		}
		return *known;
	}
	branches = transmit(w, &at, last);
	/* What is a loop depends on the way here. */
	if (w->loops == loops)
		*(struct branches *)hash_add(memo, key) = branches;
	return branches;
}

static bool was_here_before(const struct walker *w, const struct position *at,
			    const struct visit *visit)
{
	/* An ifb may serve several devices, each of which then gets the packet a second time. */
	if (step_is_on_loan(at) || at->reach.how == REACH_HANDED_BACK)
		return false;
	for (; visit->at; visit = visit->earlier)
		if (visit->at->dev == at->dev &&
		    (w->stepper.about_stack || (address_equal(&visit->at->flow.to, &at->flow.to) &&
						visit->at->packet.tags[0] == at->packet.tags[0])))
			return true;
	return false;
}

static struct branches go_round(struct walker *w, struct position at, const struct visit *last)
{
	w->loops++;
	w->floods_in_loop |= at.frame.is_copy || is_unresolved(&at);
	at.frame = (struct link_frame){ 0 };
	return end(w, &at, END_LOOP, last);
}

static struct branches travel(struct walker *w, const struct position *at, const struct visit *last)
{
	static const struct branches endless = { BIT(VERDICT_UNKNOWN), .endless = true,
						 .extent = EXTENT_UNLIMITED };
	const bool about_stack = w->stepper.about_stack;

	if (at->ending)
		return end(w, at, arrival_at(w, at), last);
	if (!may_visit(w, at) || last->stack_depth > STACK_DEPTH_MAX || last->length > HOPS_MAX)
		return endless;
	if (was_here_before(w, at, last))
		return about_stack ? endless : go_round(w, *at, last);
	facts_of_device(at->dev, TOPIC_DEVICE);
	if (!about_stack && !link_is_live(&at->dev->link))
		return end(w, at, END_DOWN, last);
	if (transmit_may_drop_merged(w, at))
		return end(w, at, END_UP_TO_BIG_GRO, last);
	return is_junction(w, at, last) ? transmit_or_recall(w, *at, last) : transmit(w, at, last);
}

/* If a way has no end, nothing that was found on it is worth telling but its @first position. */
static void blame_first(struct walker *w, const struct position *first, struct branches *branches,
			const struct visit *start)
{
	const struct xmit_check check = { first->dev, first->packet, .ending = END_ENDLESS };
	const struct extent extent = branches->extent;

	*branches = branches_of(&check);
	branches->extent = extent;
	if (w->way && first->stage == STAGE_TRANSMIT) {
		w->way->hops.len = w->way->ends.len = w->way->notes.len = 0;
		record_end(w, first, END_ENDLESS, record_hop(w, first, &check, start));
	}
}

static struct branches walk_from(struct walker *w, const struct position *at)
{
	struct visit start = { .hop = NO_HOP };
	struct branches branches;
	struct position first;

	vec_push(&w->stepper.next, *at);
	advance_to_hops(w, 0);
	if (!w->ahead.len)
		return (struct branches){ 0 };
	first = w->ahead.at[0];
	w->floods_in_loop = false;
	branches = take_all(w, 0, &start);
	if (branches.endless)
		blame_first(w, &first, &branches, &start);
	else
		drop_if_unwanted(w, &branches, false, &start);
	return branches;
}

struct branches walk_branches(struct walker *w, const struct path_query *query,
			      const struct packet *packet)
{
	struct position at = { .netns = path_query_netns(query), .packet = *packet };
	struct stepper *s = &w->stepper;
	struct branches branches = { 0 };

	s->query = query;
	s->about_stack = path_query_is_about_stack(query);
	s->merges.len = 0;
	w->visits = 0;
	if (!query->ingress || query->arrives_large || packet->segs < 2 ||
	    w->mode == WALK_MEASURING)
		return walk_from(w, &at);

	/* Each device through which single packets reach the ingress has its own GRO. */
	at.stage = STAGE_GRO;
	arrival_find_points(s, packet);
	vec_for_each(point, &s->merges) {
		struct branches branch;

		if (point->role != GRO_DECIDES)
			continue;
		at.dev = point->dev;
		branch = walk_from(w, &at);
		branches_merge(&branches, &branch);
	}
	return branches;
}

struct way walk_way(struct walker walker, const struct path_query *query, const struct sizes *sizes)
{
	struct way way = { .query = *query, .sizes = *sizes, .packet = sizes->packet };
	const struct gro_point *first;

	walker.way = &way;
	walker.stepper.notes = walker.takes_notes ? &way.notes : NULL;
	way.branches = walk_branches(&walker, query, &sizes->packet);
	vec_for_each(point, &walker.stepper.merges)
		vec_push(&way.merges, *point);
	first = gro_first(&way.merges);
	if (first && first->mode && !first->ending)
		gro_build_at(&way.packet, first);
	else if (first)
		way.packet.segs = MAX(first->segs, 1);
	if (way.merges.len && !way.ends.len)
		record_end(&walker,
			   &(struct position){ .netns = way.merges.at->dev->netns,
					       .dev = way.merges.at->dev },
			   END_OPEN, NO_HOP);
	walker_free(&walker);
	return way;
}

void walker_free(struct walker *walker)
{
	vec_free(&walker->stepper.next);
	vec_free(&walker->stepper.wrapped);
	vec_free(&walker->stepper.merges);
	vec_free(&walker->ahead);
	hash_free(&walker->memos[0]);
	hash_free(&walker->memos[1]);
}
