// SPDX-License-Identifier: GPL-2.0-or-later
#include "change/insist.h"

#include "base/log.h"

struct push {
	struct backend *backend;
	const struct record *record;
	struct featset stored, mask; /* the requests as they began, and those that we touch */
	struct featset left, aside;  /* @left is needed, and has not taken effect yet */
};

static int read_device(const struct push *push, struct error *err)
{
	struct device *dev = push->record->dev;

	return push->backend->ops->read(push->backend, &(struct devices){ &dev, 1, 1 }, err);
}

static int store_all_but(const struct push *push, struct featset withdrawn, struct error *err)
{
	return push->backend->ops->write(push->backend, push->record->dev, push->record->name,
					 featset_xor(push->stored, withdrawn), push->mask, err);
}

/* Puts @bits before the driver, and no other request that is pending. */
static int offer(struct push *push, struct featset bits, struct error *err)
{
	const struct featset *active = &push->record->dev->features.active;

	if (!featset_overlap(bits, push->left))
		return 0;
	if (store_all_but(push, featset_or(push->aside, featset_without(push->left, bits)), err) ||
	    read_device(push, err))
		return -1;
	push->left = featset_and(push->left, featset_xor(push->stored, *active));
	return 0;
}

/* All but one comes first: it takes a single change of the card, and keeps pairs together. */
static int offer_parts(struct push *push, struct error *err)
{
	struct featset round;

	do {
		round = push->left;
		featset_for_each(bit, round)
			if (featset_has(push->left, bit) &&
			    offer(push, featset_without(push->left, featset_of(bit)), err))
				return -1;
		featset_for_each(bit, round)
			if (offer(push, featset_of(bit), err))
				return -1;
	} while (!featset_equal(round, push->left));
	return 0;
}

struct insistence insistence_for(const struct record *record)
{
	const struct featset missed = record_missed(record);
	const struct featset others = featset_without(
		featset_and(featset_or(record->failed, record->asked), rules_failed(record->dev)),
		missed);
	struct insistence how = { .aside = others };

	if (!featset_overlap(missed, rules_failed(record->dev)))
		return how;
	vec_for_each(miss, &record->misses)
		how.singly |= miss->skippable && record->misses.len > 1;
	if (how.singly || featset_any(others) || featset_overlap(missed, record->retried))
		how.needed = missed;
	return how;
}

int insist(struct backend *backend, const struct record *record, struct insistence how,
	   struct error *err)
{
	const struct feature_state *state = &record->dev->features;
	struct push push = { backend, .record = record };

	if (read_device(&push, err))
		return -1;
	push.stored = state->wanted;
	push.left = featset_and(how.needed, rules_pending(state));
	push.aside = featset_and(featset_without(how.aside, how.needed), rules_pending(state));
	push.mask = featset_or(push.left, push.aside);
	if (!featset_any(push.left))
		return 0;
	log_debug(DEBUG_CHANGE, "ask the driver of %s again", record->name);
	if (store_all_but(&push, push.mask, err) || offer(&push, push.left, err))
		return -1;
	if (how.singly && offer_parts(&push, err))
		return -1;
	record->dev->features.wanted = push.stored;
	return store_all_but(&push, (struct featset){ 0 }, err);
}
