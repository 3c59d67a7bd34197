// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/advice/tally.h"

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

int tally_compare_devices(const void *left, const void *right)
{
	const struct device_key *a = left, *b = right;

	return COMPARE(a->netns, b->netns) ?: COMPARE(a->ifindex, b->ifindex);
}

static int compare_rows(const struct row_key *a, const struct row_key *b)
{
	return tally_compare_devices(&a->device, &b->device)
		       ?: COMPARE(a->direction, b->direction) ?: COMPARE(a->gso_type, b->gso_type);
}

static int compare_counts(const void *left, const void *right)
{
	const struct count *a = left, *b = right;

	return compare_rows(&a->row, &b->row);
}

static int compare_splits(const void *left, const void *right)
{
	const struct split *a = left, *b = right;
	int order = compare_rows(&a->row, &b->row);

	order = order ?: COMPARE(a->cause, b->cause);
	order = order ?: COMPARE(a->reason, b->reason);
	order = order ?: COMPARE(a->missing, b->missing);
	order = order ?: COMPARE(a->limit, b->limit);
	if (order || a->reason != SPLIT_BY_PLACE)
		return order;
	return COMPARE(a->site.place, b->site.place) ?: strcmp(a->site.name, b->site.name);
}

static void add_volume(struct volume *sum, const struct volume *more)
{
	sum->packets += more->packets;
	sum->segments += more->segments;
	sum->bytes += more->bytes;
}

static void merge_counts(struct tally *tally)
{
	size_t len = 0;

	vec_sort(&tally->counts, compare_counts);
	vec_for_each(count, &tally->counts) {
		struct count *sum = len ? &tally->counts.at[len - 1] : NULL;

		if (!sum || compare_counts(sum, count)) {
			tally->counts.at[len++] = *count;
			continue;
		}
		add_volume(&sum->entered, &count->entered);
	}
	tally->counts.len = len;
}

static void merge_splits(struct tally *tally)
{
	size_t len = 0;

	vec_sort(&tally->splits, compare_splits);
	vec_for_each(split, &tally->splits) {
		struct split *sum = len ? &tally->splits.at[len - 1] : NULL;
		struct volume volume = split->volume;

		if (!sum || compare_splits(sum, split)) {
			tally->splits.at[len++] = *split;
			continue;
		}
		add_volume(&volume, &sum->volume);
		if (split->length > sum->length)
			*sum = *split;
		sum->volume = volume;
	}
	tally->splits.len = len;
}

/* Takes the splits from @next on that are of @count, and returns the index after them. */
static size_t link_splits(struct count *count, const struct tally *tally, size_t next)
{
	struct volume above = { 0 }, unsure = { 0 };

	count->splits = NULL;
	count->split_len = 0;
	count->split = 0;
	for (; next < tally->splits.len; next++) {
		const struct split *split = &tally->splits.at[next];

		if (compare_rows(&split->row, &count->row))
			break;
		if (split->bypasses_count)
			add_volume(split_is_above_device(split) ? &above : &unsure, &split->volume);
		count->split += split->volume.packets;
		count->splits = count->splits ?: split;
		count->split_len++;
	}
	/* A macvtap, for one, gets its packets without their entering the stack again. */
	count->volume = count->entered.packets < unsure.packets ? unsure : count->entered;
	add_volume(&count->volume, &above);
	return next;
}

static void list_devices(struct tally *tally)
{
	size_t len = 0;

	/* The counts that an earlier sum took the names from have moved. */
	vec_for_each(device, &tally->devices)
		device->name = NULL;
	vec_for_each(count, &tally->counts)
		vec_push(&tally->devices,
			 (struct tallied_device){ count->row.device, count->name });
	vec_sort(&tally->devices, tally_compare_devices);
	vec_for_each(device, &tally->devices) {
		struct tallied_device *last = len ? &tally->devices.at[len - 1] : NULL;

		if (last && !tally_compare_devices(last, device))
			last->name = last->name ?: device->name;
		else
			tally->devices.at[len++] = *device;
	}
	tally->devices.len = len;
}

void tally_sum(struct tally *tally)
{
	size_t next = 0;

	merge_splits(tally);
	vec_for_each(split, &tally->splits) {
		struct count count = { .row = split->row };

		memcpy(count.name, split->name, sizeof(count.name));
		vec_push(&tally->counts, count);
	}
	merge_counts(tally);
	vec_for_each(count, &tally->counts)
		next = link_splits(count, tally, next);
	list_devices(tally);
}

void tally_append_device(struct tally *tally, const struct tally *from, struct device_key old,
			 struct device_key successor)
{
	vec_for_each(count, &from->counts) {
		if (tally_compare_devices(&count->row.device, &old))
			continue;
		vec_push(&tally->counts, *count);
		vec_last(&tally->counts)->row.device = successor;
		for (size_t i = 0; i < count->split_len; i++) {
			struct split split = count->splits[i];

			split.row.device = successor;
			split.fix = (struct strings){ 0 };
			vec_push(&tally->splits, split);
		}
	}
}

void tally_append(struct tally *tally, const struct tally *from)
{
	vec_for_each(count, &from->counts)
		vec_push(&tally->counts, *count);
	vec_for_each(split, &from->splits)
		vec_push(&tally->splits, *split);
}

void tally_remove(struct tally *tally, struct device_key device)
{
	size_t counts = 0, splits = 0;

	vec_for_each(count, &tally->counts)
		if (tally_compare_devices(&count->row.device, &device))
			tally->counts.at[counts++] = *count;
	vec_for_each(split, &tally->splits)
		if (tally_compare_devices(&split->row.device, &device))
			tally->splits.at[splits++] = *split;
	tally->counts.len = counts;
	tally->splits.len = splits;
}

void tally_free(struct tally *tally)
{
	vec_for_each(split, &tally->splits)
		strings_free(&split->fix);
	vec_free(&tally->splits);
	vec_free(&tally->counts);
	vec_free(&tally->devices);
}

void totals_add(struct totals *totals, const struct tally *tally)
{
	vec_for_each(count, &tally->counts) {
		totals->packets[count->row.direction] += count->volume.packets;
		if (count->row.gso_type)
			totals->super_packets[count->row.direction] += count->volume.packets;
	}
	vec_for_each(split, &tally->splits)
		totals->splits[split->cause] += split->volume.packets;
}
