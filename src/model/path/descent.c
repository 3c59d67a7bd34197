// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/path/descent.h"

#include <sys/param.h>

#include "base/log.h"
#include "model/net/facts.h"
#include "model/path/gro.h"
#include "model/path/receive.h"
#include "model/path/routing.h"

/*
 * Only a forged snapshot takes more visits than
 * this: it takes another mix of tunnels, tags and MTUs to get past the memo.
 */
#define VISITS_PER_DEVICE 64
#define VISITS_SPARE 4096
/* Devices in a row: no TTL lasts for more routers. */
#define TRAIL_MAX 255

/* The devices that have transmitted the packet on this branch, the latest first. */
struct trail {
	const struct position *at;
	const struct trail *earlier;
	unsigned int length, stack_depth, depth;
	bool forked;
};

#define ENDLESS \
	((struct branches){ BIT(VERDICT_UNKNOWN), .endless = true, .extent = EXTENT_UNLIMITED })

static struct branches travel(struct descent *descent, const struct position *at,
			      const struct trail *trail);

static struct branches of_check(const struct xmit_check *check)
{
	struct branches branches = { BIT(xmit_check_verdict(check)),
				     .dropped = check->obstacles & OBSTACLES_FAIL,
				     .extent = EXTENT_UNLIMITED };

	if (check->obstacles)
		branches.trouble = *check;
	return branches;
}

static void record_end(struct descent *descent, const struct position *at, enum ending ending)
{
	if (descent->record)
		vec_push(&descent->record->ends, (struct end){ ending, at->dev, at->netns });
}

static uint32_t frame_headers(const struct position *at)
{
	const struct packet *packet = &at->packet;

	return packet->headers + TAG_SIZE * (packet->frame_tags + packet->outer_tag) +
	       (at->stage == STAGE_TRANSMIT ? packet_link_header(at->dev) : 0);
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
	if (at->met_netfilter && at->dev && is_for_addresses(ending))
		return END_UP_TO_NETFILTER;
	return at->may_be_merged && ending == END_TOO_LONG ? END_UP_TO_GRO : ending;
}

static struct branches end(struct descent *descent, const struct position *at, enum ending ending)
{
	struct xmit_check check = { at->dev, at->packet, .ending = with_doubts(at, ending) };
	const bool avertible = check.ending != ending;
	const struct frame *frame = &at->frame;
	struct branches branches;

	if (ending_is_astray(ending) && frame->is_guess)
		ending = END_OPEN;
	if (ending_is_astray(ending) && (frame->is_copy || frame->addressing == FRAME_UNRESOLVED)) {
		branches = of_check(&check);
		branches.stray = at->dev;
		branches.stray_ending = check.ending;
		return branches;
	}
	if (avertible)
		ending = check.ending;
	if (ending_is_drop(ending) || ending_is_blind(ending))
		check.obstacles = ending_is_drop(ending) ? OBSTACLE_DROPPED : OBSTACLE_NO_WAY_DOWN;
	record_end(descent, at, ending);
	branches = of_check(&check);
	branches.extent.headers = frame_headers(at);
	return branches;
}

/*
 * Behind a gate, and at a tunnel's far end, a split or a drop on the way still counts, but the
 * packet's arrival is in doubt.  No fix could lift that doubt, so none is held to it.
 */
static struct branches arrive(struct descent *descent, struct position at)
{
	if (descent->mode == DESCENT_MENDED || ending_is_drop(at.ending) ||
	    ending_is_blind(at.ending))
		return end(descent, &at, at.ending);
	if (at.gate.dev) {
		at.ending = at.gate.doubt;
		at.dev = at.gate.dev;
		at.netns = at.dev->netns;
	} else if (at.ending == END_LOCAL && descent->stepper.steered &&
		   (at.is_wrapped || at.packet.encapsulated || at.frame.is_sealed)) {
		at.ending = END_TUNNEL_ENDS;
	}
	return end(descent, &at, at.ending);
}

/* Where a frame began, it is lost if nobody wanted any copy of it. */
static void settle_strays(struct descent *descent, struct branches *branches)
{
	const struct extent extent = branches->extent;
	struct position at = { STAGE_END, .dev = branches->stray };

	if (!at.dev)
		return;
	at.netns = at.dev->netns;
	*branches = end(descent, &at, branches->stray_ending);
	branches->extent = extent;
}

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

/* Takes each position from @first on in stepper.next as far as a device, or an end, in ahead. */
static void advance(struct descent *descent, size_t first, unsigned int depth)
{
	struct stepper *s = &descent->stepper;
	const size_t last = s->next.len;

	for (size_t i = first; i < last; i++) {
		struct position at;

		if (s->next.at[i].stage == STAGE_TRANSMIT || s->next.at[i].stage == STAGE_END) {
			vec_push(&descent->ahead, s->next.at[i]);
			continue;
		}
		at = s->next.at[i];
		if (depth > STACK_DEPTH_MAX || !descent->budget)
			step_end(s, &at, END_LOOP, at.dev);
		else if (at.stage == STAGE_RECEIVE)
			receive_step(s, &at);
		else if (at.stage == STAGE_ROUTE)
			routing_step(s, &at);
		else
			at.dev->kind->ops->choose_port(s, &at);
		if (s->query->follow == FOLLOW_NOT)
			stay_in_netns(s, last, &at);
		descent->budget -= descent->budget > 0;
		advance(descent, last, depth + 1);
	}
	s->next.len = first;
}

static struct branches take_branch(struct descent *descent, struct position at,
				   const struct trail *trail)
{
	struct branches branches = travel(descent, &at, trail);

	/* From there on it was another frame. */
	if (at.packet.routed || at.answered) {
		settle_strays(descent, &branches);
		branches.answered = at.answered;
	}
	return branches;
}

static bool is_unresolved(const struct position *at)
{
	return at->frame.addressing == FRAME_UNRESOLVED && !at->packet.routed && !at->answered;
}

static unsigned int promise_of(const struct branches *branches)
{
	return branches->answered ? 2 : !branches->stray;
}

/* If nobody answers behind any port, no port is sent the packet. */
static void blame_bridge(struct position *at)
{
	if (at->reach.how != REACH_UNLEARNED_PORT)
		return;
	at->stage = STAGE_END;
	at->ending = END_NO_ANSWER;
	at->dev = at->netns->world->devices.at[at->reach.via->id];
}

static void note_unresolved(struct notes *notes, const struct position *at)
{
	if (at->reach.how == REACH_UNLEARNED_PORT)
		vec_push(notes, (struct note){ NOTE_UNRESOLVED, at->reach.via,
					       .address = at->frame.next_hop });
}

/* The request for a neighbour is so short that no MTU and no shaper stops it. */
static struct position as_request(struct position at)
{
	packet_flatten(&at.packet, 0);
	at.packet.size = 0;
	at.packet.segs = 1;
	at.in_pieces = at.may_be_merged = at.may_be_big = at.is_too_long = false;
	return at;
}

/*
 * The sender would first ask for its neighbour, and then use only the way that the answer came by.
 * So we try each in silence, and keep those that find the neighbour, or else those that still
 * might.
 */
static void keep_likeliest(struct descent *descent, size_t first, const struct trail *trail)
{
	struct itinerary *record = descent->record;
	const size_t last = descent->ahead.len;
	unsigned int best = 0;
	size_t kept = first;

	descent->record = NULL;
	for (size_t i = first; i < last && !descent->storm; i++) {
		const struct branches branches =
			take_branch(descent, as_request(descent->ahead.at[i]), trail);
		const unsigned int promise = descent->storm ? 3 : promise_of(&branches);

		if (promise > best)
			kept = first;
		best = MAX(best, promise);
		if (promise == best && (best || kept == first))
			descent->ahead.at[kept++] = descent->ahead.at[i];
	}
	descent->storm = false;
	descent->ahead.len = MAX(kept, first + 1);
	if (!best)
		blame_bridge(&descent->ahead.at[first]);
	descent->record = record;
	if (record && kept > first + 1)
		note_unresolved(&record->notes, &descent->ahead.at[first]);
}

/* Each of the positions ahead, from @first on. */
static struct branches take_all(struct descent *descent, size_t first, struct trail *trail)
{
	struct branches all = { 0 }, unsent = { 0 };
	bool unresolved = false;

	for (size_t i = first; i < descent->ahead.len; i++)
		unresolved |= is_unresolved(&descent->ahead.at[i]);
	if (unresolved && (descent->ahead.len > first + 1 ||
			   descent->ahead.at[first].reach.how == REACH_UNLEARNED_PORT))
		keep_likeliest(descent, first, trail);
	trail->forked |= descent->ahead.len > first + 1;
	for (size_t i = first; i < descent->ahead.len && !all.endless; i++) {
		const struct branches branches = take_branch(descent, descent->ahead.at[i], trail);

		/* A loop among bridges floods every other branch too. */
		if (descent->storm) {
			all = branches;
			break;
		}
		/* A copy that no device transmits has no bearing on the verdict. */
		if (branches.stray && descent->ahead.at[i].stage == STAGE_END)
			branches_merge(&unsent, &branches);
		else
			branches_merge(&all, &branches);
	}
	descent->ahead.len = first;
	return all.verdicts ? all : unsent;
}

/*
 * A sender learns of a smaller MTU only where an IP layer chooses the device.  A bridge's port or a
 * lower device does not make its segments any shorter.
 */
static struct extent extent_at(const struct position *at)
{
	const struct packet *packet = &at->packet;
	const uint32_t mtu = MIN(at->dev->link.mtu ?: IP_PACKET_MAX, IP_PACKET_MAX);
	struct extent extent = EXTENT_UNLIMITED;

	extent.headers = frame_headers(at);
	if (!packet->routed)
		return extent;
	extent.room = (int32_t)MIN(mtu, xmit_mtu(at->dev, packet) ?: mtu) -
		      (int32_t)packet->headers - (packet->transform ? IPSEC_GROWTH_MAX : 0);
	extent.narrowest = at->dev;
	if (packet->local) {
		extent.own_room = extent.room;
		extent.own_limits = xmit_limits_in_force(at->dev, packet);
	}
	return extent;
}

static bool is_bypassed(const struct position *at)
{
	const struct kind_ops *ops = at->dev->kind->ops;

	return ops->is_bypassed && !at->was_sent && !at->packet.forwarded &&
	       !at->frame.next_hop.family && ops->is_bypassed(at->dev);
}

static struct xmit_check check_at(struct descent *descent, const struct position *at)
{
	struct xmit_check check = { .dev = at->dev, .packet = at->packet };

	if (descent->mode == DESCENT_MEASURING || is_bypassed(at))
		return check;
	check = xmit_check_run(at->dev, &at->packet, descent->mode == DESCENT_MENDED);
	/* The masks of a device, and the reasons for its flags, depend on all below it. */
	if (check.obstacles || at->packet.encapsulated || packet_is_tagged(&at->packet))
		facts_of_device(at->dev, TOPIC_STACK);
	if (at->in_pieces)
		xmit_check_pieces(&check);
	return check;
}

/* netdev_pick_tx() hashes a packet to choose among queues, and so do fair qdiscs and bonds. */
static bool leaves_unhashed(const struct device *dev)
{
	return streq(dev->link.qdisc, "noqueue") && facts_of_device(dev, TOPIC_QUEUES) &&
	       dev->link.details.has_one_queue;
}

/* What GRO merges again may be shorter than the packet, or of another type. */
static bool splits_any_part(const struct xmit_check *check)
{
	return (check->obstacles & (OBSTACLE_FRAGMENTED | OBSTACLE_ENCRYPTION)) ||
	       (check->off & gro_least_needs(&check->packet));
}

/* The packet as the driver gets it. */
static struct position past(const struct descent *descent, const struct position *at,
			    const struct xmit_check *check)
{
	const uint32_t mtu = xmit_mtu(at->dev, &at->packet);
	struct position next = *at;
	struct packet *packet = &next.packet;

	next.was_sent = true;
	next.crossed = next.answered = next.was_hooked = false;
	next.nesting++;
	next.flow.lacks_hash = at->flow.lacks_hash && leaves_unhashed(at->dev);
	if (at->frame.addressing == FRAME_UNRESOLVED && at->dev->link.filters_sources)
		next.gate = (struct gate){ at->dev, END_UP_TO_ANSWER };
	if (is_bypassed(at))
		return next;
	if (descent->mode == DESCENT_AS_IS && xmit_check_verdict(check) == VERDICT_SPLIT) {
		packet->linear |= !at->in_pieces && !(device_active(at->dev) & F(SG));
		next.in_pieces = true;
		next.may_be_merged &= !splits_any_part(check);
		next.may_be_big &= next.may_be_merged;
	}
	next.may_be_split |= xmit_check_verdict(check) == VERDICT_MIXED;
	if (packet->local)
		packet->may_fragment = packet_lacks_df(packet, mtu);
	if (packet->transform != TRANSFORM_NONE)
		packet_flatten(packet, 0);
	if (xmit_fragments(at->dev, &at->packet) && mtu > packet->headers) {
		packet_flatten(packet, 0);
		packet->size = mtu - packet->headers;
	}
	packet_hand_to_driver(at->dev, packet);
	return next;
}

/* Puts ahead the positions that follow @at. */
static void look_ahead(struct descent *descent, const struct position *at)
{
	struct stepper *s = &descent->stepper;
	const size_t first = s->next.len;

	s->notes = descent->record ? &descent->record->notes : NULL;
	(at->dev->kind->ops->send ?: step_down)(s, at);
	if (s->query->follow == FOLLOW_NOT)
		stay_in_netns(s, first, at);
	advance(descent, first, 0);
}

/* If we cannot tell where a device sends the packet at all, that is a doubt about the device. */
static void adopt_dead_end(const struct descent *descent, size_t first, struct xmit_check *check)
{
	const struct position *only = &descent->ahead.at[first];

	if (descent->ahead.len == first + 1 && only->stage == STAGE_END && !only->crossed &&
	    only->dev == check->dev && ending_is_blind(only->ending)) {
		check->obstacles |= OBSTACLE_NO_WAY_DOWN;
		check->ending = only->ending;
	}
}

static unsigned int depth_of(const struct position *at, const struct trail *trail)
{
	return at->crossed && !trail->forked ? 0 : trail->depth;
}

static void record_step(struct descent *descent, const struct position *at,
			const struct trail *trail, const struct xmit_check *check,
			size_t notes_before)
{
	const unsigned int depth = depth_of(at, trail);

	if (!descent->record)
		return;
	log_debug(DEBUG_MODEL, "%*s%s, given %u segments of %u bytes: %s, cause %s", 2 * depth, "",
		  at->dev->name, at->packet.segs, at->packet.size,
		  verdict_name(xmit_check_verdict(check)),
		  verdict_cause_name(xmit_check_cause(check)) ?: "none");
	vec_push(&descent->record->steps,
		 (struct step){ *check, depth, at->in_pieces, at->reach, at->tunnel, at->nesting,
				at->may_be_split, at->may_be_merged && !splits_any_part(check),
				notes_before });
}

/* What a device makes of the packet, and then what lies beyond it. */
static struct branches in_sequence(const struct xmit_check *check, const struct branches *beyond)
{
	const enum verdict verdict = xmit_check_verdict(check);
	const bool all_dropped = beyond->dropped && beyond->verdicts == BIT(VERDICT_FAILS);
	struct branches branches = *beyond;

	branches.advertised |= check->dev->kind->is_nic && !check->dev->masks.known &&
			       (check->packet.encapsulated || packet_is_tagged(&check->packet));
	/* Pieces that are dropped further on fare no better than the whole. */
	if (verdict == VERDICT_WHOLE || beyond->endless ||
	    (verdict != VERDICT_FAILS && all_dropped))
		return branches;
	branches.trouble = *check;
	branches.outweighed.obstacles = 0;
	if (verdict == VERDICT_MIXED) {
		branches.verdicts |= BIT(VERDICT_SPLIT);
	} else if (verdict != VERDICT_FAILS && beyond->dropped) {
		branches.verdicts = BIT(verdict) | BIT(VERDICT_FAILS);
	} else {
		branches.verdicts = BIT(verdict);
		branches.dropped = check->obstacles & OBSTACLES_FAIL;
	}
	if (verdict == VERDICT_FAILS)
		branches.stray = NULL;
	return branches;
}

static size_t count_notes(const struct descent *descent)
{
	return descent->record ? descent->record->notes.len : 0;
}

static struct branches transmit(struct descent *descent, const struct position *at,
				const struct trail *earlier)
{
	const size_t first = descent->ahead.len, notes_before = count_notes(descent);
	const size_t ends_before = descent->record ? descent->record->ends.len : 0;
	struct trail trail = { at,
			       earlier,
			       earlier->length + 1,
			       at->crossed ? 1 : earlier->stack_depth + 1,
			       depth_of(at, earlier) + 1,
			       earlier->forked };
	struct xmit_check check = check_at(descent, at);
	const struct position next = past(descent, at, &check);
	const bool fails = xmit_check_verdict(&check) == VERDICT_FAILS;
	struct branches branches = of_check(&check);
	const struct extent own = extent_at(at);

	if (!fails) {
		look_ahead(descent, &next);
		adopt_dead_end(descent, first, &check);
	}
	record_step(descent, at, earlier, &check, notes_before);
	if (descent->ahead.len > first) {
		branches = take_all(descent, first, &trail);
		branches = in_sequence(&check, &branches);
	}
	if (fails && descent->record) {
		descent->record->ends.len = ends_before;
		record_end(descent, at, END_REFUSED);
	}
	/* The first of several equally narrow devices is the one to name. */
	if (own.narrowest && own.room == branches.extent.room)
		branches.extent.narrowest = own.narrowest;
	branches_narrow(&branches.extent, &own);
	return branches;
}

static bool was_here_before(const struct descent *descent, const struct position *at,
			    const struct trail *trail)
{
	for (; trail->at; trail = trail->earlier)
		if (trail->at->dev == at->dev &&
		    (!descent->stepper.steered ||
		     (address_equal(&trail->at->flow.to, &at->flow.to) &&
		      trail->at->packet.tags[0] == at->packet.tags[0])))
			return true;
	return false;
}

static struct branches go_round(struct descent *descent, const struct position *at)
{
	struct position last = *at;

	descent->loops++;
	descent->storm |= at->frame.is_copy || is_unresolved(at);
	last.frame = (struct frame){ 0 };
	return end(descent, &last, END_LOOP);
}

/* Whether other branches may bring the same packet here, to fare alike from here on. */
static bool is_junction(const struct descent *descent, const struct position *at,
			const struct trail *trail)
{
	if (descent->stepper.steered)
		return trail->forked && at->packet.routed && at->crossed && !at->lacks_ttl;
	return trail->at && at->dev->lowers.len > 1 && !at->encap.present;
}

static struct memo_key key_of(const struct descent *descent, const struct position *at)
{
	struct memo_key key = { at->packet, at->dev->id,
				(uint8_t)(at->in_pieces + at->may_be_merged + at->may_be_big),
				.is_recorded = descent->record };

	if (descent->stepper.steered) {
		key.gate_id = at->gate.dev ? at->gate.dev->id + 1 : 0;
		key.next_hop = at->frame.next_hop;
		key.remote = at->encap.remote;
		key.flow = at->flow;
		key.flow.iif = 0;
	}
	return key;
}

static struct branches transmit_or_recall(struct descent *descent, const struct position *at,
					  const struct trail *trail)
{
	const unsigned int loops = descent->loops;
	const struct branches *known;
	struct branches branches;
	struct memo_key key;

	if (!is_junction(descent, at, trail))
		return transmit(descent, at, trail);
	key = key_of(descent, at);
	known = memo_find(&descent->memos, &key);
	if (known && descent->record) {
		/* The device is listed again, but not what lies beyond it. */
		const struct xmit_check check = check_at(descent, at);

		record_step(descent, at, trail, &check, count_notes(descent));
	}
	if (known)
		return *known;
	branches = transmit(descent, at, trail);
	/* What is a loop depends on the way here. */
	if (descent->loops == loops)
		memo_keep(&descent->memos, &key, &branches);
	return branches;
}

static struct branches travel(struct descent *descent, const struct position *at,
			      const struct trail *trail)
{
	if (at->stage == STAGE_END)
		return arrive(descent, *at);
	if (at->is_too_long)
		return end(descent, at, END_TOO_LONG);
	if (!descent->budget || trail->stack_depth > STACK_DEPTH_MAX || trail->length > TRAIL_MAX)
		return ENDLESS;
	descent->budget--;
	if (was_here_before(descent, at, trail))
		return descent->stepper.steered ? go_round(descent, at) : ENDLESS;
	if (!facts_of_device(at->dev, TOPIC_DEVICE))
		return end(descent, at, END_UNREAD);
	if (descent->stepper.steered && !link_is_live(&at->dev->link))
		return end(descent, at, END_DOWN);
	if (at->may_be_big && xmit_drops_jumbo(at->dev, &at->packet))
		return end(descent, at, END_UP_TO_BIG_GRO);
	return transmit_or_recall(descent, at, trail);
}

static bool is_switched(const struct path_query *query)
{
	const struct device *in = query->ingress, *out = query->dev;
	const struct device *master = in ? facts_device(in->netns, in->link.master) : NULL;

	return master && master->kind->ops->choose_port && out->netns == in->netns &&
	       out->link.master == master->ifindex;
}

/* What a pod sends large may be its own UDP, or something that it has routed. */
static enum ownership ownership_on_arrival(const struct path_query *query,
					   const struct packet *packet)
{
	if (!query->arrives_large)
		return OWNED_NO;
	if (query->ingress->kind->ops->distrusts)
		return packet_is_tcp(packet) ? OWNED_IN_PART : OWNED_YES;
	return packet->types & BIT(GSO_UDP_L4) ? OWNED_PERHAPS : OWNED_NO;
}

static void start(struct stepper *s, const struct packet *packet)
{
	const struct path_query *query = s->query;
	struct position at = { .netns = path_query_netns(query),
			       .packet = *packet,
			       .flow = query->flow };

	if (query->ingress)
		at.reach = (struct reach){ REACH_ARRIVAL, .via = query->ingress };
	at.lost_mark = query->ingress;
	/* A socket that connects draws a hash of its own, and any socket may have. */
	at.flow.lacks_hash = at.flow.source_port && at.flow.port && query->ingress &&
			     query->ingress->kind->ops->distrusts;
	if (query->to_mac.len)
		at.frame = (struct frame){ query->to_mac.bytes[0] & 1 ? FRAME_FOR_GROUP
								      : FRAME_ADDRESSED,
					   .mac = query->to_mac };
	if (query->ingress && (!query->dev || is_switched(query))) {
		if (query->vlan)
			packet_push_tag(&at.packet, query->vlan);
		at.packet.owned = ownership_on_arrival(query, packet);
		step_to(s, &at, STAGE_RECEIVE, query->ingress);
	} else if (!query->dev) {
		step_to(s, &at, STAGE_ROUTE, NULL);
	} else if (at.flow.to.family && !query->dev->link.vrf_table) {
		routing_send_through(s, &at, query->dev);
	} else {
		step_to(s, &at, STAGE_TRANSMIT, query->dev);
	}
}

/* Nothing that was found on the way is worth telling then. */
static struct branches blame_start(struct descent *descent, const struct position *first,
				   const struct extent *extent, size_t steps_before)
{
	const struct xmit_check check = { first->dev, first->packet,
					  .obstacles = OBSTACLE_ENDLESS };
	struct branches branches = of_check(&check);

	branches.endless = true;
	branches.extent = *extent;
	if (descent->record && first->stage == STAGE_TRANSMIT) {
		descent->record->steps.len = steps_before;
		descent->record->ends.len = descent->record->notes.len = 0;
		record_step(descent, first, &(struct trail){ 0 }, &check, 0);
		record_end(descent, first, END_OPEN);
	}
	return branches;
}

struct branches descent_run(struct descent *descent, const struct path_query *query,
			    const struct packet *packet)
{
	const size_t steps_before = descent->record ? descent->record->steps.len : 0;
	struct stepper *s = &descent->stepper;
	struct branches branches;
	struct position first;

	s->query = query;
	s->steered = path_query_is_steered(query);
	s->notes = descent->record ? &descent->record->notes : NULL;
	descent->budget =
		VISITS_PER_DEVICE * path_query_netns(query)->world->devices.len + VISITS_SPARE;
	descent->storm = false;
	start(s, packet);
	advance(descent, 0, 0);
	first = descent->ahead.at[0];
	branches = take_all(descent, 0, &(struct trail){ 0 });
	if (branches.endless)
		return blame_start(descent, &first, &branches.extent, steps_before);
	settle_strays(descent, &branches);
	return branches;
}

void descent_free(struct descent *descent)
{
	vec_free(&descent->stepper.next);
	vec_free(&descent->ahead);
	memo_free_all(&descent->memos);
}

void descent_free_itinerary(struct itinerary *record)
{
	vec_free(&record->steps);
	vec_free(&record->ends);
	vec_free(&record->notes);
}
