// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/kinds/bridging.h"

#include "model/net/facts.h"
#include "model/path/receive.h"
#include "model/path/routing.h"

/* One frame inside the bridge. */
struct passage {
	struct stepper *s;
	struct position at;
	struct device *bridge;
	uint16_t vid;  /* 0 unless vlans are filtered */
	bool as_if_up; /* even a port that cannot transmit now is open */
};

void bridging_send(struct stepper *s, const struct position *at)
{
	struct position next = *at;

	next.in_port = NULL;
	step_to(s, &next, STAGE_SWITCH, at->dev);
}

static enum ending why_closed(const struct device *port)
{
	return link_is_live(&port->link) ? END_PORT_CLOSED : END_DOWN;
}

/* br_handle_frame() */
bool bridging_take_in(struct stepper *s, const struct position *at, struct device *bridge)
{
	struct position next = *at;

	next.in_port = at->dev;
	if (s->steered && !link_is_up(&bridge->link))
		step_end(s, at, END_DOWN, bridge);
	else if (s->steered && !device_uses(bridge, at->dev))
		step_end(s, at, why_closed(at->dev), at->dev);
	else
		step_to(s, &next, STAGE_SWITCH, bridge);
	return true;
}

/* __allowed_ingress().  Inside the bridge, every frame has its vlan as a tag. */
static bool admit(struct passage *p)
{
	const uint16_t protocol = p->bridge->link.service_tag ? TAG_SERVICE : 0;
	struct packet *packet = &p->at.packet;
	const bool tagged = packet_is_tagged(packet) && (packet->tags[0] & TAG_SERVICE) == protocol;
	const uint16_t vid = tagged ? packet->tags[0] & TAG_ID_MASK : 0;
	const struct vlan_range *range = device_find_vlan(p->at.in_port ?: p->bridge, vid);

	if (!range)
		return false;
	p->vid = vid ?: range->first;
	if (tagged)
		packet_pop_tag(packet);
	packet_push_tag(packet, p->vid | protocol);
	return true;
}

/* br_allowed_egress() and br_handle_vlan() */
static bool leave_by(const struct passage *p, const struct device *port, struct position *next)
{
	const struct vlan_range *range = p->vid ? device_find_vlan(port, p->vid) : NULL;

	*next = p->at;
	next->encap = (struct route_encap){ .present = range && port->link.port.maps_vlans };
	if (range && (range->untagged || port->link.port.maps_vlans))
		packet_pop_tag(&next->packet);
	return range || !p->vid;
}

/* br_pass_frame_up() */
static bool pass_up(const struct passage *p)
{
	struct position next;

	if (!p->at.in_port || !leave_by(p, p->bridge, &next))
		return false;
	step_to(p->s, &next, STAGE_RECEIVE, p->bridge);
	return true;
}

/* should_deliver() */
static bool is_open(const struct passage *p, const struct device *port)
{
	const struct device *in = p->at.in_port;

	if (in && port->id == in->id)
		return port->link.port.hairpin && p->at.frame.addressing == FRAME_ADDRESSED;
	return (p->as_if_up || device_uses(p->bridge, port)) &&
	       !(in && in->link.port.isolated && port->link.port.isolated);
}

static bool meets_netfilter(const struct passage *p, const struct packet *packet)
{
	const struct netns *ns = p->bridge->netns;

	return p->at.in_port && !p->at.frame.is_sealed && !packet_is_tagged(packet) &&
	       facts_of_netns(ns, TOPIC_SETTINGS) &&
	       (ns->routing.all.filters_bridged[packet->ipv6] ||
		p->bridge->link.ip.filters_bridged[packet->ipv6]);
}

/* br_nf_dev_queue_xmit() leaves no room for a tag, and fragments where a router would. */
static bool fit_to_port(const struct passage *p, struct position *next, const struct device *port)
{
	struct packet *packet = &next->packet;
	const uint32_t mtu = port->link.mtu;

	if ((packet_is_gso(packet) && !next->in_pieces) || packet_segment_length(packet) <= mtu)
		return true;
	if (!meets_netfilter(p, packet))
		return !step_is_too_long(next, port);
	if (!packet->may_fragment || mtu <= packet->headers)
		return false;
	packet_flatten(packet, 0);
	packet->size = mtu - packet->headers;
	return true;
}

/* A promiscuous bridge keeps the original and forwards a clone, which no socket is charged for. */
static bool loses_socket(const struct passage *p, const struct packet *packet)
{
	return (p->at.in_port && p->bridge->link.promiscuous) || meets_netfilter(p, packet);
}

/* The kernel does not tell which port of a flood gets the original, if any does. */
static void doubt_socket(struct packet *packet)
{
	if (packet->owned == OWNED_YES)
		packet->owned = OWNED_PERHAPS;
	else if (packet->owned == OWNED_IN_PART)
		packet->owned = OWNED_PERHAPS_IN_PART;
}

static bool learns(const struct device *bridge, const struct device *port)
{
	return !port->link.port.no_learning && !bridge->link.never_learns;
}

bool bridging_stays_unlearned(const struct reach *reach, const struct device *port)
{
	return reach->how == REACH_UNLEARNED_PORT && !learns(reach->via, port);
}

static bool floods_unicast(const struct port *port)
{
	return !port->proxies_arp && !port->no_flood;
}

/* The flags for groups do not hold back what the bridge itself transmits. */
static bool floods_group(const struct passage *p, const struct port *port, bool broadcast)
{
	return !port->proxies_arp &&
	       !(p->at.in_port && (broadcast ? port->no_broadcast : port->no_multicast));
}

/* Whether only a static entry would bring a frame to @port. */
static bool needs_entry(const struct passage *p, const struct device *port)
{
	return !learns(p->bridge, port) && !floods_unicast(&port->link.port);
}

/* The request for a neighbour must leave by @port, and then the packet. */
static void doubt_neighbour(const struct passage *p, struct device *port, struct gate *gate)
{
	if (!floods_group(p, &port->link.port, p->at.frame.next_hop.family == AF_INET))
		*gate = (struct gate){ port, END_UP_TO_REQUEST };
	else if (needs_entry(p, port))
		*gate = (struct gate){ port, END_UP_TO_ENTRY };
}

/* br_forward() */
static bool forward(const struct passage *p, struct device *port, struct reach reach)
{
	struct position next;

	if (!is_open(p, port) || !leave_by(p, port, &next))
		return false;
	next.reach = reach;
	if (reach.how == REACH_UNLEARNED_PORT)
		doubt_neighbour(p, port, &next.gate);
	if (next.packet.owned != OWNED_NO && loses_socket(p, &next.packet))
		next.packet.owned = OWNED_NO;
	next.is_too_long = !fit_to_port(p, &next, port);
	step_to(p->s, &next, STAGE_TRANSMIT, port);
	return true;
}

static void forward_to_known(const struct passage *p, struct device *port)
{
	if (!forward(p, port, (struct reach){ REACH_KNOWN_PORT, .via = p->bridge }))
		step_end(p->s, &p->at, is_open(p, port) ? END_NO_VLAN : why_closed(port), port);
}

/* For an unresolved neighbour no flag closes a port, but one may make a gate of it. */
static bool floods_to(const struct passage *p, const struct port *port)
{
	const struct frame *frame = &p->at.frame;

	if (frame->addressing != FRAME_FOR_GROUP)
		return frame->addressing != FRAME_ADDRESSED || floods_unicast(port);
	return floods_group(p, port,
			    frame->mac.len ? frame->mac.bytes[0] == UINT8_MAX
					   : !address_is_multicast(&frame->next_hop));
}

/* Whether @at, as one of the @count ports that are open to the frame, may get a copy of it. */
static bool may_get_copy(const struct position *at, size_t count)
{
	return at->frame.addressing == FRAME_FOR_GROUP ||
	       (count > 1 && (at->frame.addressing == FRAME_ADDRESSED ||
			      bridging_stays_unlearned(&at->reach, at->dev)));
}

static size_t forward_to_all(const struct passage *p, struct reach reach)
{
	size_t count = 0;

	vec_for_each(port, &p->bridge->lowers)
		if (floods_to(p, &(*port)->link.port))
			count += forward(p, *port, reach);
	return count;
}

/* br_flood() */
static void flood(struct passage *p)
{
	const enum addressing addressing = p->at.frame.addressing;
	static const enum reach_way ways[] = {
		[FRAME_FOR_ANYONE] = REACH_POSSIBLE_PORT,
		[FRAME_UNRESOLVED] = REACH_UNLEARNED_PORT,
		[FRAME_ADDRESSED] = REACH_FLOODED_PORT,
		[FRAME_FOR_GROUP] = REACH_FLOODED_PORT,
	};
	const struct reach reach = { ways[addressing], .via = p->bridge };
	struct stepper *s = p->s;
	const struct position entering = p->at;
	const size_t first = s->next.len;
	size_t count;

	if (!step_has(s, &p->at, facts_of_device(p->bridge, TOPIC_STACK)))
		return;
	p->at.frame.is_copy |= addressing != FRAME_UNRESOLVED;
	count = forward_to_all(p, reach);
	if (!count && !s->steered) {
		p->as_if_up = true;
		count = forward_to_all(p, reach);
		if (count)
			STEP_NOTE(s, NOTE_PORTS_IDLE, .dev = p->bridge);
	}
	for (size_t i = first; i < s->next.len; i++)
		if (may_get_copy(&s->next.at[i], count))
			doubt_socket(&s->next.at[i].packet);
	if (count > 1 && addressing == FRAME_ADDRESSED)
		STEP_NOTE(s, NOTE_FLOODS, .dev = p->bridge);
	/* A macvlan on the bridge may want it. */
	if (addressing != FRAME_FOR_ANYONE)
		count += pass_up(p);
	if (!count)
		step_end(s, &entering, s->steered || p->bridge->lowers.len ? END_NO_PORT : END_OPEN,
			 p->bridge);
}

static void look_up(struct passage *p)
{
	const struct hw_address *mac = &p->at.frame.mac;
	const struct fact *entry = facts_port(p->bridge, mac, p->vid);
	struct device *port;

	if (!step_has(p->s, &p->at, entry))
		return;
	if (entry->port == p->bridge->ifindex || hw_address_equal(mac, &p->bridge->link.address)) {
		p->at.frame.mac = p->bridge->link.address;
		if (!pass_up(p))
			step_end(p->s, &p->at, END_NO_VLAN, p->bridge);
		return;
	}
	port = facts_device(p->bridge->netns, entry->port);
	if (!entry->port)
		flood(p);
	else if (step_has(p->s, &p->at, port))
		forward_to_known(p, port);
}

/* Whether this namespace's IP layer is on the frame's vlan, and by which device. */
static bool find_own_end(const struct passage *p, const struct device **own)
{
	struct position up;

	*own = p->bridge;
	if (!p->at.in_port || !leave_by(p, p->bridge, &up))
		return false;
	if (!packet_is_tagged(&up.packet))
		return true;
	*own = facts_uppers(p->bridge, NULL) ? receive_find_vlan(p->bridge, up.packet.tags[0])
					     : NULL;
	return *own;
}

static void resolve(struct passage *p)
{
	const struct device *own;
	const enum reply reply =
		find_own_end(p, &own) ? receive_answers_for(own, &p->at.frame.next_hop) : REPLY_NO;

	/* The neighbour's answer must find its way back. */
	if (p->at.was_sent && p->at.in_port && needs_entry(p, p->at.in_port))
		p->at.gate = (struct gate){ p->at.in_port, END_UP_TO_ENTRY };
	if (reply == REPLY_YES)
		pass_up(p);
	else if (step_has(p->s, &p->at, reply == REPLY_NO))
		flood(p);
}

static bool could_be_gateway(const struct device *dev, uint8_t family)
{
	return routing_forwards(dev, family) && routing_is_addressed(dev, family);
}

/*
 * Of a frame that arrives from outside, we may know only the packet's destination.  Its sender
 * would address it to the destination, if that is on this link, or else to a router.
 */
static void infer_destination(struct passage *p)
{
	const struct device *own;
	const struct address *to = &p->at.flow.to;
	const struct route_answers *hops =
		find_own_end(p, &own) ? routing_peek(own, &p->at.flow) : NULL;
	const struct route_answer *hop;

	if (!hops)
		return;
	hop = hops->at;
	if (hop->ifindex == own->ifindex && !hop->local) {
		if (!hop->gateway.family)
			routing_address_frame(own, to, &p->at.frame);
		return;
	}
	if (!hop->local && (hop->result == ROUTE_NONE || !could_be_gateway(own, to->family)))
		return;
	if (!hop->local)
		STEP_NOTE(p->s, NOTE_GATEWAY_ASSUMED, .dev = own);
	p->at.frame = (struct frame){ FRAME_ADDRESSED, .mac = p->bridge->link.address };
}

static bool filter_vlans(struct passage *p)
{
	const struct netns *ns = p->bridge->netns;
	const bool known = !netns_lacks_tables(ns);

	if (!p->bridge->link.filters_vlans || (known && admit(p)))
		return true;
	if (known) {
		step_end(p->s, &p->at, END_NO_VLAN, p->at.in_port ?: p->bridge);
		return false;
	}
	STEP_NOTE(p->s, NOTE_FILTERS_VLANS, .dev = p->bridge);
	return true;
}

/* br_handle_frame_finish() and br_dev_xmit() */
void bridging_choose_port(struct stepper *s, const struct position *at)
{
	struct passage p = { s, *at, .bridge = at->dev };
	struct device *named = s->query->dev;

	if (!filter_vlans(&p))
		return;
	if (at->in_port)
		routing_note_netfilter(s, at->netns);
	if (!at->was_sent && named) {
		p.as_if_up = !s->steered;
		forward_to_known(&p, named);
		return;
	}
	if (!at->was_sent && at->frame.addressing == FRAME_FOR_ANYONE && at->flow.to.family) {
		infer_destination(&p);
		/* Listing the ports is dear, and may prove needless. */
		if (!step_has(s, at, !facts_are_wanted(at->netns->world)))
			return;
	}
	if (p.at.frame.addressing == FRAME_ADDRESSED)
		look_up(&p);
	else if (p.at.frame.addressing == FRAME_UNRESOLVED)
		resolve(&p);
	else
		flood(&p);
}
