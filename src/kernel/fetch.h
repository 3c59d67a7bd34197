/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Collecting what a command needs to know around some devices, and no more. */
#pragma once

#include "kernel/collect.h"
#include "model/policy/selector.h"

enum need {
	NEED_LINK = BIT(0),	/* implied by the next five, and by the last two */
	NEED_LOWERS = BIT(1),	/* lower devices and ports, all the way down */
	NEED_UNDERLAY = BIT(2), /* the same, and through tunnels: all that a packet's path takes */
	NEED_MASTERS = BIT(3),	/* masters, all the way up, but not their other ports */
	NEED_PEER = BIT(4),	/* the other end of each veth */
	NEED_NEIGHBOURS = BIT(5), /* every device in the namespaces that the stacks reach */
	NEED_DRIVER = BIT(6),
	NEED_DEFAULT_ROUTES = BIT(7),
	NEED_TABLES = BIT(8),	  /* all else that a packet's way depends on, as for a snapshot */
	NEED_VLANS = BIT(9),	  /* the namespace's vlans */
	NEED_IDENTITY = BIT(10),  /* of a namespace that is known by a process id */
	NEED_DETAILS = BIT(11),	  /* see TOPIC_DEVICE */
	NEED_RECEIVING = BIT(12), /* what else decides about its GRO */
	NEED_NO_QDISCS = BIT(13), /* takes those out of NEED_UNDERLAY */
	NEED_ATTACHED = BIT(14),  /* with NEED_DRIVER: wait for a card that is detached */
	/* For commands that judge no packet. */
	NEED_STACK = NEED_UNDERLAY | NEED_NO_QDISCS,
};

/* A set of enum need. */
typedef uint32_t needs;

/* It leaves the world connected. */
int fetch_related(struct host *host, const struct devices *devices, needs needed,
		  struct error *err);
/* What a device must have had collected before @selector can judge it. */
needs fetch_needs_of(const struct selector *selector);
