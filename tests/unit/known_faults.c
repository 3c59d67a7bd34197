// SPDX-License-Identifier: GPL-2.0-or-later
/* Holds the list in docs/known-faults.md to the table.  With an argument, it prints that list. */
#include <stdio.h>

#include "model/faults/fault.h"
#include "model/faults/symptom.h"

#include "unit.h"

static const char *const stacks[STACK_COUNT] = {
	[STACK_ANY] = "",
	[STACK_UDP_TUNNEL] = ", beside a vxlan or a geneve",
	[STACK_SOFTWARE_UDP_TUNNEL] = " without tunnel offloads, beside a vxlan or a geneve",
	[STACK_VLAN] = ", under a vlan",
	[STACK_FORWARDING] = ", routing or bridged",
	[STACK_GSO_PARTIAL] = " with `tx-gso-partial`",
};

static const char *const confirmations[CONFIRMATION_COUNT] = {
	[CONFIRMED_BY_USERS] = "Users",
	[CONFIRMED_BY_MAINTAINER] = "A maintainer",
	[CONFIRMED_BY_FIX] = "A fix",
};

static void put_releases(struct buf *out, const char *lead, const uint64_t *releases)
{
	for (size_t i = 0; i < FAULT_RELEASES_MAX && releases[i]; i++) {
		buf_printf(out, "%s%u.%u", i ? ", " : lead, (unsigned int)(releases[i] >> 32),
			   (uint16_t)(releases[i] >> 16));
		if ((uint16_t)releases[i])
			buf_printf(out, ".%u", (uint16_t)releases[i]);
	}
}

static void put_features(struct buf *out, const char *lead, known_set features)
{
	static const struct workaround groups[] = { { "tx", F_CSUMS },
						    { "tso", F(TSO) | F(TSO6) } };

	for (size_t i = 0; i < ARRAY_SIZE(groups); i++) {
		if ((features & groups[i].features) != groups[i].features)
			continue;
		buf_printf(out, "%s`%s`", lead, groups[i].setting);
		features &= ~groups[i].features;
		lead = ", ";
	}
	for (enum known known = 0; known < KNOWN_COUNT; known++) {
		if (!(features >> known & 1))
			continue;
		buf_printf(out, "%s`%s`", lead, known_name(known));
		lead = ", ";
	}
}

static void put_row(struct buf *out, const struct fault *fault)
{
	buf_printf(out, "| %s", fault->drivers[0] ?: "Any card");
	for (size_t i = 1; i < FAULT_DRIVERS_MAX && fault->drivers[i]; i++)
		buf_printf(out, ", %s", fault->drivers[i]);
	buf_printf(out, "%s | %s", stacks[fault->stack], fault->fixed[0] ? "" : "All");
	put_releases(out, "From ", fault->since);
	put_releases(out, fault->since[0] ? "; fixed in " : "Fixed in ", fault->fixed);
	buf_printf(out, " | %s", fault->summary);
	put_features(out, " | ", fault->workaround);
	put_features(out, fault->wider & fault->workaround ? "; then also " : "; or else ",
		     fault->wider & ~fault->workaround);
	buf_printf(out, " | %s:", confirmations[fault->confirmed]);
	for (size_t i = 0; i < FAULT_REFERENCES_MAX && fault->references[i]; i++)
		buf_printf(out, " <a href=\"%s\">%zu</a>", fault->references[i], i + 1);
	buf_puts(out, " |\n");
}

static void put_list(struct buf *out)
{
	for (const struct fault *fault = driver_faults; fault->harm; fault++)
		put_row(out, fault);
}

static void the_manual_lists_the_table(UNUSED void **state)
{
	static const char rule[] = "---|\n";
	static char page[32768];
	FILE *file = fopen(FIXTURES "/../../docs/known-faults.md", "r");
	AUTO_BUF(list);

	assert_non_null(file);
	assert_in_range(fread(page, 1, sizeof(page) - 1, file), 1, sizeof(page) - 2);
	fclose(file);
	put_list(&list);
	assert_non_null(strstr(page, rule));
	assert_string_equal(strstr(page, rule) + strlen(rule), buf_str(&list));
}

static void each_row_is_whole(UNUSED void **state)
{
	for (const struct fault *fault = driver_faults; fault->harm; fault++) {
		assert_true(fault->workaround);
		assert_non_null(fault->references[fault->confirmed == CONFIRMED_BY_USERS]);
		assert_true(fault->fixed[0] || fault->confirmed != CONFIRMED_BY_FIX);
		for (size_t i = 1; i < FAULT_RELEASES_MAX; i++) {
			assert_true(!fault->since[i] || fault->since[i - 1] < fault->since[i]);
			assert_true(!fault->fixed[i] || fault->fixed[i - 1] < fault->fixed[i]);
		}
	}
}

static void a_line_of_a_log_gets_the_row_of_its_kernel(UNUSED void **state)
{
	const uint64_t faulty = RELEASE(6, 18, 52);

	assert_int_equal(fault_of_symptom(SYMPTOM_WATCHDOG, "r8169", faulty)->stack, STACK_VLAN);
	assert_int_equal(fault_of_symptom(SYMPTOM_WATCHDOG, "r8169", 0)->stack, STACK_ANY);
	assert_non_null(fault_of_symptom(SYMPTOM_BAD_GSO, "virtio_net", 0));
	assert_null(fault_of_symptom(SYMPTOM_BAD_GSO, "virtio_net", faulty));
	assert_null(fault_of_symptom(SYMPTOM_WATCHDOG, "igb", faulty));
	assert_null(fault_of_symptom(SYMPTOM_BAD_OFFLOAD, "", V(6, 6)));
}

int main(int argc, UNUSED char **argv)
{
	static const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_manual_lists_the_table),
		cmocka_unit_test(each_row_is_whole),
		cmocka_unit_test(a_line_of_a_log_gets_the_row_of_its_kernel),
	};
	AUTO_BUF(list);

	if (argc < 2)
		return cmocka_run_group_tests(tests, NULL, NULL);
	put_list(&list);
	return fputs(buf_str(&list), stdout) < 0;
}
