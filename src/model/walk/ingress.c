// SPDX-License-Identifier: GPL-2.0-or-later
/* STAGE_INGRESS: a device lets a frame in, past its XDP program and its tc filters. */
#include "model/walk/stages.h"

void ingress_step(struct stepper *s, const struct position *at)
{
	struct device *dev = at->dev;
	struct position next = *at;

	facts_of_device(dev, TOPIC_DEVICE);
	if (!s->about_stack && !link_is_up(&dev->link)) {
		step_end(s, at, END_DOWN, dev);
	} else if (!s->about_stack && !netns_has_tables(dev->netns)) {
		step_end(s, at, END_UNRECORDED, dev);
	} else if (dev->link.filters_sources) {
		step_end(s, at, END_UP_TO_SOURCE, dev);
	} else {
		next.crossed = next.packet.forwarded = true;
		next.packet.routed = false;
		next.tunnel = NULL;
		next.nesting = 0;
		if (!hooks_meet(s, &next, STAGE_RECEIVE))
			step_to(s, &next, STAGE_RECEIVE, dev);
	}
}
