// SPDX-License-Identifier: GPL-2.0-or-later
#include "fuzz.h"

#include <sanitizer/common_interface_defs.h>

void violated(const char *condition, const char *file, int line)
{
	/* Our own stderr is closed while we fuzz. */
	__sanitizer_report_error_summary(xasprintf("%s:%d: not true: %s", file, line, condition));
	abort();
}

struct input input_of(const void *data, size_t size)
{
	struct input input = { .stream = fmemopen((void *)data, size, "r"), .name = "input" };

	require(input.stream);
	return input;
}

struct world *sample_world(void)
{
	static struct world world;
	struct error err;

	if (!world.namespaces.len)
		require(!snapshot_load(SEEDS "/snapshot/stacks.json", &world, &err));
	return &world;
}

void require_usage_error(const struct error *err)
{
	require(err->code == STATUS_USAGE);
	require(*err->message);
}

char *snapshot_text(const struct world *world)
{
	char *text = NULL;
	size_t size;
	FILE *stream = open_memstream(&text, &size);

	require(stream);
	require(!snapshot_write(stream, world, &(struct error){ 0 }));
	require(!fclose(stream));
	return text;
}

uint32_t hash_of(const uint8_t *data, size_t size)
{
	uint32_t hash = 2166136261;

	while (size--)
		hash = (hash ^ *data++) * 16777619;
	return hash ^ (hash >> 15);
}
