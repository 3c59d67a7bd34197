// SPDX-License-Identifier: GPL-2.0-or-later
/* The kinds that transmit through ports: bond, team, vrf and Open vSwitch. */
#include "model/kinds/family.h"

enum way_down ports_way_down(const struct device *dev)
{
	return dev->lowers.len ? WAY_KNOWN : WAY_NO_PORTS;
}

bool ports_uses(const struct device *dev, const struct device *port)
{
	if (dev->link.details.active_port)
		return port->ifindex == dev->link.details.active_port;
	return !port->link.idle_port && link_is_live(&port->link);
}

known_set ports_gated_by_partial(const struct device *dev)
{
	return dev->lowers.len && device_has_quirk(dev, QUIRK_MASTERS_GATE_ESP) ? F(GSO_ESP) : 0;
}

enum gro_site ports_gro_site(UNUSED const struct device *dev)
{
	return GRO_SITE_PORTS;
}

/* netdev_increment_features() over the ports, and then netdev_add_tso_features() */
void ports_settle(struct settling *s, bool unasked)
{
	const struct device *dev = s->dev;
	const struct catalog *catalog = device_catalog(dev);
	const struct cause ports = { .reason = REASON_PORTS };
	struct featset any = { 0 }, every = catalog->known;
	known_set spared = F_TSO_FAMILY;

	if (!dev->has_lowers)
		return;
	if (!device_has_quirk(dev, QUIRK_USO_IS_SOFTWARE_TYPE))
		spared |= F(USO) | F(GSO_LIST);
	vec_for_each(port, &dev->lowers) {
		any = featset_or(any, (*port)->features.active);
		every = featset_and(every, (*port)->features.active);
	}
	settle_drop(s, F_FROM_ANY_PORT & ~spared & ~known_of(catalog, any), ports);
	if (!device_has_quirk(dev, QUIRK_MASTERS_KEEP_NOCACHE)) {
		settle_drop(s, F_FROM_EVERY_PORT, (struct cause){ .reason = REASON_DRIVER });
		return;
	}
	if (unasked)
		settle_to(s, s->features | (F_FROM_EVERY_PORT & known_of(catalog, every)), ports);
	settle_drop(s, F_FROM_EVERY_PORT & ~known_of(catalog, every), ports);
}

void ports_witness(const struct device *dev, struct quirks *quirks)
{
	if (device_active(dev) & F(NOCACHE_COPY))
		quirks_learn(quirks, QUIRK_MASTERS_KEEP_NOCACHE, true, QUIRK_OBSERVED);
}

/* bond_fix_features() and team_fix_features() */
static void bond_settle(struct settling *s)
{
	ports_settle(s, true);
}

static known_set mask_limit(const struct device *dev, enum hidden_mask mask)
{
	if (mask == MASK_TAGGED && !device_has_quirk(dev, QUIRK_BOND_TAGS_TUNNELS))
		return ~F_TUNNEL_TYPES;
	return MASK_EVERYTHING;
}

/* netdev_compute_master_upper_features(), and its forerunner in each of the two drivers */
static known_set mask_from_below(const struct device *dev, enum hidden_mask mask)
{
	if (mask == MASK_ENCAPSULATED)
		return device_has_quirk(dev, dev->kind->enc_quirk) ? F_FROM_ANY_PORT : 0;
	return F_FROM_ANY_PORT |
	       (device_has_quirk(dev, QUIRK_BOND_TAGS_OWN_CHECKSUM) ? 0 : F(CSUM));
}

/* bond_handle_frame() and team_handle_frame() */
static void bond_take_in(struct stepper *s, const struct position *at, struct device *master)
{
	if (at->sender && !ports_uses(master, at->dev))
		step_end(s, at, END_PORT_CLOSED, at->dev);
	else
		step_to(s, at, STAGE_INGRESS, master);
}

static const struct kind_ops bond = {
	PORTS_OPS,
	.fails_over = true,
	.take_in = bond_take_in,
	.settle = bond_settle,
	.mask_limit = mask_limit,
	.mask_from_below = mask_from_below,
	.receives_unseen = true,
	.witness = ports_witness,
};

/* A vrf only gives its ports a routing table. */

/* vrf_ip_out() and qdisc_tx_is_default() */
static bool is_bypassed(const struct device *dev)
{
	return streq(dev->link.qdisc, "noqueue") || streq(dev->link.qdisc, "noop");
}

/* vrf_process_v4_outbound() */
static void vrf_send(struct stepper *s, const struct position *at)
{
	struct position next = *at;

	next.packet.routed = true;
	next.frame = (struct link_frame){ 0 };
	next.reach.how = REACH_PORT;
	if (!at->flow.to.family) {
		step_down(s, &next);
		return;
	}
	next.flow.oif = at->dev->ifindex;
	next.flow.iif = 0;
	/* A lookup of ours would be refused for another host's address. */
	if (at->packet.forwarded)
		next.flow.from = (struct address){ 0 };
	if (facts_route(at->netns, &next.flow)->at->local)
		step_end(s, at, END_LOCAL, at->dev);
	else
		step_to(s, &next, STAGE_ROUTE, NULL);
}

static const struct kind_ops vrf = {
	.has_ports = true,
	.way_down = ports_way_down,
	.uses = ports_uses,
	.is_bypassed = is_bypassed,
	.send = vrf_send,
	.gro_site = ports_gro_site,
};

/*
 * A datapath of Open vSwitch is the master of every port but the internal ones, which stand on it.
 * Its rules are in ovs-vswitchd, so we can only list the ways out.
 */

static enum way_down ovs_way_down(const struct device *dev)
{
	return dev->lowers.len ? WAY_KNOWN : WAY_LOWER_UNSEEN;
}

static bool ovs_uses(const struct device *dev, const struct device *lower)
{
	return !device_has_ports(dev) || link_is_live(&lower->link);
}

/* internal_dev_xmit() */
static void ovs_send(struct stepper *s, const struct position *at)
{
	struct position next = *at;
	struct device *dev = at->dev;

	next.in_port = NULL;
	step_to(s, &next, STAGE_SWITCH,
		device_has_ports(dev) || !dev->lowers.len ? dev : dev->lowers.at[0]);
}

static void ovs_take_in(struct stepper *s, const struct position *at, struct device *datapath)
{
	struct position next = *at;

	next.in_port = at->dev;
	step_to(s, &next, STAGE_SWITCH, datapath);
}

static void ovs_choose_port(struct stepper *s, const struct position *at)
{
	const size_t first = s->next.len;
	struct device *datapath = at->dev;
	struct position next = *at;

	facts_of_device(datapath, TOPIC_STACK);
	if (!datapath->lowers.len) {
		step_end(s, at, END_LOWER_UNSEEN, datapath);
		return;
	}
	NOTE(s->notes, NOTE_SWITCH_RULES, .dev = datapath);
	/* They may rewrite any address. */
	next.frame = (struct link_frame){ .is_copy = true };
	next.doubts |= DOUBT_PORT;
	next.was_bridged = at->in_port;
	next.reach = (struct reach){ REACH_POSSIBLE_PORT, .via = datapath };
	vec_for_each(port, &datapath->lowers) {
		/* ovs_vport_send() */
		const bool too_long = !packet_is_whole(&at->packet) &&
				      packet_segment_length(&at->packet) > (*port)->link.mtu;

		next.ending = too_long ? END_TOO_LONG : END_NONE;
		if (*port != at->in_port && ovs_uses(datapath, *port) &&
		    (at->sender || !s->query->dev || *port == s->query->dev))
			step_to(s, &next, STAGE_TRANSMIT, *port);
	}
	if (s->next.len == first)
		step_end(s, at, END_UP_TO_RULES, datapath);
}

static const struct kind_ops ovs = {
	.has_lower = true,
	.has_ports = true,
	.way_down = ovs_way_down,
	.uses = ovs_uses,
	.send = ovs_send,
	.gro_site = ports_gro_site,
	.take_in = ovs_take_in,
	.choose_port = ovs_choose_port,
};

const struct kind master_kinds[] = {
	{ "bond", &bond, PORTS_MASKS, .enc_quirk = QUIRK_BOND_ENC_FOLLOWS_PORTS },
	{ "team", &bond, PORTS_MASKS, .enc_quirk = QUIRK_TEAM_ENC_FOLLOWS_PORTS },
	{ "vrf", &vrf, .mask[MASK_ENCAPSULATED] = MASK_EVERYTHING, .opaque = true,
	  .refuses_stacked_tags = true },
	{ "openvswitch", &ovs, UNMASKED, .opaque = true, .refuses_stacked_tags = true },
	{ 0 },
};
