// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/advice/suspects.h"

#include "model/advice/steering.h"
#include "model/faults/fault.h"
#include "model/features/rules.h"
#include "model/features/stack_targets.h"

/* From the narrowest to the widest; the same goes for the features within each. */
enum breadth {
	BREADTH_SEGMENTATION,
	BREADTH_GRO,
	BREADTH_CHECKSUM,
	BREADTH_REST,
	BREADTH_COUNT
};

/*
 * Any other feature is no offload, as a vlan filter, or holds state that turning it off would lose,
 * as ntuple and the offloads of tc, TLS and IPsec.
 */
static const struct {
	limit_set limits;
	const char *const *features;
} offloads[BREADTH_COUNT] = {
	[BREADTH_SEGMENTATION] = { LIMITS_GSO_SIZE,
				   (const char *const[]){
					   "tx-tcp-accecn-segmentation", "tx-tcp-ecn-segmentation",
					   "tx-tcp-mangleid-segmentation",
					   "tx-tunnel-remcsum-segmentation",
					   "tx-udp_tnl-csum-segmentation",
					   "tx-udp_tnl-segmentation", "tx-gre-csum-segmentation",
					   "tx-gre-segmentation", "tx-ipxip4-segmentation",
					   "tx-ipxip6-segmentation", "tx-gso-list",
					   "tx-sctp-segmentation", "tx-udp-segmentation",
					   "tx-tcp6-segmentation", "tx-tcp-segmentation",
					   "tx-gso-partial", NULL } },
	[BREADTH_GRO] = { LIMITS_GRO,
			  (const char *const[]){ "rx-gro-list", "rx-udp-gro-forwarding",
						 "rx-gro-hw", "rx-lro", "rx-gro", NULL } },
	[BREADTH_CHECKSUM] = { 0,
			       (const char *const[]){ "tx-checksum-sctp", "tx-checksum-ipv6",
						      "tx-checksum-ipv4", "tx-checksum-ip-generic",
						      "rx-checksum", NULL } },
	[BREADTH_REST] = { 0, (const char *const[]){ "tx-nocache-copy", "tx-vlan-stag-hw-insert",
						     "tx-vlan-hw-insert", "rx-vlan-stag-hw-parse",
						     "rx-vlan-hw-parse", "rx-hashing",
						     "tx-scatter-gather-fraglist",
						     "tx-generic-segmentation", "tx-scatter-gather",
						     NULL } },
};

static bool is_no_switch(const struct device *dev)
{
	return !dev->kind->ops->choose_port;
}

static void add_with_masters(struct devices *devices, struct device *dev)
{
	for (; dev; dev = netns_find_ifindex(dev->netns, dev->link.master))
		vec_push(devices, dev);
}

bool suspects_way_is_open(const struct path *path)
{
	vec_for_each(end, &path->ends)
		if (ending_is_blind(end->ending) && end->ending != END_TUNNEL_ENDS)
			return true;
	return steering_is_possible(&path->way) || steering_is_unread(&path->way);
}

/* Not the end of a pod's veth, nor a guest's port on a switch. */
static bool may_lead_out(const struct device *dev)
{
	const struct device *master = netns_find_ifindex(dev->netns, dev->link.master);

	return dev->has_default_route ||
	       (dev->ifindex != LOOPBACK_IFINDEX && !dev->kind->ops->has_peer &&
		!(dev->kind->ops->receives_large && master && !is_no_switch(master)));
}

/* As with the address of a Kubernetes service, the way may lead into any tunnel, or out. */
static void add_other_ways(struct devices *devices, const struct netns *ns)
{
	vec_for_each(dev, &ns->devices)
		if (may_lead_out(*dev) && link_is_live(&(*dev)->link))
			vec_push(devices, *dev);
}

void suspects_add_way(const struct path *path, struct devices *devices)
{
	for (size_t i = path->way.hops.len; i--;) {
		const struct hop *hop = &path->way.hops.at[i];

		vec_push(devices, hop->check.dev);
		add_with_masters(devices, hop->check.dev->peer);
		if (hop->reach.via)
			vec_push(devices, hop->reach.via);
	}
	vec_for_each(end, &path->ends)
		if (end->dev)
			vec_push(devices, end->dev);
	for (size_t i = suspects_way_is_open(path) ? path->way.hops.len : 0; i--;)
		add_other_ways(devices, path->way.hops.at[i].check.dev->netns);
}

void suspects_drop_repeats(struct devices *devices)
{
	AUTO_FREE bool *seen = NULL;
	size_t kept = 0;

	vec_for_each(dev, devices) {
		seen = seen ?: xcalloc((*dev)->netns->world->devices.len, sizeof(*seen));
		if (!seen[(*dev)->id] && !(*dev)->gone)
			devices->at[kept++] = *dev;
		seen[(*dev)->id] = true;
	}
	devices->len = kept;
}

/* A lower device is nearer the wire, and so comes first. */
void suspects_add_stacks(struct devices *devices, bool all_ports)
{
	struct devices all = { 0 };
	AUTO_DEVICES(stack);

	suspects_drop_repeats(devices);
	vec_for_each(dev, devices) {
		stack_targets_list(*dev, all_ports ? NULL : is_no_switch, &stack);
		for (size_t i = stack.len; i--;)
			vec_push(&all, stack.at[i]);
	}
	devices_free(devices);
	*devices = all;
	suspects_drop_repeats(devices);
}

/* Whether a wire may be behind @dev, rather than a pod or a guest.  A switch has ports for both. */
static bool leads_out(const struct device *dev)
{
	if (!is_no_switch(dev))
		return false;
	vec_for_each(upper, &dev->uppers)
		if (is_no_switch(*upper))
			return true;
	return !dev->kind->ops->receives_large || (dev->has_default_route && !dev->netns->name);
}

static int height_of(const struct device *dev)
{
	int height = 0;

	for (; dev->lowers.len && height < STACK_DEPTH_MAX; height++)
		dev = dev->lowers.at[0];
	return height;
}

static int compare_from_wire(const void *left, const void *right)
{
	const struct device *a = *(struct device *const *)left, *b = *(struct device *const *)right;
	const int differences[] = {
		b->kind->is_nic - a->kind->is_nic,
		leads_out(b) - leads_out(a),
		!!a->netns->name - !!b->netns->name,
		height_of(a) - height_of(b),
		a->kind->ops->has_peer - b->kind->ops->has_peer,
		(a->id > b->id) - (a->id < b->id),
	};

	for (size_t i = 0; i < ARRAY_SIZE(differences); i++)
		if (differences[i])
			return differences[i];
	return 0;
}

void suspects_sort_from_wire(struct devices *devices)
{
	vec_sort(devices, compare_from_wire);
}

/* Those that are on because they are requested, and that bear on the packets of @dev. */
static struct featset features_at_work(const struct device *dev)
{
	const struct feature_state *state = &dev->features;
	const struct featset on = featset_and(state->hw, featset_and(state->active, state->wanted));
	const known_set merging = F(GRO) | F_GRO_MODES | F(GRO_HW) | F(LRO);

	return featset_without(
		featset_without(on, rules_delegated(dev)),
		known_bits(device_catalog(dev), device_leaves_gro_below(dev) ? merging : 0));
}

static bool goes_off_and_on(struct device *dev, int bit)
{
	const struct featset wanted = dev->features.wanted;
	const struct featset mask = featset_of(bit);
	CLEANUP(fix_search_free) struct fix_search trial = fix_search_for(dev, mask);

	simulation_request(&trial.simulation, dev, (struct featset){ 0 }, mask);
	if (featset_has(dev->features.active, bit))
		return false;
	simulation_request(&trial.simulation, dev, mask, mask);
	return featset_has(dev->features.active, bit) &&
	       featset_equal(dev->features.wanted, wanted);
}

static struct featset known_workarounds(struct device *dev)
{
	CLEANUP(hazards_free) struct hazards hazards = { 0 };
	known_set features = 0;

	hazards_of_driver(dev, &hazards);
	vec_for_each(hazard, &hazards)
		features |= hazard->fault->workaround;
	return known_bits(device_catalog(dev), features);
}

static void add_breadth(struct fix_steps *steps, const struct devices *devices,
			enum breadth breadth)
{
	const struct catalog *catalog = device_catalog(devices->at[0]);
	CLEANUP(fix_steps_free) struct fix_steps rest = { 0 };
	struct VEC(int) bits = { 0 };

	for (const char *const *name = offloads[breadth].features; *name; name++)
		vec_push(&bits, catalog_find(catalog, *name));
	vec_for_each(each, devices) {
		struct device *dev = *each;
		const struct featset at_work = features_at_work(dev),
				     known = known_workarounds(dev);
		const bool is_idle = breadth == BREADTH_GRO && device_leaves_gro_below(dev);

		limit_for_each(limit,
			       is_idle ? 0 : offloads[breadth].limits & limits_big(&dev->link))
			vec_push(&rest, (struct fix_step){ dev, NO_FEATURE, .limit = limit,
							   .value = LEGACY_MAX_SIZE });
		vec_for_each(bit, &bits) {
			struct fix_steps *rank = featset_has(known, *bit) ? steps : &rest;

			if (featset_has(at_work, *bit) && goes_off_and_on(dev, *bit))
				vec_push(rank, (struct fix_step){ dev, .bit = *bit });
		}
	}
	vec_for_each(step, &rest)
		vec_push(steps, *step);
	vec_free(&bits);
}

struct fix_steps suspects_list(const struct devices *devices)
{
	struct fix_steps steps = { 0 };

	for (enum breadth breadth = 0; devices->len && breadth < BREADTH_COUNT; breadth++)
		add_breadth(&steps, devices, breadth);
	return steps;
}
