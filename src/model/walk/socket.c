// SPDX-License-Identifier: GPL-2.0-or-later
/* STAGE_SOCKET: the IP layer passes a packet up to whoever listens for it. */
#include "model/walk/stages.h"

void socket_step(struct stepper *s, const struct position *at)
{
	const struct packet *packet = &at->packet;

	/* udp_unexpected_gso() */
	if (packet_is_whole(packet) && !packet->encapsulated && (packet->types & BIT(GSO_UDP_L4)))
		NOTE(s->notes, NOTE_SOCKET_MAY_SPLIT, .dev = at->dev);
	step_end(s, at, END_LOCAL, at->dev);
}
