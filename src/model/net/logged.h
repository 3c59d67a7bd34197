/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Signs of trouble that offloads can cause.  faults/symptom.h tells what each one means. */
#pragma once

#include "model/net/device.h"

/* Snapshots store these numbers. */
enum symptom {
	SYMPTOM_TX_HANG,
	SYMPTOM_WATCHDOG,
	SYMPTOM_BAD_OFFLOAD,
	SYMPTOM_CHECKSUM_FAILURE,
	SYMPTOM_SUSPECT_GRO,
	SYMPTOM_LRO_FORWARDED,
	SYMPTOM_LRO_STUCK,
	SYMPTOM_SPLIT_CRASH,
	SYMPTOM_BAD_GSO,
	/* Counters show these two, and no log does. */
	SYMPTOM_TX_TIMEOUTS,
	SYMPTOM_CHECKSUM_ERRORS,
	/* Logs show the rest. */
	SYMPTOM_BAD_MERGE,
	SYMPTOM_TUNNEL_CHECKSUM, /* anybody can send such a packet, so only decode tells of it */
	SYMPTOM_COUNT
};

/* BIT() of each enum symptom. */
typedef uint32_t symptom_set;

#define LOGGED_LINE_SIZE 200

/* All that a log has of one symptom at one device.  A name that its lines do not give is empty. */
struct logged_symptom {
	enum symptom symptom;
	char device[DEVICE_NAME_SIZE];
	char driver[DRIVER_NAME_SIZE];
	char bus[DRIVER_NAME_SIZE]; /* the card's address, such as 0000:00:1f.6 */
	uint32_t count;
	/* Of the last time that it was logged. */
	uint64_t uptime_us; /* the kernel's stamp, or 0 */
	char line[LOGGED_LINE_SIZE];
};

struct logged_symptoms VEC(struct logged_symptom);
