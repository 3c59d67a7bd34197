/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Features, over ethtool netlink.  Nothing here allocates, but for a table of ports. */
#pragma once

#include "kernel/netlink.h"
#include "model/net/device.h"

struct ethtool_family {
	uint16_t id;
	uint32_t monitor_group;
	int feature_count;
};

/* A FEATURES_GET reply, or a FEATURES_NTF. */
struct features_report {
	uint32_t ifindex;
	char name[DEVICE_NAME_SIZE];
	struct feature_state state;
};

typedef void features_handler(const struct features_report *report, void *context);

/* Finds the family, and reads the names of the features. */
int ethtool_open(struct nl *nl, struct ethtool_family *family, struct catalog *catalog,
		 struct error *err);
/* One device, by @ifindex or, if that is 0, by @name; or all of them, if @name is NULL too. */
int ethtool_get(struct nl *nl, const struct ethtool_family *family, uint32_t ifindex,
		const char *name, features_handler *handler, void *context, struct error *err);
/* With a @name, the kernel refuses (ENODEV) unless it still belongs to @ifindex. */
int ethtool_set(struct nl *nl, const struct ethtool_family *family, uint32_t ifindex,
		const char *name, struct featset value, struct featset mask, struct error *err);
/* Adds the same request to @burst. */
void ethtool_add_set(struct netlink_burst *burst, const struct ethtool_family *family,
		     uint32_t ifindex, const char *name, struct featset value, struct featset mask);
/*
 * The driver's name and versions, which netlink does not tell.  @fd is any socket in the namespace.
 * ENODEV means that the card is detached; one that is gone has no driver.
 */
int ethtool_driver(int fd, struct device *dev, struct error *err);
/* It stays unknown if the kernel or the driver does not tell it. */
int ethtool_port_table(struct nl *nl, const struct ethtool_family *family, struct device *dev,
		       struct error *err);

/* Returns false for a message of another sort. */
bool ethtool_parse_features(const struct nlmsghdr *message, struct features_report *report);
