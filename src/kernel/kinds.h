/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What each kind of device keeps in IFLA_LINKINFO, and what else it needs asked for. */
#pragma once

#include "kernel/host.h"
#include "kernel/netlink.h"

#define DATA_ATTR_COUNT 48

/* Each function is optional. */
struct link_parser {
	const char *kind;
	/* @data is IFLA_INFO_DATA, by type. */
	void (*parse)(const struct nlattr *const *data, struct link *link);
	/* The same for the IFLA_INFO_SLAVE_DATA of a port, under a master of this kind. */
	void (*parse_port)(const struct nlattr *const *data, struct link *link);
	/* What bears on where it sends a packet, and takes other requests. */
	int (*collect)(struct host *host, struct device *dev, struct error *err);
	/* What only bears on the packets that it receives. */
	void (*collect_receiving)(struct host *host, struct device *dev);
};

/* Never NULL, even for a NULL @kind. */
const struct link_parser *link_parser_find(const char *kind);
