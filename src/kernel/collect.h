/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Filling the world from the kernel, one fact at a time; fetch.h decides which facts.
 * A device that vanishes meanwhile is marked as gone.  Call connect_world() afterwards.
 */
#pragma once

#include "kernel/host.h"

/* One device's features.  They set @dev to NULL if there is no such device. */
int collect_name(struct host *host, struct netns *ns, const char *name, struct device **dev,
		 struct error *err);
int collect_ifindex(struct host *host, struct netns *ns, uint32_t ifindex, struct device **dev,
		    struct error *err);
/* The same, from a notification. */
struct device *collect_report(struct netns *ns, const struct features_report *report);
/* Features and links, of every device of @ns or of the ports of @master. */
int collect_all(struct host *host, struct netns *ns, struct error *err);
int collect_ports(struct host *host, struct device *master, struct devices *ports,
		  struct error *err);
/* Appends the vlans of @ns to @vlans, unless they are known already. */
int collect_vlans(struct host *host, struct netns *ns, struct devices *vlans, struct error *err);
/* Appends those that take frames from a lower device: vlans, macvlans and ipvlans. */
int collect_stacked(struct host *host, struct netns *ns, struct devices *stacked,
		    struct error *err);

int collect_link(struct host *host, struct device *dev, struct error *err);
/* A selector must not overlook a card that is detached, so that has to @wait, and then fails. */
int collect_driver(struct host *host, struct device *dev, bool wait, struct error *err);
int collect_port_table(struct host *host, struct device *dev, struct error *err);

/* Reads the features of @devices again; those of a namespace should be adjacent.  No allocation. */
int collect_again(struct host *host, const struct devices *devices, struct error *err);
/* The same for their limits. */
int collect_limits_again(struct host *host, const struct devices *devices, struct error *err);
