// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/rehearsal.h"

#include "model/rules.h"
#include "model/world.h"

void rehearse_state(struct rehearsal *rehearsal, struct device *dev, struct feature_state state)
{
	if (feature_state_equal(&state, &dev->features))
		return;
	vec_push(rehearsal, (struct rehearsal_step){ dev, dev->features });
	dev->features = state;
}

/* netdev_sync_lower_features() takes away the lower device's request, not only the feature. */
static void take_lro_from_lowers(struct rehearsal *rehearsal, const struct device *dev,
				 struct devices *queue)
{
	const int lro = catalog_of(dev)->bit[K_LRO];

	if (!rules_lro_reaches(dev) || featset_has(dev->features.active, lro))
		return;
	vec_for_each(lower, &dev->lowers) {
		struct feature_state state = (*lower)->features;

		if (!featset_has(featset_and(state.active, state.wanted), lro))
			continue;
		featset_put(&state.wanted, lro, false);
		rehearse_state(rehearsal, *lower, state);
		vec_push(queue, *lower);
	}
}

void rehearse_update(struct rehearsal *rehearsal, struct device *dev)
{
	/* Real stacks settle at once.  The bound is for the cycles of a forged snapshot. */
	const size_t limit = 8 * dev->netns->world->devices.len;
	AUTO_DEVICES(queue);

	vec_push(&queue, dev);
	for (size_t next = 0; next < queue.len && queue.len <= limit; next++) {
		struct device *current = queue.at[next];
		struct feature_state state = current->features;

		state.active = rules_settle(current);
		if (!featset_equal(state.active, current->features.active))
			vec_for_each(upper, &current->uppers)
				if ((*upper)->kind->inheritance != INHERIT_NOTHING)
					vec_push(&queue, *upper);
		rehearse_state(rehearsal, current, state);
		take_lro_from_lowers(rehearsal, current, &queue);
	}
}

void rehearse_request(struct rehearsal *rehearsal, struct device *dev, struct featset value,
		      struct featset mask)
{
	struct feature_state state = dev->features;

	state.wanted = featset_blend(state.wanted, value, featset_and(mask, state.hw));
	if (featset_equal(state.wanted, dev->features.wanted))
		return;
	rehearse_state(rehearsal, dev, state);
	rehearse_update(rehearsal, dev);
}

void rehearsal_rewind(struct rehearsal *rehearsal, size_t len)
{
	for (; rehearsal->len > len; rehearsal->len--)
		vec_last(rehearsal)->dev->features = vec_last(rehearsal)->before;
}

void rehearsal_undo(struct rehearsal *rehearsal)
{
	rehearsal_rewind(rehearsal, 0);
	vec_free(rehearsal);
}
