// SPDX-License-Identifier: GPL-2.0-or-later
/* STAGE_LOOKUP and STAGE_ENCRYPT: rules, routes and IPsec policies choose a packet's next device.
 */
#include <sys/param.h>

#include "model/net/ip_layer.h"
#include "model/walk/stages.h"

#define RP_FILTER_STRICT 1

static bool is_for_tunnel(const struct position *at)
{
	return at->reach.how == REACH_REMOTE;
}

/* The device to name for a trouble with the route; NULL for a socket's packet. */
static struct device *culprit(const struct position *at)
{
	return is_for_tunnel(at) ? at->tunnel : at->dev;
}

static void give_up(struct stepper *s, const struct position *at, enum ending ending)
{
	step_end(s, at, ending, culprit(at));
}

static void take_hop(struct stepper *s, const struct position *at, const struct route_answer *hop)
{
	struct device *dev = facts_device(at->netns, hop->ifindex);
	const bool group = hop->group || (address_is_group(&at->flow.to) && !hop->gateway.family);
	const struct address *next_hop =
		hop->gateway.family && !group ? &hop->gateway : &at->flow.to;
	struct position next = *at;

	if (!dev) {
		give_up(s, at, is_for_tunnel(at) ? END_LOWER_UNSEEN : END_NO_DEVICE);
		return;
	}
	next.packet.routed = true;
	next.packet.route_mtu = hop->mtu;
	next.encap = hop->encap;
	next.frame = (struct link_frame){ .next_hop = *next_hop };
	next.flow.iif = 0;
	next.doubts &= ~DOUBT_PORT;
	if (s->query->heeds_rules && at->netns->routing.ruleset.translates_sources)
		next.doubts |= DOUBT_SOURCE;
	if (!s->about_stack && group)
		next.frame.addressing = FRAME_FOR_GROUP;
	else if (!s->about_stack)
		next.frame = step_address_frame(dev, next_hop);
	step_to(s, &next, STAGE_TRANSMIT, dev);
}

/* xfrm_output().  In tunnel mode the result is routed anew. */
static void transform(struct stepper *s, const struct position *at,
		      const struct ipsec_policy *policy, const struct route_answer *hop)
{
	const struct ipsec_state *state =
		ipsec_find_state(&at->netns->routing.ipsec, policy, &at->flow.to);
	struct position next = *at;
	const struct route_answers *hops;

	if (!state) {
		give_up(s, at, END_IPSEC_UNSURE);
		return;
	}
	if (next.packet.types)
		next.packet.transform = state->offloaded ? TRANSFORM_OFFLOADED : TRANSFORM_SOFTWARE;
	next.packet.inner = 0;
	next.flow = (struct flow){ state->remote, at->flow.from, .has_mark = at->flow.has_mark,
				   .mark = at->flow.mark };
	if (hop && address_is_any(&policy->remote)) {
		take_hop(s, &next, hop);
		return;
	}
	next.packet.wrapped = true;
	next.flow.from = policy->local;
	if (is_for_tunnel(at))
		next.reach.address = state->remote;
	hops = facts_route(at->netns, &next.flow);
	vec_for_each(outer, hops) {
		if (outer->result == ROUTE_NONE || outer->result == ROUTE_BY_RULES)
			give_up(s, at, outer->result == ROUTE_NONE ? END_UNROUTABLE : END_BY_RULES);
		else
			take_hop(s, &next, outer);
	}
}

static void blame_source(struct stepper *s, const struct position *at)
{
	step_may_steer(s, at, NULL, (struct steering){ .by = STEER_SOURCE });
}

/* With @doubts_source, it says so if another source could get another ruling. */
static struct ipsec_ruling ask_ipsec(struct stepper *s, const struct position *at,
				     enum ipsec_direction direction, uint32_t if_id,
				     bool doubts_source)
{
	const struct ipsec *ipsec = &at->netns->routing.ipsec;
	const struct ipsec_ruling ruling = ipsec_rule_on(ipsec, direction, if_id, &at->flow);
	struct flow any = at->flow;

	any.from = (struct address){ 0 };
	if (doubts_source && ipsec_rule_on(ipsec, direction, if_id, &any).effect != ruling.effect)
		blame_source(s, at);
	return ruling;
}

/* nf_xfrm_me_harder() asks the policies again once the source is translated. */
static struct ipsec_ruling ask_ipsec_out(struct stepper *s, struct position *at,
					 const struct route_answer *hop)
{
	const struct routing *routing = &at->netns->routing;
	const struct flow *tracked = routing->ipsec.policies.len ? translate_tracked(s, at) : NULL;
	bool may_translate = routing->ruleset.translates_sources && !tracked;

	if (tracked)
		at->flow.from = tracked->from;
	/* Masquerading would give this host's own packet the source that it has. */
	if (!at->dev && address_equal(&at->flow.from, &hop->source))
		may_translate &= ask_ipsec(s, at, IPSEC_OUT, 0, false).effect != IPSEC_TRANSFORMS;
	return ask_ipsec(s, at, IPSEC_OUT, 0,
			 !hop->local &&
				 (may_translate || (at->dev && (at->doubts & DOUBT_SOURCE))));
}

void encrypt_step(struct stepper *s, const struct position *at)
{
	const struct ipsec_ruling ruling = ask_ipsec(
		s, at, IPSEC_OUT, at->tunnel->link.tunnel.if_id, at->doubts & DOUBT_SOURCE);

	if (ruling.effect == IPSEC_TRANSFORMS)
		transform(s, at, ruling.policy, NULL);
	else if (ruling.effect == IPSEC_UNSURE)
		give_up(s, at, END_IPSEC_UNSURE);
	else
		give_up(s, at,
			ruling.effect == IPSEC_BLOCKS ? END_IPSEC_BLOCKS : END_NO_IPSEC_POLICY);
}

/* __xfrm_policy_check().  Only of a packet that we have followed do we know that it is clear. */
static bool passes_inbound_ipsec(struct stepper *s, const struct position *at,
				 enum ipsec_direction direction)
{
	const bool ipv6 = at->flow.to.family == AF_INET6;
	enum ipsec_effect effect;

	if ((at->dev->link.ip.skips_ipsec[ipv6] || at->netns->routing.all.skips_ipsec[ipv6]) &&
	    (!ipv6 || direction == IPSEC_FORWARD))
		return true;
	effect = ask_ipsec(s, at, direction, 0, (at->doubts & DOUBT_SOURCE) && at->packet.types)
			 .effect;
	if (effect == IPSEC_BLOCKS)
		give_up(s, at, END_IPSEC_BLOCKS);
	else if (effect == IPSEC_TRANSFORMS && at->packet.types && at->sender)
		give_up(s, at, END_IPSEC_EXPECTED);
	else
		return true;
	return false;
}

static void send_out(struct stepper *s, const struct position *at, const struct route_answer *hop)
{
	const struct device *dev = netns_find_ifindex(at->netns, hop->ifindex);
	const bool for_tunnel = is_for_tunnel(at);
	struct position next = *at;
	struct ipsec_ruling ruling;

	if ((hop->result == ROUTE_ENCAPSULATED || hop->encap.present) &&
	    address_is_any(&hop->encap.remote)) {
		give_up(s, at, END_ENCAPSULATED);
		return;
	}
	/* No working tunnel is its own underlay, so this one was made elsewhere. */
	if (for_tunnel && !s->about_stack && at->tunnel->kind->hides_netns && dev == at->tunnel) {
		give_up(s, at, END_NETNS_UNSEEN);
		return;
	}
	if (!at->dev && address_is_any(&at->flow.from))
		next.flow.from = hop->source;
	if (at->netns->routing.ipsec.unread)
		NOTE(s->notes, for_tunnel ? NOTE_UNDERLAY_IPSEC_UNREAD : NOTE_ROUTE_IPSEC_UNREAD,
		     .dev = for_tunnel ? at->tunnel : dev);
	ruling = ask_ipsec_out(s, &next, hop);
	if (ruling.effect == IPSEC_PASSES || hop->local) {
		take_hop(s, &next, hop);
	} else if (ruling.effect == IPSEC_TRANSFORMS) {
		if (dev && at->dev &&
		    packet_segment_length(&at->packet) + IPSEC_GROWTH_MAX > dev->link.mtu)
			NOTE(s->notes, NOTE_NEAR_IPSEC_MTU, .dev = dev);
		transform(s, &next, ruling.policy, hop);
	} else {
		give_up(s, at, ruling.effect == IPSEC_BLOCKS ? END_IPSEC_BLOCKS : END_IPSEC_UNSURE);
	}
}

static void deliver(struct stepper *s, const struct position *at)
{
	if (passes_inbound_ipsec(s, at, IPSEC_IN))
		step_to(s, at, at->packet.inner ? STAGE_UNWRAP : STAGE_SOCKET, at->dev);
}

/* ip_forward() and ip6_forward() */
static bool may_forward(struct stepper *s, const struct position *at)
{
	if (!ip_forwards(at->dev, at->flow.to.family)) {
		give_up(s, at, END_NOT_FORWARDING);
		return false;
	}
	if (at->packet.lacks_ttl || address_needs_zone(&at->flow.from)) {
		give_up(s, at, at->packet.lacks_ttl ? END_EXPIRED : END_LINK_LOCAL);
		return false;
	}
	return passes_inbound_ipsec(s, at, IPSEC_FORWARD);
}

static void lack_route(struct stepper *s, const struct position *at)
{
	struct device *tunnel = is_for_tunnel(at) ? at->tunnel : NULL, *bound;
	struct position next = *at;

	/* Some tunnels may be routed in another namespace than the one that we asked. */
	if (!tunnel || (!s->about_stack && !tunnel->kind->hides_netns)) {
		give_up(s, at, END_UNROUTABLE);
		return;
	}
	bound = facts_device(at->netns, at->flow.oif);
	if (!bound) {
		give_up(s, at, at->flow.oif ? END_LOWER_UNSEEN : END_NO_ROUTE_TO_REMOTE);
		return;
	}
	NOTE(s->notes, NOTE_UNDERLAY_BOUND, .dev = tunnel);
	next.frame = (struct link_frame){ 0 };
	step_to(s, &next, STAGE_TRANSMIT, bound);
}

static void follow_hops(struct stepper *s, const struct position *at,
			const struct route_answers *hops)
{
	const struct route_answer *first = hops->at;

	if (first->result == ROUTE_BY_RULES || first->result == ROUTE_BY_SOURCE) {
		give_up(s, at, first->result == ROUTE_BY_RULES ? END_BY_RULES : END_BY_SOURCE);
	} else if (at->dev && (first->local || first->group || address_is_group(&at->flow.to))) {
		deliver(s, at);
	} else if (at->dev && !may_forward(s, at)) {
		return;
	} else if (first->result == ROUTE_NONE) {
		lack_route(s, at);
	} else {
		if (hops->len > 1)
			NOTE(s->notes, NOTE_MULTIPATH, .dev = culprit(at));
		vec_for_each(hop, hops)
			send_out(s, at, hop);
	}
}

/* One branch for each other route that a rule gives to some flow like ours. */
static bool follow_other_rules(struct stepper *s, const struct position *at)
{
	const struct flows *flows = facts_other_flows(at->netns, &at->flow);
	struct position other = *at;

	vec_for_each(flow, flows) {
		other.flow = *flow;
		follow_hops(s, &other, facts_route(at->netns, flow));
	}
	return flows->len;
}

/* Whether a rule that goes by the source would route a forwarded packet otherwise with another. */
static bool source_steers(const struct position *at, const struct route_answers *usual)
{
	struct flow any = at->flow;

	any.from = (struct address){ 0 };
	vec_for_each(rule, &at->netns->routing.rules) {
		struct flow filled = any;

		if (!(rule_open_keys(rule, &any) & BIT(FLOW_SOURCE)))
			continue;
		rule_fill_flow(rule, &filled);
		/* No packet comes in from an address of this host. */
		if (facts_route(at->netns, &(struct flow){ .to = filled.from })->at->local &&
		    rule->source_len == 8 * address_len(&rule->source) && !rule->inverted)
			continue;
		if (!route_answers_equal(usual, facts_route(at->netns, &filled)) ||
		    !route_answers_equal(usual, facts_route(at->netns, &any)))
			return true;
	}
	return false;
}

static void route(struct stepper *s, const struct position *at)
{
	const uint32_t choices =
		BIT(FLOW_SOURCE) | BIT(FLOW_MARK) | BIT(FLOW_SOURCE_PORT) | BIT(FLOW_PORT);
	const struct route_answers *hops = facts_route(at->netns, &at->flow);
	uint32_t open = facts_open_keys(at->netns, &at->flow);

	if (at->dev && (at->doubts & DOUBT_SOURCE) && !(open & BIT(FLOW_SOURCE)) &&
	    !hops->at->local && source_steers(at, hops))
		blame_source(s, at);
	follow_hops(s, at, hops);
	if (!s->about_stack && (open & choices)) {
		if (follow_other_rules(s, at))
			NOTE(s->notes, NOTE_ROUTE_BRANCHES, .dev = culprit(at),
			     .number = open & choices);
		open &= ~choices;
	}
	if (open && is_for_tunnel(at))
		NOTE(s->notes, NOTE_UNDERLAY_RULES, .dev = at->tunnel, .number = open);
	else if (open)
		NOTE(s->notes, NOTE_ROUTE_RULES,
		     .dev = netns_find_ifindex(at->netns, hops->at->ifindex), .number = open);
}

/* fib_validate_source() */
static bool source_is_valid(const struct position *at)
{
	const struct device *dev = at->dev;
	const struct ip_settings *all = &at->netns->routing.all;
	const uint8_t filter = MAX(all->rp_filter, dev->link.ip.rp_filter);
	const struct device *vrf = device_vrf(dev);
	const struct flow back = { at->flow.from, .oif = vrf ? vrf->ifindex : 0 };
	const struct route_answers *hops;

	if (back.to.family != AF_INET || address_is_any(&back.to))
		return true;
	hops = facts_route(at->netns, &back);
	if (hops->at->result == ROUTE_BY_RULES)
		return true;
	if (hops->at->local)
		return all->accepts_own_sources || dev->link.ip.accepts_own_sources;
	/* The kernel's reverse lookup has keys that no request of ours can carry. */
	if (!filter || (at->netns->routing.custom_rules && !vrf))
		return true;
	vec_for_each(hop, hops)
		if (hop->ifindex == dev->ifindex)
			return true;
	return filter != RP_FILTER_STRICT && hops->at->result != ROUTE_NONE;
}

/* The route through @dev: the usual one if that leads there, else that of a socket bound to it. */
static struct route_answer find_hop_through(struct stepper *s, const struct position *at,
					    const struct route_answers *hops, struct device *dev)
{
	const struct device *other = facts_device(at->netns, hops->at->ifindex);
	struct flow bound = at->flow;

	vec_for_each(hop, hops)
		if (hop->ifindex == dev->ifindex && hop->result != ROUTE_NONE)
			return *hop;
	if (hops->at->result == ROUTE_NONE)
		NOTE(s->notes, NOTE_NO_ROUTE, .dev = dev);
	else if (other && hops->len == 1)
		NOTE(s->notes, NOTE_ROUTED_ELSEWHERE, .dev = dev, .other = other);
	bound.oif = dev->ifindex;
	hops = bound.iif ? NULL : facts_route(at->netns, &bound);
	/* Only IPv4 takes a destination without a route to be on the link. */
	if (hops && (hops->at->ifindex == dev->ifindex ||
		     (hops->at->result == ROUTE_NONE && bound.to.family == AF_INET6)))
		return *hops->at;
	return (struct route_answer){ ROUTE_FOUND, .ifindex = dev->ifindex };
}

/* The device by which the IP layer takes in what arrives on @dev. */
static struct device *ip_device_of(struct device *dev)
{
	for (int depth = 0; depth < STACK_DEPTH_MAX; depth++) {
		struct device *master = facts_device(dev->netns, dev->link.master);

		if (!master || master->link.vrf_table)
			break;
		dev = master;
	}
	return dev;
}

/* Naming the way out does not spare a forwarded packet the checks on its way in. */
static bool gets_past_ingress(struct stepper *s, struct position at,
			      const struct route_answers *hops)
{
	at.dev = ip_device_of(s->query->ingress);
	if (!link_is_up(&s->query->ingress->link))
		step_end(s, &at, END_DOWN, s->query->ingress);
	else if (hops->at->local)
		deliver(s, &at);
	else if (!ip_forwards(at.dev, at.flow.to.family))
		give_up(s, &at, END_NOT_FORWARDING);
	else if (hops->at->result == ROUTE_NONE)
		give_up(s, &at, END_UNROUTABLE);
	else
		return true;
	return false;
}

void route_through(struct stepper *s, const struct position *from, struct device *dev)
{
	struct device *ingress = s->query->ingress;
	const bool forwarded = ingress && ingress->netns == dev->netns;
	struct position at = *from;
	const struct route_answers *hops;
	struct route_answer hop;
	uint32_t open;

	at.netns = dev->netns;
	at.dev = NULL;
	if (forwarded) {
		facts_of_netns(at.netns, TOPIC_SETTINGS);
		at.flow = ip_flow_from(ip_device_of(ingress), at.flow);
	}
	facts_of_netns(at.netns, TOPIC_IPSEC);
	at.dev = forwarded ? ip_device_of(ingress) : NULL;
	netfilter_ask(s, &at, false);
	at.dev = NULL;
	hops = facts_route(at.netns, &at.flow);
	if (forwarded && !gets_past_ingress(s, at, hops))
		return;
	hop = find_hop_through(s, &at, hops, dev);
	open = facts_open_keys(at.netns, &at.flow);
	if (open)
		NOTE(s->notes, NOTE_ROUTE_RULES, .dev = dev, .number = open);
	if (hop.result == ROUTE_NONE)
		step_end(s, &at, END_UNROUTABLE, dev);
	else
		send_out(s, &at, &hop);
}

void route_step(struct stepper *s, const struct position *from)
{
	struct position at = *from;

	if (!at.flow.to.family) {
		give_up(s, &at, END_NO_DESTINATION);
		return;
	}
	facts_of_netns(at.netns, TOPIC_IPSEC);
	if (at.dev) {
		facts_of_netns(at.netns, TOPIC_SETTINGS);
		if (!source_is_valid(&at)) {
			give_up(s, &at,
				at.doubts & DOUBT_SOURCE ? END_UP_TO_NETFILTER
							 : END_SOURCE_REFUSED);
			return;
		}
		at.packet.may_have_socket = at.packet.skipped_cells = false; /* ip_rcv_core() */
		at.flow = ip_flow_from(at.dev, at.flow);
		at.reach = (struct reach){ REACH_ROUTING, .via = at.dev };
	}
	route(s, &at);
}
