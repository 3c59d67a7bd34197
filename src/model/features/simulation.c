// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/features/simulation.h"

#include "model/features/rules.h"
#include "model/net/world.h"

static void remember(struct simulation *simulation, struct device *dev)
{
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

static bool is_bystander(const struct simulation *simulation, const struct device *dev)
{
	return simulation->focus && dev != simulation->focus && !dev->uppers.len &&
	       dev->kind->ops->has_lower;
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
		/* Bystanders that are alike do the same to @dev, so one stands for the rest. */
		if (is_bystander(simulation, *upper)) {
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

		state.active =
			heeds_uppers ? rules_settle(current) : rules_settle_from_below(current);
		changed = featset_xor(state.active, current->features.active);
		simulation_put(simulation, current, state);
		if (featset_any(changed))
			notify_uppers(simulation, current, changed, &queue);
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
	}
}

void simulation_undo(struct simulation *simulation)
{
	simulation_rewind(simulation, 0);
	vec_free(simulation);
}
