// SPDX-License-Identifier: GPL-2.0-or-later
/* vxlan and geneve. */
#include "model/kinds/tunnel.h"

#define OWN_HEADER 8

static void wrap(const struct device *dev, const struct remote *remote, struct packet *packet)
{
	tunnel_encapsulate(dev, remote, packet,
			   remote->checksum ? GSO_UDP_TUNNEL_CSUM : GSO_UDP_TUNNEL,
			   UDP_HEADER + OWN_HEADER);
}

/* udp_set_len() */
static bool carries_big(const struct device *dev)
{
	return device_has_quirk(dev, QUIRK_BIG_UDP_TUNNELS);
}

/* A bound vxlan takes its lower device's tso_max_size, whether or not it can use that. */
static void witness(const struct device *dev, struct quirks *quirks)
{
	if (dev->link.lower || dev->link.tso_max_size <= LEGACY_MAX_SIZE)
		return;
	quirks_learn(quirks, QUIRK_BIG_UDP_TUNNELS, true, QUIRK_OBSERVED);
	quirks_learn(quirks, QUIRK_JUMBO_HEADER, false, QUIRK_OBSERVED);
}

static const struct kind_ops ops = {
	TUNNEL_OPS, .over_udp = true, .wrap = wrap, .carries_big = carries_big, .witness = witness,
};

const struct kind udp_tunnel_kinds[] = {
	{ "vxlan", &ops, TUNNEL_ROW, .mask[MASK_TAGGED] = MASK_PLAIN,
	  .is_upper_of_underlay = true },
	{ "geneve", &ops, TUNNEL_ROW, .hides_netns = true, .has_no_default_ttl = true },
	{ 0 },
};
