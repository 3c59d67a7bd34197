/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From the circumstances that the BPF programs recorded to the cause of a split. */
#pragma once

#include "helpers/trace/site.h"
#include "model/path/xmit_check.h"

/* What a count is of. */
struct row_key {
	struct device_key device;
	enum direction direction;
	uint32_t gso_type;
};

/* The finer reason behind a cause, at PLACE_DEVICE or where the place is unknown. */
enum split_reason {
	SPLIT_BY_PLACE,
	SPLIT_FEATURES_OFF,
	SPLIT_LEGACY_UFO,
	SPLIT_KIND_ENCRYPTS,
	SPLIT_ENC_MASK,
	SPLIT_VLAN_MASK,
	SPLIT_MPLS_MASK,
	SPLIT_STACKED_TAGS,
	SPLIT_OVER_SEGS,
	SPLIT_OVER_SIZE,
	SPLIT_UNCHECKSUMMED,
	SPLIT_VETOED,
	SPLIT_WITHHELD,	   /* the segmenter lacked features, and we cannot tell who took them */
	SPLIT_UNEXPLAINED, /* somewhere between the queue and the driver */
};

/* Packets of one row that were split for one reason. */
struct split {
	struct row_key row;
	enum verdict_cause cause;
	enum split_reason reason;
	struct site site;
	known_set missing;
	uint32_t limit; /* with SPLIT_OVER_SEGS and SPLIT_OVER_SIZE */

	struct volume volume;
	bool bypasses_count;	    /* the device may get these without counting them */
	char name[TRACE_NAME_SIZE]; /* the device's */
	/* The longest of the packets, and how the device was for it. */
	uint32_t length;
	struct packet packet;
	struct device_state state;
	/* See fixes.h. */
	struct strings fix;
	bool is_intended;
};

/* Returns false if the record is of no split.  @ns is any namespace of the running kernel. */
bool split_judge(const struct split_key *key, const struct split_value *value, struct site site,
		 struct netns *ns, struct split *split);
/* Whether the device never got these packets whole, and so has not counted them. */
bool split_is_above_device(const struct split *split);
struct masks split_masks(const struct split *split);
