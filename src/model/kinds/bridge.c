// SPDX-License-Identifier: GPL-2.0-or-later
/* The Linux bridge: how it chooses the ports for a frame, and how its features follow theirs. */
#include "model/kinds/family.h"
#include "model/net/ip_layer.h"

/* One frame inside the bridge. */
struct passage {
	struct stepper *s;
	struct position at;
	struct device *bridge;
	uint16_t vid;  /* 0 unless vlans are filtered */
	bool as_if_up; /* even a port that cannot transmit now is open */
};

static void send_on(struct stepper *s, const struct position *at)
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
static void take_in(struct stepper *s, const struct position *at, struct device *bridge)
{
	struct position next = *at;

	next.in_port = at->dev;
	if (!s->about_stack && !link_is_up(&bridge->link))
		step_end(s, at, END_DOWN, bridge);
	else if (!s->about_stack && !device_uses(bridge, at->dev))
		step_end(s, at, why_closed(at->dev), at->dev);
	else
		step_to(s, &next, STAGE_SWITCH, bridge);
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
	step_to(p->s, &next, STAGE_INGRESS, p->bridge);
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

	if (!p->at.in_port || p->at.frame.is_encrypted || packet_is_tagged(packet))
		return false;
	facts_of_netns(ns, TOPIC_SETTINGS);
	return ns->routing.all.filters_bridged[packet->ipv6] ||
	       p->bridge->link.ip.filters_bridged[packet->ipv6];
}

/* br_nf_dev_queue_xmit() leaves no room for a tag, and fragments where a router would. */
static bool fit_to_port(const struct passage *p, struct packet *packet, const struct device *port)
{
	const uint32_t mtu = port->link.mtu;

	if (packet_is_whole(packet) || packet_segment_length(packet) <= mtu)
		return true;
	if (!meets_netfilter(p, packet))
		return packet_segment_fits(packet, port);
	if (!packet->may_fragment || mtu <= packet->headers)
		return false;
	packet_flatten(packet, 0);
	packet->size = mtu - packet->headers;
	return true;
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
	return (port->link.port.no_learning || p->bridge->link.never_learns) &&
	       !floods_unicast(&port->link.port);
}

/* br_forward() */
static bool forward(const struct passage *p, struct device *port, struct reach reach)
{
	struct position next;

	if (!is_open(p, port) || !leave_by(p, port, &next))
		return false;
	next.reach = reach;
	next.was_bridged = p->at.in_port;
	/* The request for the neighbour must leave by @port, and then the packet. */
	if (reach.how == REACH_UNLEARNED_PORT &&
	    (!floods_group(p, &port->link.port, next.frame.next_hop.family == AF_INET) ||
	     needs_entry(p, port)))
		next.doubts |= DOUBT_NEIGHBOUR;
	if (!fit_to_port(p, &next.packet, port))
		next.ending = END_TOO_LONG;
	step_to(p->s, &next, STAGE_TRANSMIT, port);
	return true;
}

static void forward_to_known(const struct passage *p, struct device *port)
{
	if (!forward(p, port, (struct reach){ REACH_KNOWN_PORT, .via = p->bridge }))
		step_end(p->s, &p->at, is_open(p, port) ? END_NO_VLAN : why_closed(port), port);
}

/* For an unresolved neighbour no flag closes a port, but it may raise a doubt. */
static bool floods_to(const struct passage *p, const struct port *port)
{
	const struct link_frame *frame = &p->at.frame;

	if (frame->addressing != FRAME_FOR_GROUP)
		return frame->addressing != FRAME_ADDRESSED || floods_unicast(port);
	return floods_group(p, port,
			    frame->mac.len ? frame->mac.bytes[0] == UINT8_MAX
					   : !address_is_multicast(&frame->next_hop));
}

static size_t forward_to_all(const struct passage *p, struct reach reach)
{
	AUTO_DEVICES(few);
	const struct devices *ports =
		step_listeners(p->s, &p->at, p->bridge, &p->bridge->lowers, &few);
	size_t count = 0;

	vec_for_each(port, ports)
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
	size_t count;

	facts_of_device(p->bridge, TOPIC_STACK);
	p->at.frame.is_copy |= addressing != FRAME_UNRESOLVED;
	count = forward_to_all(p, reach);
	if (!count && s->about_stack) {
		p->as_if_up = true;
		count = forward_to_all(p, reach);
		if (count)
			NOTE(s->notes, NOTE_PORTS_IDLE, .dev = p->bridge);
	}
	if (count > 1 && addressing == FRAME_ADDRESSED)
		NOTE(s->notes, NOTE_FLOODS, .dev = p->bridge);
	/* A macvlan on the bridge may want it. */
	if (addressing != FRAME_FOR_ANYONE)
		count += pass_up(p);
	if (!count)
		step_end(s, &entering,
			 !s->about_stack || p->bridge->lowers.len ? END_NO_PORT : END_OPEN,
			 p->bridge);
}

static void look_up(struct passage *p)
{
	const struct hw_address *mac = &p->at.frame.mac;
	const uint32_t entry = facts_port(p->bridge, mac, p->vid)->port;
	struct device *port;

	if (entry == p->bridge->ifindex || hw_address_equal(mac, &p->bridge->link.address)) {
		p->at.frame.mac = p->bridge->link.address;
		if (!pass_up(p))
			step_end(p->s, &p->at, END_NO_VLAN, p->bridge);
		return;
	}
	port = facts_device(p->bridge->netns, entry);
	if (port)
		forward_to_known(p, port);
	else
		flood(p);
}

/* The device by which this namespace's IP layer is on the frame's vlan, or NULL. */
static const struct device *find_own_end(const struct passage *p)
{
	struct position up;

	if (!p->at.in_port || !leave_by(p, p->bridge, &up))
		return NULL;
	return packet_is_tagged(&up.packet) ? step_find_vlan(p->bridge, up.packet.tags[0])
					    : p->bridge;
}

static void resolve(struct passage *p)
{
	const struct device *own = find_own_end(p);

	/* The neighbour's answer must find its way back. */
	if (p->at.sender && p->at.in_port && needs_entry(p, p->at.in_port))
		p->at.doubts |= DOUBT_NEIGHBOUR;
	if (own && ip_answers_for(own, &p->at.frame.next_hop))
		pass_up(p);
	else
		flood(p);
}

/*
 * Of a frame that arrives from outside, we may know only the packet's destination.  Its sender
 * would address it to the destination, if that is on this link, or else to a router.
 */
static void infer_destination(struct passage *p)
{
	const struct device *own = find_own_end(p);
	const struct route_answer *hop = own ? ip_route_from(own, &p->at.flow) : NULL;
	const struct address *to = &p->at.flow.to;

	if (!hop)
		return;
	if (hop->ifindex == own->ifindex && !hop->local) {
		if (!hop->gateway.family)
			p->at.frame = step_address_frame(own, to);
		return;
	}
	if (!hop->local && (hop->result == ROUTE_NONE || !ip_forwards(own, to->family) ||
			    !ip_is_addressed(own, to->family)))
		return;
	if (!hop->local)
		NOTE(p->s->notes, NOTE_GATEWAY_ASSUMED, .dev = own);
	p->at.frame = (struct link_frame){ FRAME_ADDRESSED, .mac = p->bridge->link.address };
}

static bool filter_vlans(struct passage *p)
{
	const struct netns *ns = p->bridge->netns;
	const bool known = netns_has_tables(ns);

	if (!p->bridge->link.filters_vlans || (known && admit(p)))
		return true;
	if (known) {
		step_end(p->s, &p->at, END_NO_VLAN, p->at.in_port ?: p->bridge);
		return false;
	}
	NOTE(p->s->notes, NOTE_FILTERS_VLANS, .dev = p->bridge);
	return true;
}

/* br_handle_frame_finish() and br_dev_xmit() */
static void choose_port(struct stepper *s, const struct position *at)
{
	struct passage p = { s, *at, .bridge = at->dev };
	const struct path_query *query = s->query;
	struct device *named = !at->sender		? query->dev
			       : query->dev == p.bridge ? query->port
							: NULL;

	if (!filter_vlans(&p))
		return;
	if (named) {
		p.as_if_up = s->about_stack;
		forward_to_known(&p, named);
		return;
	}
	if (!at->sender && at->frame.addressing == FRAME_FOR_ANYONE && at->flow.to.family)
		infer_destination(&p);
	if (p.at.frame.addressing == FRAME_ADDRESSED)
		look_up(&p);
	else if (p.at.frame.addressing == FRAME_UNRESOLVED)
		resolve(&p);
	else
		flood(&p);
}

/* br_features_recompute().  Without ports, a bridge has whatever is requested. */
static void settle(struct settling *s)
{
	if (s->dev->lowers.len)
		ports_settle(s, false);
}

static void witness(const struct device *dev, struct quirks *quirks)
{
	if (dev->lowers.len)
		ports_witness(dev, quirks);
}

static known_set mask_limit(const struct device *dev, enum hidden_mask mask)
{
	if (mask == MASK_ENCAPSULATED && !device_has_quirk(dev, QUIRK_BRIDGE_TAKES_TUNNELS))
		return 0;
	return MASK_EVERYTHING;
}

static known_set mask_from_below(const struct device *dev, UNUSED enum hidden_mask mask)
{
	return device_has_quirk(dev, QUIRK_BRIDGE_MASKS_FOLLOW_PORTS) ? F_FROM_ANY_PORT : 0;
}

static const struct kind_ops ops = {
	PORTS_OPS,
	.send = send_on,
	.take_in = take_in,
	.choose_port = choose_port,
	.settle = settle,
	.mask_limit = mask_limit,
	.mask_from_below = mask_from_below,
	.witness = witness,
};

const struct kind bridge_kinds[] = {
	{ "bridge", &ops, PORTS_MASKS },
	{ 0 },
};
