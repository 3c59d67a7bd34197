/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A throwaway network.  Its namespaces have no names: only this process's descriptors hold
 * them, so they and their devices go when it ends, however it ends.
 *
 * Using a lab moves the calling thread between namespaces, and never back to where it began.
 * What this kernel lacks is STATUS_NOT_FOUND; what this user may not do is STATUS_DENIED.
 */
#pragma once

#include "base/alloc.h"
#include "helpers/traffic/udp.h"

enum node {
	NODE_SENDER,
	NODE_ROUTER,
	NODE_RECEIVER,
	NODES,
};

/* Names are unique across a lab's nodes. */
struct lab_device {
	const char *name;
	enum node node;
	int ifindex;
};

struct nl_sock;

struct lab {
	struct {
		int netns;
		struct nl_sock *rtnl; /* NULL until the node is first entered */
	} nodes[NODES];
	struct VEC(struct lab_device) devices;
};

/* Call it first, before any thread exists.  Without privilege it enters a user namespace. */
int lab_gain_privilege(struct error *err);
/* A zeroed lab is empty.  A node is created, with its loopback up, when first entered. */
int lab_enter(struct lab *lab, enum node node, struct error *err);
/* @name must have been added. */
struct lab_device lab_device(const struct lab *lab, const char *name);
/* @name is a path under /proc/sys/net. */
int lab_sysctl(struct lab *lab, enum node node, const char *name, const char *value,
	       struct error *err);
void lab_free(struct lab *lab);

struct link_spec {
	const char *name, *kind;
	enum node node;
	uint32_t mtu;	     /* 0 for the kind's own */
	const char *peer;    /* of a veth */
	enum node peer_node; /* likewise */
	const char *lower;   /* of a macvlan, or the one port of a bond or team */
	/* A tunnel's ends, in IPv4.  GRE, IPIP and SIT go over FOU. */
	struct endpoint local, remote;
};

/* Creates the device and sets it up. */
int lab_add_link(struct lab *lab, const struct link_spec *spec, struct error *err);
/* Makes known a device that another program creates.  It is ENODEV until then. */
int lab_adopt_link(struct lab *lab, enum node node, const char *name, struct error *err);
/* What the kernel has counted.  A super-packet counts once. */
int lab_count_packets(struct lab *lab, const char *name, bool received, uint64_t *packets,
		      struct error *err);

/* In the ranges set aside for benchmarks: 198.18.SUBNET.HOST and 2001:2:0:SUBNET::HOST. */
struct endpoint lab_address(int family, uint8_t subnet, uint8_t host, uint16_t port);
int lab_add_address(struct lab *lab, const char *name, const struct endpoint *address,
		    struct error *err);
/* Makes two devices hosts 1 and 2 of @subnet, each knowing the other's hardware address. */
int lab_join(struct lab *lab, int family, uint8_t subnet, const char *first, const char *second,
	     struct error *err);
/* @to is one host, or NULL for the default route.  @mtu may be 0. */
int lab_add_route(struct lab *lab, const char *name, const struct endpoint *to,
		  const struct endpoint *via, uint32_t mtu, struct error *err);
