// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/net/ipsec.h"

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

void ipsec_free(struct ipsec *ipsec)
{
	vec_free(&ipsec->policies);
	vec_free(&ipsec->states);
	*ipsec = (struct ipsec){ 0 };
}
