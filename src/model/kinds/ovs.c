// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Open vSwitch.  A datapath is the master of every port but the internal ones, which stand on it.
 * Its rules are in ovs-vswitchd, so we can only list the ways out.
 */
#include "model/kinds/ports.h"
#include "model/net/facts.h"
#include "model/path/step.h"

static enum way_down way_down(const struct device *dev)
{
	return dev->lowers.len ? WAY_KNOWN : WAY_LOWER_UNSEEN;
}

static bool uses(const struct device *dev, const struct device *lower)
{
	return !device_has_ports(dev) || link_is_live(&lower->link);
}

/* internal_dev_xmit() */
static void send_on(struct stepper *s, const struct position *at)
{
	struct position next = *at;
	struct device *dev = at->dev;

	next.in_port = NULL;
	step_to(s, &next, STAGE_SWITCH,
		device_has_ports(dev) || !dev->lowers.len ? dev : dev->lowers.at[0]);
}

static bool take_in(struct stepper *s, const struct position *at, struct device *datapath)
{
	struct position next = *at;

	next.in_port = at->dev;
	step_to(s, &next, STAGE_SWITCH, datapath);
	return true;
}

static void choose_port(struct stepper *s, const struct position *at)
{
	const size_t first = s->next.len;
	struct device *datapath = at->dev;
	struct position next = *at;

	if (!step_has(s, at, facts_of_device(datapath, TOPIC_STACK)))
		return;
	if (!datapath->lowers.len) {
		step_end(s, at, END_LOWER_UNSEEN, datapath);
		return;
	}
	STEP_NOTE(s, NOTE_SWITCH_RULES, .dev = datapath);
	/* They may rewrite any address. */
	next.frame = (struct frame){ .is_copy = true, .is_guess = true };
	next.reach = (struct reach){ REACH_POSSIBLE_PORT, .via = datapath };
	vec_for_each(port, &datapath->lowers) {
		/* ovs_vport_send() */
		next.is_too_long = (at->in_pieces || !packet_is_gso(&at->packet)) &&
				   packet_segment_length(&at->packet) > (*port)->link.mtu;
		if (*port != at->in_port && uses(datapath, *port) &&
		    (at->was_sent || !s->query->dev || *port == s->query->dev))
			step_to(s, &next, STAGE_TRANSMIT, *port);
	}
	if (s->next.len == first)
		step_end(s, at, END_UP_TO_RULES, datapath);
}

static const struct kind_ops ops = {
	.has_lower = true,
	.has_ports = true,
	.way_down = way_down,
	.uses = uses,
	.send = send_on,
	.gro_site = ports_gro_site,
	.take_in = take_in,
	.choose_port = choose_port,
};

const struct kind ovs_kinds[] = {
	{ "openvswitch", &ops, UNMASKED, .opaque = true, .refuses_stacked_tags = true },
	{ 0 },
};
