// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/net/quirks.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/log.h"

uint64_t release_parse(const char *text)
{
	unsigned long parts[3] = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		char *rest;
		const unsigned long part = strtoul(text, &rest, 10);

		parts[i] = MIN(part, UINT16_MAX);
		if (*rest != '.')
			break;
		text = rest + 1;
	}
	return RELEASE(parts[0], parts[1], parts[2]);
}

#define LATEST UINT64_MAX
#define SPANS_MAX 5

/* From one release up to, but without, another. */
struct span {
	uint64_t from, until;
};

/* Where the first release with a rule was not looked for, the span errs towards a split. */
static const struct {
	const char *name;
	struct span holds[SPANS_MAX];
} table[QUIRK_COUNT] = {
	[QUIRK_USO_NEEDS_CHECKSUM] = { "uso-needs-checksum", { { V(6, 11), LATEST } } },
	[QUIRK_SEND_NEEDS_CHECKSUM] = { "send-needs-checksum", { { 0, V(6, 11) } } },
	[QUIRK_SEND_TAKES_128] = { "send-takes-128", { { V(6, 1), LATEST } } },
	[QUIRK_OVER_MTU_IS_EMSGSIZE] = { "over-mtu-is-emsgsize", { { V(6, 1), LATEST } } },
	[QUIRK_USO_IS_SOFTWARE_TYPE] = { "uso-is-software-type", { { V(5, 11), LATEST } } },
	[QUIRK_MASTERS_GATE_ESP] = { "masters-gate-esp", { { V(6, 19), LATEST } } },
	[QUIRK_MASTERS_KEEP_NOCACHE] = { "masters-keep-nocache",
					 { { V(6, 1), V(6, 2) },
					   { V(6, 12), V(6, 13) },
					   { V(6, 18), LATEST } } },
	[QUIRK_BOND_TAGS_TUNNELS] = { "bond-tags-tunnels", { { V(6, 12), LATEST } } },
	[QUIRK_BOND_TAGS_OWN_CHECKSUM] = { "bond-tags-own-checksum", { { V(6, 12), LATEST } } },
	[QUIRK_BOND_ENC_FOLLOWS_PORTS] = { "bond-enc-follows-ports",
					   { { V(6, 12), V(6, 13) }, { V(6, 19), LATEST } } },
	[QUIRK_TEAM_ENC_FOLLOWS_PORTS] = { "team-enc-follows-ports", { { V(6, 12), LATEST } } },
	[QUIRK_BRIDGE_TAKES_TUNNELS] = { "bridge-takes-tunnels", { { V(6, 19), LATEST } } },
	[QUIRK_BRIDGE_MASKS_FOLLOW_PORTS] = { "bridge-masks-follow-ports",
					      { { V(6, 19), LATEST } } },
	[QUIRK_VLANS_FOLLOW_LATE] = { "vlans-follow-late", { { V(6, 19), LATEST } } },
	[QUIRK_VETH_DOES_GRO] = { "veth-does-gro", { { V(5, 13), LATEST } } },
	[QUIRK_TCP_LIST_GRO] = { "tcp-list-gro", { { V(6, 10), LATEST } } },
	[QUIRK_LISTS_OUTER_UDP] = { "lists-outer-udp", { { 0, V(5, 13) } } },
	[QUIRK_LISTS_KEEP_SUM] = { "lists-keep-sum", { { V(6, 2), LATEST } } },
	[QUIRK_CELLS_JOIN] = { "cells-join", { { V(6, 10), LATEST } } },
	[QUIRK_CELLS_FIX_ID] = { "cells-fix-id", { { V(6, 1), V(6, 10) } } },
	[QUIRK_QUEUE_COUNTS_SEGS] = { "queue-counts-segs", { { V(6, 19), LATEST } } },
	[QUIRK_TAPRIO_SPLITS_ALL] = { "taprio-splits-all", { { 0, V(6, 3) } } },
	[QUIRK_JUMBO_HEADER] = { "jumbo-header",
				 { { 0, RELEASE(6, 12, 122) }, { V(6, 13), V(7, 3) } } },
	[QUIRK_BIG_UDP_TUNNELS] = { "big-udp-tunnels", { { V(7, 3), LATEST } } },
};

/* 6.12 changed several rules in its stable releases. */
static const struct span measured[SPANS_MAX] = {
	{ V(5, 10), V(5, 11) }, { V(6, 1), V(6, 2) }, { RELEASE(6, 12, 122), V(6, 13) },
	{ V(6, 18), V(6, 19) }, { V(7, 3), V(7, 4) },
};

static bool is_within(uint64_t release, const struct span spans[SPANS_MAX])
{
	for (size_t i = 0; i < SPANS_MAX; i++)
		if (release >= spans[i].from && release < spans[i].until)
			return true;
	return false;
}

void quirks_assume(struct quirks *quirks, const char *release)
{
	const uint64_t number = release_parse(release);

	quirks->release = number;
	quirks->measured = is_within(number, measured);
	for (enum quirk quirk = 0; quirk < QUIRK_COUNT; quirk++)
		if (quirks->of[quirk].source == QUIRK_BY_RELEASE)
			quirks->of[quirk].holds = is_within(number, table[quirk].holds);
}

void quirks_learn(struct quirks *quirks, enum quirk quirk, bool holds, enum quirk_source source)
{
	if (source <= quirks->of[quirk].source)
		return;
	log_debug(DEBUG_MODEL, "quirk %s is %s: %s", quirk_name(quirk), holds ? "true" : "false",
		  quirk_source_name(source));
	quirks->of[quirk].holds = holds;
	quirks->of[quirk].source = (uint8_t)source;
}

void quirks_learn_by_name(struct quirks *quirks, const char *name, bool holds, const char *source)
{
	for (enum quirk quirk = 0; quirk < QUIRK_COUNT; quirk++)
		for (enum quirk_source each = 0; each < QUIRK_SOURCE_COUNT; each++)
			if (streq(name, quirk_name(quirk)) &&
			    streq(source, quirk_source_name(each)))
				quirks_learn(quirks, quirk, holds, each);
}

const char *quirk_name(enum quirk quirk)
{
	return table[quirk].name;
}

const char *quirk_source_name(enum quirk_source source)
{
	static const char *const names[QUIRK_SOURCE_COUNT] = {
		[QUIRK_BY_RELEASE] = "release",
		[QUIRK_OBSERVED] = "observed",
		[QUIRK_PROBED] = "probed",
	};

	return names[source];
}
