// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/features/limit_finding.h"

#include "model/features/stack_targets.h"

static struct finding start(const struct device *dev, enum limit limit, enum reason reason,
			    enum finding_detail detail)
{
	return (struct finding){
		.dev = dev,
		.feature = limit_name(limit),
		.active = limits_present(&dev->link) & BIT(limit),
		.reason = reason,
		.detail = detail,
		.limit = limit,
		.value = limit_get(&dev->link, limit),
	};
}

static struct finding blame_ceiling(const struct device *dev, enum limit limit)
{
	struct finding finding = start(dev, limit, REASON_FIXED, DETAIL_KERNEL_CEILING);

	finding.bound = limit_ceiling(&dev->link, limit);
	if (!(limits_present(&dev->link) & BIT(limit_bounded_by(limit))))
		return finding;
	finding.detail = DETAIL_CEILING;
	finding.other = limit_rules_ceiling_source(dev, limit);
	if (finding.other != dev)
		finding.reason = device_has_ports(dev) ? REASON_PORTS : REASON_LOWER;
	return finding;
}

static struct finding blame(const struct device *dev, enum limit limit, uint32_t value)
{
	switch (limit_rules_judge(dev, limit, value)) {
	case LIMIT_NOT_IN_KERNEL:
		return start(dev, limit, REASON_FIXED, DETAIL_NOT_IN_KERNEL);
	case LIMIT_OVER_CEILING:
		return blame_ceiling(dev, limit);
	case LIMIT_UNDER_FLOOR:
		return start(dev, limit, REASON_UNSAFE, DETAIL_UNDER_FLOOR);
	case LIMIT_REACHABLE:
		break;
	}
	return start(dev, limit, REASON_DRIVER, DETAIL_REQUEST_NOT_KEPT);
}

struct finding limit_finding_of_miss(const struct device *dev, const struct miss *miss)
{
	return blame(dev, miss->limit, miss->value);
}

/* The devices whose @limit a packet of @dev's meets too.  @dev is the first. */
static void list_concerned(struct device *dev, enum limit limit, struct devices *devices)
{
	stack_targets_list(dev, BIT(limit) & LIMITS_GRO ? device_leaves_gro_below : NULL, devices);
}

struct fix_steps limit_finding_lowering(const struct finding *finding)
{
	struct device *dev = netns_find_ifindex(finding->dev->netns, finding->dev->ifindex);
	CLEANUP(fix_search_free) struct fix_search fix = { 0 };

	if (dev)
		fix_search_set_limit(&fix, dev, finding->limit, finding->bound);
	return fix_search_take_steps(&fix);
}

/* Raises what is lower, if all of that can be raised; and otherwise lowers the one on top. */
static void even_out(struct finding *finding, const struct devices *stack)
{
	CLEANUP(fix_search_free) struct fix_search fix = { 0 };
	bool raised = true;

	vec_for_each(dev, stack)
		if (limit_get(&(*dev)->link, finding->limit) < finding->value)
			raised &= fix_search_set_limit(&fix, *dev, finding->limit, finding->value);
	if (raised) {
		finding->fix = fix_search_take_steps(&fix);
		return;
	}
	fix_search_free(&fix);
	finding->fix = limit_finding_lowering(finding);
}

static bool find_lower_limit(struct device *dev, enum limit limit, struct finding *finding)
{
	AUTO_DEVICES(stack);

	*finding = start(dev, limit, REASON_INEFFECTIVE, DETAIL_LOWER_LIMIT);
	finding->bound = finding->value;
	list_concerned(dev, limit, &stack);
	vec_for_each(each, &stack) {
		if (limit_get(&(*each)->link, limit) >= finding->bound)
			continue;
		finding->other = *each;
		finding->bound = limit_get(&(*each)->link, limit);
	}
	if (finding->other)
		even_out(finding, &stack);
	return finding->other;
}

static bool find_surprise(struct device *dev, enum limit limit, struct finding *finding)
{
	return (BIT(limit) & LIMITS_SETTABLE & limits_present(&dev->link)) &&
	       find_lower_limit(dev, limit, finding);
}

struct finding limit_finding_of(struct device *dev, enum limit limit)
{
	struct finding finding;

	if (find_surprise(dev, limit, &finding))
		return finding;
	if ((BIT(limit) & LIMITS_CEILINGS & limits_present(&dev->link)))
		return start(dev, limit, REASON_FIXED, DETAIL_READ_ONLY);
	finding = blame(dev, limit, UINT32_MAX);
	if (finding.active && finding.bound > limit_rules_most(dev, limit)) {
		finding.detail = DETAIL_KERNEL_CEILING;
		finding.bound = limit_rules_most(dev, limit);
	}
	if (finding.active)
		finding.reason = REASON_AS_REQUESTED;
	return finding;
}

void limit_findings_add_surprises(struct findings *findings, struct device *dev, limit_set limits)
{
	struct finding finding;

	limit_for_each(limit, limits)
		if (find_surprise(dev, limit, &finding))
			vec_push(findings, finding);
}

static void add_higher_upper(struct findings *findings, struct device *dev, enum limit limit)
{
	struct finding finding = start(dev, limit, REASON_INEFFECTIVE, DETAIL_UPPER_LIMIT);
	CLEANUP(fix_search_free) struct fix_search fix = { 0 };

	vec_for_each(upper, &dev->uppers) {
		const uint32_t value = limit_get(&(*upper)->link, limit);

		if (value <= finding.value)
			continue;
		if (value > finding.bound) {
			finding.other = *upper;
			finding.bound = value;
		}
		fix_search_set_limit(&fix, *upper, limit, finding.value);
	}
	if (!finding.other)
		return;
	finding.fix = fix_search_take_steps(&fix);
	vec_push(findings, finding);
}

static void add_twin_apart(struct findings *findings, struct device *dev, enum limit limit,
			   enum limit twin)
{
	struct finding finding = start(dev, limit, REASON_INEFFECTIVE, DETAIL_IPV4_APART);
	CLEANUP(fix_search_free) struct fix_search fix = { 0 };

	finding.bound = limit_get(&dev->link, twin);
	if (finding.bound == finding.value)
		return;
	fix_search_set_limit(&fix, dev, twin, finding.value);
	finding.fix = fix_search_take_steps(&fix);
	vec_push(findings, finding);
}

void limit_findings_add_of_change(struct findings *findings, struct device *dev,
				  const struct limits *before, limit_set asked)
{
	const struct limits now = limits_get(&dev->link);
	const limit_set changed = limits_diff(before, &now) & LIMITS_SETTABLE;

	limit_findings_add_surprises(findings, dev, changed);
	limit_for_each(limit, changed & asked) {
		const enum limit twin = limit_for_ipv4(&dev->link, limit);

		if (limit_tightens(limit, before->of[limit], now.of[limit]))
			add_higher_upper(findings, dev, limit);
		if (!(asked & BIT(twin)))
			add_twin_apart(findings, dev, limit, twin);
	}
}
