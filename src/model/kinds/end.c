// SPDX-License-Identifier: GPL-2.0-or-later
/* The devices at which a packet leaves the kernel, or simply ends. */
#include <net/if_arp.h>

#include "base/text.h"
#include "model/kinds/family.h"

static enum gro_site gro_site(const struct device *dev)
{
	return dev->kind->is_nic ? GRO_SITE_HERE : GRO_SITE_NONE;
}

/* People put a dummy where a NIC would be, so it counts as one. */
static void send_on(struct stepper *s, const struct position *at)
{
	step_end(s, at, streq(at->dev->kind->name, KIND_LOOPBACK) ? END_LOCAL : END_NIC, at->dev);
}

static const struct kind_ops plain = { .send = send_on, .gro_site = gro_site };

/* tun and tap, whose other end is a program. */

/* tun_get_user() */
static enum gro_site tun_gro_site(const struct device *dev)
{
	if (dev->link.details.napi == NAPI_UNREAD)
		return GRO_SITE_HERE_IF_OWNER_ASKS;
	return dev->link.details.napi == NAPI_ON ? GRO_SITE_HERE : GRO_SITE_HERE_HAD_OWNER_ASKED;
}

static void tun_send(struct stepper *s, const struct position *at)
{
	step_end(s, at, END_OWNER, at->dev);
}

static bool answers_to(const struct device *dev, const char *alias)
{
	return word_eq(alias, "tap") && dev->link.type == ARPHRD_ETHER;
}

static const struct kind_ops tun = {
	.send = tun_send,
	.gro_site = tun_gro_site,
	.receives_large = true,
	.distrusts = true,
	.answers_to = answers_to,
};

const struct kind end_kinds[] = {
	{ KIND_PHYSICAL, &plain, UNMASKED, .opaque = true, .is_nic = true, .outlives_netns = true },
	{ KIND_LOOPBACK, &plain, .refuses_stacked_tags = true, .hands_back = true },
	{ "dummy", &plain, .mask[MASK_ENCAPSULATED] = MASK_EVERYTHING,
	  .refuses_stacked_tags = true },
	{ "ifb", &plain, UNMASKED, .refuses_stacked_tags = true, .hands_back = true },
	{ "tun", &tun, UNMASKED,
	  .owner_grants = F(CSUM) | F(TSO) | F(TSO6) | F(TSO_ECN) | F(USO) | F(GSO_UDP_TUNNEL) |
			  F(GSO_UDP_TUNNEL_CSUM) },
	{ 0 },
};
