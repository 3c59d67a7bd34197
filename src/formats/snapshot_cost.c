// SPDX-License-Identifier: GPL-2.0-or-later
#include "formats/snapshot_cost.h"

/* docs/formats.md states it. */
#define COST_MAX_MIB 1280
/* The most that malloc() adds to a block. */
#define BLOCK_OVERHEAD 32

/* A vector may be half empty, and qsort() makes a copy of one that is sorted. */
uint64_t snapshot_cost_of_name(const char *name)
{
	return strlen(name) + BLOCK_OVERHEAD + 2 * sizeof(char *) + 3 * sizeof(struct name_entry);
}

uint64_t snapshot_cost_of_list(const struct field *field, size_t length)
{
	return length ? BLOCK_OVERHEAD + 2 * (uint64_t)length * field->size : 0;
}

/* With its places in the lists of devices, the indexes, and its neighbours' lists. */
uint64_t snapshot_cost_of_device(void)
{
	return sizeof(struct device) + 320;
}

/* With the smallest of each list and index. */
uint64_t snapshot_cost_of_netns(const struct netns *ns)
{
	return sizeof(struct netns) + 384 + (ns->name ? strlen(ns->name) : 0);
}

static uint64_t cost_of_lists(const struct field *fields, const void *owner)
{
	uint64_t cost = 0;

	for (const struct field *field = fields; field->key; field++) {
		const void *member = (const char *)owner + field->offset;
		const struct any_vec *list = member;

		if (field->type == FIELD_STRINGS) {
			vec_for_each(name, (const struct strings *)member)
				cost += snapshot_cost_of_name(*name);
		} else if (field->type == FIELD_OBJECT) {
			cost += cost_of_lists(field->members, member);
		} else if (field->type == FIELD_LIST) {
			cost += snapshot_cost_of_list(field, list->len);
			for (size_t i = 0; i < list->len; i++)
				cost += cost_of_lists(field->members, list->at + i * field->size);
		}
	}
	return cost;
}

uint64_t snapshot_cost_of_world(const struct world *world)
{
	uint64_t cost = cost_of_lists(snapshot_world_fields, world);

	vec_for_each(ns, &world->namespaces)
		cost += snapshot_cost_of_netns(*ns) + cost_of_lists(snapshot_netns_fields, *ns);
	vec_for_each(dev, &world->devices)
		cost += snapshot_cost_of_device() + cost_of_lists(snapshot_device_fields, *dev);
	return cost;
}

int snapshot_check_cost(uint64_t cost, struct error *err)
{
	if (cost <= (uint64_t)COST_MAX_MIB << 20)
		return 0;
	return fail(err, STATUS_USAGE, "the snapshot needs more than the limit of %d MiB of memory",
		    COST_MAX_MIB);
}
