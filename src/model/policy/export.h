/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A policy in a network manager's terms.  A manager gives each device one configuration, where a
 * policy lays section over section.  So each term of a selector becomes a unit, and so does each
 * mix of terms that one device could match, such as a name and a driver.  A unit takes in every
 * section that is sure to match what it matches.
 */
#pragma once

#include "model/features/feature.h"
#include "model/policy/policy.h"
#include "model/policy/term_index.h"

struct export_setting {
	const char *key; /* the manager's */
	bool is_limit;
	uint32_t value;
};

struct export_unit {
	const struct term *terms[FAMILY_COUNT]; /* a device must match all that are set */
	const char *netplan_id;
	struct goal goal;
	struct VEC(struct export_setting) settings;
	bool is_needless;
};

enum omission_code {
	OMISSION_NETNS,		/* all of @section, which is about another namespace */
	OMISSION_SELECTOR,	/* the @term of @section, which the manager cannot match */
	OMISSION_NAMED_BY_FILE, /* likewise, since another .link file gives that name */
	OMISSION_LATER_FILE,	/* likewise, since it could take a device from @file */
	OMISSION_NO_DEFINITION, /* likewise, since netplan has none that takes offloads alone */
	OMISSION_OUTDATED,	/* likewise, since netplan may no longer generate @file */
	OMISSION_EARLIER_FILE,	/* the devices of @term that udev gives @file */
	OMISSION_EXCLUSION, /* the @term of @section, or its only terms, for what they exclude */
	OMISSION_STACK,	    /* of @section */
	OMISSION_OVERLAP,   /* a device that matches @term and @other gets only the first's */
	OMISSION_SETTING,   /* the manager has no key for @setting of @term */
	OMISSION_VALUE,	    /* it has one, but not for that value */
	/* From here on, the setting is exported, and there is only something to know about it. */
	OMISSION_MINOR_MEMBERS, /* of the group @setting */
	OMISSION_TWIN,		/* the limit @setting will change too */
};

struct omission {
	enum omission_code code;
	const struct section *section;
	const struct term *term, *other;
	const struct link_file *file;
	const char *setting;
	const char *newer_key; /* of a later systemd than the site's, which would do */
	const char *group;     /* which has a key, and covers @setting when it is @on likewise */
	bool on;
};

/* It points into the policy, the catalog and the site. */
struct export
{
	enum manager manager;
	const struct site *site;
	struct term_index files;	      /* of the site, by the names that they may take */
	struct VEC(struct export_unit) units; /* the first that matches a device is its own */
	struct VEC(struct omission) omissions;
};

int export_policy(struct export *export, const struct policy *policy, const struct catalog *catalog,
		  struct error *err);
bool export_omission_is_minor(const struct omission *omission);
/* Whether nothing is left out. */
bool export_is_complete(const struct export *export);
void export_free(struct export *export);
