// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/faults/fault.h"

/* The reported faults are sought only by reported.c. */
static const struct fault *const table[] = { tunnel_faults, forwarding_faults, NULL };

#define for_each_fault(fault)                                        \
	for (const struct fault *const *part = table; *part; part++) \
		for (const struct fault *(fault) = *part; (fault)->harm; (fault)++)

static bool applies(const struct fault *fault, const struct device *dev)
{
	const uint64_t series = release_series(dev->netns->world->quirks.release);

	for (size_t i = 0; i < FAULT_SERIES_MAX; i++)
		if (series && fault->series[i] == series)
			return true;
	return !fault->series[0];
}

void faults_strike(struct xmit_check *check)
{
	for_each_fault(fault) {
		if (fault->strikes && applies(fault, check->dev) && fault->strikes(check)) {
			check->strike.fault = fault;
			check->strike.cause = fault->cause;
			return;
		}
	}
}

/* Among the merges of a way, a tunnel follows its cards. */
static const struct device *tunnel_at(const struct way *way, const struct gro_point *point)
{
	for (; point < way->merges.at + way->merges.len; point++)
		if (point->dev->kind->ops->wrap)
			return point->dev;
	return NULL;
}

static void end_in_loss(struct way *way, const struct fault *fault, struct device *dev)
{
	way->branches = branches_of(&(struct xmit_check){
		dev, way->packet, .obstacles = O(FAULT_LOSES), .strike.fault = fault });
	way->branches.dropped = true;
	way->hops.len = way->ends.len = 0;
	vec_push(&way->ends, (struct end){ END_REFUSED, dev, dev->netns, .hop = NO_HOP });
}

struct way faults_walk(struct walker walker, const struct path_query *query,
		       const struct sizes *sizes)
{
	const struct gro_point *point;
	const struct device *tunnel;
	struct way way;

	walker.strike = faults_strike;
	way = walk_way(walker, query, sizes);
	point = gro_first(&way.merges);
	tunnel = point && !point->ending ? tunnel_at(&way, point) : NULL;
	for_each_fault(fault)
		if (tunnel && fault->spoils && applies(fault, tunnel) &&
		    fault->spoils(&way, point, tunnel))
			end_in_loss(&way, fault, point->dev);
	return way;
}

void faults_note(struct way *way)
{
	for_each_fault(fault) {
		size_t first = way->notes.len;

		if (fault->threatens && way->hops.len && applies(fault, way->hops.at->check.dev))
			fault->threatens(way);
		for (; first < way->notes.len; first++)
			way->notes.at[first].fault = fault;
	}
	vec_for_each(hop, &way->hops)
		if (hop->check.strike.fault && !hop->check.strike.fault->reason)
			NOTE(&way->notes, NOTE_FAULT, hop->check.dev,
			     .fault = hop->check.strike.fault);
}

bool faults_name(const struct device *dev, struct setting_change change)
{
	for_each_fault(fault)
		if (applies(fault, dev) && fault->names(dev, change))
			return true;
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

struct hazards hazards_find(const struct devices *suspects)
{
	struct hazards hazards = { 0 };

	for_each_fault(fault) {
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

struct finding hazard_finding_of_step(const struct hazard *hazard, const struct fix_step *step)
{
	const struct device *dev = step->dev;

	return (struct finding){
		.dev = dev,
		.feature = fix_step_setting(step),
		.active = step->limit || featset_has(dev->features.active, step->bit),
		.reason = REASON_UNSAFE,
		.detail = DETAIL_HAZARD,
		.limit = step->limit,
		.value = step->limit ? limit_get(&dev->link, step->limit) : 0,
		.hazard = *hazard,
	};
}

struct finding hazard_finding(const struct hazard *hazard)
{
	/* Only GRO, where it is fixed or XDP bypasses it, can leave a hazard without a cure. */
	const struct fix_step gro = { hazard->dev, .bit = device_catalog(hazard->dev)->bit[K_GRO] };
	struct fix_steps cure = { 0 };
	struct finding finding;

	for (size_t i = 0; i < FAULT_CURES_MAX && !cure.len; i++)
		cure = hazard_cure(hazard, i);
	finding = hazard_finding_of_step(hazard, cure.len ? cure.at : &gro);
	finding.fix = cure;
	return finding;
}

void hazards_free(struct hazards *hazards)
{
	vec_free(hazards);
}
