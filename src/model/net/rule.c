// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/net/rule.h"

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
