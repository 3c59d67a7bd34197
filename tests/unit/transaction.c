// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Fails each step of a transaction in turn.  A second copy of the world plays the kernel, so
 * what the transaction believes and what is true can differ.
 */
#include "change/transaction.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "change/resolve.h"
#include "formats/policy.h"
#include "formats/snapshot.h"
#include "model/features/connect.h"
#include "unit.h"

#define DEVICES_MAX 32
#define FOR_EVER INT_MAX
/* While it is busy, the driver of PICKY takes no change at all that would move GUILTY. */
#define PICKY "eth1"
#define GUILTY "rx-vlan-stag-hw-parse"

enum fault_type {
	CALL_FAILS,
	REPLY_IS_LOST,
	DRIVER_IS_DEAF,
	SIGNAL_ARRIVES,
	DEVICE_VANISHES, /* the one that the call is about */
	MEMORY_RUNS_OUT,
};

/* It strikes on @count occasions, from the @first on. */
struct injected {
	enum fault_type type;
	int first, count;
	int occasions;
};

static const char *const policies[] = {
	"[eth0]\ngro on\nuso off",
	"[eth*]\nsg off",
	"[bond0,mv0]\nstack yes\ngro-list on",
	"[bond0]\nlro off\n[eth0]\ntso off\n[vx0]\nstack yes\nuso off",
	"[eth0,mv0]\nskip-unsupported yes\ngro-list on",
	"[eth0,eth1,eth3]\ngro on\n[mv0]\ngro-list on",
	/* Only the driver refuses these, so they are written first. */
	"[eth0,eth1]\ngro on\n[eth1]\nrx-vlan-stag-hw-parse off",
	"[eth1]\nskip-unsupported yes\ntso off\nrx-vlan-stag-hw-parse off",
	"[eth0,eth1]\ngso_max_segs 7\ngro on",
	"[bond0]\nstack yes\ngso_max_size 32k\n[mv0]\ngro-list on",
	"[eth0]\nskip-unsupported yes\ngso_max_size 1000k\ngso_max_segs 7",
};

static struct {
	struct world kernel;
	struct session session;
	struct transaction tx;
	struct injected faults[2];
	bool armed, signalled, locked;
	struct device *picky;
	int guilty, writes;
	bool busy;
	struct feature_state before[DEVICES_MAX], full[DEVICES_MAX];
	struct limits limits_before[DEVICES_MAX];
} rig;

static bool strikes(enum fault_type type)
{
	bool struck = false;

	for (struct injected *fault = rig.faults; rig.armed && fault < rig.faults + 2; fault++)
		if (fault->type == type && ++fault->occasions >= fault->first)
			struck |= fault->occasions - fault->first < fault->count;
	return struck;
}

void *__real_calloc(size_t count, size_t size);
void *__real_reallocarray(void *old, size_t count, size_t size);

void *__wrap_calloc(size_t count, size_t size)
{
	return strikes(MEMORY_RUNS_OUT) ? NULL : __real_calloc(count, size);
}

void *__wrap_reallocarray(void *old, size_t count, size_t size)
{
	return strikes(MEMORY_RUNS_OUT) ? NULL : __real_reallocarray(old, count, size);
}

static struct device *real(const struct device *dev)
{
	return rig.kernel.devices.at[dev->id];
}

static int broken(struct error *err)
{
	return fail_errno(err, ENOBUFS, "injected");
}

static void remove_with_uppers(struct device *dev)
{
	dev->gone = true;
	/* It no longer keeps LRO from its lower devices. */
	featset_put(&dev->features.wanted, device_catalog(dev)->bit[K_LRO], true);
	vec_for_each(upper, &dev->uppers)
		remove_with_uppers(*upper);
}

static int begin_call(const struct device *dev, struct error *err)
{
	rig.signalled |= strikes(SIGNAL_ARRIVES);
	if (strikes(DEVICE_VANISHES))
		remove_with_uppers(real(dev));
	return strikes(CALL_FAILS) ? broken(err) : 0;
}

static int fake_read(UNUSED struct backend *backend, const struct devices *devices,
		     struct error *err)
{
	vec_for_each(dev, devices) {
		if (begin_call(*dev, err))
			return -1;
		(*dev)->features = real(*dev)->features;
		(*dev)->gone = real(*dev)->gone;
	}
	return 0;
}

static int fake_write(UNUSED struct backend *backend, struct device *dev, UNUSED const char *name,
		      struct featset value, struct featset mask, struct error *err)
{
	const struct featset active = real(dev)->features.active;
	struct simulation steps = { 0 };

	if (begin_call(dev, err))
		return -1;
	if (real(dev)->gone)
		return fail_errno(err, ENODEV, "gone");
	if (strikes(DRIVER_IS_DEAF))
		return 0;
	rig.armed = false;
	rig.writes++;
	simulation_request(&steps, real(dev), value, mask);
	if (real(dev) == rig.picky && rig.busy &&
	    featset_has(featset_xor(active, rig.picky->features.active), rig.guilty)) {
		simulation_rewind(&steps, 0);
		rig.picky->features.wanted = featset_blend(rig.picky->features.wanted, value, mask);
	}
	rig.armed = true;
	vec_free(&steps);
	return strikes(REPLY_IS_LOST) ? broken(err) : 0;
}

static int fake_read_limits(UNUSED struct backend *backend, const struct devices *devices,
			    struct error *err)
{
	vec_for_each(dev, devices) {
		const struct limits values = limits_get(&real(*dev)->link);

		if (begin_call(*dev, err))
			return -1;
		limits_put(&(*dev)->link, &values, LIMITS_ALL);
		(*dev)->gone = real(*dev)->gone;
	}
	return 0;
}

static int fake_write_limits(UNUSED struct backend *backend, struct device *dev,
			     UNUSED const char *name, const struct limits *values, limit_set mask,
			     struct error *err)
{
	const limit_set writable = limits_writable(&real(dev)->link, values, mask);

	if (begin_call(dev, err))
		return -1;
	if (real(dev)->gone)
		return fail_errno(err, ENODEV, "gone");
	if (!writable || strikes(DRIVER_IS_DEAF))
		return 0;
	limits_put(&real(dev)->link, values, writable);
	return strikes(REPLY_IS_LOST) ? broken(err) : 0;
}

static int fake_lock(UNUSED struct backend *backend, const struct devices *devices,
		     UNUSED bool interruptible, struct error *err)
{
	rig.locked = true;
	return begin_call(devices->at[0], err);
}

static void fake_unlock(UNUSED struct backend *backend)
{
	rig.locked = false;
}

static int fake_interrupted(UNUSED struct backend *backend)
{
	return rig.signalled ? SIGTERM : 0;
}

static int fake_discover(UNUSED struct backend *backend, UNUSED bool all, struct error *err)
{
	return strikes(CALL_FAILS) ? broken(err) : 0;
}

static const struct backend_ops fake_ops = {
	.read = fake_read,
	.write = fake_write,
	.read_limits = fake_read_limits,
	.write_limits = fake_write_limits,
	.lock = fake_lock,
	.unlock = fake_unlock,
	.interrupted = fake_interrupted,
	.discover = fake_discover,
};

/* Where the kernel departs from @limits. */
static limit_set limits_off(const struct device *dev, const struct limits *limits)
{
	const struct limits now = limits_get(&real(dev)->link);

	return real(dev)->gone ? 0 : limits_diff(&now, limits);
}

static limit_set limits_moved(const struct device *dev)
{
	return limits_off(dev, &rig.limits_before[dev->id]);
}

static bool any_limit_moved(void)
{
	vec_for_each(dev, &rig.kernel.devices)
		if (limits_moved(*dev))
			return true;
	return false;
}

static bool kernel_is_in(const struct feature_state *states)
{
	vec_for_each(dev, &rig.kernel.devices)
		if (!(*dev)->gone && !feature_state_equal(&(*dev)->features, &states[(*dev)->id]))
			return false;
	return true;
}

static bool list_is_exact(const char *message)
{
	const char *list = strstr(message, "could not restore ");
	AUTO_BUF(expected);

	/* A transaction answers for the namespaces that it touches. */
	vec_for_each(dev, &rig.kernel.namespaces.at[0]->devices) {
		const struct featset differ =
			feature_state_diff(&(*dev)->features, &rig.before[(*dev)->id]);

		if (!featset_any(differ) && !limits_moved(*dev))
			continue;
		buf_join(&expected, "; ", (*dev)->name);
		buf_puts(&expected, ":");
		featset_for_each(bit, differ)
			buf_printf(&expected, " %s", rig.kernel.catalog.name[bit]);
		limit_for_each(limit, limits_moved(*dev))
			buf_printf(&expected, " %s", limit_name(limit));
	}
	list = list ? list + strlen("could not restore ") : "";
	/* A list too long for the message ends in dots; the records have the rest. */
	if (strstr(list, "..."))
		return !strncmp(list, buf_str(&expected), strstr(list, "...") - list);
	return expected.len && streq(list, expected.data);
}

/* Without reading back, it must at least name every device whose requests differ. */
static bool suspects_are_named(const char *message)
{
	vec_for_each(dev, &rig.kernel.devices)
		if ((!featset_equal((*dev)->features.wanted, rig.before[(*dev)->id].wanted) ||
		     limits_moved(*dev)) &&
		    !strstr(strstr(message, ") of "), (*dev)->name))
			return false;
	return true;
}

static bool records_are_true(void)
{
	vec_for_each(record, &rig.tx.plan.records)
		if (!real((*record)->dev)->gone &&
		    (!feature_state_equal(&(*record)->after, &real((*record)->dev)->features) ||
		     (rig.tx.plan.has_limits &&
		      limits_off((*record)->dev, &(*record)->limits.after))))
			return false;
	return true;
}

/* Another outcome is right too where a device is gone, or the policy lets us skip. */
static bool goals_are_met(void)
{
	vec_for_each(each, &rig.tx.plan.records) {
		const struct record *record = *each;
		const struct device *dev = real(record->dev);
		const struct featset wanted =
			featset_blend(record->before.wanted, record->goal.value, record->goal.mask);

		if (!dev->gone && featset_overlap(featset_xor(wanted, dev->features.wanted),
						  featset_and(record->asked, dev->features.hw)))
			return false;
		if ((limits_off(dev, &record->goal.limits.values) & record->goal.limits.mask) ||
		    (limits_moved(dev) & ~record->goal.limits.mask))
			return false;
	}
	return true;
}

static bool outcome_is_right(const struct error *err, bool may_do_less)
{
	if (!err)
		return records_are_true() && goals_are_met() &&
		       (may_do_less || kernel_is_in(rig.full));
	if (err->code != STATUS_NOT_RESTORED)
		return kernel_is_in(rig.before) && !any_limit_moved();
	if (strstr(err->message, "cannot confirm"))
		return suspects_are_named(err->message);
	return list_is_exact(err->message) && records_are_true();
}

static void exit_with_outcome(UNUSED void *context, struct error *err)
{
	rig.armed = false;
	_exit(outcome_is_right(err, false) ? (int)err->code : STATUS_NO);
}

static void prepare(const char *text)
{
	CLEANUP(input_close)
	struct input input = { fmemopen((char *)text, strlen(text), "r"), "policy" };
	CLEANUP(policy_free) struct policy policy = { 0 };
	struct error err;

	vec_for_each(dev, &rig.session.world.devices) {
		(*dev)->features = real(*dev)->features = rig.before[(*dev)->id];
		(*dev)->gone = real(*dev)->gone = false;
		limits_put(&(*dev)->link, &rig.limits_before[(*dev)->id], LIMITS_ALL);
		limits_put(&real(*dev)->link, &rig.limits_before[(*dev)->id], LIMITS_ALL);
	}
	connect_world(&rig.session.world);
	transaction_free(&rig.tx);
	rig.signalled = false;
	assert_false(policy_read(&input, &rig.kernel.catalog, &policy, &err));
	assert_false(resolve_policy(&rig.session, &policy, (struct resolve_options){ 0 },
				    &rig.tx.plan, &err));
}

/* Returns the exit status, or STATUS_NO for a wrong outcome. */
static int run_here(bool may_do_less)
{
	struct error err;
	bool failed;

	rig.armed = true;
	failed = transaction_run(&rig.tx, &(struct backend){ &fake_ops }, &err);
	rig.armed = false;
	if (!rig.locked && outcome_is_right(failed ? &err : NULL, may_do_less))
		return failed ? (int)err.code : STATUS_OK;
	print_error("%s\n", failed ? err.message : "success");
	return STATUS_NO;
}

/* Running out of memory ends the process. */
static int run_in_child(bool may_do_less, bool *struck)
{
	const int unharmed = 100;
	const pid_t child = fork();
	int status;

	if (!child) {
		fatal_set_handler((struct fatal_handler){ exit_with_outcome });
		_exit(unharmed + run_here(may_do_less));
	}
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_true(WIFEXITED(status));
	*struck = WEXITSTATUS(status) < unharmed;
	return WEXITSTATUS(status) % unharmed;
}

/* Moves the first fault through every occasion.  Returns the set of statuses that occurred. */
static unsigned int sweep_policy(const char *policy, struct injected moving, struct injected fixed)
{
	const bool may_do_less = moving.type == DEVICE_VANISHES || strstr(policy, "skip");
	unsigned int statuses = 0;
	bool struck = true;

	prepare(policy);
	memset(rig.faults, 0, sizeof(rig.faults));
	run_here(true);
	vec_for_each(dev, &rig.kernel.devices)
		rig.full[(*dev)->id] = (*dev)->features;

	for (moving.first = 1; struck; moving.first++) {
		int status;

		prepare(policy);
		rig.faults[0] = moving;
		rig.faults[1] = fixed;
		if (moving.type == MEMORY_RUNS_OUT) {
			status = run_in_child(may_do_less, &struck);
		} else {
			status = run_here(may_do_less);
			struck = rig.faults[0].occasions >= moving.first;
		}
		if (status == STATUS_NO)
			print_error("with faults at %d and %d, of:\n%s\n", moving.first,
				    fixed.first, policy);
		assert_int_not_equal(status, STATUS_NO);
		statuses |= struck ? BIT(status) : 0;
	}
	return statuses;
}

static unsigned int sweep(enum fault_type type, int count, struct injected fixed)
{
	unsigned int statuses = 0;

	for (size_t i = 0; i < ARRAY_SIZE(policies); i++)
		statuses |=
			sweep_policy(policies[i], (struct injected){ type, .count = count }, fixed);
	return statuses;
}

static const struct injected no_other;

static void one_fault_never_defeats_the_rollback(UNUSED void **state)
{
	const unsigned int undone = BIT(STATUS_REFUSED) | BIT(STATUS_SYSTEM);

	assert_int_equal(sweep(CALL_FAILS, 1, no_other), undone);
	assert_int_equal(sweep(REPLY_IS_LOST, 1, no_other), undone);
	assert_int_equal(sweep(DRIVER_IS_DEAF, 1, no_other) & ~BIT(STATUS_OK), BIT(STATUS_REFUSED));
	assert_int_equal(sweep(SIGNAL_ARRIVES, 1, no_other), BIT(STATUS_REFUSED));
}

static void each_device_vanishes_at_each_step(UNUSED void **state)
{
	assert_int_equal(sweep(DEVICE_VANISHES, 1, no_other),
			 BIT(STATUS_OK) | BIT(STATUS_NOT_FOUND) | BIT(STATUS_REFUSED));
}

static void lasting_faults_end_in_an_exact_list(UNUSED void **state)
{
	assert_true(sweep(CALL_FAILS, FOR_EVER, no_other) & BIT(STATUS_NOT_RESTORED));
	assert_true(sweep(DRIVER_IS_DEAF, FOR_EVER, no_other) & BIT(STATUS_NOT_RESTORED));
}

static void every_pair_of_faults(UNUSED void **state)
{
	for (int first = 1; first <= 5; first++) {
		for (enum fault_type type = CALL_FAILS; type <= SIGNAL_ARRIVES; type++) {
			assert_false(sweep(type, 1, (struct injected){ DRIVER_IS_DEAF, first, 1 }) &
				     BIT(STATUS_NOT_RESTORED));
			sweep(type, 1, (struct injected){ DRIVER_IS_DEAF, first, FOR_EVER });
		}
	}
}

static void memory_runs_out_at_each_allocation(UNUSED void **state)
{
	const struct injected deaf = { DRIVER_IS_DEAF, 2, FOR_EVER };

	assert_int_equal(sweep(MEMORY_RUNS_OUT, FOR_EVER, no_other), BIT(STATUS_SYSTEM));
	assert_int_equal(sweep_policy(policies[1],
				      (struct injected){ MEMORY_RUNS_OUT, .count = FOR_EVER },
				      deaf),
			 BIT(STATUS_SYSTEM) | BIT(STATUS_NOT_RESTORED));
}

static bool is_active(const char *feature)
{
	return featset_has(rig.picky->features.active, catalog_find(&rig.kernel.catalog, feature));
}

static bool guilty_is_requested(void)
{
	return featset_has(rig.picky->features.wanted, rig.guilty);
}

static int run_plainly(const char *policy)
{
	static struct backend backend = { .ops = &fake_ops };
	struct error err;

	prepare(policy);
	memset(rig.faults, 0, sizeof(rig.faults));
	rig.writes = 0;
	return transaction_run(&rig.tx, &backend, &err) ? (int)err.code : STATUS_OK;
}

static void what_the_rules_refuse_is_not_written(UNUSED void **state)
{
	assert_int_equal(run_plainly("[eth1]\nrx off\nsg off\ntso on"), STATUS_REFUSED);
	assert_int_equal(rig.writes, 0);
	assert_int_equal(run_plainly("[eth1]\ngro on\n[mv0]\ngro-list on"), STATUS_REFUSED);
	assert_int_equal(rig.writes, 0);
	assert_int_equal(run_plainly("[eth1]\nskip-unsupported yes\nsg off\ntso on"), STATUS_OK);
	assert_int_equal(rig.writes, 1);
}

static void only_the_guilty_feature_is_skipped(UNUSED void **state)
{
	const struct findings *skipped;

	assert_int_equal(run_plainly("[eth1]\nskip-unsupported yes\ntso off\n" GUILTY " off"),
			 STATUS_OK);
	skipped = &plan_record(&rig.tx.plan, rig.session.world.devices.at[rig.picky->id])->skipped;
	assert_int_equal(skipped->len, 1);
	assert_string_equal(skipped->at[0].feature, GUILTY);
	assert_false(is_active("tx-tcp-segmentation"));
	assert_true(guilty_is_requested());

	assert_int_equal(
		run_plainly("[eth1]\ntso off\n[eth1]\nskip-unsupported yes\n" GUILTY " off"),
		STATUS_OK);
	assert_false(is_active("tx-tcp-segmentation"));
}

static void a_failed_request_holds_up_no_other(UNUSED void **state)
{
	struct error err;

	assert_int_equal(run_plainly("[eth1]\ntso off"), STATUS_OK);
	assert_false(is_active("tx-tcp-segmentation"));
	assert_false(guilty_is_requested());
	assert_false(transaction_revert(&rig.tx, &err));
	assert_true(kernel_is_in(rig.before));

	/* As in a saved policy. */
	assert_int_equal(run_plainly("[eth1]\ntso off\n" GUILTY " request-off"), STATUS_OK);
	assert_false(is_active("tx-tcp-segmentation"));
}

static void a_failed_request_is_tried_again(UNUSED void **state)
{
	struct error err;

	assert_int_equal(run_plainly("[eth1]\n" GUILTY " off"), STATUS_REFUSED);
	assert_true(kernel_is_in(rig.before));
	rig.busy = false;
	assert_int_equal(run_plainly("[eth1]\n" GUILTY " off"), STATUS_OK);
	assert_false(is_active(GUILTY));
	assert_false(transaction_revert(&rig.tx, &err));
	assert_true(is_active(GUILTY));
}

static void a_revert_brings_back_what_the_driver_allows(UNUSED void **state)
{
	struct error err;

	rig.busy = false;
	assert_int_equal(run_plainly("[eth1]\ntso off\n" GUILTY " off"), STATUS_OK);
	rig.busy = true;
	assert_true(transaction_revert(&rig.tx, &err));
	assert_string_equal(err.message, "could not restore " PICKY ": " GUILTY);
	assert_true(is_active("tx-tcp-segmentation"));
}

static int store_failed_request(UNUSED void **state)
{
	featset_put(&rig.before[rig.picky->id].wanted, rig.guilty, false);
	return 0;
}

static int withdraw_failed_request(UNUSED void **state)
{
	featset_put(&rig.before[rig.picky->id].wanted, rig.guilty, true);
	rig.busy = true;
	return 0;
}

#define WITH_FAILED_REQUEST(test) \
	cmocka_unit_test_setup_teardown(test, store_failed_request, withdraw_failed_request)

static int load_worlds(UNUSED void **state)
{
	const char *path = FIXTURES "/../fuzz/seeds/snapshot/stacks.json";
	struct error err;

	if (snapshot_load(path, &rig.kernel, &err) || rig.kernel.devices.len > DEVICES_MAX ||
	    snapshot_load(path, &rig.session.world, &err))
		return -1;
	rig.session.world.namespaces.at[1]->selected = false;
	rig.guilty = catalog_find(&rig.kernel.catalog, GUILTY);
	rig.busy = true;
	vec_for_each(dev, &rig.kernel.devices) {
		if (streq((*dev)->name, PICKY))
			rig.picky = *dev;
		rig.before[(*dev)->id] = (*dev)->features;
		rig.limits_before[(*dev)->id] = limits_get(&(*dev)->link);
	}
	return 0;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(one_fault_never_defeats_the_rollback),
		cmocka_unit_test(each_device_vanishes_at_each_step),
		cmocka_unit_test(lasting_faults_end_in_an_exact_list),
		cmocka_unit_test(every_pair_of_faults),
		cmocka_unit_test(memory_runs_out_at_each_allocation),
		cmocka_unit_test(what_the_rules_refuse_is_not_written),
		cmocka_unit_test(only_the_guilty_feature_is_skipped),
		cmocka_unit_test(a_revert_brings_back_what_the_driver_allows),
		WITH_FAILED_REQUEST(a_failed_request_holds_up_no_other),
		WITH_FAILED_REQUEST(a_failed_request_is_tried_again),
		WITH_FAILED_REQUEST(one_fault_never_defeats_the_rollback),
		WITH_FAILED_REQUEST(lasting_faults_end_in_an_exact_list),
	};

	return cmocka_run_group_tests(tests, load_worlds, NULL);
}
