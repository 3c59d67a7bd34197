// SPDX-License-Identifier: GPL-2.0-or-later
#include "change/enforcer.h"

#include "unit.h"

static const struct backoff_key eth0 = { 1, 2 }, namesake = { 7, 2 };

static int64_t strike(struct backoff *backoff, bool refused, int64_t now)
{
	backoff_review(backoff, now);
	return backoff_strike(backoff, eth0, refused, now);
}

static void corrections_are_free_and_then_slow_down(UNUSED void **state)
{
	static const int64_t waits[] = { 0, 0, 0, 0, 500, 1000, 2000, 4000 };
	CLEANUP(backoff_free) struct backoff backoff = { 0 };
	int64_t now = 1;

	for (size_t i = 0; i < ARRAY_SIZE(waits); i++) {
		assert_int_equal(strike(&backoff, false, now), waits[i]);
		now += waits[i];
	}
	assert_int_equal(backoff_until(&backoff, eth0), now);
	assert_int_equal(backoff_until(&backoff, namesake), 0);
	assert_int_equal(strike(&backoff, false, now + 10000), 0);
}

static void refusals_wait_at_once_but_not_forever(UNUSED void **state)
{
	CLEANUP(backoff_free) struct backoff backoff = { 0 };
	int64_t now = 1, wait = strike(&backoff, true, now);

	assert_int_equal(wait, 1000);
	for (int i = 0; i < 100; i++) {
		now += wait;
		wait = strike(&backoff, true, now);
	}
	assert_int_equal(wait, 256000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(corrections_are_free_and_then_slow_down),
		cmocka_unit_test(refusals_wait_at_once_but_not_forever),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
