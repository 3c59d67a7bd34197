// SPDX-License-Identifier: GPL-2.0-or-later
#include "change/restore.h"

#include <stdio.h>

#include "change/insist.h"

/* A failed call may well work again, and a write can disturb a device restored before it. */
#define PASSES 3
/* Left free in a message, for the caller to say why there was a restore. */
#define CAUSE_ROOM 224

/* It is the requests that go back.  Restoring what was active would erase pending wishes. */
static struct featset requests_to_restore(const struct record *record, enum restore_scope scope)
{
	const struct feature_state *before = &record->before;
	const struct featset lro = known_bits(device_catalog(record->dev), F(LRO));
	struct featset mask = featset_and(lro, featset_and(before->wanted, before->active));

	if (scope == RESTORE_ASKED)
		mask = featset_or(mask, record_held(record));
	else if (record->written)
		mask = before->hw;
	/* As its master goes back, it gets that one's features.  What is left is where it differed.
	 */
	if (record->overwriter && featset_any(requests_to_restore(record->overwriter, scope)))
		mask = featset_or(mask,
				  featset_xor(before->wanted, record->overwriter->before.active));
	return featset_and(mask, before->hw);
}

static limit_set limits_to_restore(const struct record *record, bool undisturbed)
{
	if (!record->limits.saved || record->dev->gone)
		return 0;
	return undisturbed ? LIMITS_SETTABLE : record_held_limits(record) | record->limits.exposed;
}

/* What the limits would be by now without us: a ceiling that has dropped pulls them down. */
static struct limits limits_left_alone(const struct record *record)
{
	return limits_capped(&record->dev->link, record->limits.before);
}

/* Unless another party has been at work, a lower ceiling is our doing, and no excuse. */
static limit_set limit_differences(const struct record *record, bool undisturbed)
{
	const struct limits now = limits_get(&record->dev->link);
	const struct limits due = undisturbed ? record->limits.before : limits_left_alone(record);

	return limits_diff(&due, &now) & limits_to_restore(record, undisturbed);
}

static int read_back(struct plan *plan, struct backend *backend, struct error *err)
{
	if (backend->ops->read(backend, &plan->devices, err))
		return -1;
	return plan->reads_limits ? backend->ops->read_limits(backend, &plan->devices, err) : 0;
}

/*
 * A bond that has gained a vxlan shows LRO until the kernel next looks at it, and never again.
 * Only cards merge, so nothing is lost while the request stands.
 */
static struct featset idle_flags(const struct record *record)
{
	const struct device *dev = record->dev;

	return featset_and(known_bits(device_catalog(dev), dev->kind->is_nic ? 0 : F(LRO)),
			   featset_and(record->before.wanted, dev->features.wanted));
}

/* Once another party has changed the devices, we can answer only for our own requests. */
static struct featset differences(const struct record *record, enum restore_scope scope,
				  bool undisturbed)
{
	const struct feature_state *now = &record->dev->features;

	if (record->dev->gone)
		return (struct featset){ 0 };
	if (undisturbed)
		return featset_without(feature_state_diff(&record->before, now),
				       idle_flags(record));
	return featset_and(featset_xor(record->before.wanted, now->wanted),
			   requests_to_restore(record, scope));
}

static bool is_undisturbed(struct plan *plan, struct backend *backend)
{
	struct error ignored;

	if (read_back(plan, backend, &ignored))
		return false;
	vec_for_each(each, &plan->records) {
		const struct record *record = *each;
		const struct limits now = limits_get(&record->dev->link);

		if (record->dev->gone ||
		    !feature_state_equal(&record->after, &record->dev->features) ||
		    (record->limits.saved && limits_diff(&record->limits.after, &now)))
			return false;
	}
	return true;
}

/* An exposed limit that is not what the kernel would have made it is not our doing. */
static void keep_foreign_limits(struct record *record)
{
	const limit_set exposed = record->limits.exposed & ~record->limits.asked;
	const struct limits now = limits_get(&record->dev->link);
	struct limits inherited;

	if (exposed && limit_rules_inherit(record->dev, &inherited))
		limit_for_each(limit, exposed & limits_diff(&now, &inherited))
			record->limits.before.of[limit] = now.of[limit];
}

static bool any_gone(const struct plan *plan)
{
	vec_for_each(dev, &plan->devices)
		if ((*dev)->gone)
			return true;
	return false;
}

/* The requests that are back, and yet have not brought back what was active. */
static struct featset stuck_requests(const struct record *record, enum restore_scope scope)
{
	const struct feature_state *before = &record->before, *now = &record->dev->features;

	if (record->dev->gone)
		return (struct featset){ 0 };
	return featset_without(featset_and(requests_to_restore(record, scope), rules_pending(now)),
			       rules_pending(before));
}

/*
 * Failures are ignored: reading back is the judge.  Besides a driver, the order can leave a request
 * stuck: that for LRO, if it went back before the upper device's did.
 */
static void write_requests(struct backend *backend, const struct record *record,
			   enum restore_scope scope, bool retry)
{
	const struct featset mask = requests_to_restore(record, scope);
	const struct featset foreign = featset_without(
		featset_xor(record->before.wanted, record->dev->features.wanted), mask);
	const struct insistence how = { featset_without(mask, rules_pending(&record->before)),
					featset_or(record->failed, foreign), .singly = true };
	struct error err;

	if (!featset_any(mask) || record->dev->gone)
		return;
	if (!backend->ops->write(backend, record->dev, record->name, record->before.wanted, mask,
				 &err) &&
	    retry)
		insist(backend, record, how, &err);
}

static void write_limits(struct backend *backend, const struct record *record, bool undisturbed)
{
	const limit_set mask = limits_to_restore(record, undisturbed);
	const struct limits values = limits_left_alone(record);
	struct error err;

	if (mask)
		backend->ops->write_limits(backend, record->dev, record->name, &values, mask, &err);
}

void restore_record(struct backend *backend, const struct record *record)
{
	write_requests(backend, record, RESTORE_ASKED, true);
	write_limits(backend, record, false);
}

/*
 * A request that had failed, and that the driver has followed since we asked again, cannot go back
 * without carrying out the change.  What was active matters more, so the request is dropped.
 */
static bool drop_revived_requests(struct record *record, enum restore_scope scope, bool undisturbed)
{
	struct feature_state *before = &record->before;
	const struct feature_state *now = &record->dev->features;
	const struct featset suspects = undisturbed ? record->failed : record->retried;
	const struct featset revived =
		featset_and(featset_and(suspects, requests_to_restore(record, scope)),
			    featset_without(rules_pending(before), rules_pending(now)));

	before->wanted = featset_xor(before->wanted, revived);
	return featset_any(revived);
}

/* Whether another pass may bring back more, even if every request is as it was. */
static bool is_worth_a_retry(struct plan *plan, enum restore_scope scope, bool undisturbed)
{
	bool any = false;

	vec_for_each(each, &plan->records) {
		struct record *record = *each;
		const struct featset unrestored =
			featset_xor(record->before.wanted, record->dev->features.wanted);

		if (!featset_overlap(unrestored, requests_to_restore(record, scope)))
			any |= featset_any(stuck_requests(record, scope)) ||
			       drop_revived_requests(record, scope, undisturbed);
	}
	return any;
}

/* A list that is cut short says so.  The records have all of it. */
static void append(struct error *err, const char *separator, const char *text)
{
	static const char more[] = "... (and more; -j lists them all)";
	const size_t size = sizeof(err->message) - CAUSE_ROOM;
	const size_t len = strlen(err->message), room = size - len;

	if (snprintf(err->message + len, room, "%s%s", separator, text) >= (int)room)
		memcpy(err->message + size - sizeof(more), more, sizeof(more));
}

/* A @before that was only worked out is good enough for the list, but cannot be the judge. */
static bool list_differences(const struct plan *plan, enum restore_scope scope, bool undisturbed,
			     struct error *err)
{
	bool listed = false, any = false;

	error_set(err, STATUS_NOT_RESTORED, "could not restore");
	vec_for_each(dev, &plan->devices) {
		const struct record *record = plan_record(plan, *dev);
		const struct featset differ = differences(record, scope, undisturbed);
		const limit_set limits = limit_differences(record, undisturbed);

		if (!featset_any(differ) && !limits)
			continue;
		append(err, listed ? "; " : " ", (*dev)->name);
		append(err, "", ":");
		featset_for_each(bit, differ)
			append(err, " ", device_catalog(*dev)->name[bit]);
		limit_for_each(limit, limits)
			append(err, " ", limit_name(limit));
		listed = true;
		any |= record->saved;
	}
	return any;
}

static void list_unconfirmed(const struct plan *plan, enum restore_scope scope, struct error *err)
{
	const struct error cause = *err;

	error_set(err, STATUS_NOT_RESTORED, "cannot confirm the restore (%.200s) of",
		  cause.message);
	vec_for_each(dev, &plan->devices)
		if (featset_any(requests_to_restore(plan_record(plan, *dev), scope)) ||
		    record_held_limits(plan_record(plan, *dev)))
			append(err, " ", (*dev)->name);
}

int restore_all(struct plan *plan, struct backend *backend, enum restore_scope scope,
		struct error *err)
{
	const bool undisturbed = scope == RESTORE_EVERYTHING || is_undisturbed(plan, backend);
	bool restored = false;

	if (!undisturbed)
		vec_for_each(record, &plan->records)
			keep_foreign_limits(*record);
	for (int pass = 0; pass < PASSES && !restored; pass++) {
		vec_for_each(record, &plan->records)
			write_requests(backend, *record, scope, pass > 0);
		vec_for_each(record, &plan->records)
			write_limits(backend, *record, undisturbed);
		if (read_back(plan, backend, err))
			list_unconfirmed(plan, scope, err);
		else if (pass == PASSES - 1 || !is_worth_a_retry(plan, scope, undisturbed))
			restored =
				!list_differences(plan, scope, undisturbed && !any_gone(plan), err);
	}
	vec_for_each(record, &plan->records)
		(restored ? record_undo : record_conclude)(*record);
	return restored ? 0 : -1;
}

int restore_departed(struct plan *plan, struct backend *backend, struct error *err)
{
	struct plan moved = { .reads_limits = plan->reads_limits };
	int result = 0;

	vec_for_each(record, &plan->records)
		if ((*record)->written && (*record)->dev->gone)
			vec_push(&moved.records, *record);
	if (moved.records.len && backend->ops->follow)
		backend->ops->follow(backend, plan);
	vec_keep_if(record, &moved.records, !(*record)->dev->gone);
	vec_for_each(record, &moved.records)
		vec_push(&moved.devices, (*record)->dev);
	moved.by_id = plan->by_id;
	if (moved.records.len)
		result = restore_all(&moved, backend, RESTORE_EVERYTHING, err);
	/* From now on they are somebody else's. */
	for (size_t i = 0; !result && i < moved.records.len; i++) {
		moved.records.at[i]->dev->gone = true;
		moved.records.at[i]->written = false;
	}
	vec_free(&moved.records);
	devices_free(&moved.devices);
	return result;
}

int restore_check_astray(const struct plan *plan, struct error *err)
{
	bool any = false;

	vec_for_each(record, &plan->records) {
		if (!(*record)->astray)
			continue;
		if (!any)
			error_set(err, STATUS_NOT_RESTORED, "could not restore");
		append(err, any ? ", " : " ", (*record)->name);
		any = true;
	}
	if (any)
		append(err, ": ",
		       "moved to a network namespace that we cannot find or enter, or on from there, or deleted");
	return any ? -1 : 0;
}
