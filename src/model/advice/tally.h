/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The totals of a trace: a count for each device, direction and type, and the splits among them. */
#pragma once

#include "model/advice/splits.h"

struct count {
	struct row_key row;
	char name[TRACE_NAME_SIZE];
	struct volume entered; /* what was queued to the device, or entered the stack there */

	/* Set by tally_sum(). */
	struct volume volume; /* with the packets that only their split has shown */
	uint64_t split;
	const struct split *splits;
	size_t split_len;
};

struct tallied_device {
	struct device_key key;
	const char *name; /* NULL if it has no counts */
};

struct tally {
	/* Those that take room in a map, though it be only for packets that were not split. */
	struct VEC(struct tallied_device) devices;
	struct VEC(struct count) counts;
	struct VEC(struct split) splits;
	uint64_t missed; /* events that could not be recorded */
};

/* Sorts by namespace, ifindex, direction and type, merges what is alike, and links the two. */
void tally_sum(struct tally *tally);

/* After any of these three, @tally must be summed again before it is read. */
/* Appends @from, which has no fixes. */
void tally_append(struct tally *tally, const struct tally *from);
/* Appends what the summed @from has of the device @old, as being of the device @successor. */
void tally_append_device(struct tally *tally, const struct tally *from, struct device_key old,
			 struct device_key successor);
/* @tally has no fixes. */
void tally_remove(struct tally *tally, struct device_key device);

void tally_free(struct tally *tally);

/* Of two things that start with a struct device_key, as for qsort(). */
int tally_compare_devices(const void *left, const void *right);

/* The sums over all devices, whose number does not depend on how many devices there are. */
struct totals {
	uint64_t packets[DIRECTION_RX + 1], super_packets[DIRECTION_RX + 1];
	uint64_t splits[CAUSE_OTHER + 1];
};

/* @tally has been summed. */
void totals_add(struct totals *totals, const struct tally *tally);
