/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Hazards as findings about a setting, for explain and for a refusal. */
#pragma once

#include "model/faults/table.h"
#include "model/features/finding.h"

/* Why @step must not be taken. */
struct finding hazard_finding_of_step(const struct hazard *hazard, const struct fix_step *step);
/* For a @hazard that there is: it is about the first setting that its cure changes. */
struct finding hazard_finding(const struct hazard *hazard);
