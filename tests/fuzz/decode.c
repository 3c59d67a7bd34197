// SPDX-License-Identifier: GPL-2.0-or-later
/* The input is kernel log text. */
#include "output/decode.h"

#include "formats/kernel_log.h"
#include "fuzz.h"

static void check(const struct decoded *decoded)
{
	const struct report *report = &decoded->report;

	require(memchr(report->device, '\0', sizeof(report->device)));
	require(memchr(report->release, '\0', sizeof(report->release)));
	require(memchr(report->caller, '\0', sizeof(report->caller)));
	require(memchr(report->logged.driver, '\0', sizeof(report->logged.driver)));
	require(memchr(report->logged.line, '\0', sizeof(report->logged.line)));
	require(report->logged.count);
	require(report->gso_type.known || !report->gso_type.value);
	require(!report->gso_type.value || decoded->gso_type.len || decoded->virtio_type.len);
	require(featset_any(report->features.bits) == !!decoded->features.len);
	require(!*report->release || streq(decoded->origin.release, report->release));
	/* A warning that is not whole says so. */
	require(report->kind != REPORT_BAD_OFFLOAD || report->gso_type.known || decoded->doubts);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(input_close) struct input input = input_of(data, size);
	CLEANUP(decodeds_free) struct decodeds decoded = { 0 };
	static struct world world;
	struct origin_finder finder = { .world = &world };
	struct reports reports = { 0 };
	struct error err;

	/* Only for the running kernel is a release ever guessed. */
	world.catalog = sample_world()->catalog;
	world.live = hash_of(data, size) & 1;
	strcpy(world.release, "6.12.0");

	if (kernel_log_read(&input, &reports, NULL, &err))
		require_usage_error(&err);
	vec_for_each(report, &reports) {
		vec_push(&decoded, decoded_new(&finder, report));
		check(vec_last(&decoded));
	}
	decode_write(&(struct output){ .format = &format_text, .stream = stdout }, &decoded, false);
	vec_free(&reports);
	return 0;
}
