// SPDX-License-Identifier: GPL-2.0-or-later
#include "helpers/traffic/probe/trail.h"

#include <net/if.h>

/* How well placed one transmission is to have led to another. */
enum kinship {
	KIN_NONE,
	KIN_POSSIBLE,  /* the packet stayed in the kernel */
	KIN_NAMESPACE, /* and came to the right namespace */
	KIN_DEVICE,    /* and to the very device, or to its bridge */
};

bool trail_is_sealed_by(const struct device *dev)
{
	const struct kind_ops *ops = dev->kind->ops;

	return ops->obstacles &&
	       (ops->obstacles(dev, F(USO)) & (O(ENCRYPTION) | O(OFFLOADED_IPSEC)));
}

enum ending trail_exit_of(const struct device *dev)
{
	const struct kind_ops *ops = dev->kind->ops;

	if (device_way_down(dev) != WAY_ENDS || ops->has_peer || ops->choose_port || ops->take_in ||
	    dev->kind->hands_back || trail_is_sealed_by(dev))
		return END_OPEN;
	return dev->kind->owner_grants ? END_OWNER : END_NIC;
}

const struct netns *trail_next_netns(const struct device *dev)
{
	if (dev->kind->ops->has_peer)
		return dev->peer ? dev->peer->netns : NULL;
	return link_netns(dev);
}

static bool leaves_netns(const struct device *dev)
{
	return trail_next_netns(dev) != dev->netns;
}

bool trail_stops_at(const struct observation *observation, const struct device *dev)
{
	if (observation->query->follow == FOLLOW_NOT && leaves_netns(dev))
		return true;
	vec_for_each(last, &observation->last_veths)
		if (*last == dev)
			return true;
	return false;
}

bool trail_hop_splits(const struct trail_hop *hop)
{
	return hop->seen.pieces && !(hop->parent && hop->parent->seen.pieces);
}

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

static enum kinship kinship_of(const struct trail_hop *from, const struct trail_hop *to)
{
	const struct device *dev = from->dev;
	const struct kind_ops *ops = dev->kind->ops;
	const bool same_netns = trail_next_netns(dev) == to->dev->netns;

	if (trail_exit_of(dev) != END_OPEN)
		return KIN_NONE;
	if (to->seen.is_delivery ? dev->peer == to->dev : is_stacked_on(dev, to->dev))
		return KIN_DEVICE;
	if (dev->kind->hands_back && same_netns && !from->children)
		return KIN_DEVICE;
	if (ops->has_underlay)
		return same_netns && !to->seen.is_delivery && to->seen.headers > from->seen.headers
			       ? KIN_DEVICE
			       : KIN_POSSIBLE;
	if (dev->peer && share_master(dev->peer, to->dev) && from->seen.headers == to->seen.headers)
		return KIN_DEVICE;
	/* A stacked device or a master that has passed the packet down is done with it. */
	if (!ops->has_peer && from->children && (ops->has_lower || device_has_ports(dev)))
		return KIN_NONE;
	return same_netns ? KIN_NAMESPACE : KIN_POSSIBLE;
}

/* The latest of the best placed among the first @count hops; NULL if none is placed at all. */
static struct trail_hop *find_parent(const struct trail *trail, size_t count,
				     const struct trail_hop *hop)
{
	struct trail_hop *parent = NULL;
	enum kinship best = KIN_NONE;

	for (size_t i = count; i-- && best != KIN_DEVICE;) {
		enum kinship kinship = kinship_of(&trail->at[i], hop);

		/* A copy that has led nowhere yet is likelier than one that is accounted for. */
		if (kinship > best || (kinship == KIN_POSSIBLE && best == kinship &&
				       parent->children && !trail->at[i].children)) {
			best = kinship;
			parent = &trail->at[i];
		}
	}
	return parent;
}

static int compare_times(const void *left, const void *right)
{
	const struct trail_hop *a = left, *b = right;

	return (a->seen.first_ns > b->seen.first_ns) - (a->seen.first_ns < b->seen.first_ns);
}

static struct trail list(const struct sightings *sightings, bool deliveries)
{
	struct trail hops = { 0 };

	vec_for_each(seen, sightings) {
		struct device *dev = netns_find_ifindex(seen->netns, seen->ifindex);

		if (dev && seen->segments && seen->is_delivery == deliveries)
			vec_push(&hops, (struct trail_hop){ .seen = *seen, .dev = dev });
	}
	vec_sort(&hops, compare_times);
	return hops;
}

static void link_hops(struct trail *hops, const struct netns *sender)
{
	for (size_t i = 0; i < hops->len; i++) {
		struct trail_hop *hop = &hops->at[i], *parent = find_parent(hops, i, hop);

		/* It has left the kernel and come back. */
		if (!parent && i && hop->dev->netns != sender)
			parent = hop - 1;
		if (!parent)
			continue;
		parent->children++;
		hop->parent = parent;
		hop->in_pieces = !parent->seen.whole;
		hop->crossed = !is_stacked_on(parent->dev, hop->dev) &&
			       !parent->dev->kind->ops->has_underlay;
	}
}

/* A tunnel's outer packet ends where it is delivered only if nothing comes out of it. */
static void link_deliveries(struct trail *hops, const struct sightings *sightings)
{
	struct trail deliveries = list(sightings, true);

	vec_for_each(each, &deliveries) {
		struct trail_hop *hop = find_parent(hops, hops->len, each);

		if (!hop || (each->seen.wrapped && (hop->children || hop->arrival)))
			continue;
		/* For an address of the sender's own, the kernel names the device that has it. */
		hop->arrival = hop->dev->link.flags & IFF_LOOPBACK ? hop->dev : each->dev;
		hop->delivery = each->seen;
	}
	vec_free(&deliveries);
}

/* Appends those that hang from @old, whose copy in @trail is @parent.  There is room for them. */
static void add_branches(struct trail *trail, const struct trail *hops, const struct trail_hop *old,
			 const struct trail_hop *parent)
{
	vec_for_each(each, hops) {
		struct trail_hop *hop;

		if (each->parent != old)
			continue;
		hop = &trail->at[trail->len++];
		*hop = *each;
		hop->parent = parent;
		hop->forked = parent && (parent->forked || parent->children > 1);
		if (parent && (hop->forked || !hop->crossed))
			hop->depth = parent->depth + 1;
		if (hop->children)
			add_branches(trail, hops, each, hop);
	}
}

/* What another namespace sends back lies beyond the last device of this one. */
static void cut_at_border(struct trail *hops)
{
	vec_for_each(hop, hops) {
		if (!leaves_netns(hop->dev))
			continue;
		hop->children = 0;
		hop->arrival = NULL;
	}
}

void trail_build(struct trail *trail, const struct observation *observation)
{
	struct trail hops = list(&observation->sightings, false);

	link_hops(&hops, observation->query->netns);
	link_deliveries(&hops, &observation->sightings);
	if (observation->query->follow == FOLLOW_NOT)
		cut_at_border(&hops);
	vec_free(trail);
	trail->cap = hops.len + 1;
	trail->at = xcalloc(trail->cap, sizeof(*trail->at));
	add_branches(trail, &hops, NULL, NULL);
	vec_free(&hops);
}
