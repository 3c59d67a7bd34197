// SPDX-License-Identifier: GPL-2.0-or-later
#include "change/restore.h"

#include <stdio.h>

#include "model/world.h"

/* A failed call may well work again, and a write can disturb a device restored before it. */
#define PASSES 3

/* It is the requests that go back.  Restoring what was active would erase pending wishes. */
static struct featset requests_to_restore(const struct record *record, enum restore_scope scope)
{
	const struct feature_state *before = &record->before;
	const struct featset lro = from_known(catalog_of(record->dev), F(LRO));
	struct featset mask = featset_and(lro, featset_and(before->wanted, before->active));

	if (scope == RESTORE_ASKED)
		mask = featset_or(mask,
				  featset_and(record->asked,
					      featset_xor(before->wanted, record->goal.value)));
	else if (record->written)
		mask = before->hw;
	return featset_and(mask, before->hw);
}

/* Once another party has changed the devices, we can answer only for our own requests. */
static struct featset differences(const struct record *record, enum restore_scope scope,
				  bool undisturbed)
{
	const struct feature_state *now = &record->dev->features;

	if (record->dev->gone || !record->saved)
		return (struct featset){ 0 };
	if (undisturbed)
		return feature_state_diff(&record->before, now);
	return featset_and(featset_xor(record->before.wanted, now->wanted),
			   requests_to_restore(record, scope));
}

static bool is_undisturbed(struct transaction *tx)
{
	struct error ignored;

	if (tx->backend->ops->read(tx->backend, &tx->plan.devices, &ignored))
		return false;
	vec_for_each(record, &tx->plan.records)
		if ((*record)->dev->gone ||
		    !feature_state_equal(&(*record)->after, &(*record)->dev->features))
			return false;
	return true;
}

static bool any_gone(const struct plan *plan)
{
	vec_for_each(dev, &plan->devices)
		if ((*dev)->gone)
			return true;
	return false;
}

static void write_back(struct transaction *tx, enum restore_scope scope)
{
	struct error ignored; /* reading back is the judge */

	vec_for_each(each, &tx->plan.records) {
		struct record *record = *each;
		const struct featset mask = requests_to_restore(record, scope);

		if (featset_any(mask) && !record->dev->gone)
			tx->backend->ops->write(tx->backend, record->dev, NULL,
						record->before.wanted, mask, &ignored);
	}
}

static void append(struct error *err, const char *separator, const char *text)
{
	const size_t len = strlen(err->message), room = sizeof(err->message) - len;

	if (snprintf(err->message + len, room, "%s%s", separator, text) >= (int)room)
		memcpy(err->message + sizeof(err->message) - 4, "...", 4);
}

static bool list_differences(const struct plan *plan, enum restore_scope scope, bool undisturbed,
			     struct error *err)
{
	bool any = false;

	error_set(err, STATUS_NOT_RESTORED, "could not restore");
	vec_for_each(dev, &plan->devices) {
		const struct featset differ =
			differences(plan_record(plan, *dev), scope, undisturbed);

		if (!featset_any(differ))
			continue;
		append(err, any ? "; " : " ", (*dev)->name);
		append(err, "", ":");
		featset_for_each(bit, differ)
			append(err, " ", catalog_of(*dev)->name[bit]);
		any = true;
	}
	return any;
}

static void list_unconfirmed(const struct plan *plan, enum restore_scope scope, struct error *err)
{
	const struct error cause = *err;

	error_set(err, STATUS_NOT_RESTORED, "cannot confirm the restore (%.200s) of",
		  cause.message);
	vec_for_each(dev, &plan->devices)
		if (featset_any(requests_to_restore(plan_record(plan, *dev), scope)))
			append(err, " ", (*dev)->name);
}

int restore(struct transaction *tx, enum restore_scope scope, struct error *err)
{
	const bool undisturbed = scope == RESTORE_EVERYTHING || is_undisturbed(tx);
	bool restored = false;

	for (int pass = 0; pass < PASSES && !restored; pass++) {
		write_back(tx, scope);
		if (tx->backend->ops->read(tx->backend, &tx->plan.devices, err))
			list_unconfirmed(&tx->plan, scope, err);
		else
			restored = !list_differences(&tx->plan, scope,
						     undisturbed && !any_gone(&tx->plan), err);
	}
	vec_for_each(record, &tx->plan.records)
		(*record)->after = restored ? (*record)->before : (*record)->dev->features;
	return restored ? 0 : -1;
}
