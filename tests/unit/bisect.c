// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/advice/bisect.h"

#include "unit.h"

#define SUSPECTS 100

/* Traffic works if both of the guilty are off.  They may be the same one. */
struct fault {
	size_t guilty[2];
	uint32_t steps;
	uint32_t unlucky_step; /* which fails whatever is off */
};

static bool is_off(const struct bisect_state *state, size_t suspect)
{
	vec_for_each(part, &state->cure)
		if (*part == suspect)
			return true;
	return suspect < state->first;
}

static int test(void *context, const struct bisect_state *state, UNUSED uint32_t left, bool *works)
{
	struct fault *fault = context;

	*works = ++fault->steps != fault->unlucky_step && is_off(state, fault->guilty[0]) &&
		 is_off(state, fault->guilty[1]);
	return 0;
}

/* Returns the outcome, and checks that a cure is the right one. */
static int search(struct fault *fault)
{
	struct indexes cure = { 0 };
	const int outcome = bisect_search(SUSPECTS, test, fault, &cure);

	if (outcome == BISECT_CURED) {
		assert_int_equal(cure.len, fault->guilty[0] == fault->guilty[1] ? 1 : 2);
		assert_int_equal(cure.at[0], fault->guilty[1]);
		assert_int_equal(cure.at[cure.len - 1], fault->guilty[0]);
	}
	vec_free(&cure);
	return outcome;
}

static void any_one_takes_12_steps_and_any_two_20(UNUSED void **state)
{
	assert_int_equal(bisect_most_steps(SUSPECTS, 1), 12);
	assert_int_equal(bisect_most_steps(SUSPECTS, 2), 20);
	for (size_t second = 0; second < SUSPECTS; second++) {
		for (size_t first = 0; first <= second; first++) {
			struct fault fault = { .guilty = { first, second } };

			assert_int_equal(search(&fault), BISECT_CURED);
			assert_true(fault.steps <= (first == second ? 12 : 20));
		}
	}
}

static void one_unlucky_run_never_gives_a_wrong_cure(UNUSED void **state)
{
	for (size_t second = 0; second < SUSPECTS; second++) {
		for (size_t first = 0; first <= second; first++) {
			for (uint32_t step = 3; step <= 20; step++) {
				struct fault fault = { { first, second }, .unlucky_step = step };
				const int outcome = search(&fault);

				assert_true(outcome == BISECT_CURED || outcome == BISECT_UNSTEADY);
			}
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_one_takes_12_steps_and_any_two_20),
		cmocka_unit_test(one_unlucky_run_never_gives_a_wrong_cure),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
