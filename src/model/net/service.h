/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The table of IPVS, with a row for each real server.  A snapshot stores it. */
#pragma once

#include "base/alloc.h"
#include "model/net/address.h"

struct service {
	/* What it takes: packets with @mark if that is set, and any port if @port is 0. */
	struct address address;
	uint8_t protocol;
	uint16_t port;
	uint32_t mark;
	/* Without a server, this is the service's only row, and we do not follow it. */
	struct address server;
	uint16_t server_port;
};

struct services VEC(struct service);
