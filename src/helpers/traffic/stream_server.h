/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The sink's end of TCP connections; wire.h has the exchange.  No client can hold up another. */
#pragma once

#include "helpers/traffic/receiver.h"

struct stream_totals {
	uint64_t connections;
	uint64_t received_bytes, sent_bytes; /* of the pattern; those received are verified */
	uint64_t damaged;		     /* connections */
};

/* Returns a socket of the current namespace. */
int stream_listen(const struct receiver_config *config, struct error *err);
/* Serves until @stop_fd is readable, and adds to @totals. */
void stream_serve(int listener, int stop_fd, struct stream_totals *totals);
