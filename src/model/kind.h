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

/* What a tunnel puts between the outer IP header and the packet. */
enum wrapping {
	WRAP_NOTHING,
	WRAP_UDP, /* and eight bytes of its own */
	WRAP_GRE,
	WRAP_ERSPAN,
};

/* Whether packets that arrive on the kind pass through GRO there. */
enum merging {
	MERGES_NEVER,
	MERGES_ALWAYS,
	MERGES_IF_OWNER_ASKS, /* IFF_NAPI, which netlink does not report */
};

struct kind {
	const char *name;
	enum role role;
	enum inheritance inheritance;
	bool has_peer;		    /* IFLA_LINK is the other end, not a lower device */
	bool opaque;		    /* its driver has rules that we cannot know */
	known_set owner_grants;	    /* features that the program behind the device must enable */
	known_set partial_features; /* the hidden gso_partial_features, where offered at all */
	known_set vlan_features;    /* the hidden vlan_features */
	known_set enc_features;	    /* the hidden hw_enc_features */
	bool refuses_stacked_tags;  /* it leaves dflt_features_check() in place */
	enum merging merging;
	enum wrapping wrapping;
	bool hides_netns; /* it has no get_link_net(), so a move to another namespace leaves no
			     trace */
	bool over_ipv6;	  /* a tunnel whose outer header is always IPv6 */
};

#define KIND_PHYSICAL "physical"
#define KIND_LOOPBACK "loopback"

/* Never NULL: a kind that is not in the table, or NULL, gets a row with ROLE_UNKNOWN. */
const struct kind *kind_find(const char *name);

struct device;

/* The features that @dev has, or could be given. */
known_set offered_known(const struct device *dev);
/* What a vlan on top of @dev may use; it segments the software types for itself. */
known_set device_vlan_features(const struct device *dev);
/* Those of @features that the hidden masks leave.  A NIC is taken to keep all that it offers. */
known_set device_keeps_for_tagged(const struct device *dev, known_set features);
known_set device_keeps_for_encapsulated(const struct device *dev, known_set features);
