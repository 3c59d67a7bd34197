// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/way/sighting.h"

#include <net/if.h>

void sightings_add(struct sightings *sightings, const struct sighting *frame)
{
	for (size_t i = sightings->len; i--;) {
		struct sighting *known = &sightings->at[i];

		/* A frame in which no segment begins belongs with any other of its device. */
		if (known->netns != frame->netns || known->ifindex != frame->ifindex ||
		    known->is_delivery != frame->is_delivery || known->ttl != frame->ttl ||
		    (frame->segments && known->segments && known->headers != frame->headers))
			continue;
		if (frame->segments) {
			known->headers = frame->headers;
			known->wrapped = frame->wrapped;
		}
		known->fragmented |= frame->fragmented;
		known->segments += frame->segments;
		known->whole += frame->whole;
		known->pieces += frame->pieces;
		return;
	}
	vec_push(sightings, *frame);
}

bool seen_is_hidden_by(const struct device *dev)
{
	const struct kind_ops *ops = dev->kind->ops;

	return ops->obstacles &&
	       (ops->obstacles(dev, F(USO)) & (O(ENCRYPTION) | O(OFFLOADED_IPSEC)));
}

enum ending seen_exit_of(const struct device *dev)
{
	const struct kind_ops *ops = dev->kind->ops;

	if (device_way_down(dev) != WAY_ENDS || ops->has_peer || ops->choose_port ||
	    dev->kind->hands_back || seen_is_hidden_by(dev))
		return END_OPEN;
	return dev->kind->owner_grants ? END_OWNER : END_NIC;
}

const struct netns *seen_next_netns(const struct device *dev)
{
	if (dev->kind->ops->has_peer)
		return dev->peer ? dev->peer->netns : NULL;
	return link_netns(dev);
}

/* The tree */

/* How well placed one transmission is to have led to another. */
enum closeness {
	CLOSE_NOT,
	CLOSE_KERNEL, /* the packet stayed in the kernel */
	CLOSE_NETNS,  /* and came to the right namespace */
	CLOSE_DEVICE, /* and to the very device, or to its bridge */
};

static bool is_stacked_on(const struct device *upper, const struct device *dev)
{
	/* An internal port of Open vSwitch transmits through the ports of its datapath. */
	const uint32_t master = upper->link.details.datapath ?: upper->ifindex;

	if (upper->kind->ops->has_ports && dev->netns == upper->netns && dev->link.master == master)
		return true;
	return upper->kind->ops->has_lower && dev->netns == link_netns(upper) &&
	       dev->ifindex == upper->link.lower;
}

static bool share_master(const struct device *a, const struct device *b)
{
	return a->netns == b->netns && a->link.master && a->link.master == b->link.master;
}

static enum closeness closeness_of(const struct sighting *from, const struct sighting *to)
{
	const struct device *dev = from->dev;
	const struct kind_ops *ops = dev->kind->ops;
	const bool same_netns = seen_next_netns(dev) == to->dev->netns;

	if (seen_exit_of(dev) != END_OPEN)
		return CLOSE_NOT;
	if (to->is_delivery ? dev->peer == to->dev : is_stacked_on(dev, to->dev))
		return CLOSE_DEVICE;
	if (dev->kind->hands_back && same_netns && !from->children)
		return CLOSE_DEVICE;
	if (ops->has_underlay)
		return same_netns && !to->is_delivery && to->headers > from->headers ? CLOSE_DEVICE
										     : CLOSE_KERNEL;
	if (dev->peer && share_master(dev->peer, to->dev) && from->headers == to->headers)
		return CLOSE_DEVICE;
	/* A stacked device or a master that has passed the packet down is done with it. */
	if (!ops->has_peer && from->children && (ops->has_lower || device_has_ports(dev)))
		return CLOSE_NOT;
	return same_netns ? CLOSE_NETNS : CLOSE_KERNEL;
}

/* The latest of the best placed among the first @count; NULL if none is placed at all. */
static struct sighting *find_parent(const struct sightings *all, size_t count,
				    const struct sighting *seen)
{
	struct sighting *parent = NULL;
	enum closeness best = CLOSE_NOT;
	bool has_left = false;

	for (size_t i = count; i-- && best != CLOSE_DEVICE;) {
		struct sighting *each = &all->at[i];
		const enum closeness closeness =
			each->dev && !each->is_delivery ? closeness_of(each, seen) : CLOSE_NOT;

		/* What turns up far off, after the packet has left the kernel, has come back. */
		has_left |= each->dev && !each->is_delivery && seen_exit_of(each->dev) != END_OPEN;
		if (has_left && closeness == CLOSE_KERNEL)
			continue;
		/* A copy that has led nowhere yet is likelier than one that is accounted for. */
		if (closeness > best || (closeness == CLOSE_KERNEL && best == closeness &&
					 parent->children && !each->children)) {
			best = closeness;
			parent = each;
		}
	}
	return parent;
}

static int compare_times(const void *left, const void *right)
{
	const struct sighting *a = left, *b = right;

	return (a->first_ns > b->first_ns) - (a->first_ns < b->first_ns);
}

static void link_transmissions(struct sightings *all, const struct netns *sender)
{
	struct sighting *last = NULL;

	vec_for_each(seen, all) {
		struct sighting *parent;

		if (!seen->dev || seen->is_delivery)
			continue;
		parent = find_parent(all, (size_t)(seen - all->at), seen);
		/* It has left the kernel and come back. */
		if (!parent && seen->netns != sender)
			parent = last;
		if (parent)
			parent->children++;
		seen->parent = parent;
		last = seen;
	}
}

/* A tunnel's outer packet ends where it is delivered only if nothing comes out of it. */
static void link_deliveries(struct sightings *all)
{
	vec_for_each(seen, all) {
		struct sighting *last =
			seen->dev && seen->is_delivery ? find_parent(all, all->len, seen) : NULL;

		if (!last || (seen->wrapped && (last->children || last->delivery)))
			continue;
		/* For an address of the sender's own, the kernel names the device that has it. */
		if (last->dev->link.flags & IFF_LOOPBACK)
			seen->dev = last->dev;
		last->delivery = seen;
	}
}

static void add_hops(struct way *way, struct sightings *all, int32_t index)
{
	const struct sighting *parent = index == NO_HOP ? NULL : way->hops.at[index].seen;

	vec_for_each(seen, all) {
		struct hop hop = { .check.dev = seen->dev, .parent = index, .seen = seen };

		if (!seen->dev || seen->is_delivery || seen->parent != parent)
			continue;
		hop.verdict = !seen->pieces ? VERDICT_WHOLE
			      : seen->whole ? VERDICT_MIXED
					    : VERDICT_SPLIT;
		if (parent) {
			const bool in_stack = is_stacked_on(parent->dev, seen->dev) ||
					      parent->dev->kind->ops->has_underlay;

			seen->forked = parent->forked || parent->children > 1;
			hop.in_pieces = !parent->whole;
			hop.reach = (struct reach){ in_stack ? REACH_LOWER : REACH_ARRIVAL,
						    .via = parent->dev };
			hop.depth = seen->forked || in_stack ? way->hops.at[index].depth + 1 : 0;
		}
		/* What another namespace sends back lies beyond the last device of this one. */
		if (way->query.follow == FOLLOW_NOT && seen_next_netns(seen->dev) != seen->netns) {
			seen->children = 0;
			seen->delivery = NULL;
		}
		vec_push(&way->hops, hop);
		if (seen->children)
			add_hops(way, all, (int32_t)way->hops.len - 1);
	}
}

/* Only the devices that the packet has crossed are read, however many the machine has. */
struct way way_of_sightings(struct sightings *sightings, const struct path_query *query)
{
	struct way way = { .query = *query };

	vec_sort(sightings, compare_times);
	vec_for_each(seen, sightings) {
		seen->dev = seen->segments ? facts_device(seen->netns, seen->ifindex) : NULL;
		seen->parent = seen->delivery = NULL;
		seen->children = 0;
		seen->forked = false;
		if (seen->dev && seen->dev->kind->ops->has_peer)
			facts_of_device(seen->dev, TOPIC_PEER);
	}
	link_transmissions(sightings, query->netns);
	link_deliveries(sightings);
	add_hops(&way, sightings, NO_HOP);
	return way;
}

/* Two ways, one over the other */

/* An IPsec policy has no device of its own, so only the prediction can tell that one applies. */
static struct device *find_encrypter(const struct way *predicted, const struct hop *hop)
{
	if (seen_is_hidden_by(hop->check.dev))
		return hop->check.dev;
	if (hop->predicted)
		way_for_each_child(child, predicted, hop->predicted)
			if (child->check.packet.transform != TRANSFORM_NONE)
				return child->check.dev;
	return NULL;
}

/* Whether the prediction leaves open what follows @hop, which is NULL for the socket. */
static bool is_open_after(const struct way *predicted, const struct hop *hop)
{
	const struct hop *twin = hop ? hop->predicted : NULL;

	if (hop && hop->seen->encrypter)
		return true;
	if (way_next_child(predicted, twin, NULL))
		return false;
	/* Some segments outlive a shaper's drops, and a first send may be fragmented. */
	if (twin && twin->verdict == VERDICT_FAILS &&
	    (hop->seen->fragmented || (twin->check.obstacles & O(QDISC_DROPS))))
		return true;
	vec_for_each(end, &predicted->ends)
		if (way_hop(predicted, end->hop) == twin &&
		    (ending_is_blind(end->ending) || end->ending == END_OPEN ||
		     end->ending == END_CONTINUES))
			return true;
	return hop && seen_exit_of(hop->check.dev) != END_OPEN;
}

static bool is_delivery_predicted(const struct way *predicted, const struct hop *hop)
{
	const struct sighting *delivery = hop->seen->delivery;
	const struct hop *next = way_next_child(predicted, hop->predicted, NULL);

	/* A tunnel's packet is delivered in order to be unwrapped. */
	if (delivery->wrapped)
		return !next || !next->check.packet.wrapped;
	vec_for_each(end, &predicted->ends)
		if ((end->ending == END_LOCAL || end->ending == END_TUNNEL_ENDS) &&
		    end->netns == delivery->netns)
			return true;
	return false;
}

static void depart(struct departure *departure, const struct way *predicted,
		   const struct hop *after, struct departure here)
{
	const struct hop *expected =
		way_next_child(predicted, after ? after->predicted : NULL, NULL);

	if (is_open_after(predicted, after))
		here.kind = DEPARTURE_BEYOND;
	here.after = after ? after->check.dev : NULL;
	here.expected = expected ? expected->check.dev : NULL;
	if (!departure->kind ||
	    (departure->kind == DEPARTURE_BEYOND && here.kind != DEPARTURE_BEYOND))
		*departure = here;
}

struct departure way_compare(struct way *seen, const struct way *predicted)
{
	struct departure departure = { 0 };

	vec_for_each(hop, &seen->hops) {
		const struct hop *parent = way_hop(seen, hop->parent);
		const bool on_way = !parent || parent->predicted;

		if (on_way)
			way_for_each_child(child, predicted, parent ? parent->predicted : NULL)
				if (!hop->predicted && child->check.dev == hop->check.dev)
					hop->predicted = child;
		hop->seen->encrypter = find_encrypter(predicted, hop);
		if (on_way && !hop->predicted)
			depart(&departure, predicted, parent,
			       (struct departure){ DEPARTURE_ELSEWHERE, .seen = hop->check.dev });
		else if (hop->predicted && hop->seen->delivery &&
			 !is_delivery_predicted(predicted, hop))
			depart(&departure, predicted, hop,
			       (struct departure){ DEPARTURE_DELIVERED,
						   .seen = hop->seen->delivery->dev });
	}
	return departure;
}
