// SPDX-License-Identifier: GPL-2.0-or-later
/* STAGE_ROUTE: a packet meets netfilter, at the prerouting hook or at the output hook. */
#include "model/walk/stages.h"

void netfilter_ask(struct stepper *s, struct position *at)
{
	const struct routing *routing = &at->netns->routing;

	if (s->about_stack || (!at->dev && !s->query->heeds_rules))
		return;
	facts_of_netns(at->netns, TOPIC_NETFILTER);
	if (routing->netfilter_unread)
		step_rules_unread(s, at, UNREAD_DENIED);
	else if (routing->has_netfilter)
		step_rules_unread(s, at, UNREAD_UNRECORDED);
}

void netfilter_ask_bridged(struct stepper *s, const struct position *at)
{
	struct position copy = *at;

	netfilter_ask(s, &copy);
}

void netfilter_step(struct stepper *s, const struct position *from)
{
	struct position at = *from;

	netfilter_ask(s, &at);
	step_to(s, &at, STAGE_LOOKUP, at.dev);
}
