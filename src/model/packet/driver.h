/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a card's driver refuses to offload, packet by packet: ndo_features_check(). */
#pragma once

#include "model/packet/packet.h"
#include "model/packet/reason.h"

struct driver_ruling {
	obstacle_set obstacle;
	known_set off;	     /* it would take the packet if these were on */
	bool port_unchecked; /* it offloads only some tunnel ports, and we cannot tell which */
};

/* Asks for the driver's name only if drivers differ on such a packet. */
struct driver_ruling driver_rule_on(const struct device *card, const struct packet *packet);
