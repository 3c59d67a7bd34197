/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What rtnetlink says about a device.  Plain data; a snapshot stores all of it. */
#pragma once

#include "model/route.h"

#define KIND_NAME_SIZE 32

struct tunnel {
	struct address local, remote;
	bool metadata;		   /* the destination comes with each packet */
	struct route_answer route; /* to @remote, from the link namespace */
};

struct link {
	char kind[KIND_NAME_SIZE]; /* the kernel's, or KIND_PHYSICAL or KIND_LOOPBACK */
	uint16_t type;		   /* ARPHRD_* */
	uint32_t flags;		   /* IFF_* */
	uint32_t mtu;
	uint32_t master;
	uint32_t lower; /* IFLA_LINK, or the device that a tunnel is bound to */
	bool foreign;	/* @lower and the tunnel's socket are in namespace @nsid */
	uint32_t nsid;
	struct hw_address address, permanent_address;
	uint32_t gso_max_segs, gso_max_size;
	struct tunnel tunnel;
};

/* The ifindex, in the link namespace, of a stacked device's lower or a tunnel's underlay; or 0. */
uint32_t link_below(const struct link *link);
