/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where traffic enters a namespace, and where the namespace hands it to its pods and guests. */
#pragma once

#include "model/net/ways_out.h"

enum family_set {
	HAS_IPV4 = BIT(0),
	HAS_IPV6 = BIT(1),
	HAS_BOTH = HAS_IPV4 | HAS_IPV6,
};

/* One end of a link between a namespace and somebody else. */
struct door {
	struct device *dev;
	struct device *bridge;	  /* that it is a port of, or NULL */
	enum family_set routed;	  /* by the namespace, through the bridge or else the device */
	enum family_set families; /* that pass it at all */
};

struct doors VEC(struct door);

struct ways_in {
	struct doors inlets; /* cards, tunnels, and a pod's own end of its pair */
	struct doors
		tenants; /* taps and the host's ends of pairs; those of a bridge are adjacent */
};

/* @out are the ways out of @ns, by which traffic is taken to come in too. */
struct ways_in ways_in_find(const struct netns *ns, const struct ways_out *out);
void ways_in_free(struct ways_in *ways);
