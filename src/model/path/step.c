// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/path/step.h"

#include "model/net/facts.h"

void step_to(struct stepper *s, const struct position *from, enum stage stage, struct device *dev)
{
	struct position *next;

	vec_push(&s->next, *from);
	next = vec_last(&s->next);
	next->stage = stage;
	next->dev = dev;
	if (dev)
		next->netns = dev->netns;
}

void step_end(struct stepper *s, const struct position *from, enum ending ending,
	      struct device *dev)
{
	step_to(s, from, STAGE_END, dev);
	vec_last(&s->next)->ending = ending;
}

struct position step_cross(const struct position *at, const struct netns *ns)
{
	struct position next = *at;

	if (ns != at->netns) {
		next.lost_mark = true;
		next.flow.has_mark = at->flow.has_mark && at->flow.mark;
		next.flow.mark = 0;
	}
	next.encap = (struct route_encap){ 0 };
	return next;
}

bool step_has(struct stepper *s, const struct position *at, bool at_hand)
{
	if (!at_hand)
		step_end(s, at, END_UNREAD, at->dev);
	return at_hand;
}

bool step_is_too_long(const struct position *at, const struct device *dev)
{
	return (at->in_pieces || !packet_is_gso(&at->packet)) &&
	       !packet_segment_fits(&at->packet, dev);
}

static size_t count_used(const struct device *dev)
{
	size_t count = 0;

	vec_for_each(lower, &dev->lowers)
		count += device_uses(dev, *lower);
	return count;
}

bool step_ports_are_idle(const struct device *dev)
{
	vec_for_each(lower, &dev->lowers)
		if (device_uses(dev, *lower))
			return false;
	return dev->lowers.len;
}

void step_down(struct stepper *s, const struct position *at)
{
	struct device *dev = at->dev;
	const bool ports = device_has_ports(dev);
	struct position next = *at;
	size_t used;

	if (ports && !step_has(s, at, facts_of_device(dev, TOPIC_STACK)))
		return;
	used = count_used(dev);
	if (!used && ports && s->steered) {
		step_end(s, at, END_NO_PORT, dev);
		return;
	}
	if (!dev->lowers.len) {
		step_end(s, at,
			 ports		   ? END_OPEN
			 : link_netns(dev) ? END_LOWER_UNSEEN
					   : END_NETNS_UNSEEN,
			 dev);
		return;
	}
	next.reach.how = !ports ? REACH_LOWER : used == 1 ? REACH_ACTIVE_PORT : REACH_PORT;
	/* People ask before they bring a stack up. */
	if (!used)
		STEP_NOTE(s, NOTE_PORTS_IDLE, .dev = dev);
	if (dev->link.details.ports_unread && (used ?: dev->lowers.len) > 1)
		STEP_NOTE(s, NOTE_PORTS_UNREAD, .dev = dev);
	vec_for_each(lower, &dev->lowers)
		if (!used || device_uses(dev, *lower))
			step_to(s, &next, STAGE_TRANSMIT, *lower);
}
