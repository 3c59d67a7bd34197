/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Which members of the model a snapshot stores, and under which keys.  The writer and the
 * reader both follow these tables.  A zero is left out, and a missing key reads as zero.
 */
#pragma once

#include "base/alloc.h"
#include "base/error.h"
#include "model/net/world.h"

enum field_type {
	FIELD_BOOL,
	FIELD_NUMBER,  /* unsigned, of 1, 2, 4 or 8 bytes */
	FIELD_TEXT,    /* a char array, with odd bytes and backslashes as \xHH */
	FIELD_STRINGS, /* struct strings, likewise */
	FIELD_ADDRESS,
	FIELD_HW_ADDRESS,
	FIELD_FEATURES, /* hexadecimal, bit 0 last */
	FIELD_OBJECT,
	FIELD_LIST, /* a VEC() of objects */
};

/* A table ends with a zeroed entry.  Entries are small, since every start relocates them. */
struct field {
	const char *key;
	enum field_type type;
	uint16_t offset;
	uint16_t size;		     /* of the member, or of one element of a list */
	const struct field *members; /* of an object, or of each element of a list */
	uint32_t max;		     /* of a number; 0 for whatever fits */
	bool required;		     /* always written, and an error if missing */
};

/* Any VEC(), with its elements as bytes. */
struct any_vec VEC(char);

/* A quirk goes by name, since releases differ in those that they know. */
struct stored_quirk {
	char name[64], source[32];
	bool holds;
};

extern const struct field snapshot_quirk_fields[], snapshot_world_fields[], snapshot_netns_fields[],
	snapshot_device_fields[];

/*
 * The most memory that the parts of a snapshot take once it is read.  That is all that limits a
 * snapshot, and the writer counts as the reader does, so that what one writes the other opens.
 */

/* These leave out the lists that the part has in turn. */
uint64_t snapshot_cost_of_name(const char *name);
uint64_t snapshot_cost_of_list(const struct field *field, size_t length);
uint64_t snapshot_cost_of_device(void);
uint64_t snapshot_cost_of_netns(const struct netns *ns);

uint64_t snapshot_cost_of_world(const struct world *world);
/* Fails if @cost is over the limit. */
int snapshot_check_cost(uint64_t cost, struct error *err);
