// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/faults/hazard_finding.h"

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
