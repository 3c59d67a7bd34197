/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A device that moves to another namespace takes its change along, so we must find it there. */
#pragma once

#include "change/plan.h"
#include "kernel/host.h"

/* Before the first write. */
int departures_listen(struct host *host, const struct plan *plan, struct error *err);
/* Points the record of each device that has left @ns at where it is now, or marks it astray. */
void departures_follow(struct host *host, struct plan *plan, struct netns *ns);
/* The same for the devices that are gone after a write, whether or not we have listened. */
void departures_follow_written(struct host *host, struct plan *plan);
