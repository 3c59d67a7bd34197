// SPDX-License-Identifier: GPL-2.0-or-later
/* STAGE_START: the packet of a query comes from a socket, or arrives from outside. */
#include "model/features/rules.h"
#include "model/walk/stages.h"

static bool is_switched(const struct path_query *query)
{
	const struct device *in = query->ingress, *out = query->dev;
	const struct device *master = in ? facts_device(in->netns, in->link.master) : NULL;

	return master && master->kind->ops->choose_port && out->netns == in->netns &&
	       out->link.master == master->ifindex;
}

static void describe_arrival(struct stepper *s, struct position *at)
{
	const struct path_query *query = s->query;
	const struct hw_address *mac = &query->to_mac;

	at->reach = (struct reach){ REACH_ARRIVAL, .via = query->ingress };
	at->lost_mark = true;
	/* A socket that connects draws a hash of its own, and any socket but a tap's may have. */
	at->flow.lacks_hash =
		at->flow.source_port && at->flow.port && query->ingress->kind->ops->distrusts;
	if (at->packet.uncounted)
		at->packet.types |= BIT(GSO_DODGY);
	at->packet.skipped_cells = query->ingress->kind->ops->has_underlay &&
				   gro_flags_of_device(query->ingress) <= GRO_FLAGS_OFF;
	if (mac->len)
		at->frame =
			(struct link_frame){ mac->bytes[0] & 1 ? FRAME_FOR_GROUP : FRAME_ADDRESSED,
					     .mac = *mac };
	if (query->starts_late)
		NOTE(s->notes, NOTE_LAST_HOP, .dev = query->ingress);
	if (query->arrives_large && query->ingress->link.single_writes)
		NOTE(s->notes, NOTE_SINGLE_WRITES, .dev = query->ingress);
}

/* Naming the way out does not spare a packet the hooks of its way in. */
static bool is_redirected(struct stepper *s, const struct position *from, struct position *at)
{
	if (from->reach.how == REACH_HANDED_BACK) {
		at->doubts = from->doubts;
		return false;
	}
	at->dev = s->query->ingress;
	facts_of_device(at->dev, TOPIC_DEVICE);
	return hooks_meet(s, at, STAGE_START);
}

void start_step(struct stepper *s, const struct position *from)
{
	const struct path_query *query = s->query;
	struct position at = { .netns = path_query_netns(query),
			       .packet = from->packet,
			       .flow = query->flow };

	if (query->ingress)
		describe_arrival(s, &at);
	if (query->ingress && (!query->dev || is_switched(query))) {
		if (query->vlan)
			packet_push_tag(&at.packet, query->vlan);
		at.packet.may_have_socket =
			query->arrives_large && (query->ingress->kind->ops->distrusts ||
						 (at.packet.types & BIT(GSO_UDP_L4)));
		step_to(s, &at, STAGE_INGRESS, query->ingress);
		return;
	}
	at.packet.skipped_cells = false;
	if (query->ingress && is_redirected(s, from, &at))
		return;
	if (!query->dev) {
		step_to(s, &at, STAGE_ROUTE, NULL);
	} else if (at.flow.to.family && !query->dev->link.vrf_table) {
		route_through(s, &at, query->dev);
	} else {
		step_to(s, &at, STAGE_TRANSMIT, query->dev);
	}
}
