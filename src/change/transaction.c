// SPDX-License-Identifier: GPL-2.0-or-later
#include "change/transaction.h"

#include <errno.h>

#include "base/log.h"
#include "base/signals.h"
#include "change/insist.h"
#include "change/restore.h"
#include "kernel/presence.h"

/* With fewer, bursts would save less than a millisecond. */
#define BURST_DEVICES_MIN 128

static int check_named(const struct plan *plan, enum status code, struct error *err)
{
	vec_for_each(record, &plan->records)
		if ((*record)->named && (*record)->dev->gone)
			return fail(err, code, "%s was deleted or has left the namespace",
				    (*record)->name);
	return 0;
}

void transaction_end(struct transaction *tx)
{
	if (tx->backend->ops->unlock)
		tx->backend->ops->unlock(tx->backend);
}

static int read_limits(struct plan *plan, struct backend *backend, struct error *err)
{
	return plan->reads_limits ? backend->ops->read_limits(backend, &plan->devices, err) : 0;
}

/* Old kernels overwrite the limits of upper devices unannounced, so we must know those first. */
static int find_limits_at_stake(struct plan *plan, struct backend *backend, struct error *err)
{
	plan->reads_limits = plan->has_limits;
	if (!plan_may_overwrite_limits(plan))
		return 0;
	if (backend->ops->discover && backend->ops->discover(backend, true, err))
		return -1;
	plan_close(plan);
	vec_for_each(dev, &plan->devices)
		plan->reads_limits |= (*dev)->uppers.len > 0;
	return 0;
}

int transaction_begin(struct transaction *tx, struct backend *backend, struct error *err)
{
	struct plan *plan = &tx->plan;

	tx->backend = backend;
	tx->rehearsed = false;
	plan_close(plan);
	log_debug(DEBUG_CHANGE, "begin, on the %s, with %zu devices",
		  backend->predicts ? "model" : "kernel", plan->records.len);
	/* What was collected before the lock may already be another transaction's past. */
	if ((backend->ops->lock && backend->ops->lock(backend, &plan->devices, true, err)) ||
	    backend->ops->read(backend, &plan->devices, err) ||
	    find_limits_at_stake(plan, backend, err) || read_limits(plan, backend, err) ||
	    check_named(plan, STATUS_NOT_FOUND, err)) {
		transaction_end(tx);
		return -1;
	}
	vec_for_each(record, &plan->records) {
		struct device *dev = (*record)->dev;

		if (!backend->predicts && !feature_state_equal(&(*record)->before, &dev->features))
			rules_observe(dev);
		record_save(*record, plan->reads_limits);
	}
	return 0;
}

int transaction_widen(struct transaction *tx, struct error *err)
{
	struct plan *plan = &tx->plan;
	const size_t known = plan->records.len;

	plan->everywhere = true;
	plan_close(plan);
	if (plan->records.len == known)
		return 0;
	plan->reads_limits = true;
	if (read_limits(plan, tx->backend, err))
		return -1;
	vec_for_each(record, &plan->records)
		record_save(*record, true);
	return 0;
}

static int check_interrupted(struct backend *backend, struct error *err)
{
	int signo = backend->ops->interrupted ? backend->ops->interrupted(backend) : 0;

	return signo ? fail(err, STATUS_REFUSED, "interrupted by SIG%s", signals_name(signo)) : 0;
}

/* One write: of limits if @limits has any, and otherwise of features. */
struct request {
	struct featset value, mask;
	struct limits values;
	limit_set limits;
};

/* It is a refusal of all that the card does not meet yet, and none of that may be skipped. */
static int refuse_detached(struct record *record, struct error *err)
{
	record->misses.len = 0;
	goal_judge(&record->goal, record->dev, &record->misses);
	vec_for_each(miss, &record->misses) {
		struct finding finding = finding_of_miss(record->dev, miss, NULL);

		finding.reason = REASON_DRIVER;
		finding.detail = DETAIL_DETACHED;
		vec_free(&finding.fix);
		vec_push(&record->unmet, finding);
	}
	err->code = STATUS_REFUSED;
	return -1;
}

/* A device that is gone is left out, unless it was named. */
static int write_failed(struct plan *plan, struct record *record, const char *what,
			struct error *err)
{
	if (err->errnum == ENODEV) {
		record->dev->gone = true;
		return record->named ? check_named(plan, STATUS_REFUSED, err) : 0;
	}
	if (err->errnum == PRESENCE_DETACHED)
		return refuse_detached(record, err);
	if (err->code == STATUS_DENIED)
		return fail(err, STATUS_DENIED,
			    "%s: not permitted: changing %s needs CAP_NET_ADMIN", record->name,
			    what);
	return fail_prefix(err, "%s: cannot change %s", record->name, what);
}

static int write_record(struct plan *plan, struct backend *backend, struct record *record,
			const struct request *request, struct error *err)
{
	const bool written = record->written;

	if (check_interrupted(backend, err))
		return -1;
	log_debug(DEBUG_CHANGE, "%s %s", backend->predicts ? "simulate writing" : "write",
		  record->name);
	/* A write may take effect although its reply is lost. */
	record->written |= !backend->predicts;
	if (request->limits ? !backend->ops->write_limits(backend, record->dev, record->name,
							  &request->values, request->limits, err)
			    : !backend->ops->write(backend, record->dev, record->name,
						   request->value, request->mask, err))
		return 0;
	if (err->errnum == ENODEV || err->errnum == ESTALE || err->errnum == PRESENCE_DETACHED)
		record->written = written;
	return write_failed(plan, record, request->limits ? "limits" : "features", err);
}

/*
 * A burst does not stop at a failure, and a write that is made again has lost its place in the
 * order.  So it is not for cards, which a needless write can reset, nor for LRO.
 */
static bool suits_burst(const struct plan *plan, const struct backend *backend,
			const struct device *dev, struct featset mask)
{
	return backend->ops->write_burst && plan->records.len >= BURST_DEVICES_MIN &&
	       !dev->kind->opaque && !featset_has(mask, device_catalog(dev)->bit[K_LRO]);
}

/* Empties @burst.  A write that fails is made again by itself, which finds out why. */
static int flush_burst(struct plan *plan, struct backend *backend, struct burst *burst,
		       struct error *err)
{
	const size_t count = burst->count;
	int errnums[ARRAY_SIZE(burst->writes)];

	if (!count)
		return 0;
	if (check_interrupted(backend, err))
		return -1;
	backend->ops->write_burst(backend, burst, errnums);
	burst->count = 0;
	for (size_t i = 0; i < count; i++) {
		log_debug(DEBUG_CHANGE, "write %s, in a burst", burst->writes[i].record->name);
		burst->writes[i].record->written |= errnums[i] != ENODEV;
	}
	for (size_t i = 0; i < count; i++) {
		const struct burst_write *write = &burst->writes[i];

		if (errnums[i] &&
		    write_record(plan, backend, write->record,
				 &(struct request){ write->value, .mask = write->mask }, err))
			return -1;
	}
	return 0;
}

static int write_features(struct plan *plan, struct backend *backend, struct burst *burst,
			  const struct burst_write *write, struct error *err)
{
	const struct device *dev = write->record->dev;
	const bool waits = suits_burst(plan, backend, dev, write->mask);

	if (burst->count &&
	    (!waits || burst->count == ARRAY_SIZE(burst->writes) ||
	     burst->writes->record->dev->netns != dev->netns) &&
	    flush_burst(plan, backend, burst, err))
		return -1;
	if (!waits)
		return write_record(plan, backend, write->record,
				    &(struct request){ write->value, .mask = write->mask }, err);
	burst->writes[burst->count++] = *write;
	return 0;
}

static int write_requests(struct plan *plan, struct backend *backend, struct error *err)
{
	struct burst burst = { 0 };
	bool any = false;

	vec_for_each(each, &plan->records) {
		struct record *record = *each;
		struct device *dev = record->dev;
		const struct featset mask = featset_and(record->asked, dev->features.hw);
		/* What has been skipped goes back to what it was. */
		const struct featset value =
			featset_blend(record->before.wanted, record->goal.value, record->goal.mask);
		/* A write to an upper device may just have replaced all requests, or LRO's. */
		const bool stale =
			any && (record->overwriter ? featset_any(mask)
						   : featset_has(featset_and(mask, value),
								 device_catalog(dev)->bit[K_LRO]));

		if (record->dev->gone ||
		    (!stale && !featset_overlap(featset_xor(value, dev->features.wanted), mask)))
			continue;
		any = true;
		if (write_features(plan, backend, &burst,
				   &(struct burst_write){ record, value, mask }, err))
			return -1;
	}
	return flush_burst(plan, backend, &burst, err);
}

/*
 * A limit that is not asked about, has been skipped or is out of reach is to be what it was.  If
 * any is written, all are read back.
 */
static int write_limits(struct plan *plan, struct backend *backend, struct error *err)
{
	bool any = false;

	vec_for_each(each, &plan->records) {
		struct record *record = *each;
		struct request request = { 0 };

		if (!record->limits.saved || record->dev->gone)
			continue;
		request.values =
			limit_goal_reach(&record->goal.limits, record->dev, record->limits.before);
		request.limits =
			limits_writable(&record->dev->link, &request.values, LIMITS_SETTABLE);
		if (!request.limits)
			continue;
		any = true;
		record->limits.altered |= request.limits;
		if (write_record(plan, backend, record, &request, err))
			return -1;
	}
	return any ? read_limits(plan, backend, err) : 0;
}

static int write_and_read(struct plan *plan, struct backend *backend, struct error *err)
{
	if (write_requests(plan, backend, err))
		return -1;
	if (backend->ops->read(backend, &plan->devices, err))
		return -1;
	if (plan_written(plan) && read_limits(plan, backend, err))
		return -1;
	return plan->has_limits ? write_limits(plan, backend, err) : 0;
}

bool transaction_is_atomic(struct transaction *tx)
{
	CLEANUP(model_backend_free) struct model_backend model = model_backend_new();
	struct error ignored;
	size_t writes = 0;

	vec_for_each(each, &tx->plan.records) {
		const struct record *record = *each;
		const bool features = featset_any(
			record_is_overwritten(record) ? record->asked : record_held(record));

		if (record->dev->gone)
			continue;
		/* Limits may have to be put right after features, even if they are as asked now. */
		writes += features +
			  (record_held_limits(record) || (features && tx->plan.has_limits));
	}
	if (writes != 1)
		return !writes;
	/* After a miss, it takes a second write to withdraw the first. */
	tx->rehearsed =
		!write_and_read(&tx->plan, &model.backend, &ignored) && !plan_judge(&tx->plan);
	return tx->rehearsed;
}

/* Whether we cannot tell which of its missed features the driver objects to. */
static bool was_refused_together(const struct record *record)
{
	return record->written && record->misses.len > 1 &&
	       featset_equal(record->before.active, record->dev->features.active);
}

static int refuse(struct plan *plan, struct error *err)
{
	AUTO_FIX_MEMO(memo);
	bool first = true;

	vec_for_each(dev, &plan->devices) {
		struct record *record = plan_record(plan, *dev);
		const bool together = was_refused_together(record);

		vec_keep_if(miss, &record->misses, !miss->skippable);
		vec_for_each(miss, &record->misses) {
			vec_push(&record->unmet, finding_of_miss(*dev, miss, &memo));
			if (together && vec_last(&record->unmet)->detail == DETAIL_DRIVER)
				vec_last(&record->unmet)->detail = DETAIL_REFUSED_TOGETHER;
			if (first)
				error_set(err, STATUS_REFUSED, "%s: %s is not as asked",
					  (*dev)->name, record->unmet.at[0].feature);
			first = false;
		}
	}
	return -1;
}

/* Refuses, or gives up what may be skipped. */
static int settle_misses(struct plan *plan, struct error *err)
{
	AUTO_FIX_MEMO(memo);

	vec_for_each(record, &plan->records)
		vec_for_each(miss, &(*record)->misses)
			if (!miss->skippable)
				return refuse(plan, err);
	vec_for_each(each, &plan->records) {
		struct record *record = *each;

		vec_for_each(miss, &record->misses) {
			vec_push(&record->skipped, finding_of_miss(record->dev, miss, &memo));
			goal_give_up(&record->goal, device_catalog(record->dev), miss);
		}
		record->misses.len = 0;
	}
	return 0;
}

/* Whether a rule of the kernel's accounts for @miss, rather than a guess at a driver's. */
static bool is_by_rule(const struct device *dev, const struct miss *miss)
{
	struct cause cause;

	if (miss->limit || !featset_has(dev->features.hw, miss->bit))
		return true;
	cause = rules_why(dev, miss->bit);
	if (cause.reason == REASON_LOWER)
		return cause.device;
	return !cause.inferred && cause.reason != REASON_DRIVER && cause.reason != REASON_OWNER;
}

struct outlook {
	struct featset withheld, active;
};

/* What each record's device would have active if every driver gave what it has withheld so far. */
static struct outlook *suppose_drivers_oblige(const struct plan *plan)
{
	CLEANUP(simulation_undo) struct simulation simulation = { 0 };
	struct outlook *outlooks = xcalloc(plan->devices.len, sizeof(*outlooks));
	struct device **devices = plan->devices.at;

	for (size_t i = 0; i < plan->devices.len; i++) {
		outlooks[i].withheld = devices[i]->withheld;
		devices[i]->withheld = (struct featset){ 0 };
	}
	for (size_t i = 0; i < plan->devices.len; i++)
		if (featset_any(outlooks[i].withheld))
			simulation_update(&simulation, devices[i]);
	for (size_t i = 0; i < plan->devices.len; i++) {
		devices[i]->withheld = outlooks[i].withheld;
		outlooks[i].active = devices[i]->features.active;
	}
	return outlooks;
}

/* Drops the misses that a driver might spare us, and returns whether any is left. */
static bool keep_sure_misses(struct plan *plan)
{
	AUTO_FREE struct outlook *outlooks = suppose_drivers_oblige(plan);
	bool any = false;

	for (size_t i = 0; i < plan->devices.len; i++) {
		const struct device *dev = plan->devices.at[i];
		const struct featset hopes = featset_xor(outlooks[i].active, dev->features.active);
		struct misses *misses = &plan_record(plan, dev)->misses;

		vec_keep_if(miss, misses,
			    is_by_rule(dev, miss) &&
				    (miss->wish_only || !featset_has(hopes, miss->bit)));
		any |= misses->len;
	}
	return any;
}

/* A write can reset a card, so we do not try what the kernel's own rules refuse. */
static int rule_out(struct transaction *tx, struct error *err)
{
	CLEANUP(model_backend_free) struct model_backend model = model_backend_new();

	while (!tx->rehearsed) {
		if (write_and_read(&tx->plan, &model.backend, err))
			return -1;
		tx->rehearsed = !plan_judge(&tx->plan) || !keep_sure_misses(&tx->plan);
		if (!tx->rehearsed && settle_misses(&tx->plan, err))
			return -1;
	}
	return 0;
}

/* Lets the explanations use what the kernel has just shown, and who else is involved. */
static int learn_from_misses(struct transaction *tx, struct error *err)
{
	bool upper_suspected = false;

	if (tx->backend->predicts)
		return 0;
	vec_for_each(record, &tx->plan.records) {
		struct device *dev = (*record)->dev;

		if ((*record)->misses.len)
			rules_observe(dev);
		vec_for_each(miss, &(*record)->misses)
			upper_suspected |= miss->bit == device_catalog(dev)->bit[K_LRO] &&
					   rules_why(dev, miss->bit).reason == REASON_DRIVER;
	}
	if (upper_suspected && tx->backend->ops->discover)
		return tx->backend->ops->discover(tx->backend, true, err);
	return 0;
}

/* Once for each device.  Sets @again if it has written anything. */
static int insist_on_misses(struct transaction *tx, bool *again, struct error *err)
{
	vec_for_each(each, &tx->plan.records) {
		struct record *record = *each;
		struct insistence how;

		if (tx->backend->predicts || record->insisted || !record->misses.len)
			continue;
		how = insistence_for(record);
		if (!featset_any(how.needed))
			continue;
		if (check_interrupted(tx->backend, err))
			return -1;
		*again = record->written = record->insisted = true;
		if (insist(tx->backend, record, how, err) &&
		    write_failed(&tx->plan, record, "features", err))
			return -1;
		/* The features that were only held up must not count against the driver. */
		rules_observe(record->dev);
	}
	return 0;
}

/* The goals do not speak of what was skipped or set aside, so they cannot tell if it is back. */
static int check_unasked(const struct plan *plan, struct error *err)
{
	vec_for_each(each, &plan->records) {
		const struct record *record = *each;
		const struct catalog *catalog = device_catalog(record->dev);
		const struct featset wanted = record->dev->features.wanted;
		const struct featset touched = record->insisted
						       ? featset_or(record->asked, record->failed)
						       : record->asked;
		struct featset left = featset_and(featset_without(touched, record->goal.mask),
						  featset_xor(record->before.wanted, wanted));

		/* An upper device may have taken this request away. */
		if (!featset_has(wanted, catalog->bit[K_LRO]))
			featset_put(&left, catalog->bit[K_LRO], false);
		if (record->written && !record->dev->gone && featset_any(left))
			return fail(err, STATUS_REFUSED, "%s: the request for %s was not put back",
				    record->name, catalog->name[featset_next(left, 0)]);
	}
	return 0;
}

/* Each round insists with a new device or gives up something, so this ends. */
static int converge(struct transaction *tx, struct error *err)
{
	struct plan *plan = &tx->plan;

	for (;;) {
		bool again = false;

		if (write_and_read(plan, tx->backend, err))
			return -1;
		if (check_named(plan, STATUS_REFUSED, err))
			return -1;
		if (!plan_judge(plan))
			return check_unasked(plan, err);
		log_debug(DEBUG_CHANGE, "what was read back misses a goal");
		if (learn_from_misses(tx, err) || insist_on_misses(tx, &again, err))
			return -1;
		if (!again && settle_misses(plan, err))
			return -1;
	}
}

/*
 * Sets each record's @after, and adds records for the other devices that have changed.  Nothing
 * leads from a device to the macvlans and vlans on it, short of @list_all.  So we hear of them only
 * when they have changed, and work out what they were before.
 */
static int add_side_effects(struct plan *plan, struct backend *backend, bool list_all,
			    struct error *err)
{
	CLEANUP(simulation_undo) struct simulation simulation = { 0 };
	AUTO_DEVICES(found);

	vec_for_each(record, &plan->records)
		record_conclude(*record);
	if (!backend->ops->discover || !plan_written(plan))
		return 0;
	if (backend->ops->discover(backend, list_all, err))
		return -1;
	plan_close(plan);
	vec_for_each(record, &plan->records)
		if (!(*record)->saved)
			vec_push(&found, (*record)->dev);
	if (!found.len)
		return 0;
	if (backend->ops->read(backend, &found, err))
		return -1;
	vec_for_each(dev, &found) {
		struct record *record = plan_record(plan, *dev);

		record->before = record->after = (*dev)->features;
	}
	vec_for_each(record, &plan->records)
		simulation_put(&simulation, (*record)->dev, (*record)->before);
	vec_for_each(dev, &found)
		simulation_update(&simulation, *dev);
	vec_for_each(dev, &found)
		plan_record(plan, *dev)->before = (*dev)->features;
	return 0;
}

/* One that we cannot get back is in order only if a single write has given it the whole change. */
static int leave_out_departed(struct transaction *tx, struct error *err)
{
	if (restore_departed(&tx->plan, tx->backend, err))
		return fail(err, STATUS_REFUSED, "a device has left the namespace");
	vec_for_each(record, &tx->plan.records)
		if ((*record)->astray && featset_any(record_held(*record)) &&
		    record_held_limits(*record))
			return fail(err, STATUS_REFUSED, "%s has left the namespace",
				    (*record)->name);
	return 0;
}

static int restore_everywhere(struct transaction *tx, bool may_allocate, struct error *err)
{
	int result = restore_all(&tx->plan, tx->backend, RESTORE_EVERYTHING, err);
	struct error other;

	/* What stays changed has taken the devices above with it, and the list must name those. */
	if (result && may_allocate) {
		add_side_effects(&tx->plan, tx->backend, true, &other);
		result = restore_all(&tx->plan, tx->backend, RESTORE_EVERYTHING, err);
	}
	if (!may_allocate) {
		vec_for_each(record, &tx->plan.records)
			(*record)->astray |= (*record)->written && (*record)->dev->gone;
	} else if (restore_departed(&tx->plan, tx->backend, result ? &other : err)) {
		return -1;
	}
	return result ? -1 : restore_check_astray(&tx->plan, err);
}

static int roll_back(struct transaction *tx, bool may_allocate, struct error *err)
{
	struct error failure;

	log_debug(DEBUG_CHANGE, "roll back: %s", err->message);
	vec_for_each(record, &tx->plan.records)
		record_undo(*record);
	if (plan_written(&tx->plan) && restore_everywhere(tx, may_allocate, &failure)) {
		error_prefix(&failure, "%.200s; and then", err->message);
		*err = failure;
	}
	return -1;
}

static void roll_back_and_exit(void *context, struct error *err)
{
	struct transaction *tx = context;

	roll_back(tx, false, err);
	if (tx->outer.run)
		tx->outer.run(tx->outer.context, err);
}

int transaction_commit(struct transaction *tx, struct error *err)
{
	int result = 0;

	tx->outer = fatal_set_handler((struct fatal_handler){ roll_back_and_exit, tx });
	if (rule_out(tx, err) || converge(tx, err) ||
	    add_side_effects(&tx->plan, tx->backend, false, err) || leave_out_departed(tx, err) ||
	    check_interrupted(tx->backend, err))
		result = roll_back(tx, true, err);
	fatal_set_handler(tx->outer);
	return result;
}

int transaction_run(struct transaction *tx, struct backend *backend, struct error *err)
{
	int result;

	if (transaction_begin(tx, backend, err))
		return -1;
	result = transaction_commit(tx, err);
	transaction_end(tx);
	return result;
}

int transaction_revert(struct transaction *tx, struct error *err)
{
	int result;

	/* Going back matters more than taking turns, so we go on even without the lock. */
	if (tx->backend->ops->lock)
		tx->backend->ops->lock(tx->backend, &tx->plan.devices, false, err);
	result = restore_all(&tx->plan, tx->backend, RESTORE_ASKED, err);
	transaction_end(tx);
	return result;
}

/* A dry run gives up, in each goal, whatever the real one would skip. */
bool drift_find(struct plan *plan)
{
	struct model_backend model = model_backend_new();
	struct transaction tx;
	struct error ignored;

	plan_close(plan);
	if (!plan_judge(plan))
		return false;
	/* The real one would ask again for what a driver has failed to turn off, and may get it. */
	vec_for_each(each, &plan->records) {
		struct record *record = *each;

		record->goal.skippable = featset_without(
			record->goal.skippable,
			featset_and(rules_failed(record->dev), record->dev->forced));
	}
	tx = (struct transaction){ .plan = *plan };
	transaction_run(&tx, &model.backend, &ignored);
	*plan = tx.plan;
	model_backend_free(&model);
	return plan_judge(plan);
}

void transaction_free(struct transaction *tx)
{
	plan_free(&tx->plan);
}
