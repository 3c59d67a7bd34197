/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The totals of a trace: a count for each device, direction and type, with its splits and drops. */
#pragma once

#include "model/advice/splits.h"

struct count {
	struct device_key device;
	enum direction direction;
	uint32_t gso_type;
	char name[TRACE_NAME_SIZE];  /* the device's */
	struct volume entered;	     /* what was queued to the device, or entered the stack there */
	uint64_t merged, first_seen; /* as in struct count_value */
	struct VEC(struct split) splits;
	struct VEC(struct drop) drops;

	/* Set by tally_sum(). */
	struct volume volume; /* with the packets that only their split has shown */
	uint64_t split, dropped;

	uint32_t step; /* on the way of a flow, from 1; see way_order.h */
};

/*
 * A count with neither a name nor drops stands for a record that turned out to be of nothing.  It
 * is never reported, but shows that its device takes room in the kernel's maps.
 */
struct tally {
	struct VEC(struct count) counts;
	struct journey way;
	uint64_t missed; /* events that could not be recorded */
};

/* Takes one of the kernel's records of splits and drops.  @ns is any namespace of that kernel. */
void tally_add_record(struct tally *tally, const struct split_key *key,
		      const struct split_value *value, struct call_site site,
		      const struct hooks *hooks, struct netns *ns);
/* Appends a copy of @count, without its fixes, as being of @device. */
void tally_add_copy(struct tally *tally, const struct count *count, struct device_key device);
/* Sorts by namespace, ifindex, direction and type, and merges what is alike. */
void tally_sum(struct tally *tally);
void tally_free(struct tally *tally);
bool count_has_faulty_drops(const struct count *count);
void count_free(struct count *count);

/* Of two things that start with a struct device_key, as for qsort(). */
int tally_compare_devices(const void *left, const void *right);

/* The sums over all devices, whose number does not depend on how many devices there are. */
struct totals {
	uint64_t packets[DIRECTION_RX + 1], super_packets[DIRECTION_RX + 1];
	uint64_t segments[DIRECTION_RX + 1], dropped[DIRECTION_RX + 1];
	uint64_t splits[CAUSE_OTHER + 1];
};

void totals_add(struct totals *totals, const struct count *count);
