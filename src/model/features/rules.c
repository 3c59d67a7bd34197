// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/features/rules.h"

#include "base/log.h"

/* One of the core's dependencies: @dropped goes unless one of @needs is on, or if @conflicts is. */
struct dependency {
	known_set dropped, needs, conflicts;
};

/* netdev_fix_features(), in its order.  "Both IP checksums" takes two rows. */
static const struct dependency dependencies[] = {
	{ F_IP_CSUMS, .conflicts = F(CSUM) },
	{ F_TSO_FAMILY, .needs = F(SG) },
	{ F(TSO) | F(TSO_ECN), .needs = F(CSUM) | F(CSUM_IPV4) },
	{ F(TSO6), .needs = F(CSUM) | F(CSUM_IPV6) },
	{ F(TSO_MANGLEID), .needs = F(TSO) },
	{ F(TSO_ECN), .needs = F(TSO) | F(TSO6) },
	{ F(GSO), .needs = F(SG) },
	{ F(GRO_HW), .needs = F(RX_CSUM) },
	{ F(LRO) | F(GRO_HW), .conflicts = F(RX_FCS) },
	{ F(LRO), .conflicts = F(GRO_HW) },
	{ F(TLS_TX) | F(USO), .needs = F(CSUM) | F(CSUM_IPV4) },
	{ F(TLS_TX) | F(USO), .needs = F(CSUM) | F(CSUM_IPV6) },
	{ F(TLS_RX), .needs = F(RX_CSUM) },
};

const char *reason_name(enum reason reason)
{
	static const char *const names[] = {
		[REASON_AS_REQUESTED] = "as-requested",
		[REASON_FIXED] = "fixed",
		[REASON_NEEDS_FEATURE] = "needs-feature",
		[REASON_CONFLICTS] = "conflicts",
		[REASON_LOWER] = "lower",
		[REASON_PORTS] = "ports",
		[REASON_UPPER] = "upper",
		[REASON_OWNER] = "owner",
		[REASON_UNSAFE] = "unsafe",
		[REASON_INEFFECTIVE] = "ineffective",
		[REASON_DRIVER] = "driver",
	};

	return names[reason];
}

bool rules_lro_reaches(const struct device *upper)
{
	return !upper->kind->ops->has_underlay || upper->kind->is_upper_of_underlay;
}

struct device *rules_overwriter(const struct device *dev)
{
	struct device *master;

	if (!dev->link.master || !dev->kind->is_nic || dev->kind->ops->has_ports)
		return NULL;
	master = netns_find_ifindex(dev->netns, dev->link.master);
	return master && master->kind->ops->overwrites_port ? master : NULL;
}

static void apply_dependencies(struct settling *s)
{
	const known_set exempt = device_has_quirk(s->dev, QUIRK_USO_NEEDS_CHECKSUM) ? 0 : F(USO);

	for (size_t i = 0; i < ARRAY_SIZE(dependencies); i++) {
		const struct dependency *rule = &dependencies[i];
		/* tx-tcp-ecn-segmentation goes with the checksum only when plain TSO does. */
		bool spared = (rule->dropped & F(TSO_ECN)) && (rule->needs & F(CSUM)) &&
			      !(s->features & F(TSO));

		if (rule->needs && !(s->features & rule->needs) && !spared)
			settle_drop(
				s, rule->dropped & ~exempt,
				(struct cause){ REASON_NEEDS_FEATURE, .features = rule->needs });
		if (s->features & rule->conflicts)
			settle_drop(
				s, rule->dropped,
				(struct cause){ REASON_CONFLICTS, .features = rule->conflicts });
	}
}

/* A NIC hides its gso_partial_features, but shows them by their absence while partial is off. */
static known_set seen_to_need_partial(const struct device *dev, known_set withheld)
{
	bool has_partial = featset_has(dev->features.hw, device_catalog(dev)->bit[K_GSO_PARTIAL]);

	if (dev->masks.known)
		return 0;
	return dev->kind->opaque && has_partial ? withheld & F_GSO_TYPES & ~F(GSO_PARTIAL) : 0;
}

static void apply_partial(struct settling *s, known_set withheld)
{
	const struct device *dev = s->dev;
	struct cause cause = { REASON_NEEDS_FEATURE, .features = F(GSO_PARTIAL) };

	if (s->features & F(GSO_PARTIAL))
		return;
	settle_drop(s, device_partial_features(dev), cause);
	if (dev->kind->ops->gated_by_partial && !dev->masks.known)
		settle_drop(s, dev->kind->ops->gated_by_partial(dev), cause);
	cause.inferred = true;
	settle_drop(s, seen_to_need_partial(dev, withheld), cause);
}

/* netdev_sync_upper_features() */
static void apply_uppers(struct settling *s)
{
	const int lro = device_catalog(s->dev)->bit[K_LRO];

	for (size_t i = 0; (s->features & F(LRO)) && i < s->dev->uppers.len; i++) {
		struct device *upper = s->dev->uppers.at[i];

		if (!featset_has(upper->features.wanted, lro) && rules_lro_reaches(upper))
			settle_drop(s, F(LRO), (struct cause){ REASON_UPPER, .device = upper });
	}
}

/* netdev_get_wanted_features().  A master can request even what is fixed, and then gets it. */
static struct featset starting_point(const struct device *dev)
{
	const struct feature_state *state = &dev->features;
	const struct featset start = featset_blend(state->active, state->wanted, state->hw);

	return rules_overwriter(dev) ? featset_or(start, state->wanted) : start;
}

/* There may be thousands of uppers, and they bear on LRO alone. */
static void settle(struct settling *s, bool heed_uppers)
{
	const struct device *dev = s->dev;
	const known_set withheld = known_of(device_catalog(dev), dev->withheld);
	const known_set grants = dev->kind->owner_grants;

	s->features = known_of(device_catalog(dev), starting_point(dev));
	if (dev->kind->ops->settle)
		dev->kind->ops->settle(s);
	/* tun_net_fix_features().  An owner that grants no checksum can grant nothing else. */
	settle_drop(s, withheld & F(CSUM) ? grants : withheld & grants,
		    (struct cause){ .reason = REASON_OWNER });
	/* The driver is blamed only for what the core's rules leave.  They apply again after it. */
	apply_dependencies(s);
	if (withheld) {
		settle_drop(s, withheld & ~seen_to_need_partial(dev, withheld),
			    (struct cause){ .reason = REASON_DRIVER });
		apply_dependencies(s);
	}
	apply_partial(s, withheld);
	if (heed_uppers)
		apply_uppers(s);
}

/* Unless it is to @heed_uppers, it is blind to the devices above, which can only take LRO away. */
static struct featset predict(const struct device *dev, bool heed_uppers)
{
	const struct catalog *catalog = device_catalog(dev);
	const struct featset start = featset_without(
		starting_point(dev), featset_without(dev->withheld, catalog->known));
	struct settling s = { .dev = dev };
	struct featset turned;

	settle(&s, heed_uppers);
	turned = known_bits(catalog, known_of(catalog, start) ^ s.features);
	return featset_or(featset_xor(start, turned), dev->forced);
}

struct featset rules_settle(const struct device *dev)
{
	return predict(dev, true);
}

void rules_observe(struct device *dev)
{
	/* A feature that is no longer requested shows nothing, so what it showed before stands. */
	const struct featset unrequested = featset_without(dev->features.hw, dev->features.wanted);
	const struct featset remembered = featset_and(dev->withheld, unrequested);
	struct featset expected;

	dev->withheld = dev->forced = (struct featset){ 0 };
	if (!dev->has_link)
		return;
	expected = rules_settle(dev);
	dev->withheld = featset_without(featset_or(expected, remembered), dev->features.active);
	dev->forced = featset_without(dev->features.active, expected);
	/* A new upper device does not take LRO away at once, but the next recomputation will. */
	featset_put(&dev->forced, device_catalog(dev)->bit[K_LRO], false);
	if (log_is_debugging(DEBUG_MODEL))
		featset_for_each(bit, featset_or(dev->withheld, dev->forced))
			log_topic(DEBUG_MODEL, "%s: no rule accounts for the state of %s",
				  dev->name, device_catalog(dev)->name[bit]);
}

struct cause rules_why(const struct device *dev, int bit)
{
	const struct feature_state *state = &dev->features;
	const bool active = featset_has(state->active, bit);
	struct settling s = { .dev = dev,
			      .watched = known_of(device_catalog(dev), featset_of(bit)) };

	if (!featset_has(state->hw, bit))
		return (struct cause){ .reason = REASON_FIXED };
	if (active == featset_has(state->wanted, bit))
		return (struct cause){ .reason = REASON_AS_REQUESTED };
	settle(&s, s.watched & F(LRO));
	if (s.cause.reason != REASON_AS_REQUESTED && active == !!(s.features & s.watched))
		return s.cause;
	return (struct cause){ .reason = REASON_DRIVER };
}

struct featset rules_failed(const struct device *dev)
{
	const struct featset pending = rules_pending(&dev->features);

	if (!featset_any(pending))
		return pending;
	return featset_without(
		featset_and(pending, featset_or(dev->withheld, dev->features.active)),
		known_bits(device_catalog(dev), dev->kind->owner_grants));
}

struct featset rules_delegated(const struct device *dev)
{
	return known_bits(device_catalog(dev), dev->kind->delegated);
}

static void keep_real_features(struct device *dev)
{
	if (dev->is_simulated)
		return;
	dev->is_simulated = true;
	dev->real_features = dev->features;
	vec_push(&dev->netns->world->simulated, dev);
}

/* No step covers a device that was fetched during a simulation, so it follows its lowers. */
static void settle_late_devices(const struct world *world)
{
	for (bool changed = world->late.len; changed;) {
		changed = false;
		vec_for_each(dev, &world->late) {
			const struct featset active = rules_settle(*dev);

			changed |= !featset_equal(active, (*dev)->features.active);
			(*dev)->features.active = active;
		}
	}
}

void simulation_admit(struct world *world, const struct devices *devices)
{
	vec_for_each(dev, devices) {
		if (!world->simulation_steps || (*dev)->is_simulated || !(*dev)->kind->ops->settle)
			continue;
		keep_real_features(*dev);
		vec_push(&world->late, *dev);
	}
	settle_late_devices(world);
}

static void count_undone_step(struct world *world)
{
	if (--world->simulation_steps) {
		settle_late_devices(world);
		return;
	}
	vec_for_each(dev, &world->late)
		(*dev)->features = (*dev)->real_features;
	vec_for_each(dev, &world->simulated)
		(*dev)->is_simulated = false;
	world->simulated.len = world->late.len = 0;
}

static void remember(struct simulation *simulation, struct device *dev)
{
	keep_real_features(dev);
	dev->netns->world->simulation_steps++;
	vec_push(simulation,
		 (struct simulation_step){ dev, dev->features, limits_get(&dev->link) });
}

void simulation_set_limits(struct simulation *simulation, struct device *dev,
			   const struct limits *values, limit_set mask)
{
	remember(simulation, dev);
	limits_put(&dev->link, values, limits_writable(&dev->link, values, mask));
}

void simulation_put(struct simulation *simulation, struct device *dev, struct feature_state state)
{
	if (feature_state_equal(&state, &dev->features))
		return;
	remember(simulation, dev);
	dev->features = state;
}

/* netdev_sync_lower_features() takes away the lower device's request, not only the feature. */
static void take_lro_from_lowers(struct simulation *simulation, const struct device *dev,
				 struct devices *queue)
{
	const int lro = device_catalog(dev)->bit[K_LRO];

	if (!rules_lro_reaches(dev) || featset_has(dev->features.active, lro))
		return;
	vec_for_each(lower, &dev->lowers) {
		struct feature_state state = (*lower)->features;

		if (!featset_has(featset_and(state.active, state.wanted), lro))
			continue;
		featset_put(&state.wanted, lro, false);
		simulation_put(simulation, *lower, state);
		vec_push(queue, *lower);
	}
}

/* netvsc_set_features() */
static void overwrite_port(struct simulation *simulation, const struct device *dev,
			   struct devices *queue)
{
	vec_for_each(port, &dev->lowers) {
		struct feature_state state = (*port)->features;

		if (!rules_overwriter(*port))
			continue;
		state.wanted = dev->features.active;
		simulation_put(simulation, *port, state);
		vec_push(queue, *port);
	}
}

/*
 * Finds the uppers of @dev that lie on a way down from @focus.  It gives up after as many steps
 * as @dev has uppers, since it is then cheaper to take them all.
 */
static bool find_uppers_towards(struct device *focus, const struct device *dev,
				struct devices *uppers)
{
	AUTO_DEVICES(queue);
	size_t steps = 0;

	if (focus != dev)
		vec_push(&queue, focus);
	for (size_t next = 0; next < queue.len; next++) {
		struct device *upper = queue.at[next];

		vec_for_each(lower, &upper->lowers) {
			if (++steps > dev->uppers.len)
				return false;
			if (*lower == dev)
				vec_push(uppers, upper);
			else
				vec_push(&queue, *lower);
		}
	}
	devices_sort(uppers);
	return true;
}

static bool are_alike(const struct device *a, const struct device *b)
{
	return a->kind == b->kind && feature_state_equal(&a->features, &b->features) &&
	       featset_equal(a->withheld, b->withheld) && featset_equal(a->forced, b->forced);
}

static int compare_ifindexes(const void *left, const void *right)
{
	const struct device *a = *(struct device *const *)left, *b = *(struct device *const *)right;

	return (a->ifindex > b->ifindex) - (a->ifindex < b->ifindex);
}

/*
 * A master asks only whether any port, or every port, has a feature.  So it cannot tell that @port
 * has changed if its other ports are divided over each bit.  Ports are changed in order, which
 * makes the nearest ones the likeliest to differ.
 */
static bool others_are_divided(const struct devices *ports, const struct device *port,
			       struct featset bits)
{
	struct device *const *found =
		bsearch(&port, ports->at, ports->len, sizeof(port), compare_ifindexes);
	struct featset all_on = bits, all_off = bits;

	for (size_t step = 2; found && step < 2 * ports->len; step++) {
		const size_t own = (size_t)(found - ports->at);
		const size_t other = step % 2 ? own + step / 2 : own - step / 2;

		if (other >= ports->len)
			continue;
		all_on = featset_and(all_on, ports->at[other]->features.active);
		all_off = featset_without(all_off, ports->at[other]->features.active);
		if (!featset_any(featset_or(all_on, all_off)))
			return true;
	}
	return false;
}

static void note_master(struct simulation *simulation, const struct device *dev)
{
	const struct featset pending = featset_xor(dev->features.wanted, dev->features.active);

	if (dev->kind->ops->has_ports && dev->kind->ops->settle)
		simulation->calm_master =
			featset_has(pending, device_catalog(dev)->bit[K_LRO]) ? NULL : dev;
}

static void notify_uppers(const struct simulation *simulation, const struct device *dev,
			  struct featset changed, struct devices *queue)
{
	const bool lro_at_stake = simulation->guards_lro && (device_active(dev) & F(LRO));
	const struct devices *uppers = &dev->uppers;
	const struct device *bystander = NULL;
	AUTO_DEVICES(in_focus);

	if (simulation->focus && !lro_at_stake &&
	    find_uppers_towards(simulation->focus, dev, &in_focus))
		uppers = &in_focus;
	vec_for_each(upper, uppers) {
		if (!(*upper)->kind->ops->settle)
			continue;
		if (*upper == simulation->calm_master &&
		    others_are_divided(&(*upper)->lowers, dev, changed))
			continue;
		/* Out of focus, topmost devices that are alike do the same to @dev: one will do. */
		if (simulation->focus && *upper != simulation->focus && !(*upper)->uppers.len &&
		    (*upper)->kind->ops->has_lower) {
			if (bystander && are_alike(bystander, *upper))
				continue;
			bystander = *upper;
		}
		vec_push(queue, *upper);
	}
}

void simulation_update(struct simulation *simulation, struct device *dev)
{
	const bool heeds_uppers = !simulation->focus || simulation->guards_lro;
	AUTO_DEVICES(queue);

	vec_push(&queue, dev);
	for (size_t next = 0; next < queue.len; next++) {
		struct device *current = queue.at[next];
		struct feature_state state = current->features;
		struct featset changed;

		state.active = predict(current, heeds_uppers);
		changed = featset_xor(state.active, current->features.active);
		simulation_put(simulation, current, state);
		if (featset_any(changed))
			notify_uppers(simulation, current, changed, &queue);
		if (featset_any(changed) && current->kind->ops->overwrites_port)
			overwrite_port(simulation, current, &queue);
		take_lro_from_lowers(simulation, current, &queue);
		note_master(simulation, current);
	}
}

void simulation_request(struct simulation *simulation, struct device *dev, struct featset value,
			struct featset mask)
{
	struct feature_state state = dev->features;

	state.wanted = featset_blend(state.wanted, value, featset_and(mask, state.hw));
	if (featset_equal(state.wanted, dev->features.wanted))
		return;
	simulation_put(simulation, dev, state);
	simulation_update(simulation, dev);
}

void simulation_rewind(struct simulation *simulation, size_t len)
{
	simulation->calm_master = NULL;
	for (; simulation->len > len; simulation->len--) {
		const struct simulation_step *step = vec_last(simulation);

		step->dev->features = step->before;
		limits_put(&step->dev->link, &step->limits, LIMITS_SETTABLE);
		count_undone_step(step->dev->netns->world);
	}
}

void simulation_undo(struct simulation *simulation)
{
	simulation_rewind(simulation, 0);
	vec_free(simulation);
}

/* netif_elide_gro() and udp_gro_receive() */
enum gro_flags gro_flags_of_device(const struct device *dev)
{
	const known_set active = device_active(dev);

	if (dev->link.generic_xdp)
		return GRO_FLAGS_GENERIC_XDP;
	if (!(active & F(GRO)))
		return GRO_FLAGS_OFF;
	if (active & F(GRO_LIST))
		return GRO_FLAGS_LIST;
	return active & F(GRO_FORWARDING) ? GRO_FLAGS_FORWARDING : GRO_FLAGS_NO_MODE;
}
