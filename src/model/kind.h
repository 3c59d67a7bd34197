/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What we know about each kind of device.  A new kind is a new row in kind.c, and a test. */
#pragma once

#include "model/catalog.h"

enum role {
	ROLE_UNKNOWN,
	ROLE_END,     /* the last device of this host's stack */
	ROLE_STACKED, /* transmits through the device in IFLA_LINK */
	ROLE_MASTER,  /* transmits through its ports */
	ROLE_TUNNEL,  /* encapsulates, and transmits through its underlay */
};

/* Which ndo_fix_features the kind has. */
enum inheritance {
	INHERIT_NOTHING,
	INHERIT_BOND,
	INHERIT_BRIDGE,
	INHERIT_MACVLAN,
	INHERIT_IPVLAN,
	INHERIT_VLAN,
};

struct kind {
	const char *name;
	enum role role;
	enum inheritance inheritance;
	bool has_peer;		    /* IFLA_LINK is the other end, not a lower device */
	bool opaque;		    /* its driver has rules that we cannot know */
	known_set owner_grants;	    /* features that the program behind the device must enable */
	known_set partial_features; /* the hidden gso_partial_features, where offered at all */
	known_set vlan_features;    /* the hidden vlan_features; see device_vlan_features() */
};

#define KIND_PHYSICAL "physical"
#define KIND_LOOPBACK "loopback"

/* Never NULL: a kind that is not in the table, or NULL, gets a row with ROLE_UNKNOWN. */
const struct kind *kind_find(const char *name);

struct device;

/* What a vlan on top of @dev may use. */
known_set device_vlan_features(const struct device *dev);
