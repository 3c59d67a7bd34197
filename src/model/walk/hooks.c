// SPDX-License-Identifier: GPL-2.0-or-later
/* A packet meets a device's BPF programs and tc filters, as it comes in or before it is queued. */
#include <linux/if_ether.h>

#include "model/walk/stages.h"

/* skb_protocol(), which stops at a tag */
static uint16_t protocol_of(const struct position *at)
{
	if (packet_is_tagged(&at->packet))
		return at->packet.tags[0] & TAG_SERVICE ? ETH_P_8021AD : ETH_P_8021Q;
	if (at->frame.is_encrypted)
		return ETH_P_MACSEC;
	return at->packet.ipv6 ? ETH_P_IPV6 : ETH_P_IP;
}

static struct tc_filter ask_filters(const struct position *at, bool egress)
{
	struct tc_filter sum;

	/* An ifb sets tc_skip_classify. */
	if (egress && at->reach.how == REACH_HANDED_BACK)
		return (struct tc_filter){ .effect = FILTER_KEEPS_WAY };
	sum = filters_sum(&at->dev->filters, egress, protocol_of(at));
	if (egress && sum.effect == FILTER_REDIRECTS && step_is_on_loan(at))
		sum.effect = FILTER_MAY_STEER;
	return sum;
}

bool hooks_divert(const struct position *at)
{
	return at->dev->filters.len && ask_filters(at, true).effect == FILTER_REDIRECTS;
}

static bool reads_marks(const struct netns *ns)
{
	facts_of_netns(ns, TOPIC_RULES);
	vec_for_each(rule, &ns->routing.rules)
		if (rule->keys & BIT(FLOW_MARK))
			return true;
	return false;
}

static void note_steering(struct stepper *s, const struct position *at, bool egress,
			  struct tc_filter sum)
{
	const struct device *dev = at->dev;
	const bool is_routed_next = !egress || dev->kind->ops->has_underlay;

	if ((!egress && (dev->link.generic_xdp || dev->link.native_xdp)) ||
	    step_meets_program(dev, egress ? HOOK_EGRESS : HOOK_INGRESS))
		step_may_steer(s, at, dev, (struct steering){ .by = STEER_PROGRAM });
	else if (sum.effect == FILTER_MAY_STEER)
		step_may_steer(s, at, dev, (struct steering){ .by = STEER_TC });
	else if (sum.marks && is_routed_next && reads_marks(dev->netns))
		step_may_steer(s, at, dev, (struct steering){ .by = STEER_TC_MARK });
	else if (routing_has_tc_hook(&dev->netns->routing, dev->ifindex, !egress))
		NOTE(s->notes, NOTE_RULES_UNREAD, dev, .number = UNREAD_FILTERS);
}

bool hooks_meet(struct stepper *s, struct position *at, enum stage resume)
{
	const bool egress = resume == STAGE_TRANSMIT;
	const struct tc_filter sum = ask_filters(at, egress);
	struct position next;
	struct device *target;

	if (s->notes && s->query->heeds_rules)
		note_steering(s, at, egress, sum);
	if (sum.marks && !egress)
		at->doubts |= DOUBT_MARK;
	if (sum.effect != FILTER_REDIRECTS)
		return false;
	next = *at;
	next.reach = (struct reach){ REACH_REDIRECT, at->dev, .resume = resume };
	/* The IP layer is done with it. */
	next.packet.local = next.packet.routed = false;
	next.packet.route_mtu = 0;
	target = facts_device(at->netns, sum.target);
	if (target)
		step_to(s, &next, STAGE_TRANSMIT, target);
	else
		step_end(s, at, END_NO_DEVICE, at->dev);
	return true;
}
