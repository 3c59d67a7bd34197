// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/policy/policy.h"

void policy_free(struct policy *policy)
{
	vec_for_each(section, &policy->sections) {
		selector_free(&section->selector);
		free(section->netns);
		free(section->netns_id);
	}
	vec_free(&policy->sections);
	strings_free(&policy->files);
}
