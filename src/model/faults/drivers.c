// SPDX-License-Identifier: GPL-2.0-or-later
/* The faults that people have reported of drivers.  Each has several independent reports. */
#include "model/faults/fault.h"

/* Routes change, so any tunnel in the card's namespace may come to use it. */
static bool is_under_udp_tunnel(struct hazard *hazard, UNUSED struct route_cache *cache)
{
	const struct netns *ns = hazard->dev->netns;

	facts_of_device(hazard->dev, TOPIC_ALL_DEVICES);
	vec_for_each(dev, &ns->devices) {
		hazard->at = *dev;
		if ((*dev)->kind->ops->over_udp && link_is_up(&(*dev)->link))
			return true;
	}
	return false;
}

const struct fault driver_faults[] = {
	{
		.harm = "%D is a vmxnet3, which on some hypervisors spoils the packets of a tunnel such as "
			"%A, so that ping works and TCP does not",
		.driver = "vmxnet3",
		.match = is_under_udp_tunnel,
		.workaround = F(GSO_UDP_TUNNEL) | F(GSO_UDP_TUNNEL_CSUM),
		.references = { "https://github.com/projectcalico/calico/issues/4384",
				"https://github.com/deckhouse/deckhouse/pull/10087" },
	},
	{
		.harm = "%D is an e1000e, of which some hang under load, and log \"Detected Hardware Unit Hang\"",
		.driver = "e1000e",
		.workaround = F(TSO) | F(TSO6),
		.references = { "https://github.com/gislab-npo/gislab/issues/407",
				"https://github.com/siutsin/otaru/pull/2637",
				"https://github.com/lxc/incus-os/issues/849" },
	},
	{ 0 },
};
