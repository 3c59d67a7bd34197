/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A policy: what is asked of which devices.  A set command is a policy of one section. */
#pragma once

#include "model/features/goal.h"
#include "model/policy/selector.h"

/* As the value of "netns", the caller's own. */
#define OWN_NETNS "."

struct section {
	struct selector selector;
	struct goal goal;
	char *netns;	/* NULL for wherever the command works */
	char *netns_id; /* if set, @netns is only what this namespace used to be called */
	bool saved;	/* the save command wrote it */
	bool stack, optional, skip_unsupported;
	bool force;	  /* even if that is unsafe; see faults/fault.h */
	const char *file; /* NULL if it came from the command line */
	uint32_t line;
};

struct policy {
	struct VEC(struct section) sections;
	struct strings files;
	size_t terms; /* in all the selectors that were read from those */
};

static inline void policy_free(struct policy *policy)
{
	vec_for_each(section, &policy->sections) {
		selector_free(&section->selector);
		free(section->netns);
		free(section->netns_id);
	}
	vec_free(&policy->sections);
	strings_free(&policy->files);
}
