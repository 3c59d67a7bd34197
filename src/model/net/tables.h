/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The tables, other than routes, by which a frame finds its way.  Plain data; a snapshot stores it.
 */
#pragma once

#include "model/net/address.h"

struct neighbour {
	uint32_t ifindex;
	struct address address;
	struct hw_address mac;
};

/* Of a bridge's forwarding table. */
struct bridge_entry {
	uint32_t bridge;
	uint32_t port; /* the bridge itself, for an address of its own or of a port */
	struct hw_address mac;
	uint16_t vid;
};

/* The vlans of a bridge's port, or of the bridge's own end. */
struct vlan_range {
	uint32_t ifindex;
	uint16_t first, last;
	bool is_pvid, untagged;
};

/* A far end of a tunnel that has several. */
struct remote {
	struct address address;
	uint16_t port;	  /* 0 for the tunnel's own */
	uint32_t ifindex; /* that it must be reached through; 0 for the tunnel's own */
	bool checksum;
	bool has_own_id; /* another VNI than the tunnel's */
	/* What is sent there: frames for @mac, or for any other if that is zero; or packets for
	 * @prefix. */
	struct hw_address mac;
	struct address prefix;
	uint8_t prefix_len;
};

/* A device that a tunnel can send through, with one of the remotes that it leads to. */
struct underlay {
	uint32_t ifindex, mtu; /* those of the route; 0 if it has none */
	struct remote remote;
};
