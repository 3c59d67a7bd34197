// SPDX-License-Identifier: GPL-2.0-or-later
/* The devices at which a packet leaves the kernel or simply ends, and cards that lead to cards. */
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

/* ifb_ri_tasklet() goes on past the hook at which tc took the packet, and past GRO. */
static void ifb_send(struct stepper *s, const struct position *at)
{
	struct position next = *at;

	if (!step_is_on_loan(at)) {
		send_on(s, at);
		return;
	}
	next.reach = (struct reach){ REACH_HANDED_BACK, .via = at->dev };
	next.crossed = at->reach.resume != STAGE_TRANSMIT;
	step_to(s, &next, at->reach.resume, at->reach.via);
}

static const struct kind_ops ifb = { .send = ifb_send, .gro_site = gro_site };

/*
 * hv_netvsc is the master of a VF, and queues each packet on that again while it works.  The VF
 * then does the GRO too.  Otherwise hv_netvsc is a card like any other.
 */

static bool has_working_vf(const struct device *dev)
{
	/* The VF comes up with its master. */
	return dev->lowers.len &&
	       (!link_is_up(&dev->link) || link_is_live(&dev->lowers.at[0]->link));
}

static enum way_down netvsc_way_down(const struct device *dev)
{
	return has_working_vf(dev) ? WAY_KNOWN : WAY_ENDS;
}

/* netvsc_xmit() */
static void netvsc_send(struct stepper *s, const struct position *at)
{
	(has_working_vf(at->dev) ? step_down : send_on)(s, at);
}

static enum gro_site netvsc_gro_site(const struct device *dev)
{
	return has_working_vf(dev) ? GRO_SITE_PORTS : GRO_SITE_HERE;
}

/* netvsc_vf_handle_frame() and net_failover_handle_frame() */
static void take_in(struct stepper *s, const struct position *at, struct device *master)
{
	step_to(s, at, STAGE_INGRESS, master);
}

static const struct kind_ops netvsc = {
	.has_ports = true,
	.fails_over = true,
	.way_down = netvsc_way_down,
	.uses = ports_uses,
	.overwrites_port = true,
	.send = netvsc_send,
	.gro_site = netvsc_gro_site,
	.take_in = take_in,
	.receives_unseen = true,
};

/* net_failover has a VF too, and a virtio-net that stands by: net_failover_start_xmit(). */
static bool failover_uses(const struct device *dev, const struct device *port)
{
	if (streq(port->driver, "virtio_net"))
		vec_for_each(other, &dev->lowers)
			if (*other != port && link_is_live(&(*other)->link))
				return false;
	return link_is_live(&port->link);
}

static const struct kind_ops failover = {
	.has_ports = true,
	.fails_over = true,
	.way_down = ports_way_down,
	.uses = failover_uses,
	.gro_site = ports_gro_site,
	.take_in = take_in,
	.receives_unseen = true,
};

#define CARD(ops)                                                             \
	{                                                                     \
		KIND_PHYSICAL, ops, UNMASKED, .opaque = true, .is_nic = true, \
					      .outlives_netns = true          \
	}

/*
 * Neither has a link kind.  Their features tell them from nearly all other cards, which are thus
 * spared the request for their ports.  Unlike a driver's name, those are at hand already.
 */
static const struct kind *as_master(const struct device *dev)
{
	static const struct kind netvsc_kind = CARD(&netvsc), failover_kind = CARD(&failover);
	const known_set changeable = known_of(device_catalog(dev), dev->features.hw);
	const known_set offered = device_offered(dev);

	if ((changeable & F(SG_LIST)) && (changeable & F(LRO)))
		return &failover_kind;
	if ((offered & ~changeable & F(VLAN_TX)) && !(offered & (F(VLAN_FILTER) | F(CSUM))))
		return &netvsc_kind;
	return NULL;
}

static const struct kind_ops card = { .as_master = as_master,
				      .send = send_on,
				      .gro_site = gro_site };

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
	CARD(&card),
	{ KIND_LOOPBACK, &plain, .refuses_stacked_tags = true, .hands_back = true },
	{ "dummy", &plain, .mask[MASK_ENCAPSULATED] = MASK_EVERYTHING,
	  .refuses_stacked_tags = true },
	{ "ifb", &ifb, UNMASKED, .refuses_stacked_tags = true, .hands_back = true },
	{ "tun", &tun, UNMASKED,
	  .owner_grants = F(CSUM) | F(TSO) | F(TSO6) | F(TSO_ECN) | F(USO) | F(GSO_UDP_TUNNEL) |
			  F(GSO_UDP_TUNNEL_CSUM) },
	{ 0 },
};
