// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/net/route.h"

#include <linux/rtnetlink.h>

/* BIT() of each flow_key that @flow has. */
static uint32_t flow_keys(const struct flow *flow)
{
	return BIT(FLOW_INGRESS) | (address_is_any(&flow->from) ? 0 : BIT(FLOW_SOURCE)) |
	       (flow->has_mark ? BIT(FLOW_MARK) : 0) | (flow->protocol ? BIT(FLOW_PROTOCOL) : 0) |
	       (flow->source_port ? BIT(FLOW_SOURCE_PORT) : 0) | (flow->port ? BIT(FLOW_PORT) : 0);
}

static bool in_range(struct port_range range, uint16_t port)
{
	return !range.last || (port >= range.first && port <= range.last);
}

/* BIT() of each flow_key in which @flow is not what @rule selects. */
static uint32_t mismatches(const struct policy_rule *rule, const struct flow *flow)
{
	struct address from = flow->from;
	uint32_t keys = 0;

	from.family = flow->to.family;
	if (rule->source_len && !address_in_prefix(&from, &rule->source, rule->source_len))
		keys |= BIT(FLOW_SOURCE);
	if ((flow->mark ^ rule->mark) & rule->mark_mask)
		keys |= BIT(FLOW_MARK);
	if (rule->protocol && rule->protocol != flow->protocol)
		keys |= BIT(FLOW_PROTOCOL);
	if (!in_range(rule->ports, flow->port))
		keys |= BIT(FLOW_PORT);
	if (!in_range(rule->source_ports, flow->source_port))
		keys |= BIT(FLOW_SOURCE_PORT);
	return keys;
}

static bool is_named(const char *selector, const char *name, const char *vrf)
{
	return !*selector || (name && streq(selector, name)) || (vrf && streq(selector, vrf));
}

bool rule_matches(const struct policy_rule *rule, const struct flow *flow,
		  struct rule_devices devices)
{
	const bool selected = address_in_prefix(&flow->to, &rule->prefix, rule->prefix_len) &&
			      !mismatches(rule, flow) && !rule->special &&
			      (!rule->vrf || devices.vrf) &&
			      is_named(rule->iif, devices.iif, flow->iif ? devices.vrf : NULL) &&
			      is_named(rule->oif, devices.oif, flow->oif ? devices.vrf : NULL);

	return rule->prefix.family == flow->to.family && selected != rule->inverted;
}

uint32_t rule_open_keys(const struct policy_rule *rule, const struct flow *flow)
{
	const bool may_select = address_in_prefix(&flow->to, &rule->prefix, rule->prefix_len) &&
				!(mismatches(rule, flow) & flow_keys(flow));

	if (rule->inverted ? rule->prefix.family != flow->to.family : !may_select)
		return 0;
	return rule->keys & ~flow_keys(flow);
}

void rule_fill_flow(const struct policy_rule *rule, struct flow *flow)
{
	const uint32_t open = rule_open_keys(rule, flow);
	const size_t len = address_len(&rule->source);

	if ((open & BIT(FLOW_SOURCE)) && len) {
		flow->from = rule->source;
		if (rule->source_len < 8 * len)
			flow->from.bytes[len - 1] |= 1;
	}
	if (open & BIT(FLOW_MARK)) {
		flow->has_mark = true;
		/* No mark is what a flow has anyway, so try one that such a rule leaves out. */
		flow->mark = rule->mark ?: rule->mark_mask & -rule->mark_mask;
	}
	if (open & BIT(FLOW_PORT))
		flow->port = rule->ports.first;
	if (open & BIT(FLOW_SOURCE_PORT))
		flow->source_port = rule->source_ports.first;
}

static bool differs(uint32_t selector, uint32_t value)
{
	return selector && value && selector != value;
}

static bool may_match(const struct ipsec_policy *policy, const struct flow *flow)
{
	if (policy->source_len && !address_is_any(&flow->from) &&
	    !address_in_prefix(&flow->from, &policy->source, policy->source_len))
		return false;
	if (differs(policy->protocol, flow->protocol) || differs(policy->port, flow->port) ||
	    differs(policy->source_port, flow->source_port))
		return false;
	if (flow->has_mark && (flow->mark & policy->mark_mask) != policy->mark)
		return false;
	return address_in_prefix(&flow->to, &policy->prefix, policy->prefix_len);
}

static bool is_decided(const struct ipsec_policy *policy, const struct flow *flow)
{
	const uint32_t keys = (policy->source_len ? BIT(FLOW_SOURCE) : 0) |
			      (policy->protocol ? BIT(FLOW_PROTOCOL) : 0) |
			      (policy->port ? BIT(FLOW_PORT) : 0) |
			      (policy->source_port ? BIT(FLOW_SOURCE_PORT) : 0) |
			      (policy->mark_mask ? BIT(FLOW_MARK) : 0);

	return !policy->opaque && !(keys & ~flow_keys(flow));
}

static bool is_candidate(const struct ipsec_policy *policy, enum ipsec_direction direction,
			 uint32_t if_id, const struct flow *flow)
{
	return policy->direction == direction && policy->if_id == if_id && may_match(policy, flow);
}

struct ipsec_ruling ipsec_rule_on(const struct ipsec *ipsec, enum ipsec_direction direction,
				  uint32_t if_id, const struct flow *flow)
{
	struct ipsec_ruling best = { .effect = IPSEC_PASSES };

	vec_for_each(policy, &ipsec->policies)
		if (is_candidate(policy, direction, if_id, flow) && is_decided(policy, flow) &&
		    (!best.policy || policy->priority < best.policy->priority))
			best = (struct ipsec_ruling){ policy->effect, policy };
	vec_for_each(policy, &ipsec->policies)
		if (is_candidate(policy, direction, if_id, flow) && !is_decided(policy, flow) &&
		    policy->effect != best.effect &&
		    (!best.policy || policy->priority <= best.policy->priority))
			return (struct ipsec_ruling){ IPSEC_UNSURE, policy };
	return best;
}

/* xfrm_state_find() */
const struct ipsec_state *ipsec_find_state(const struct ipsec *ipsec,
					   const struct ipsec_policy *policy,
					   const struct address *to)
{
	const struct address *remote = address_is_any(&policy->remote) ? to : &policy->remote;

	vec_for_each(state, &ipsec->states)
		if (state->reqid == policy->reqid && state->if_id == policy->if_id &&
		    address_equal(&state->remote, remote))
			return state;
	return NULL;
}

bool route_is_undecided(const struct route_answer *answer)
{
	return answer->result != ROUTE_UNASKED && answer->result != ROUTE_FOUND &&
	       answer->result != ROUTE_NONE;
}

bool route_is_default(const struct route *route)
{
	return !route->prefix_len && route->table == RT_TABLE_MAIN &&
	       route->answer.result != ROUTE_NONE;
}

static int compare_hops(const void *left, const void *right)
{
	const struct route_answer *a = left, *b = right;

	if (a->ifindex != b->ifindex)
		return a->ifindex < b->ifindex ? -1 : 1;
	return memcmp(&a->gateway, &b->gateway, sizeof(a->gateway))
		       ?: memcmp(&a->encap.remote, &b->encap.remote, sizeof(a->encap.remote));
}

void route_answers_sort(struct route_answers *hops)
{
	vec_sort(hops, compare_hops);
}

bool route_answers_equal(const struct route_answers *a, const struct route_answers *b)
{
	for (size_t i = 0; i < a->len && i < b->len; i++)
		if (a->at[i].result != b->at[i].result || a->at[i].mtu != b->at[i].mtu ||
		    compare_hops(&a->at[i], &b->at[i]))
			return false;
	return a->len == b->len;
}

const struct route_answer *routing_recorded(const struct routing *routing, const struct flow *flow)
{
	vec_for_each(recorded, &routing->recorded) {
		struct flow marked = *flow;

		marked.has_mark = recorded->flow.has_mark;
		marked.mark = recorded->flow.mark;
		if (flow->of_tunnel && !memcmp(&marked, &recorded->flow, sizeof(marked)))
			return &recorded->answer;
	}
	return NULL;
}

bool routing_has_tc_hook(const struct routing *routing, uint32_t ifindex, bool ingress)
{
	vec_for_each(hook, &routing->tc_hooks)
		if (hook->ifindex == ifindex && (ingress || !hook->ingress_only))
			return true;
	return false;
}

uint32_t routing_marks_read(const struct routing *routing)
{
	uint32_t bits = 0;

	vec_for_each(rule, &routing->rules)
		bits |= rule->mark_mask;
	vec_for_each(policy, &routing->ipsec.policies)
		bits |= policy->mark_mask;
	return bits;
}

void routing_free(struct routing *routing)
{
	vec_free(&routing->routes);
	vec_free(&routing->rules);
	vec_free(&routing->recorded);
	vec_free(&routing->addresses);
	vec_free(&routing->proxied);
	vec_free(&routing->tc_hooks);
	vec_free(&routing->services);
	vec_free(&routing->ipsec.policies);
	vec_free(&routing->ipsec.states);
	ruleset_free(&routing->ruleset);
	*routing = (struct routing){ 0 };
}
