// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/faults/table.h"

#include "model/faults/forwarding.h"
#include "model/faults/tunnels.h"
#include "model/net/release.h"

/* docs/unsafe.md says how each was measured. */
static const struct fault table[] = {
	{
		.harm = "TCP packets over 64 KiB %R lost in %D, a tunnel that cannot carry them on this "
			"kernel",
		.names = big_tunnel_names,
		.match = big_tunnel_match,
		.cures = { big_tunnel_lower },
	},
	{
		.harm = "the longest UDP sends through %D outgrow 64 KiB with its headers, and %R lost "
			"because %A takes them whole",
		.names = long_udp_names,
		.match = long_udp_match,
		.cures = { long_udp_split_early },
	},
	{
		.harm = "IPv6 TCP packets over 64 KiB from %D %R dropped at %A, where this kernel counts "
			"their jumbo header in each segment; only a sender with an MTU 8 bytes lower is spared",
		.cause = CAUSE_MTU,
		.is_shared = true,
		.names = jumbo_names,
		.match = jumbo_match,
		.cures = { jumbo_lower },
	},
	{
		.harm = "the lists that rx-gro-list builds on %D are split at %A after they have gained a "
			"tunnel's header or a tag, which can crash this kernel; rx-udp-gro-forwarding merges "
			"without that risk",
		.series = { V(6, 1), V(6, 12) },
		.is_shared = true,
		.names = list_split_names,
		.match = list_split_match,
		.cures = { list_split_forgo },
	},
	{
		.harm = "TCP super-packets that come in by %A %R dropped behind %D, because on this kernel "
			"a tunnel that is a bridge port needs GRO",
		.series = { V(6, 12), V(7, 3) },
		.names = bridged_tunnel_names,
		.match = bridged_tunnel_match,
		.cures = { tunnel_merge, underlay_stop_merging },
	},
	{
		.harm = "TCP for %D loses data when %A merges it beyond 64 KiB, on this kernel",
		.series = { V(6, 18) },
		.names = big_merge_names,
		.match = big_merge_match,
		.cures = { big_merge_lower },
	},
	{
		.harm = "what %A merges for %D is lost at the FOU socket, on this kernel",
		.series = { V(5, 10), V(6, 18) },
		.names = card_starts_merging,
		.match = gre_in_fou_match,
		.cures = { underlay_stop_merging },
	},
};

#define for_each_fault(fault) \
	for (const struct fault *(fault) = table; (fault) < table + ARRAY_SIZE(table); (fault)++)

static bool applies(const struct fault *fault, const struct device *dev)
{
	const uint64_t series = release_series(dev->netns->world->quirks.release);

	for (size_t i = 0; i < FAULT_SERIES_MAX; i++)
		if (series && fault->series[i] == series)
			return true;
	return !fault->series[0];
}

bool faults_name(const struct device *dev, struct setting_change change)
{
	for_each_fault(fault) if (applies(fault, dev) && fault->names(dev, change)) return true;
	return false;
}

bool faults_suspect(const struct device *dev)
{
	return !dev->gone &&
	       (dev->kind->ops->wrap || limits_big(&dev->link) ||
		featset_has(dev->features.active, device_catalog(dev)->bit[K_GRO_LIST]));
}

void faults_list_suspects(const struct world *world, struct devices *suspects)
{
	suspects->len = 0;
	vec_for_each(dev, &world->devices)
		if (faults_suspect(*dev))
			vec_push(suspects, *dev);
	devices_sort(suspects);
}

bool faults_lists_may_crash(const struct device *dev)
{
	for_each_fault(fault) if (fault->match == list_split_match) return applies(fault, dev);
	return false;
}

struct hazards hazards_find(const struct devices *suspects)
{
	struct hazards hazards = { 0 };

	for_each_fault(fault)
	{
		struct route_cache cache = { 0 };

		vec_for_each(dev, suspects) {
			struct hazard hazard = { fault, *dev, *dev, RISK_CERTAIN };

			if (applies(fault, *dev) && fault->match(&hazard, &cache))
				vec_push(&hazards, hazard);
		}
	}
	return hazards;
}

bool hazard_holds(const struct hazard *hazard, struct route_cache *cache)
{
	struct hazard again = { hazard->fault, hazard->dev, hazard->dev, RISK_CERTAIN };

	return hazard->fault->match(&again, cache ?: &(struct route_cache){ 0 });
}

struct fix_steps hazard_cure(const struct hazard *hazard, size_t index)
{
	CLEANUP(fix_search_free) struct fix_search fix = { 0 };

	if (!hazard->fault->cures[index])
		return (struct fix_steps){ 0 };
	hazard->fault->cures[index](&fix, hazard);
	return hazard_holds(hazard, NULL) ? (struct fix_steps){ 0 } : fix_search_take_steps(&fix);
}

void hazards_free(struct hazards *hazards)
{
	vec_free(hazards);
}
