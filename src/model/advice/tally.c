// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/advice/tally.h"

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

int tally_compare_devices(const void *left, const void *right)
{
	const struct device_key *a = left, *b = right;

	return COMPARE(a->netns, b->netns) ?: COMPARE(a->ifindex, b->ifindex);
}

static int compare_counts(const void *left, const void *right)
{
	const struct count *a = left, *b = right;

	return tally_compare_devices(&a->device, &b->device)
		       ?: COMPARE(a->direction, b->direction) ?: COMPARE(a->gso_type, b->gso_type);
}

static int compare_splits(const void *left, const void *right)
{
	const struct split *a = left, *b = right;
	int order = COMPARE(a->cause, b->cause);

	order = order ?: COMPARE(a->obstacle, b->obstacle);
	order = order ?: COMPARE(a->missing, b->missing);
	order = order ?: COMPARE(a->limit, b->limit);
	return order ?: COMPARE(a->site.place, b->site.place) ?: strcmp(a->site.name, b->site.name);
}

static int compare_drops(const void *left, const void *right)
{
	const struct drop *a = left, *b = right;

	return strcmp(a->reason, b->reason) ?: strcmp(a->function, b->function);
}

static void add_volume(struct volume *sum, const struct volume *more)
{
	sum->packets += more->packets;
	sum->segments += more->segments;
	sum->bytes += more->bytes;
}

void tally_add_record(struct tally *tally, const struct split_key *key,
		      const struct split_value *value, struct call_site site,
		      const struct hooks *hooks, struct netns *ns)
{
	struct count count = { key->device, .gso_type = key->gso_type };
	struct split split;
	struct drop drop;

	if (split_judge(key, value, site, hooks, ns, &split)) {
		count.direction = split.direction;
		vec_push(&count.splits, split);
	} else if (drop_judge(key, value, site, hooks, &drop)) {
		count.direction = key->drop_direction;
		vec_push(&count.drops, drop);
	}
	if (count.splits.len || count.drops.len)
		memcpy(count.name, value->name, sizeof(count.name) - 1);
	vec_push(&tally->counts, count);
}

/* Of splits for one reason, the longest packet stands for all. */
static void add_split(struct count *count, struct split split)
{
	split.fix = (struct strings){ 0 };
	vec_for_each(known, &count->splits) {
		if (compare_splits(known, &split))
			continue;
		add_volume(&split.volume, &known->volume);
		if (split.length > known->length)
			*known = split;
		known->volume = split.volume;
		return;
	}
	vec_push(&count->splits, split);
}

static void add_drop(struct count *count, const struct drop *drop)
{
	vec_for_each(known, &count->drops) {
		if (!compare_drops(known, drop)) {
			known->packets += drop->packets;
			return;
		}
	}
	vec_push(&count->drops, *drop);
}

static void add_splits_and_drops(struct count *sum, const struct count *count)
{
	vec_for_each(split, &count->splits)
		add_split(sum, *split);
	vec_for_each(drop, &count->drops)
		add_drop(sum, drop);
}

void tally_add_copy(struct tally *tally, const struct count *count, struct device_key device)
{
	struct count copy = *count;

	copy.device = device;
	memset(&copy.splits, 0, sizeof(copy.splits));
	memset(&copy.drops, 0, sizeof(copy.drops));
	add_splits_and_drops(&copy, count);
	vec_push(&tally->counts, copy);
}

static void sum_count(struct count *count)
{
	struct volume above = { 0 }, unsure = { 0 };

	vec_sort(&count->splits, compare_splits);
	count->split = 0;
	vec_for_each(split, &count->splits) {
		if (split->bypasses_count)
			add_volume(split_is_above_device(split) ? &above : &unsure, &split->volume);
		count->split += split->volume.packets;
	}
	vec_sort(&count->drops, compare_drops);
	count->dropped = 0;
	vec_for_each(drop, &count->drops)
		count->dropped += drop->packets;
	/* A macvtap, for one, gets its packets without their entering the stack again. */
	count->volume = count->entered.packets < unsure.packets ? unsure : count->entered;
	add_volume(&count->volume, &above);
}

void tally_sum(struct tally *tally)
{
	struct count *sum = NULL;

	vec_sort(&tally->counts, compare_counts);
	vec_for_each(count, &tally->counts) {
		if (!sum || compare_counts(sum, count)) {
			sum = sum ? sum + 1 : count;
			*sum = *count;
			continue;
		}
		if (!*sum->name)
			memcpy(sum->name, count->name, sizeof(sum->name));
		add_volume(&sum->entered, &count->entered);
		sum->merged += count->merged;
		if (!sum->first_seen || (count->first_seen && count->first_seen < sum->first_seen))
			sum->first_seen = count->first_seen;
		add_splits_and_drops(sum, count);
		count_free(count);
	}
	tally->counts.len = sum ? (size_t)(sum - tally->counts.at) + 1 : 0;
	vec_for_each(count, &tally->counts)
		sum_count(count);
}

bool count_has_faulty_drops(const struct count *count)
{
	vec_for_each(drop, &count->drops)
		if (!drop->is_routine)
			return true;
	return false;
}

void count_free(struct count *count)
{
	vec_for_each(split, &count->splits)
		strings_free(&split->fix);
	vec_free(&count->splits);
	vec_free(&count->drops);
}

void tally_free(struct tally *tally)
{
	tally->way.len = 0;
	vec_for_each(count, &tally->counts)
		count_free(count);
	vec_free(&tally->counts);
}

void totals_add(struct totals *totals, const struct count *count)
{
	totals->packets[count->direction] += count->volume.packets;
	totals->segments[count->direction] += count->volume.segments;
	totals->dropped[count->direction] += count->dropped;
	if (count->gso_type)
		totals->super_packets[count->direction] += count->volume.packets;
	vec_for_each(split, &count->splits)
		totals->splits[split->cause] += split->volume.packets;
}
