// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/packet/reason.h"

enum verdict verdict_of(obstacle_set obstacles, enum ending ending)
{
	if ((obstacles & O_FAIL) || ending_is_drop(ending))
		return VERDICT_FAILS;
	if (obstacles & O_SPLIT)
		return VERDICT_SPLIT;
	if ((obstacles & O(FAULT_LOSES)) && !(obstacles & O_MAY_SPLIT))
		return VERDICT_FAILS;
	if ((obstacles & ~O(QDISC_SOMETIMES)) || ending_is_blind(ending))
		return VERDICT_UNKNOWN;
	if (ending_is_unmerged(ending))
		return VERDICT_UNMERGED;
	return obstacles ? VERDICT_MIXED : VERDICT_WHOLE;
}

enum verdict_cause verdict_cause_of(obstacle_set obstacles, enum ending ending)
{
	static const uint8_t causes[OBSTACLE_COUNT] = {
		[OBSTACLE_OVER_MTU] = CAUSE_MTU,
		[OBSTACLE_ENCRYPTED_SEND] = CAUSE_ENCRYPTION,
		[OBSTACLE_UNCHECKSUMMED_SEND] = CAUSE_FEATURE_OFF,
		[OBSTACLE_QDISC_DROPS] = CAUSE_QDISC,
		[OBSTACLE_ENCRYPTION] = CAUSE_ENCRYPTION,
		[OBSTACLE_FRAGMENTED] = CAUSE_MTU,
		[OBSTACLE_QDISC_SPLITS] = CAUSE_QDISC,
		[OBSTACLE_FEATURES_OFF] = CAUSE_FEATURE_OFF,
		[OBSTACLE_ENC_MASK] = CAUSE_HIDDEN_MASK,
		[OBSTACLE_VLAN_MASK] = CAUSE_HIDDEN_MASK,
		[OBSTACLE_STACKED_TAGS] = CAUSE_HIDDEN_MASK,
		[OBSTACLE_TUNNEL_PORT] = CAUSE_DRIVER,
		[OBSTACLE_MPLS_MASK] = CAUSE_HIDDEN_MASK,
		[OBSTACLE_OVER_SEGS] = CAUSE_SEGS_LIMIT,
		[OBSTACLE_OVER_SIZE] = CAUSE_SIZE_LIMIT,
		[OBSTACLE_TCP_RESERVE] = CAUSE_SIZE_LIMIT,
		[OBSTACLE_LEGACY_UFO] = CAUSE_FEATURE_OFF,
		[OBSTACLE_VETOED] = CAUSE_DRIVER,
		[OBSTACLE_IN_QDISC] = CAUSE_QDISC,
		[OBSTACLE_IN_IP_OUTPUT] = CAUSE_MTU,
		[OBSTACLE_IN_DRIVER] = CAUSE_DRIVER,
		[OBSTACLE_IN_SOCKET] = CAUSE_SOCKET,
		[OBSTACLE_IN_TAP] = CAUSE_SOCKET,
		[OBSTACLE_QDISC_SOMETIMES] = CAUSE_QDISC,
	};
	const enum verdict verdict = verdict_of(obstacles, ending);

	if (verdict == VERDICT_WHOLE || verdict == VERDICT_UNKNOWN || verdict == VERDICT_UNMERGED)
		return CAUSE_NONE;
	if (!obstacles)
		return ending == END_TOO_LONG ? CAUSE_MTU : CAUSE_OTHER;
	return causes[__builtin_ctzll(obstacles)] ?: CAUSE_OTHER;
}

const char *verdict_name(enum verdict verdict)
{
	static const char *const names[] = {
		[VERDICT_WHOLE] = "whole",	 [VERDICT_SPLIT] = "split",
		[VERDICT_MIXED] = "mixed",	 [VERDICT_FAILS] = "fails",
		[VERDICT_UNMERGED] = "unmerged", [VERDICT_UNKNOWN] = "unknown",
	};

	return names[verdict];
}

const char *verdict_cause_name(enum verdict_cause cause)
{
	static const char *const names[] = {
		[CAUSE_FEATURE_OFF] = "feature-off",
		[CAUSE_HIDDEN_MASK] = "hidden-mask",
		[CAUSE_SIZE_LIMIT] = "size-limit",
		[CAUSE_SEGS_LIMIT] = "segs-limit",
		[CAUSE_MTU] = "mtu",
		[CAUSE_QDISC] = "qdisc",
		[CAUSE_ENCRYPTION] = "encryption",
		[CAUSE_SOCKET] = "socket",
		[CAUSE_DRIVER] = "driver",
		[CAUSE_OTHER] = "other",
	};

	return names[cause];
}
