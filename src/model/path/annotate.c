// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/path/annotate.h"

#include "model/faults/table.h"
#include "model/kinds/bridging.h"
#include "model/net/facts.h"
#include "model/path/black_hole.h"
#include "model/path/jumbo.h"
#include "model/path/oversize.h"

/* IP_TUNNEL_RECURSION_LIMIT */
#define TUNNEL_NESTING_MAX 5

#define NOTE(notes, ...) vec_push(notes, (struct note){ .kind = __VA_ARGS__ })

static void note(struct notes *notes, enum note_kind kind, const struct device *dev)
{
	NOTE(notes, kind, .dev = dev);
}

static void note_state(struct notes *notes, const struct device *dev)
{
	if (!link_is_live(&dev->link))
		note(notes, link_is_up(&dev->link) ? NOTE_NO_CARRIER : NOTE_DOWN, dev);
	if (dev->has_lowers && device_way_down(dev) == WAY_NO_PORTS)
		note(notes, NOTE_NO_PORTS, dev);
}

static void note_link(struct notes *notes, const struct device *dev)
{
	if (dev->kind->hides_netns && dev->kind->ops->has_underlay && !dev->link.foreign &&
	    !dev->link.tunnel.metadata)
		note(notes, NOTE_UNDERLAY_MOVED, dev);
	if (routing_has_tc_hook(&dev->netns->routing, dev->ifindex, false))
		note(notes, NOTE_TC, dev);
	if (facts_of_device(dev, TOPIC_PROGRAMS) && dev->link.details.programs == PROGRAMS_SOME)
		note(notes, NOTE_PROGRAMS, dev);
	vec_for_each(qdisc, &dev->qdiscs)
		if (!qdisc_is_tested(qdisc))
			note(notes, NOTE_UNTESTED_QDISC, dev);
}

static void note_owner(struct notes *notes, const struct xmit_check *check)
{
	const struct device *dev = check->dev;
	const known_set wanted = known_of(device_catalog(dev), dev->features.wanted);
	const known_set off = check->off & dev->kind->owner_grants & ~wanted & device_offered(dev);

	if (off)
		NOTE(notes, NOTE_OWNER_MAY_GRANT, .dev = dev, .features = off);
}

static void note_size(struct notes *notes, const struct xmit_check *check)
{
	const struct packet *packet = &check->packet;
	const struct device *dev = check->dev;
	const uint32_t size = xmit_limits_in_force(dev, packet).size;

	if (dev->kind->ops->has_underlay && packet_is_tcp(packet) && !packet_is_big(packet) &&
	    size > LEGACY_MAX_SIZE && !oversize_can_pass(dev, packet) &&
	    packet_family_may_be_big(dev, packet))
		NOTE(notes, NOTE_LIMIT_TOO_HIGH, .dev = dev, .number = size,
		     .limit = xmit_size_limit(dev, packet));
}

static void note_driver(struct notes *notes, const struct xmit_check *check)
{
	const struct packet *packet = &check->packet;
	const struct device *dev = check->dev;

	if (dev->masks.known || (!packet->encapsulated && !packet_is_tagged(packet)))
		NOTE(notes, NOTE_ADVERTISED, .dev = dev, .routine = true);
	else
		note(notes,
		     packet->encapsulated ? NOTE_ADVERTISED_ENCAPSULATED : NOTE_ADVERTISED_TAGGED,
		     dev);
}

static void note_packet(struct notes *notes, const struct step *step)
{
	const struct packet *packet = &step->check.packet;
	const struct device *dev = step->check.dev;
	const enum verdict verdict = xmit_check_verdict(&step->check);

	if (!packet->routed && packet_segment_length(packet) > dev->link.mtu)
		NOTE(notes, NOTE_OVER_MTU, .dev = dev, .number = dev->link.mtu);
	note_owner(notes, &step->check);
	if (step->in_pieces || !packet_is_gso(packet))
		return;
	note_size(notes, &step->check);
	if (verdict == VERDICT_WHOLE && dev->kind->is_nic)
		note_driver(notes, &step->check);
	if (xmit_check_may_crash(&step->check) && faults_lists_may_crash(dev))
		note(notes, NOTE_FRAGLIST_CRASH, dev);
}

static void note_arrival(struct notes *notes, const struct path_query *query,
			 const struct walk *walk)
{
	vec_for_each(point, &walk->points) {
		if (point->mode != GRO_NONE && point->dev->kind->ops->has_peer)
			note(notes, NOTE_MERGES_BURSTS, point->dev);
		if (point->mode != GRO_NONE && point->dev->kind->ops->has_underlay)
			note(notes, NOTE_UNDERLAY_MERGES, point->dev);
	}
	/* Whether GRO chains skbs depends on the receiving driver's buffers too. */
	for (size_t i = 0; i < walk->first_steps; i++) {
		const struct step *step = &walk->way.steps.at[i];

		if (step->in_pieces || (step->check.obstacles && step->check.off != F(SG_LIST)) ||
		    (device_active(step->check.dev) & F(SG_LIST)))
			continue;
		note(notes, NOTE_SPLITS_CHAINS, step->check.dev);
		break;
	}
	if (walk->first_steps && query->segs > walk->packet.segs)
		NOTE(notes, NOTE_MERGES_FEWER, .dev = query->ingress, .number = walk->packet.segs,
		     .asked = query->segs);
}

static void note_shrinking(struct notes *notes, const struct sizes *sizes)
{
	if (sizes->own_size)
		NOTE(notes, sizes->narrowest ? NOTE_SHRUNK_TO_MTU : NOTE_SHRUNK_TO_LENGTH,
		     .dev = sizes->narrowest, .number = sizes->packet.size,
		     .asked = sizes->own_size);
}

static void note_jumbo_drop(struct notes *notes, const struct path_query *query,
			    const struct walk *walk)
{
	const struct xmit_check drop = jumbo_find_drop(query, walk, DESCENT_AS_IS);

	if (drop.dev)
		NOTE(notes, NOTE_JUMBO_DROPPED, .dev = drop.dev,
		     .number = xmit_mtu(drop.dev, &drop.packet) - JUMBO_OPTION);
}

static void note_black_hole(struct notes *notes, const struct path_query *query,
			    const struct sizes *sizes)
{
	const struct xmit_check drop = black_hole_find(query, sizes);

	if (drop.dev)
		NOTE(notes, NOTE_BLACK_HOLE, .dev = drop.dev, .number = drop.dev->link.mtu,
		     .asked = (uint32_t)packet_segment_length(&drop.packet));
}

static void copy_notes(struct notes *notes, const struct walk *walk, size_t from, size_t until)
{
	for (size_t i = from; i < until; i++)
		vec_push(notes, walk->way.notes.at[i]);
}

/* A device can be met many times, and each thing about it is said once. */
static void drop_repeats(struct notes *notes, const struct world *world)
{
	AUTO_FREE uint64_t *said =
		xcalloc(world->devices.len + world->namespaces.len + 1, sizeof(*said));
	size_t kept = 0;

	_Static_assert(NOTE_FIX_IS_RESCUE <= 64, "a bit for each kind");
	vec_for_each(each, notes) {
		const uint64_t bit = UINT64_C(1) << each->kind;
		const size_t subject = each->dev     ? 1 + world->namespaces.len + each->dev->id
				       : each->netns ? 1 + each->netns->id
						     : 0;

		if (!(said[subject] & bit))
			notes->at[kept++] = *each;
		said[subject] |= bit;
	}
	notes->len = kept;
}

void annotate_walk(struct notes *notes, const struct path_query *query, const struct sizes *sizes,
		   const struct walk *walk)
{
	const struct itinerary *way = &walk->way;

	if (walk->points.len)
		note_arrival(notes, query, walk);
	if (query->arrives_large && query->ingress->link.single_writes)
		note(notes, NOTE_SINGLE_WRITES, query->ingress);
	copy_notes(notes, walk, 0, way->steps.len ? way->steps.at[0].notes_before : way->notes.len);
	for (size_t i = 0; i < walk->first_steps; i++) {
		const struct step *step = &way->steps.at[i];
		const struct device *dev = step->check.dev;

		note_state(notes, dev);
		copy_notes(notes, walk, step->notes_before,
			   i + 1 < way->steps.len ? step[1].notes_before : way->notes.len);
		if (bridging_stays_unlearned(&step->reach, dev))
			note(notes, NOTE_NO_LEARNING, dev);
		note_link(notes, dev);
		note_packet(notes, step);
		if (dev->kind->ops->has_underlay && step->nesting >= TUNNEL_NESTING_MAX)
			note(notes, NOTE_NESTED_DEEP, dev);
	}
	vec_for_each(end, &way->ends)
		if (end->ending == END_CONTINUES)
			NOTE(notes, NOTE_CONTINUES, .dev = end->dev, .routine = true);
	if (walk->first_steps)
		note_shrinking(notes, sizes);
	if (walk->first_steps && !(walk->branches.trouble.obstacles & OBSTACLE_JUMBO_DROPPED))
		note_jumbo_drop(notes, query, walk);
	if (walk->first_steps && !walk->branches.dropped && path_query_is_steered(query))
		note_black_hole(notes, query, sizes);
	drop_repeats(notes, path_query_netns(query)->world);
	vec_for_each(each, notes) {
		each->names_netns = path_query_is_steered(query);
		each->types = walk->packet.types;
	}
}

void annotate_fix(struct notes *notes, const struct path_fix *fix)
{
	if (fix->forgoes_jumbo)
		note(notes, NOTE_FIX_FORGOES_JUMBO, NULL);
	else if (fix->is_rescue)
		note(notes, NOTE_FIX_IS_RESCUE, NULL);
}
