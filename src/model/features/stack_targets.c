// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/features/stack_targets.h"

#include "model/features/rules.h"
#include "model/net/world.h"

struct descendant {
	struct device *dev;
	struct featset bits;
	bool encapsulated;
};

struct visits VEC(struct descendant);

/* What a device has a say in, though there are devices below it that have one too. */
static struct featset has_say(const struct descendant *at, struct featset value)
{
	const struct device *dev = at->dev;
	const struct catalog *catalog = device_catalog(dev);
	const struct featset lacks = featset_without(value, dev->features.active);
	struct featset say = featset_without(dev->features.hw, rules_delegated(dev));

	/* A type that it can never take whole is split here, whatever is done below. */
	say = featset_or(say, featset_and(lacks, known_bits(catalog, F_SOFTWARE_TYPES)));
	if (device_leaves_gro_below(dev) && !rules_merges_here(dev))
		say = featset_without(say, known_bits(catalog, F(GRO) | F_GRO_MODES));
	/* A tunnel is judged before it adds its own bits. */
	if (dev->kind->ops->has_underlay && !at->encapsulated)
		say = featset_without(say, featset_and(value, known_bits(catalog, F_TUNNEL_TYPES)));
	return say;
}

/* Only a device with several uppers can be reached twice, and only so can a cycle be entered. */
static bool seen(const struct visits *queue, const struct descendant *next)
{
	if (next->dev->uppers.len < 2 && next->dev != queue->at[0].dev)
		return false;
	vec_for_each(earlier, queue)
		if (earlier->dev == next->dev && earlier->encapsulated == next->encapsulated &&
		    !featset_any(featset_without(next->bits, earlier->bits)))
			return true;
	return false;
}

void stack_targets_find(struct device *top, struct featset mask, struct featset value,
			struct stack_targets *targets)
{
	struct visits queue = { 0 };

	vec_push(&queue, (struct descendant){ top, mask, false });
	for (size_t i = 0; i < queue.len; i++) {
		const struct descendant at = queue.at[i];
		const bool tunnel = at.dev->kind->ops->has_underlay;
		struct featset below = at.dev->lowers.len ? at.bits : (struct featset){ 0 }, here;

		/* What a tunnel has unwrapped is merged anew, under its own flags. */
		if (tunnel)
			below = featset_without(below, device_catalog(top)->receive);
		here = featset_blend(at.bits, has_say(&at, value), below);
		if (featset_any(here) || !at.dev->lowers.len)
			vec_push(targets, (struct stack_target){ at.dev, here });
		vec_for_each(lower, &at.dev->lowers) {
			const struct descendant next = { *lower, below, at.encapsulated || tunnel };

			if ((featset_any(below) || !featset_any(mask)) && !seen(&queue, &next))
				vec_push(&queue, next);
		}
	}
	vec_free(&queue);
}

const struct device *stack_targets_overruling(struct device *top, struct featset main)
{
	const bool active = featset_overlap(top->features.active, main);
	struct stack_targets targets = { 0 };
	const struct device *found = NULL;

	stack_targets_find(top, main, main, &targets);
	for (size_t i = 0; !found && i < targets.len && targets.at[0].dev != top; i++)
		if (featset_overlap(targets.at[i].dev->features.active, main) != active)
			found = targets.at[i].dev;
	vec_free(&targets);
	return found;
}

static bool is_listed(const struct devices *devices, const struct device *dev)
{
	if (dev->uppers.len < 2)
		return dev == devices->at[0];
	vec_for_each(earlier, devices)
		if (*earlier == dev)
			return true;
	return false;
}

void stack_targets_list(struct device *top, bool (*descends)(const struct device *dev),
			struct devices *devices)
{
	devices->len = 0;
	vec_push(devices, top);
	for (size_t i = 0; i < devices->len; i++) {
		const struct device *dev = devices->at[i];

		if (descends && !descends(dev))
			continue;
		vec_for_each(lower, &dev->lowers)
			if (!is_listed(devices, *lower))
				vec_push(devices, *lower);
	}
}
