/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Why the kernel split a packet that trace saw.  The return addresses tell the place.  If that is
 * between a device's queue and its driver, the model's check for that device tells the reason.
 */
#pragma once

#include "model/advice/split_record.h"
#include "model/packet/xmit_check.h"

#define GSO_BIT_COUNT 32

#define DROP_REASON_SIZE 48

struct drop_reason {
	uint32_t value;
	char name[DROP_REASON_SIZE]; /* without SKB_DROP_REASON_ */
};

/* What the running kernel lets the BPF programs use, and so which causes they can tell. */
struct hooks {
	bool fexit;
	bool consume_has_location, drop_has_reason;
	bool has_snprintf;    /* which names an address */
	bool names_functions; /* by that, or by /proc/kallsyms */
	/* The SKB_GSO_* bits, without that prefix; "BIT_21" if the kernel has none. */
	char bit_names[GSO_BIT_COUNT][32];
	struct VEC(struct drop_reason) drop_reasons;
};

bool hooks_see(const struct hooks *hooks, enum verdict_cause cause);
/* 0 if this kernel has no such type. */
uint32_t hooks_gso_mask(const struct hooks *hooks, const char *name);

enum place {
	PLACE_UNKNOWN,
	PLACE_DEVICE, /* between the qdisc and the driver */
	PLACE_QDISC,
	PLACE_IP_OUTPUT,
	PLACE_IPSEC,	       /* above the device */
	PLACE_IPSEC_AT_DEVICE, /* with ESP offload */
	PLACE_VPN,	       /* a driver that encrypts */
	PLACE_DRIVER,
	PLACE_SOCKET,
	PLACE_TAP_READER,
};

struct call_site {
	enum place place;
	/* Of the qdisc, the kind or IPsec; in a driver or an unknown place, of the function. */
	char name[TRACE_SYMBOL_SIZE];
	struct symbol function;
};

/* @stack has the innermost function first, and empty names where they are unknown. */
struct call_site site_of_stack(const struct symbol stack[TRACE_FRAMES]);

/* Packets of one row that were split for one reason. */
struct split {
	enum direction direction;
	enum verdict_cause cause;
	enum obstacle obstacle;
	struct call_site site;
	known_set missing;
	uint32_t limit; /* with OBSTACLE_OVER_SEGS and OBSTACLE_OVER_SIZE */

	struct volume volume;
	bool bypasses_count; /* the device may get these without counting them */
	/* The longest of the packets, and how the device was for it. */
	uint32_t length;
	struct packet packet;
	struct device_state state;
	/* By how its device is now. */
	struct strings fix;
	bool is_intended;
};

/* Returns false if the record is of no split.  @ns is any namespace of the running kernel. */
bool split_judge(const struct split_key *key, const struct split_value *value,
		 struct call_site site, const struct hooks *hooks, struct netns *ns,
		 struct split *split);

/* Super-packets of one row that one function dropped for one reason. */
struct drop {
	char reason[DROP_REASON_SIZE];	  /* empty if the kernel gives none */
	char function[TRACE_SYMBOL_SIZE]; /* empty if it is unknown */
	uint64_t packets;
	bool is_routine; /* healthy traffic has such drops too */
};

/* Returns false if the record is of no drop. */
bool drop_judge(const struct split_key *key, const struct split_value *value, struct call_site site,
		const struct hooks *hooks, struct drop *drop);

/* Whether the device never got these packets whole, and so has not counted them. */
bool split_is_above_device(const struct split *split);
struct masks split_masks(const struct split *split);
/* The kernel keeps a set of features in one word. */
struct featset featset_from_word(uint64_t features);
