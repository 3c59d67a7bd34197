// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/kinds/step.h"

#include <linux/if.h>

#include "model/kinds/listeners.h"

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

void step_down(struct stepper *s, const struct position *at)
{
	struct device *dev = at->dev;
	const bool ports = device_has_ports(dev);
	struct position next = *at;
	size_t used = 0;

	if (ports)
		facts_of_device(dev, TOPIC_STACK);
	vec_for_each(lower, &dev->lowers)
		used += device_uses(dev, *lower);
	if (!used && ports && !s->about_stack) {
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
	/* People ask about a stack before they bring it up. */
	if (!used)
		NOTE(s->notes, NOTE_PORTS_IDLE, .dev = dev);
	if (dev->link.details.ports_unread && (used ?: dev->lowers.len) > 1)
		NOTE(s->notes, NOTE_PORTS_UNREAD, .dev = dev);
	vec_for_each(lower, &dev->lowers)
		if (!used || device_uses(dev, *lower))
			step_to(s, &next, STAGE_TRANSMIT, *lower);
}

/* A query that heeds the rules is to be told of those behind every port. */
const struct devices *step_listeners(const struct stepper *s, const struct position *at,
				     const struct device *dev, const struct devices *all,
				     struct devices *few)
{
	if (at->frame.addressing != FRAME_UNRESOLVED || at->frame.is_encrypted ||
	    (at->doubts & DOUBT_PORT) || s->query->heeds_rules || s->query->trail ||
	    s->query->follow != FOLLOW_TO_END)
		return all;
	return listeners_find(dev, all, &at->frame.next_hop, few);
}

size_t step_up(struct stepper *s, const struct position *at, const struct device *lower,
	       const struct device *sender)
{
	const size_t first = s->next.len;
	AUTO_DEVICES(few);
	const struct devices *uppers = step_listeners(s, at, lower, &lower->uppers, &few);

	vec_for_each(each, uppers) {
		struct device *upper = *each;

		if (upper != sender && upper->kind->ops->claims && link_is_up(&upper->link) &&
		    (!sender || upper->link.reaches_siblings) &&
		    upper->kind->ops->claims(upper, at))
			step_to(s, at, STAGE_INGRESS, upper);
	}
	return s->next.len - first;
}

uint16_t step_wrap(struct stepper *s, const struct position *at)
{
	if (s->about_stack || s->wrapped.len == UINT16_MAX)
		return 0;
	vec_push(&s->wrapped, *at);
	return (uint16_t)s->wrapped.len;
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

struct link_frame step_address_frame(const struct device *dev, const struct address *next_hop)
{
	struct link_frame frame = { FRAME_FOR_ANYONE, .next_hop = *next_hop };

	if (address_is_group(next_hop)) {
		frame.addressing = FRAME_FOR_GROUP;
	} else if (packet_link_header(dev) && !(dev->link.flags & IFF_LOOPBACK)) {
		frame.mac = facts_neighbour(dev, next_hop)->mac;
		/* arp_constructor() */
		if (!frame.mac.len && (dev->link.flags & IFF_NOARP))
			frame.mac = dev->link.address;
		frame.addressing = frame.mac.len ? FRAME_ADDRESSED : FRAME_UNRESOLVED;
	}
	return frame;
}

bool step_is_on_loan(const struct position *at)
{
	return at->reach.how == REACH_REDIRECT && at->dev->kind->hands_back;
}

bool step_meets_program(const struct device *dev, enum program_hook hook)
{
	facts_of_device(dev, TOPIC_PROGRAMS);
	return dev->link.details.programs == PROGRAMS_SOME &&
	       !(dev->link.details.idle_hooks & BIT(hook));
}

struct device *step_find_vlan(const struct device *lower, uint16_t tag)
{
	facts_uppers(lower, NULL);
	vec_for_each(upper, &lower->uppers)
		if ((*upper)->kind->ops->tag_of && (*upper)->kind->ops->tag_of(*upper) == tag)
			return *upper;
	return NULL;
}

void step_may_steer(struct stepper *s, const struct position *at, const struct device *dev,
		    struct steering steering)
{
	steering.in_pieces = at->packet.in_pieces;
	steering.wrapped = at->packet.wrapped;
	if (s->query->heeds_rules)
		NOTE(s->notes, NOTE_MAY_STEER, dev, .netns = at->netns, .steering = steering);
}

void step_rules_unread(struct stepper *s, const struct position *at, enum unread_rules why)
{
	if (s->query->heeds_rules)
		NOTE(s->notes, NOTE_RULES_UNREAD, .netns = at->netns, .number = why);
}
