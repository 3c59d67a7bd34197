// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * STAGE_ROUTE: a packet meets netfilter, at the prerouting hook or at the output hook.  We ask only
 * whether a rule may steer it, and then go on by its route.
 */
#include "model/net/ip_layer.h"
#include "model/net/ruleset_run.h"
#include "model/walk/stages.h"

static void read_bases(const struct netns *ns)
{
	facts_of_netns(ns, TOPIC_NETFILTER);
	if (ns->routing.has_netfilter)
		facts_of_ruleset(ns, RULESET_BASES, 0, NULL);
}

/* Whether every rule can be read.  Those that can are asked either way. */
static bool read_rules(struct stepper *s, const struct position *at, bool nat_is_settled)
{
	const struct routing *routing = &at->netns->routing;

	read_bases(at->netns);
	if (routing->netfilter_unread)
		step_rules_unread(s, at, UNREAD_DENIED);
	else if (routing->ruleset.has_legacy && !nat_is_settled)
		step_rules_unread(s, at, UNREAD_LEGACY);
	else if (!netns_has_tables(at->netns) ||
		 (routing->has_netfilter && !routing->ruleset.is_read))
		step_rules_unread(s, at, UNREAD_UNRECORDED);
	else
		return !routing->ruleset.has_legacy;
	return false;
}

/* A query that names no protocol is judged as UDP, but its user may well mean TCP. */
static bool may_be_tcp(const struct stepper *s, const struct position *at)
{
	return !s->query->types && !at->packet.wrapped && at->flow.protocol == IPPROTO_UDP;
}

static struct rule_run describe(const struct position *at, enum rule_hook hook)
{
	const bool has_mark =
		(at->flow.has_mark || at->dev || !at->lost_mark) && !(at->doubts & DOUBT_MARK);
	const gso_set portless =
		BIT(GSO_GRE) | BIT(GSO_GRE_CSUM) | BIT(GSO_IPXIP4) | BIT(GSO_IPXIP6);
	const gso_set over_udp = BIT(GSO_UDP_TUNNEL) | BIT(GSO_UDP_TUNNEL_CSUM);
	struct rule_run run = { at->netns, at->flow, .in = at->dev };

	if (has_mark)
		run.mark = (struct partial_mark){ at->flow.mark, UINT32_MAX };
	if (at->dev && (at->doubts & DOUBT_SOURCE)) {
		run.flow.from = (struct address){ 0 };
		run.flow.source_port = 0;
	}
	if (!run.flow.protocol && (at->packet.types & portless) && !(at->packet.types & over_udp)) {
		if (at->packet.types & (BIT(GSO_GRE) | BIT(GSO_GRE_CSUM)))
			run.flow.protocol = IPPROTO_GRE;
		run.lacks_ports = true;
	}
	if (hook == AT_EGRESS) {
		run.in = NULL;
		run.out = at->dev;
		run.mark = (struct partial_mark){ 0 };
	} else if (hook == AT_OUTPUT) {
		const struct route_answers *hops = facts_route(at->netns, &at->flow);

		run.is_local = true;
		run.out = hops->len == 1 ? facts_device(at->netns, hops->at->ifindex) : NULL;
		if (run.out && address_is_any(&run.flow.from))
			run.flow.from = hops->at->source;
	}
	return run;
}

/* A UDP tunnel's packet has the mark with which its payload has left the last hook. */
static void inherit_mark(const struct stepper *s, const struct position *at, struct rule_run *run)
{
	const struct position *entry = &s->wrapped.at[at->packet.inner - 1];
	const struct rule_run outer = *run;

	/* Unless routes depend on it, the chains that could tell have not been read. */
	if (!routing_marks_read(&at->netns->routing)) {
		run->mark = (struct partial_mark){ 0 };
		return;
	}
	run->flow = entry->flow;
	run->flow.protocol = may_be_tcp(s, entry) ? 0 : entry->flow.protocol;
	run->is_local = !entry->packet.forwarded;
	run->in = entry->reach.how == REACH_ROUTING ? entry->reach.via : NULL;
	run->out = entry->dev;
	if (!run->is_local)
		ruleset_run(run, AT_FORWARD);
	ruleset_run(run, AT_POSTROUTING);
	run->flow = outer.flow;
	run->is_local = true;
	run->in = NULL;
	run->out = outer.out;
	run->steered_in = run->rewritten = 0;
}

/* Widens the connection's mark to whatever the packets of either direction may leave there. */
static void learn_ct_mark(struct rule_run *start)
{
	const struct flow *flow = &start->flow;
	const struct address any = { .family = flow->to.family };
	struct rule_run ways[] = { *start, { start->netns, .mark.known = UINT32_MAX } };
	uint32_t known;

	ways[1].flow = (struct flow){ address_is_any(&flow->from) ? any : flow->from, flow->to,
				      flow->protocol, .source_port = flow->port,
				      .port = flow->source_port };
	do {
		known = start->ct_mark.known;
		for (size_t i = 0; i < ARRAY_SIZE(ways); i++) {
			struct rule_run run = ways[i];

			run.ct_mark = start->ct_mark;
			for (enum rule_hook hook = AT_PREROUTING; hook < AT_EGRESS; hook++) {
				run.steered_in = 0;
				ruleset_run(&run, hook);
			}
			start->ct_mark = run.ct_mark;
		}
	} while (known != start->ct_mark.known);
}

static struct rule_run run_hook(const struct stepper *s, const struct position *at,
				struct rule_run start, enum rule_hook hook)
{
	struct rule_run run;

	/* A connection has no mark until a rule gives it one, and most rules never ask. */
	if (routing_marks_read(&at->netns->routing))
		start.ct_mark.known = UINT32_MAX;
	for (bool is_learned = !start.ct_mark.known;; is_learned = true) {
		run = start;
		if (hook == AT_OUTPUT && at->tunnel && at->packet.inner &&
		    at->tunnel->kind->ops->over_udp)
			inherit_mark(s, at, &run);
		ruleset_run(&run, hook);
		if (is_learned || !run.has_read_ct_mark)
			return run;
		learn_ct_mark(&start);
	}
}

static bool is_routed_otherwise(const struct netns *ns, struct flow flow, uint32_t mark)
{
	const struct route_answers *usual = facts_route(ns, &flow);

	flow.mark = mark;
	return !route_answers_equal(usual, facts_route(ns, &flow));
}

/* Whether @mark may make a routing rule or an IPsec policy treat the packet otherwise. */
static bool mark_steers(const struct position *at, struct partial_mark mark)
{
	struct flow flow = at->dev ? ip_flow_from(at->dev, at->flow) : at->flow;

	flow.has_mark = true;
	vec_for_each(rule, &at->netns->routing.rules) {
		const uint32_t open = rule->mark_mask & ~mark.known;
		struct flow filled = flow;

		if (!rule->mark_mask || rule->prefix.family != flow.to.family)
			continue;
		rule_fill_flow(rule, &filled);
		if (is_routed_otherwise(at->netns, filled, mark.value | (rule->mark & open)) ||
		    is_routed_otherwise(at->netns, filled, mark.value | (~rule->mark & open)))
			return true;
	}
	vec_for_each(policy, &at->netns->routing.ipsec.policies)
		if ((policy->mark_mask & ((mark.value ^ flow.mark) | ~mark.known)) &&
		    address_in_prefix(&flow.to, &policy->prefix, policy->prefix_len))
			return true;
	return false;
}

static bool has_hook(const struct position *at, enum rule_hook hook)
{
	const struct routing *routing = &at->netns->routing;

	/* A tunnel's packet may have a mark from the hooks that its payload has passed. */
	if (hook == AT_OUTPUT && at->tunnel && routing->ruleset.bases.len &&
	    routing_marks_read(routing))
		return true;
	vec_for_each(base, &routing->ruleset.bases)
		if (base->hook == hook)
			return true;
	return false;
}

/* Which of the rules at a hook can have an effect. */
enum scope {
	SCOPE_ALL,
	SCOPE_NO_NAT,	/* the flow's translation is known */
	SCOPE_NO_MARKS, /* the packet will not be routed here */
};

/* Whether a routing rule that could apply to the packet reads a field that @run has rewritten. */
static bool rewrite_steers(const struct rule_run *run)
{
	vec_for_each(rule, &run->netns->routing.rules)
		if (rule_open_keys(rule, &run->flow) & run->rewritten)
			return true;
	return false;
}

/* Runs the hook, and counts what steers by way of the routing rules too. */
static struct rule_run judge(const struct stepper *s, const struct position *at,
			     struct rule_run start, enum rule_hook hook, enum scope scope)
{
	struct rule_run run = run_hook(s, at, start, hook);

	if (run.steered_in || scope == SCOPE_NO_MARKS)
		return run;
	if (run.marked_in && mark_steers(at, run.mark)) {
		run.steered_in = run.marked_in;
		run.by = STEER_MARK;
		run.port = run.marked_port;
	} else if (run.rewritten && rewrite_steers(&run)) {
		run.steered_in = run.rewritten_in;
		run.by = STEER_HEADER;
		run.port = run.rewritten_port;
	}
	return run;
}

/* For a rule that names no port, or only those that it spares: one that it takes, or 0. */
static uint16_t find_port(const struct stepper *s, const struct position *at, struct rule_run start,
			  enum rule_hook hook, enum scope scope)
{
	static const uint16_t ports[] = { 80, 443, 1, UINT16_MAX };

	for (size_t i = 0; i < ARRAY_SIZE(ports); i++) {
		start.flow.port = ports[i];
		if (judge(s, at, start, hook, scope).steered_in)
			return ports[i];
	}
	return 0;
}

static void ask(struct stepper *s, struct position *at, enum rule_hook hook, enum scope scope)
{
	struct rule_run start, run;

	if (!at->flow.to.family || !has_hook(at, hook))
		return;
	start = describe(at, hook);
	start.skips_nat = scope == SCOPE_NO_NAT;
	start.is_plain_input = hook == AT_PREROUTING && scope != SCOPE_NO_MARKS &&
			       !at->packet.wrapped && !at->packet.encapsulated;
	run = judge(s, at, start, hook, scope);
	if (may_be_tcp(s, at)) {
		struct rule_run tcp;

		start.flow.protocol = IPPROTO_TCP;
		tcp = judge(s, at, start, hook, scope);
		/* Without a port, UDP is the easier to check. */
		if (tcp.steered_in && (tcp.port || at->flow.port || !run.steered_in))
			run = tcp;
	}
	if (run.steered_in && run.flow.protocol == IPPROTO_TCP && !run.port && !at->flow.port)
		run.port = find_port(s, at, start, hook, scope);
	if (run.rewritten & BIT(FLOW_SOURCE))
		at->doubts |= DOUBT_SOURCE;
	if (at->netns->routing.ruleset.has_gaps)
		step_rules_unread(s, at, UNREAD_GAPS);
	if (run.steered_in) {
		step_may_steer(s, at, NULL,
			       (struct steering){ run.by, .chain = run.steered_in,
						  .protocol = run.flow.protocol,
						  .port = run.port });
		at->doubts |= DOUBT_ADDRESSES;
	} else if (run.marked_in && hook < AT_PREROUTING) {
		at->doubts |= DOUBT_MARK;
	} else if (run.marked_in && at->flow.has_mark) {
		at->flow.mark = run.mark.value;
	}
}

/*
 * A VPN takes what has no mark, and marks its own packets so that they get past it.  The route of
 * those is no way for ours.
 */
static bool enters_vpn(const struct position *at)
{
	const struct flow flow = at->dev ? ip_flow_from(at->dev, at->flow) : at->flow;
	const struct route_answer *hop = flow.to.family ? facts_route(at->netns, &flow)->at : NULL;
	const struct device *dev = hop && routing_marks_read(&at->netns->routing)
					   ? facts_device(at->netns, hop->ifindex)
					   : NULL;

	/* WireGuard tells its mark only to those who could read the rules too. */
	if (dev && streq(dev->kind->name, "wireguard"))
		return dev->link.details.mark || at->netns->routing.netfilter_unread;
	return dev && streq(dev->kind->name, "tun") && !packet_link_header(dev);
}

static bool heeds_rules(const struct stepper *s)
{
	return s->query->heeds_rules && !s->about_stack;
}

void netfilter_ask(struct stepper *s, struct position *at, bool nat_is_settled)
{
	const struct routing *routing = &at->netns->routing;
	bool is_known;

	if (heeds_rules(s)) {
		is_known = read_rules(s, at, nat_is_settled);
	} else {
		if (at->dev)
			facts_of_netns(at->netns, TOPIC_NETFILTER);
		is_known = !routing->has_netfilter && !routing->netfilter_unread;
	}
	if (!is_known && routing->has_netfilter && !s->about_stack)
		at->doubts |= DOUBT_ADDRESSES;
	/* A packet comes in without a mark, and only a hook or a rule can give it one. */
	if (at->dev && (at->doubts & DOUBT_MARK))
		at->flow.has_mark &= at->flow.mark != 0;
	else if (at->dev)
		at->flow.has_mark |= at->lost_mark && is_known;
	if (!heeds_rules(s))
		return;
	if (!at->flow.has_mark && !(at->doubts & DOUBT_MARK))
		at->flow.has_mark = enters_vpn(at);
	ask(s, at, at->dev ? AT_PREROUTING : AT_OUTPUT, nat_is_settled ? SCOPE_NO_NAT : SCOPE_ALL);
}

void netfilter_ask_bridged(struct stepper *s, const struct position *at)
{
	const bool ipv6 = at->flow.to.family == AF_INET6;
	struct position copy = *at;

	if (!heeds_rules(s) || packet_is_tagged(&at->packet))
		return;
	facts_of_netns(at->netns, TOPIC_SETTINGS);
	if (!at->netns->routing.all.filters_bridged[ipv6] &&
	    !at->dev->link.ip.filters_bridged[ipv6])
		return;
	read_rules(s, at, false);
	ask(s, &copy, AT_PREROUTING, SCOPE_NO_MARKS);
}

void netfilter_ask_ingress(struct stepper *s, struct position *at)
{
	const struct device *master;

	if (!heeds_rules(s))
		return;
	read_bases(at->netns);
	ask(s, at, AT_INGRESS, SCOPE_ALL);
	master = facts_device(at->netns, at->dev->link.master);
	if (master && master->kind->ops->choose_port)
		ask(s, at, AT_BRIDGE, SCOPE_ALL);
}

void netfilter_ask_egress(struct stepper *s, const struct position *at)
{
	struct position copy = *at;

	if (heeds_rules(s))
		ask(s, &copy, AT_EGRESS, SCOPE_NO_MARKS);
}

void netfilter_step(struct stepper *s, const struct position *from)
{
	struct position at = *from;

	netfilter_ask(s, &at, translate_tracked(s, from) != NULL);
	step_to(s, &at, STAGE_LOOKUP, at.dev);
}
