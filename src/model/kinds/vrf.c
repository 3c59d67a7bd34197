// SPDX-License-Identifier: GPL-2.0-or-later
/* vrf: a master that only gives its ports a routing table. */
#include "model/kinds/ports.h"
#include "model/net/facts.h"
#include "model/path/step.h"

/* vrf_ip_out() and qdisc_tx_is_default() */
static bool is_bypassed(const struct device *dev)
{
	return streq(dev->link.qdisc, "noqueue") || streq(dev->link.qdisc, "noop");
}

/* vrf_process_v4_outbound() */
static void send_on(struct stepper *s, const struct position *at)
{
	struct position next = *at;
	const struct route_answers *hops;

	next.packet.routed = true;
	next.frame = (struct frame){ 0 };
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
	hops = facts_route(at->netns, &next.flow);
	if (hops && hops->at->local)
		step_end(s, at, END_LOCAL, at->dev);
	else
		step_to(s, &next, STAGE_ROUTE, NULL);
}

static const struct kind_ops ops = {
	.has_ports = true,
	.way_down = ports_way_down,
	.uses = ports_uses,
	.is_bypassed = is_bypassed,
	.send = send_on,
	.gro_site = ports_gro_site,
};

const struct kind vrf_kinds[] = {
	{ "vrf", &ops, .mask[MASK_ENCAPSULATED] = MASK_EVERYTHING, .opaque = true,
	  .refuses_stacked_tags = true },
	{ 0 },
};
