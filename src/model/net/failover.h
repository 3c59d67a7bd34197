/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which ports a bond or a team has chosen to transmit through, and changes of that choice. */
#pragma once

#include "model/net/device.h"

struct port_choice {
	uint32_t ifindex;
	char name[DEVICE_NAME_SIZE];
	bool chosen;
};

struct port_choices VEC(struct port_choice);

/* @idle is the port's link.idle_port.  A port without a carrier is chosen until that is noticed. */
struct port_choice failover_choice(const struct device *master, const struct device *port,
				   bool idle);
/* Whether a port was given up, or taken into use.  One that has only just joined is no news. */
bool failover_between(const struct port_choices *before, const struct port_choices *after);
