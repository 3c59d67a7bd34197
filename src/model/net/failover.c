// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/net/failover.h"

struct port_choice failover_choice(const struct device *master, const struct device *port,
				   bool idle)
{
	const uint32_t only = master->link.details.active_port;
	struct port_choice choice = { port->ifindex,
				      .chosen = only ? port->ifindex == only : !idle };

	memcpy(choice.name, port->name, sizeof(choice.name));
	return choice;
}

static bool is_chosen(const struct port_choices *ports, uint32_t ifindex)
{
	vec_for_each(port, ports)
		if (port->ifindex == ifindex)
			return port->chosen;
	return false;
}

bool failover_between(const struct port_choices *before, const struct port_choices *after)
{
	vec_for_each(port, before)
		if (port->chosen != is_chosen(after, port->ifindex))
			return true;
	return false;
}
