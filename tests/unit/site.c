// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/advice/splits.h"

#include "unit.h"

#define SITE_OF(...) site_of_stack((const struct symbol[TRACE_FRAMES]){ __VA_ARGS__ })

static void a_misnamed_trampoline_is_not_blamed(UNUSED void **state)
{
	const struct call_site site =
		SITE_OF({ "bpf_prog_1_on_segmented" }, { "cleanup_module" },
			{ "__skb_gso_segment" }, { "validate_xmit_skb.part.0" });

	assert_int_equal(site.place, PLACE_DEVICE);
}

static void a_tracepoint_may_give_the_caller_alone(UNUSED void **state)
{
	const struct call_site site = SITE_OF({ "tbf_enqueue [sch_tbf]" });

	assert_int_equal(site.place, PLACE_QDISC);
	assert_string_equal(site.name, "tbf");
}

static void an_unknown_caller_is_named(UNUSED void **state)
{
	const struct call_site site = SITE_OF({ "bpf_trampoline_1" }, { "__skb_gso_segment" },
					      { "queue_gso_packets" }, { "validate_xmit_skb" });

	assert_int_equal(site.place, PLACE_UNKNOWN);
	assert_string_equal(site.name, "queue_gso_packets");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_misnamed_trampoline_is_not_blamed),
		cmocka_unit_test(a_tracepoint_may_give_the_caller_alone),
		cmocka_unit_test(an_unknown_caller_is_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
